"""A handle on one session: its life, and what can be read of it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import arrays, errors, ownership
from carom.commands import Commands
from carom.queries import Queries
from carom.stepping import Stepping
from carom.transport import new_request_id
from carom.v1 import scene_pb2, sessions_pb2, state_pb2

if TYPE_CHECKING:
    from carom.connection import Connection
    from carom.live import Stream
    from carom.player import Player


class State(arrays.Particles):
    """The particles at one tick, in the order of their ids."""

    def __init__(self, replies: list[sessions_pb2.GetStateResponse]) -> None:
        super().__init__(*(reply.arrays for reply in replies))
        first = replies[0]
        self.epoch, self.tick, self.time, self.hash = first.epoch, first.tick, first.time, first.hash

    def rows(self, ids: ArrayLike) -> NDArray[np.intp]:
        """Where these particles are in the arrays."""
        wanted = arrays.integers("ids", ids)
        if len(missing := wanted[~np.isin(wanted, self.ids)]):
            raise errors.NotFound(f"ids: there is no particle {missing[0]} at tick {self.tick}")
        return np.searchsorted(self.ids, wanted)

    def __repr__(self) -> str:
        return f"<carom.State of {len(self)} particles at tick {self.tick}>"


@dataclass(frozen=True)
class Verification:
    """How a copy ran from a session's checkpoint through its journal. True if every tick agrees."""

    # The checkpoint's, and the one that the copy reached. A reset may lie between them.
    first_tick: int
    last_tick: int
    ticks: int
    batches: int
    # The first tick whose hash is not the journal's, where the copy stopped.
    differs_at: int | None
    # Of the copy at `last_tick`.
    hash: str

    def __bool__(self) -> bool:
        return self.differs_at is None


class Session(Commands, Queries, Stepping):
    """From a Connection's `create`, `fork`, `restore` or `session`."""

    def __init__(self, connection: Connection, name: str, claim: ownership.Claim | None = None) -> None:
        if not isinstance(name, str):
            raise errors.InvalidArgument(f"name: must be text, not {type(name).__name__}")
        self.connection = connection
        self.name = name
        self._claim = claim

    def state(self, columns: str | Iterable[str] = (), *, groups: str | Iterable[str] = ()) -> State:
        """Every particle in full precision. `columns`, such as "positions", and `groups` ask for less."""
        request = sessions_pb2.GetStateRequest(session=self.name, arrays=arrays.selection(columns, groups))
        replies = self.connection.read("Sessions/GetState", request)
        return State(replies)

    def describe(self) -> sessions_pb2.GetSessionResponse:
        """All but the particles: info, setting, motions, sensors, standing, metadata and members."""
        request = sessions_pb2.GetSessionRequest(session=self.name)
        reply: sessions_pb2.GetSessionResponse = self.connection.call("Sessions/GetSession", request)
        return reply

    def info(self) -> state_pb2.SessionInfo:
        return self.describe().info

    def colliders(self) -> dict[int, scene_pb2.Collider]:
        """By id, as they were placed. `describe().motions` has the poses of those that move."""
        return {placed.id: placed.collider for placed in self.describe().setting.colliders}

    def sensors(self) -> dict[str | int, state_pb2.SensorCount]:
        """What each sensor has counted, by its name, or by its id if it has none."""
        reply = self.describe()
        names = {placed.id: placed.collider.name for placed in reply.setting.colliders}
        return {names[sensor.id] or sensor.id: sensor for sensor in reply.sensors}

    def counters(self) -> dict[str, int]:
        return {counter.name: counter.value for counter in self.describe().standing.counters}

    def metadata(self) -> dict[str, str]:
        return dict(self.describe().metadata)

    def members(self) -> list[state_pb2.Member]:
        return list(self.describe().members)

    def snapshot(self) -> bytes:
        """The bytes of a snapshot file, for `Connection.restore`."""
        replies = self.connection.read(
            "Sessions/SaveSession", sessions_pb2.SaveSessionRequest(session=self.name)
        )
        return b"".join(reply.chunk for reply in replies)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a snapshot file. An older file stays until the new one is whole."""
        data = self.snapshot()
        partial = Path(f"{os.fspath(path)}.{new_request_id()[:8]}.partial")
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)

    def fork(
        self,
        name: str | None = None,
        *,
        paused: bool = True,
        ephemeral: bool = False,
        idle_timeout: float = 0,
        replace: bool | None = None,
    ) -> Session:
        """A new session that continues bit for bit from this one."""
        return self.connection.fork(
            self.name, name, paused=paused, ephemeral=ephemeral, idle_timeout=idle_timeout, replace=replace
        )

    def verify(self, timeout: float | None = None) -> Verification:
        """Has the server run a stored session again from its checkpoint, and compare every tick."""
        request = sessions_pb2.VerifySessionRequest(session=self.name)
        run = self.connection.call("Sessions/VerifySession", request, timeout)
        differs_at = run.differs_at if run.HasField("differs_at") else None
        return Verification(run.first_tick, run.last_tick, run.ticks, run.batches, differs_at, run.hash)

    def follow(self, **options: Any) -> Stream:
        """The live stream, for `for` and `async for`. See `carom.live.Stream`."""
        from carom.live import Stream

        return Stream(self.connection, self.name, **options)

    def join(self, **options: Any) -> Player:
        """Takes a seat. See `carom.player.join`."""
        from carom.player import join

        return join(self.connection, self.name, **options)

    def delete(self) -> None:
        """Deletes the session of this name, whoever made it."""
        self.connection.delete(self.name)

    def close(self) -> None:
        """Deletes the session if this handle made it, and no other has taken its name since."""
        if not self.connection.closed:
            ownership.release(self.connection, self.name, self._claim)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, exception: object, *details: object) -> None:
        # A failure to clean up must not hide the failure that ended the block.
        with contextlib.suppress(*([errors.Error] if exception else [])):
            self.close()

    def __repr__(self) -> str:
        return f"<carom.Session {self.name!r} at {self.connection.address}>"
