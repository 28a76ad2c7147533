"""Trajectory files, read back with ASE and VTK, and pictures."""

import gc
import os
import resource
import signal
import subprocess
import tracemalloc
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest

import carom
from carom import programs

ODD_NAME = 'é "Lattice="1 <&> $'
RAMP = [[-4.1, 0.3, -4], [4, -2, -4], [0, -1, 4], [1 / 3, 2, 9]], [[0, 1, 2], [2, 2, 2], [3, 1, 0]]
SCENE = {
    "gravity": [0, -9.81, 0],
    "colliders": [
        {"plane": {"normal": [0, 1, 0]}, "position": [0, -3, 0]},
        carom.mesh(*RAMP, name=ODD_NAME, scale=[2, 1, -1], position=[0, 1, 0]),
        {"box": {"half_extents": [1, 2, 3]}, "position": [20, 0, 0], "angular_velocity": [0, np.pi, 0]},
        {
            "sphere": {"radius": 2},
            "position": [-20, 0, 0],
            "oscillate": {"amplitude": [0, 1, 0], "frequency": 0.5},
        },
    ],
    "particles": [
        {"count": 20, "position": [0, 4, 0], "spread": [2, 1, 2], "speed": 3, "material": {"friction": 0.4}},
        {"position": [0, 9, 0], "radius": 1e-3 / 3, "mass": 1e-7, "group": ODD_NAME, "color": "#ff0000"},
    ],
    "emitters": [{"particle": {"position": [0, 6, 0], "speed": 1, "lifetime": 0.2}, "rate": 20}],
}


