"""Scenes from files, dicts and arrays. The program `carom` reads every file, so that all clients agree."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from carom import assets, meshes, programs
from carom.errors import InvalidArgument
from carom.messages import Fields, to_message, with_changes
from carom.v1 import scene_pb2

SceneLike: TypeAlias = "str | os.PathLike[str] | Fields | scene_pb2.Scene"


def load_scene(scene: SceneLike, **changes: Any) -> scene_pb2.Scene:
    """A new Scene message. Each of `changes` replaces the key of its name.

    Its meshes and its script are read into it. Its art stays in files, which it names by absolute paths.
    """
    if isinstance(scene, str | os.PathLike):
        scene = _read(Path(scene))
    if not isinstance(scene, scene_pb2.Scene | Mapping):
        raise InvalidArgument(f"scene: must be a path, a dict or a Scene message, not {type(scene).__name__}")
    loaded = with_changes(scene_pb2.Scene, scene, changes)
    read_mesh_files({f"colliders[{index}]": each for index, each in enumerate(loaded.colliders)})
    read_script_file(loaded.script, "script")
    for path, asset in assets.files_in(loaded.looks).items():
        asset.file = _absolute(asset.file)
        if not os.path.isfile(asset.file):
            raise InvalidArgument(f"{path}.file: there is no file {asset.file}")
    return loaded


def mesh(vertices: ArrayLike, faces: ArrayLike, *, smooth: float = 0, **fields: Any) -> scene_pb2.Collider:
    """A collider from (n, 3) vertices and (m, 3) indices of them. `fields` are a collider's other keys."""
    checked = meshes.checked(vertices, faces)
    shape = {"vertices": checked.vertices, "triangles": checked.faces, "smooth": smooth}
    return to_message(scene_pb2.Collider, {"mesh": shape, **fields})


def load_mesh(path: str | os.PathLike[str]) -> meshes.Mesh:
    """The vertices and faces of an OBJ, STL, PLY, glTF or GLB file."""
    return meshes.from_messages(_read_mesh(path, "path"))


def read_mesh_files(colliders: dict[str, scene_pb2.Collider]) -> None:
    """Puts each mesh that names a file inline. The keys name the colliders in errors."""
    files: dict[str, scene_pb2.Mesh] = {}
    for path, collider in colliders.items():
        named = collider.mesh
        # The server explains what is wrong with any other mixture of fields.
        if (file := named.file) and not (named.vertices or named.triangles or named.hash):
            if file not in files:
                files[file] = _read_mesh(file, f"{path}.mesh.file")
            named.ClearField("file")
            named.MergeFrom(files[file])


def read_script_file(script: scene_pb2.Script, path: str) -> None:
    """Puts a script that names a file inline. `path` names the script in errors."""
    if script.file and not script.source:
        scene = {"script": {"file": _absolute(script.file)}}
        script.source = _read_wrapped(scene, "script.file", f"{path}.file").script.source
        script.ClearField("file")


def _absolute(file: str | os.PathLike[str]) -> str:
    return str(Path(file).expanduser().absolute())


def _read(path: Path) -> scene_pb2.Scene:
    # A relative name could be taken for a flag.
    command = [programs.find("carom"), "scene", _absolute(path)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CAROM_")}
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    if result.returncode != 0:
        problem = result.stderr.decode(errors="replace").strip().removeprefix("carom: ")
        raise InvalidArgument(problem or f"{path}: carom scene ended with status {result.returncode}")
    return scene_pb2.Scene.FromString(result.stdout)


def _read_mesh(file: str | os.PathLike[str], name: str) -> scene_pb2.Mesh:
    scene = {"colliders": [{"mesh": {"file": _absolute(file)}}]}
    return _read_wrapped(scene, "colliders[0].mesh.file", name).colliders[0].mesh


def _read_wrapped(scene: Fields, field: str, name: str) -> scene_pb2.Scene:
    """Reads a scene that exists only for the file in its `field`. Errors call that field `name`."""
    with tempfile.TemporaryDirectory() as folder:
        wrapper = Path(folder, "scene.json")
        wrapper.write_text(json.dumps(scene, ensure_ascii=False), encoding="utf-8")
        try:
            return _read(wrapper)
        except InvalidArgument as error:
            problem = str(error).removeprefix(f"{wrapper}:1: ").removeprefix(f"{field}: ")
            raise InvalidArgument(f"{name}: {problem}") from None
