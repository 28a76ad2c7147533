import re

import numpy as np
import pytest

import carom
from carom.v1 import scene_pb2

VERTICES = np.array([[-1, 0, -1], [1, 0, -1], [0, 0, 2]], np.float32)
FACES = np.array([[0, 1, 2]])


def distance_down(s):
    return s.cast([0, 5, 0], [0, -1, 0]).hits["time"][0]


def test_a_dict_and_a_file_give_the_same_scene(tmp_path):
    (tmp_path / "scene.yaml").write_text("""
tickRate: 120
gravity: [0, -2, 0]
colliders:
  - plane:
  - {mesh: {vertices: [[-1, 0, -1], [1, 0, -1], [0, 0, 2]], triangles: [[0, 1, 2]]}, sensor: true}
particles: [{count: 1e3, radius: 0.5, velocity: null}]
pairs: [{groups: [a, b], response: Stick}]
labels: {level: 7, hard: true}
""")
    written = {
        "tickRate": np.int32(120),
        "gravity": np.array([0, -2, 0]),
        "colliders": [
            {"plane": None},
            {"mesh": {"vertices": VERTICES, "triangles": [[0, 1, 2]]}, "sensor": np.True_},
        ],
        "particles": ({"count": 1e3, "radius": np.float32(0.5), "velocity": None},),
        "pairs": [{"groups": np.array(["a", "b"]), "response": "sTICK"}],
        "labels": {"level": 7, "hard": True},
    }
    assert carom.load_scene(written) == carom.load_scene(tmp_path / "scene.yaml")


def test_every_example_starts(server, root):
    files = sorted((root / "examples").glob("*.yaml"))
    assert files
    for file in files:
        with server.create(file.stem, file) as s:
            assert s.info().collider_count == len(carom.load_scene(file).colliders) > 0


def test_changes_replace_keys_and_leave_the_original(server):
    scene = scene_pb2.Scene(gravity=[0, -1, 0], drag=2, colliders=[carom.mesh(VERTICES, FACES)])
    changed = carom.load_scene(scene, gravity=[1, 0, 0], drag=0)
    assert (changed.gravity, changed.drag) == ([1, 0, 0], 0)
    server.create(None, scene)
    assert (scene.gravity, len(scene.colliders[0].mesh.vertices)) == ([0, -1, 0], 9)


def test_meshes_come_from_arrays_and_files(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flöor.obj").write_text("v -1 0 -1\nv 1 0 -1\nv 0 0 2\nf 1 2 3\n")
    vertices, faces = carom.load_mesh("flöor.obj")
    assert np.array_equal(vertices[faces], VERTICES[FACES])
    s = server.create(None, {"colliders": [{"mesh": {"file": "flöor.obj"}}]})
    assert distance_down(s) == pytest.approx(5, abs=1e-5)
    s.add_collider(carom.mesh(VERTICES, FACES, position=[0, 1, 0]), position=[0, 2, 0])
    assert distance_down(s) == pytest.approx(3, abs=1e-5)
    s.change_collider(2, mesh={"file": tmp_path / "flöor.obj"}, position=[0, 4, 0])
    assert distance_down(s) == pytest.approx(1, abs=1e-5)


def test_a_mesh_larger_than_a_request_goes_up_and_comes_back(server):
    vertices = np.vstack([np.random.default_rng(1).random((800_000, 3)), VERTICES])
    faces = np.vstack([FACES + 800_000] * 50_000)
    digest = server.upload_mesh(vertices, faces)
    assert server.find_mesh(digest).triangle_count == 50_000
    assert server.find_mesh("0" * 64) is None
    copy = server.get_mesh(digest)
    assert np.array_equal(copy.vertices, vertices) and np.array_equal(copy.faces, faces)
    s = server.create(None, {"colliders": [carom.mesh(vertices, faces[:1])]})
    assert distance_down(s) == pytest.approx(5, abs=1e-5)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"gravty": [0, 1, 0]}, 'unknown key "gravty": did you mean "gravity"?'),
        ({"gravity": 9.81}, "gravity: must have shape (n,), not ()"),
        ({"gravity": [0, 1]}, "gravity: "),
        ({"gravity": [0, np.nan, 0]}, "gravity[1]: nan is not a finite number"),
        ({"drag": "much"}, "drag: must be a number, not 'much'"),
        ({"seed": -1}, "seed: -1 is out of range"),
        ({"colliders": {"plane": {}}}, "colliders: must be a list, not dict"),
        ({"colliders": [{"plane": {}, "box": {}}]}, 'colliders[0]: give only one of "plane" and "box"'),
        (
            {"colliders": [{"mesh": {"vertices": [[0, 0, 0], [1]]}}]},
            "colliders[0].mesh.vertices: its rows differ",
        ),
        (
            {"colliders": [{"mesh": {"vertices": VERTICES, "triangles": [0, 1]}}]},
            "colliders[0].mesh.triangles: ",
        ),
        (
            {"colliders": [{"mesh": {"vertices": VERTICES, "triangles": [0, 1, 3]}}]},
            "colliders[0].mesh.triangles",
        ),
        ({"colliders": [{"mesh": {"file": "missing.obj"}}]}, "colliders[0].mesh.file: "),
        ({"particles": [{"count": 1.5}]}, "particles[0].count: must be a whole number"),
        ({"particles": [{"radius": -1}]}, "particles[0].radius: -1 is outside the range"),
        ({"pairs": [{"response": "glue"}]}, "pairs[0].response: must be one of bounce, pass, stick, absorb"),
        (7, "scene: must be a path, a dict or a Scene message, not int"),
    ],
)
def test_a_bad_scene_names_its_field(server, scene, message):
    with pytest.raises(carom.InvalidArgument, match=f"^{re.escape(message)}"):
        server.create(None, scene)


@pytest.mark.parametrize("scene", ["pool.yaml", {"drag": 1}])
def test_a_scene_in_place_of_the_name_is_refused(server, scene):
    with pytest.raises(carom.InvalidArgument, match="comes before the scene"):
        server.create(scene)


def test_a_bad_file_names_its_line(tmp_path):
    (tmp_path / "bad.yaml").write_text("drag: 1\ngravty: [0, 1, 0]\n")
    with pytest.raises(carom.InvalidArgument, match=r'bad\.yaml:2: unknown key "gravty"'):
        carom.load_scene(tmp_path / "bad.yaml")


@pytest.mark.parametrize(
    ("vertices", "faces", "message"),
    [
        (VERTICES[:, :2], FACES, "vertices: must have shape (n, 3), not (3, 2)"),
        (VERTICES, FACES * 1.0, "faces: must hold integers, not dtype float64"),
        (VERTICES, FACES + 1, "faces[0][2]: 3 is outside the range 0 to 2"),
        (VERTICES, FACES - 1, "faces[0][0]: -1 is outside"),
    ],
)
def test_bad_arrays_of_a_mesh_are_named(vertices, faces, message):
    with pytest.raises(carom.InvalidArgument, match=f"^{re.escape(message)}"):
        carom.mesh(vertices, faces)
