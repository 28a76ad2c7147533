"""The connection to a server, and the calls that are not about one existing session."""

from __future__ import annotations

import os
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from carom import arrays, endpoint, errors, lifecycle, meshes, ownership, programs, uploads
from carom.batch import Batch
from carom.messages import to_message
from carom.player import Player, match
from carom.scene import SceneLike, load_scene
from carom.session import Session
from carom.session_watch import SessionWatch
from carom.transport import DEFAULT_TIMEOUT, Transport
from carom.v1 import meshes_pb2, scene_pb2, sessions_pb2, state_pb2


class Connection(Transport):
    """From `connect` or `local`. Closing it stops a private server, and leaves a shared one as it is."""

    # The private server, which has `pid`, `http_address`, `token` and `log()`.
    process: programs.Server | None = None

    def create(
        self,
        name: str | None = None,
        scene: SceneLike | None = None,
        *,
        paused: bool = True,
        ephemeral: bool = False,
        idle_timeout: float = 0,
        replace: bool | None = None,
    ) -> Session:
        """Makes a session from a scene file, a dict or a Scene message. Without a name it gets a random one.

        If the name is taken, `replace` decides. By default only a session of this process is replaced. An
        `ephemeral` session is kept out of the server's store.
        """
        owned = lifecycle.create(
            self, name, scene, lifecycle.Options(paused, ephemeral, idle_timeout, replace)
        )
        return Session(self, owned.name, owned)

    def fork(
        self,
        source: str,
        name: str | None = None,
        *,
        paused: bool = True,
        ephemeral: bool = False,
        idle_timeout: float = 0,
        replace: bool | None = None,
    ) -> Session:
        """Makes a session that continues bit for bit from another. The options are those of `create`."""
        owned = lifecycle.fork(
            self, source, name, lifecycle.Options(paused, ephemeral, idle_timeout, replace)
        )
        return Session(self, owned.name, owned)

    def restore(
        self,
        name: str | None,
        snapshot: bytes | str | os.PathLike[str],
        *,
        paused: bool = True,
        ephemeral: bool = False,
        idle_timeout: float = 0,
        replace: bool | None = None,
    ) -> Session:
        """Makes a session from a snapshot's bytes or file. The options are those of `create`."""
        owned = lifecycle.restore(
            self, name, snapshot, lifecycle.Options(paused, ephemeral, idle_timeout, replace)
        )
        return Session(self, owned.name, owned)

    def session(self, name: str) -> Session:
        """A session that exists already. Closing this handle does not delete it."""
        session = Session(self, name)
        session.info()
        return session

    def sessions(
        self, labels: Mapping[str, str] | None = None, *, free_seat: bool = False
    ) -> list[state_pb2.SessionInfo]:
        """The sessions that have each of the labels, in the order of their names."""
        request = to_message(sessions_pb2.ListSessionsRequest, {"labels": labels, "free_seat": free_seat})
        found: list[state_pb2.SessionInfo] = []
        while True:
            page = self.call("Sessions/ListSessions", request)
            found.extend(page.sessions)
            if not page.next_page_token:
                return found
            request.page_token = page.next_page_token

    def watch_sessions(self, labels: Mapping[str, str] | None = None, *, game: str = "") -> SessionWatch:
        """Tells of each session that comes or goes, if it has the labels and is a match of `game`."""
        fields = {"labels": labels, "game": game}
        return SessionWatch(self, to_message(sessions_pb2.WatchSessionsRequest, fields))

    def delete(self, name: str) -> None:
        """Deletes a session, whoever made it. It is not retried, since the name may be taken again."""
        lifecycle.delete(self, name)

    def upload_scene(self, scene: SceneLike) -> scene_pb2.Scene:
        """Uploads a scene's meshes and art, and returns a copy that names them by hash."""
        loaded = load_scene(scene)
        uploads.upload_scene(self, loaded)
        return loaded

    def upload_mesh(self, vertices: ArrayLike, faces: ArrayLike) -> str:
        """Returns the hash by which colliders can name the mesh."""
        return meshes.upload(self, meshes.checked(vertices, faces))

    def find_mesh(self, hash: str) -> meshes_pb2.MeshInfo | None:
        return meshes.find(self, hash)

    def get_mesh(self, hash: str) -> meshes.Mesh:
        return meshes.download(self, hash)

    def match(self, game: str, **options: Any) -> Player:
        """Takes a seat in a match of a game. See `carom.player.match`."""
        return match(self, game, **options)

    def batch(self, scene: SceneLike | Session, count: int, **options: Any) -> Batch:
        """Makes many sessions that step in one call. See `carom.batch.Batch`."""
        return Batch(self, scene, count, **options)

    def close(self) -> None:
        super().close()
        if self.process:
            self.process.stop()
            ownership.forget_server(self.address)

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<carom.Connection to {self.address}{', closed' if self.closed else ''}>"


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    tls: bool | None = None,
    ca_file: str | os.PathLike[str] | None = None,
    insecure: bool | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Connection:
    """Connects to "HOST:PORT", and checks that the server is there and takes the token.

    The first five default to CAROM_SERVER, CAROM_TOKEN, CAROM_TLS, CAROM_TLS_CA and CAROM_INSECURE. `timeout`
    is each call's deadline in seconds.
    """
    connection = Connection(endpoint.resolve(address, token, tls, ca_file, insecure), timeout)
    try:
        connection._probe(retry=False)
    except BaseException:
        connection.close()
        raise
    return connection


def local(
    *,
    store: str | os.PathLike[str] = "memory",
    threads: int | None = None,
    flags: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> Connection:
    """Starts a private server, which ends with the connection or this process. `flags` go to caromd.

    With a file as its `store`, the next server on that file has the sessions that were left open.
    """
    if not isinstance(store, str | os.PathLike) or not os.fspath(store):
        raise errors.InvalidArgument(f'store: must be the path of a file or "memory", not {store!r}')
    flags = arrays.names("flags", flags)
    if threads is not None:
        flags += ["--threads", str(arrays.count("threads", threads, least=1))]
    process = programs.Server(flags, os.path.expanduser(store))
    connection = Connection(endpoint.Endpoint(process.address, process.token), timeout)
    connection.process = process
    weakref.finalize(process, ownership.forget_server, process.address)
    return connection
