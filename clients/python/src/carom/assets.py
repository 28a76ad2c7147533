"""A scene's art: files that viewers need, and that the server keeps by hash."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from carom import errors
from carom.transport import CHUNK_BYTES, Transport
from carom.v1 import assets_pb2, scene_pb2

# Keeps an asset's hash apart from every mesh's.
_HASH_PREFIX = b"\xff" * 8
# The server's limit.
_MAX_BYTES = 16 << 20


def files_in(looks: scene_pb2.Looks) -> dict[str, scene_pb2.Asset]:
    """The assets that name a file, by their paths in a scene."""
    found = {f"looks.balls[{index}].texture": each.texture for index, each in enumerate(looks.balls)}
    found |= {f"looks.models[{index}].asset": each.asset for index, each in enumerate(looks.models)}
    found |= {f"looks.sounds[{index}].asset": each.asset for index, each in enumerate(looks.sounds)}
    # The server explains what is wrong with an asset that has both.
    return {path: asset for path, asset in found.items() if asset.file and not asset.hash}


def upload(transport: Transport, file: str) -> str:
    """Sends a file, unless the server holds it already. Returns its hash."""
    try:
        with open(file, "rb") as opened:
            data = opened.read(_MAX_BYTES + 1)
    except OSError as error:
        raise errors.InvalidArgument(f"{file}: {error.strerror}") from None
    if len(data) > _MAX_BYTES:
        raise errors.InvalidArgument(f"{file}: an asset may have at most {_MAX_BYTES >> 20} MiB")

    def chunks() -> Iterator[assets_pb2.AssetChunk]:
        for start in range(0, len(data), CHUNK_BYTES):
            yield assets_pb2.AssetChunk(data=data[start : start + CHUNK_BYTES])

    request = assets_pb2.AssetRequest(hash=hashlib.sha256(_HASH_PREFIX + data).hexdigest())
    try:
        return transport.call("Assets/FindAsset", request).hash
    except errors.NotFound:
        return transport.upload("Assets/UploadAsset", chunks).hash
