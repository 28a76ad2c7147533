"""Replaces the meshes and the art in a request by their hashes."""

from __future__ import annotations

from carom import assets, errors, meshes
from carom.transport import Transport
from carom.v1 import scene_pb2


class Uploads:
    """What a request names by hash. A server that restarts loses what no session uses yet."""

    def __init__(self) -> None:
        self.meshes: list[meshes.Mesh] = []
        self.files: list[str] = []

    def reupload(self, transport: Transport) -> bool:
        """Uploads it all again. Returns False if there is nothing."""
        for mesh in self.meshes:
            meshes.upload(transport, mesh)
        for file in self.files:
            assets.upload(transport, file)
        return bool(self.meshes or self.files)


def upload_scene(transport: Transport, scene: scene_pb2.Scene) -> Uploads:
    uploads = upload_inline(transport, {f"colliders[{i}]": each for i, each in enumerate(scene.colliders)})
    for path, asset in assets.files_in(scene.looks).items():
        uploads.files.append(asset.file)
        try:
            asset.CopyFrom(scene_pb2.Asset(hash=assets.upload(transport, asset.file)))
        except errors.InvalidArgument as error:
            raise errors.InvalidArgument(f"{path}.file: {error}") from None
    return uploads


def upload_inline(transport: Transport, colliders: dict[str, scene_pb2.Collider]) -> Uploads:
    """Replaces each inline mesh by its hash. The keys name the colliders in errors."""
    uploads = Uploads()
    for path, collider in colliders.items():
        inline = collider.mesh
        # The server explains what is wrong with any other mixture of fields.
        if not inline.vertices or not inline.triangles or inline.hash or inline.file:
            continue
        for field in ("vertices", "triangles"):
            if (size := len(getattr(inline, field))) % 3:
                raise errors.InvalidArgument(f"{path}.mesh.{field}: has {size} numbers, not three for each")
        uploads.meshes.append(mesh := meshes.from_messages(inline))
        try:
            inline.CopyFrom(scene_pb2.Mesh(hash=meshes.upload(transport, mesh), smooth=inline.smooth))
        except errors.InvalidArgument as error:
            raise errors.InvalidArgument(f"{path}.mesh.{error}") from None
    return uploads
