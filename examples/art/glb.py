"""Writes models as binary glTF 2.0."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .image import png
from .mesh import Floats, Mesh

_COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


@dataclass(frozen=True)
class Part:
    """One material of a model. The mesh's colours tint the texture, so plain meshes can share one part."""

    mesh: Mesh
    texture: Floats | None = None
    opacity: float = 1


def write_glb(path: Path, parts: Iterable[Part]) -> None:
    model = _Model()
    primitives = [model.add_part(part) for part in parts]
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "buffers": [{"byteLength": len(model.buffer)}],
        **model.lists,
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(model.buffer), b"BIN")
    path.write_bytes(
        struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(model.buffer)) + chunks + model.buffer
    )


class _Model:
    def __init__(self) -> None:
        self.buffer = b""
        self.lists: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add_part(self, part: Part) -> dict[str, Any]:
        mesh = part.mesh
        attributes = {
            "POSITION": self._add_array(mesh.positions.astype("<f4"), "VEC3"),
            "NORMAL": self._add_array(mesh.normals.astype("<f4"), "VEC3"),
        }
        if (mesh.colors != 1).any():
            srgb = np.clip(mesh.colors, 0, 1)
            linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
            rgba = (np.insert(linear, 3, 1, axis=1) * 65535).round().astype("<u2")
            attributes["COLOR_0"] = self._add_array(rgba, "VEC4", normalized=True)
        surface: dict[str, Any] = {"baseColorFactor": [1, 1, 1, part.opacity], "metallicFactor": 0}
        material = {"pbrMetallicRoughness": surface, "doubleSided": True}
        if part.texture is not None:
            attributes["TEXCOORD_0"] = self._add_array(mesh.uvs.astype("<f4"), "VEC2")
            image = self._add("images", bufferView=self._add_bytes(png(part.texture)), mimeType="image/png")
            surface["baseColorTexture"] = {"index": self._add("textures", source=image)}
        clear = part.opacity < 1 or (part.texture is not None and part.texture.shape[2] == 4)
        indices = mesh.triangles.reshape(-1).astype("<u2" if len(mesh.positions) < 65535 else "<u4")
        return {
            "attributes": attributes,
            "indices": self._add_array(indices, "SCALAR"),
            "material": self._add("materials", alphaMode="BLEND" if clear else "OPAQUE", **material),
        }

    def _add(self, kind: str, **entry: Any) -> int:
        self.lists[kind].append(entry)
        return len(self.lists[kind]) - 1

    def _add_bytes(self, data: bytes, **more: Any) -> int:
        view = self._add("bufferViews", buffer=0, byteOffset=len(self.buffer), byteLength=len(data), **more)
        self.buffer += data + bytes(-len(data) % 4)
        return view

    def _add_array(self, array: NDArray[Any], shape: str, **more: Any) -> int:
        view = self._add_bytes(array.tobytes(), target=_INDEX_BUFFER if shape == "SCALAR" else _VERTEX_BUFFER)
        if shape == "VEC3":
            more.update(min=array.min(axis=0).tolist(), max=array.max(axis=0).tolist())
        component = _COMPONENT_TYPES[array.dtype.name]
        return self._add(
            "accessors", bufferView=view, componentType=component, count=len(array), type=shape, **more
        )
