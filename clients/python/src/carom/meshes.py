"""Meshes travel in chunks, and only to a server that lacks them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import arrays, errors, wire
from carom.messages import to_message
from carom.transport import CHUNK_BYTES, Transport
from carom.v1 import meshes_pb2, scene_pb2

# A vertex takes 24 bytes, and a triangle no more.
_ROWS_PER_CHUNK = CHUNK_BYTES // 24


class Mesh(NamedTuple):
    vertices: arrays.Floats
    faces: NDArray[np.uint32]


def checked(vertices: ArrayLike, faces: ArrayLike) -> Mesh:
    points = arrays.floats("vertices", vertices, (None, 3))
    return Mesh(points, arrays.integers("faces", faces, (None, 3), below=len(points)).astype("<u4"))


def from_messages(*parts: scene_pb2.Mesh | meshes_pb2.MeshChunk) -> Mesh:
    vertices = np.concatenate([np.array(part.vertices[:], "<f8") for part in parts])
    faces = np.concatenate([np.array(part.triangles[:], "<u4") for part in parts])
    return Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def hash_of(mesh: Mesh) -> str:
    digest = hashlib.sha256(len(mesh.vertices).to_bytes(8, "little"))
    digest.update(mesh.vertices.tobytes())
    digest.update(mesh.faces.tobytes())
    return digest.hexdigest()


def find(transport: Transport, hash: str) -> meshes_pb2.MeshInfo | None:
    try:
        info: meshes_pb2.MeshInfo = transport.call("Meshes/FindMesh", _request(hash))
    except errors.NotFound:
        return None
    return info


def upload(transport: Transport, mesh: Mesh) -> str:
    def chunks() -> Iterator[meshes_pb2.MeshChunk]:
        columns: dict[str, NDArray[Any]] = {"vertices": mesh.vertices, "triangles": mesh.faces}
        for field, rows in columns.items():
            for start in range(0, len(rows), _ROWS_PER_CHUNK):
                chunk = meshes_pb2.MeshChunk()
                wire.extend(chunk, field, rows[start : start + _ROWS_PER_CHUNK])
                yield chunk

    return (find(transport, hash_of(mesh)) or transport.upload("Meshes/UploadMesh", chunks)).hash


def download(transport: Transport, hash: str) -> Mesh:
    mesh = from_messages(*transport.read("Meshes/GetMesh", _request(hash)))
    if hash_of(mesh) != hash:
        raise errors.DataLoss(f"the server sent a damaged copy of the mesh {hash}")
    return mesh


def _request(hash: str) -> meshes_pb2.MeshRequest:
    return to_message(meshes_pb2.MeshRequest, {"hash": hash})
