"""Creates, forks, restores and deletes sessions on a server."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from carom import errors, ownership
from carom.messages import to_message
from carom.ownership import OwnedSession
from carom.scene import SceneLike, load_scene
from carom.transport import CHUNK_BYTES, Transport, new_request_id
from carom.uploads import upload_scene
from carom.v1 import sessions_pb2


class Options(NamedTuple):
    """The keywords of `Connection.create`."""

    paused: bool
    ephemeral: bool
    idle_timeout: float
    replace: bool | None


def create(transport: Transport, name: str | None, scene: SceneLike | None, options: Options) -> OwnedSession:
    is_name = name is None or (isinstance(name, str) and not name.endswith((".yaml", ".yml", ".json")))
    if scene is None and not is_name:
        raise errors.InvalidArgument("name: comes before the scene: write create(None, scene)")
    request = _request(sessions_pb2.CreateSessionRequest, name, options)
    loaded = load_scene({} if scene is None else scene)
    uploads = upload_scene(transport, loaded)
    request.scene.CopyFrom(loaded)

    def create_call(via: Transport) -> Any:
        return via.call("Sessions/CreateSession", request, reupload=uploads.reupload)

    owned = ownership.acquire(transport, request.session, create_call, options.replace)
    # The OwnedSession keeps `create_call`, which would keep the meshes in memory.
    uploads.meshes.clear()
    return owned


def fork(transport: Transport, source: str, name: str | None, options: Options) -> OwnedSession:
    if name == source:
        raise errors.InvalidArgument(f"name: {name!r} is the session that is being forked")
    request = _request(sessions_pb2.ForkSessionRequest, name, options, source=source)
    return ownership.acquire(
        transport, request.session, lambda via: via.call("Sessions/ForkSession", request), options.replace
    )


def restore(
    transport: Transport, name: str | None, snapshot: bytes | str | os.PathLike[str], options: Options
) -> OwnedSession:
    first = _request(sessions_pb2.RestoreSessionRequest, name, options)
    if not isinstance(snapshot, bytes | str | os.PathLike):
        raise errors.InvalidArgument(f"snapshot: must be bytes or a path, not {type(snapshot).__name__}")
    data = snapshot if isinstance(snapshot, bytes) else Path(snapshot).read_bytes()

    def requests() -> Iterator[sessions_pb2.RestoreSessionRequest]:
        yield first
        for start in range(0, len(data), CHUNK_BYTES):
            yield sessions_pb2.RestoreSessionRequest(chunk=data[start : start + CHUNK_BYTES])

    def create_call(via: Transport) -> Any:
        return via.upload("Sessions/RestoreSession", requests, first.request_id)

    return ownership.acquire(transport, first.session, create_call, options.replace)


def delete(transport: Transport, name: str) -> None:
    transport.call("Sessions/DeleteSession", to_message(sessions_pb2.DeleteSessionRequest, {"session": name}))
    ownership.forget(transport, name)


def _request(kind: Any, name: str | None, options: Options, **more: str) -> Any:
    if name is None:
        name = f"py-{uuid.uuid4().hex[:16]}"
    if not isinstance(name, str):
        raise errors.InvalidArgument(f"name: must be text or None, not {type(name).__name__}")
    paused, ephemeral, idle_timeout, _ = options
    fields = {"session": name, "paused": paused, "ephemeral": ephemeral, "idle_timeout": idle_timeout}
    return to_message(kind, {**fields, "request_id": new_request_id(), **more})