@pytest.fixture
def s(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return server.create("s", SCENE)


def command_line(server, *arguments, **options):
    environment = os.environ | {"CAROM_SERVER": server.address, "CAROM_TOKEN": server.process.token}
    command = [programs.find("carom"), *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def read_xyz(path):
    return pytest.importorskip("ase.io").read(path, ":")


def read_vtk(path):
    """By timestep, and by the name of each part."""
    reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLPolyDataReader
    frames = {}
    for entry in ElementTree.parse(path).iter("DataSet"):
        source = reader()
        source.SetFileName(str(Path(path).parent / entry.get("file")))
        source.Update()
        assert source.GetErrorCode() == 0
        frames.setdefault(float(entry.get("timestep")), {})[entry.get("name")] = source.GetOutput()
    return frames


def values(array):
    return pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy(array)


def triangles_of(part, collider):
    corners = values(part.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return values(part.GetPoints().GetData())[
        corners[values(part.GetCellData().GetArray("collider")) == collider]
    ]


def test_ase_reads_every_sample_bit_for_bit(s):
    run = s.run(70, every=20, output="run.xyz", measure=carom.Session.state)
    frames = read_xyz("run.xyz")
    assert [frame.info["tick"] for frame in frames] == run.ticks.tolist() == [0, 20, 40, 60, 70]
    assert run.samples[-1].spins.any()
    for frame, state in zip(frames, run.samples, strict=True):
        columns = {"id": "ids", "positions": "positions", "velo": "velocities", "omega": "spins"}
        columns |= {"radius": "radii", "mass": "masses", "motion": "motions"}
        for column, attribute in columns.items():
            assert np.array_equal(frame.arrays[column], getattr(state, attribute))
        names = [unquote(each.split(":")[1]) for each in frame.info["groups"].split()]
        assert [names[index] for index in frame.arrays["group"]] == state.groups.tolist()
        assert frame.arrays["color"][20].tolist() == [1, 0, 0]
        assert frame.info["Time"] == state.time and not frame.pbc.any()


def test_periodic_space_is_the_cell_and_a_frame_may_be_empty(server, tmp_path):
    s = server.create(None, {"periodic": [2, 0, 4]})
    with s.trajectory([tmp_path / "a.EXTXYZ", tmp_path / "a.pvd"]) as trajectory:
        trajectory.write()
        s.step(60, commands={"spawn": {"velocity": [2.5, 0, 0]}})
        trajectory.write()
    empty, full = pytest.importorskip("ase.io").read(tmp_path / "a.EXTXYZ", ":", format="extxyz")
    assert len(empty) == 0 and full.pbc.tolist() == [True, False, True]
    assert full.cell.lengths()[::2].tolist() == [2, 4] and full.info["Origin"][::2].tolist() == [-1, -2]
    assert (full.positions[0, 0], full.arrays["unwrapped_pos"][0, 0]) == pytest.approx((0.5, 2.5))
    assert [frame["particles"].GetNumberOfPoints() for frame in read_vtk(tmp_path / "a.pvd").values()] == [
        0,
        1,
    ]


def test_vtk_reads_the_particles_bit_for_bit_and_the_colliders_where_they_are(s):
    run = s.run(30, every=15, output="a&b.pvd", measure=carom.Session.state)
    frames = read_vtk("a&b.pvd")
    assert list(frames) == [0, 0.25, 0.5]
    for frame, state in zip(frames.values(), run.samples, strict=True):
        particles = frame["particles"]
        assert np.array_equal(values(particles.GetPoints().GetData()), state.positions)
        assert particles.GetNumberOfVerts() == len(state)
        columns = {
            "id": "ids",
            "velocity": "velocities",
            "spin": "spins",
            "radius": "radii",
            "mass": "masses",
        }
        for column, attribute in columns.items():
            assert np.array_equal(
                values(particles.GetPointData().GetArray(column)), getattr(state, attribute)
            )
        names = particles.GetFieldData().GetAbstractArray("group_names")
        groups = values(particles.GetPointData().GetArray("group"))
        assert [names.GetValue(int(index)) for index in groups] == state.groups.tolist()

    fixed, moving = frames[0.5]["colliders"], frames[0.5]["moving_colliders"]
    assert (triangles_of(fixed, 1)[..., 1] == -3).all()
    assert np.array_equal(
        triangles_of(fixed, 2), (np.multiply(RAMP[0], [2, 1, -1]) + np.array([0, 1, 0]))[RAMP[1]]
    )
    assert fixed.GetFieldData().GetAbstractArray("collider_names").GetValue(1) == ODD_NAME
    # The box has made a quarter of a turn, and the sphere is at the top of its swing.
    assert np.allclose(np.abs(triangles_of(moving, 3) - [20, 0, 0]), [3, 2, 1])
    assert np.allclose(np.linalg.norm(triangles_of(moving, 4) - [-20, 1, 0], axis=2), 2)
    assert len(list(Path("a&b_frames").glob("colliders_*"))) == 2


def test_time_rises_through_a_reset_and_a_shorter_run_leaves_no_old_frame(s):
    s.run(9, output="run.pvd")
    Path("run_frames/notes.vtp").write_text("mine")
    with s.trajectory("run.pvd") as trajectory:
        trajectory.write()
        s.reset()
        trajectory.write()
    times = [float(each.get("timestep")) for each in ElementTree.parse("run.pvd").iter("DataSet")]
    assert times[::3] == pytest.approx([9 / 60, 10 / 60])
    assert len(list(Path("run_frames").glob("particles_*"))) == 2 and Path("run_frames/notes.vtp").exists()


def test_the_command_line_writes_the_same_files(server, s):
    s.fork("twin")
    s.run(25, every=10, output=["a.xyz", "a.pvd"])
    done = command_line(server, "step", "twin", "25", "--every", "10", "-o", "b,c.xyz", "--output", "b.pvd")
    assert (done.stdout, done.stderr) == ("tick 25\n", "")
    assert Path("a.xyz").read_bytes() == Path("b,c.xyz").read_bytes()
    files = [{file.name: file.read_bytes() for file in Path(f"{run}_frames").iterdir()} for run in "ab"]
    assert files[0] == files[1] and "particles_000003.vtp" in files[0]
    assert command_line(server, "dump", "twin", "now.xyz").stdout == "tick 25\n"
    assert Path("a.xyz").read_text().endswith(Path("now.xyz").read_text())
    stopped = command_line(server, "step", "twin", "9999", "--every", "7", "-o", "c.xyz", "--until-event")
    assert (
        f"tick={server.session('twin').info().tick} " in Path("c.xyz").read_text()
        and "impact" in stopped.stdout
    )


def test_a_run_that_cannot_start_leaves_the_files_alone(server, s):
    Path("run.xyz").write_text("earlier")
    s.resume()
    with pytest.raises(carom.FailedPrecondition, match="is running"):
        s.run(5, output="run.xyz")
    assert "is running" in command_line(server, "step", "s", "5", "-o", "run.xyz").stderr
    assert command_line(server, "dump", "nobody", "run.xyz").returncode == 1
    assert command_line(server, "dump", "s", "run.xyz", "run.csv").returncode == 2
    assert Path("run.xyz").read_text() == "earlier"
    s.pause()
    tick = s.info().tick
    with pytest.raises(carom.InvalidArgument, match=r"^output: 'run.csv' must end in"):
        s.run(5, output="run.csv")
    with pytest.raises(carom.Error, match=r"nowhere/run.xyz: cannot be written: No such file"):
        s.run(5, output=["run.xyz", "new.xyz", "nowhere/run.xyz"])
    Path("blocked_frames").touch()
    with pytest.raises(carom.Error, match=r"blocked_frames.*cannot be written"):
        s.run(5, output=["run.xyz", "blocked.pvd"])
    with pytest.raises(carom.InvalidArgument, match="min_impulse"):
        s.run(5, output="run.xyz", events={"min_impulse": -1})
    with pytest.raises(ZeroDivisionError):
        s.run(5, output="run.xyz", measure=lambda _: 1 / 0)
    with pytest.raises(carom.InvalidArgument, match=r'run.xyz" only once$'):
        s.run(5, output=["run.xyz", "run.xyz"])
    assert (Path("run.xyz").read_text(), Path("new.xyz").exists(), s.info().tick) == ("earlier", False, tick)


def test_a_sample_after_a_reset_has_its_own_tick(s):
    s.apply({"reset": {}}, at_tick=20)
    run = s.run(30, every=10, measure=lambda s: s.info().tick)
    assert run.ticks.tolist() == run.samples == [0, 10, 0, 10]


def test_a_frame_fails_as_any_call_does(server, s):
    with pytest.raises(carom.InvalidArgument, match="from 1 to 4096 pixels"):
        s.picture(5000, 10)
    with s.trajectory("run.xyz") as trajectory:
        trajectory.write()
        server.delete("s")
        with pytest.raises(carom.NotFound, match=r"^there is no session"):
            trajectory.write()


def test_a_frame_does_not_outwait_a_server_that_has_stopped(tmp_path):
    with carom.local(timeout=2) as server, server.create("s", SCENE).trajectory(tmp_path / "a.xyz") as frames:
        frames.write()
        whole = frames.paths[0].read_bytes()
        os.kill(server.process.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, server.process.pid, os.WSTOPPED | os.WNOWAIT)
        try:
            with pytest.raises(carom.DeadlineExceeded):
                frames.write()
        finally:
            os.kill(server.process.pid, signal.SIGCONT)
    assert frames.paths[0].read_bytes() == whole


def test_closing_does_not_wait_for_another_holder_of_the_programs_input(s):
    trajectory = s.trajectory("run.xyz")
    trajectory.write()
    # As a forked child would.
    with trajectory._process._requests.dup():
        trajectory.close()
    assert trajectory._process._process.returncode == 0


def test_a_full_disk_leaves_whole_frames(server, s):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    # Its triangles would be the first to pass the limit.
    s.remove_collider(4)
    for file in ("run.xyz", "run.pvd"):
        done = command_line(server, "step", "s", "600", "-o", file, preexec_fn=limit)
        assert done.returncode == 1 and f"{file}: cannot be written: File too large" in done.stderr
    lines = Path("run.xyz").read_text().splitlines()
    assert sum(int(line) + 2 for line in lines if line.isdigit()) == len(lines) > 0
    assert len(list(ElementTree.parse("run.pvd").iter("DataSet"))) % 3 == 0


def test_memory_does_not_grow_with_the_run(server, tmp_path):
    s = server.create(None, {"particles": [{"count": 10, "spread": [9, 9, 9], "speed": 1}]})
    peaks = []
    for ticks in (200, 2000):
        tracemalloc.start()
        run = s.run(ticks, output=tmp_path / "run.xyz")
        # This also empties the lists in which Python keeps freed tuples.
        gc.collect()
        peaks.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert (len(run.ticks), run.samples) == (2001, []) and peaks[1] < peaks[0] + 20_000

    with s.trajectory([tmp_path / "run.xyz", tmp_path / "run.pvd"]) as trajectory:
        sizes = []
        for frames in (100, 1000):
            for _ in range(frames):
                trajectory.write()
            pages = Path(f"/proc/{trajectory._process._process.pid}/statm").read_text().split()
            sizes.append((int(pages[1]) - int(pages[2])) * resource.getpagesize())
    assert sizes[1] < sizes[0] + 500_000


def test_a_picture_shows_what_is_inside_a_room_and_not_what_is_behind_a_box(server):
    scene = {
        "camera": {"position": [0, 0, 30], "target": [0, 0, 0]},
        "colliders": [
            {"box": {"half_extents": [5, 5, 5]}, "hollow": True},
            {"box": {"half_extents": [1, 1, 1]}, "position": [0, -3, 2], "color": "#808080"},
        ],
        "particles": [
            {"position": [-3, 3, 0], "radius": 1, "color": "#ff0000"},
            {"position": [3, 3, 0], "radius": 0.5, "color": "#00ff00"},
            {"position": [0, -3, 0], "radius": 0.5, "color": "#0000ff"},
        ],
    }
    picture = server.create(None, scene).picture(400, 300)
    assert picture.shape == (300, 400, 3) and picture.dtype == np.uint8
    red, green, blue = (
        np.argwhere((picture[..., hue] == picture.sum(axis=2)) & picture.any(axis=2)) for hue in range(3)
    )
    assert len(blue) == 0 and len(red) / len(green) == pytest.approx(4, rel=0.1)
    up, left = np.array([149.5, 199.5]) - red.mean(axis=0)
    assert up == pytest.approx(left, abs=0.5) and np.sqrt(len(red) / np.pi) == pytest.approx(
        left / 3, rel=0.05
    )
    with pytest.raises(carom.Error, match="no seat named"):
        server.create().picture(seat="red")
