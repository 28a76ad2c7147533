"""Many paused sessions that act, step and are observed in one call: see docs/scripting/python-batch.md."""

from __future__ import annotations

import contextlib
import itertools
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from carom import accuracy, arrays, batch_acts, errors, failed_batches, lifecycle
from carom.batch_acts import Act, Drive, Message, Move, Place, Spawn, Steer, Strike
from carom.batch_observation import ColliderStates, Observation
from carom.messages import Fields, to_message
from carom.ownership import OwnedSession
from carom.scene import SceneLike
from carom.session import Session
from carom.stepping import Filter
from carom.transport import Transport, new_request_id
from carom.v1 import command_pb2, state_pb2, step_many_pb2

__all__ = [
    "Act",
    "Batch",
    "ColliderStates",
    "Drive",
    "Message",
    "Move",
    "Observation",
    "Place",
    "Spawn",
    "Steer",
    "Strike",
]

# True for all, a mask, an index or a list of indices.
Subset: TypeAlias = "ArrayLike | None"
Start: TypeAlias = "Literal['origin', 'scene'] | Session"
Commands: TypeAlias = "Sequence[command_pb2.Command | Fields]"


class _SerializedRequest:
    """A StepManyRequest as bytes: the fields common to all steps, serialized once, then this step's."""

    def __init__(self, shared: bytes, own: step_many_pb2.StepManyRequest, request_id: str) -> None:
        self.request_id = own.request_id = request_id
        self._data: bytes = shared + own.SerializeToString()

    def SerializeToString(self) -> bytes:
        return self._data


class Batch:
    """`count` paused forks of a scene or of a session. For one thread at a time.

    Each call observes these `columns` of the particles in `groups` (None: no particles), the `colliders` with
    these names, and the `events` that pass a filter as in `Session.step`. The sessions are called NAME-0 and
    so on. They replace those of an earlier batch of this process with that `name`. Unless `ephemeral` is
    False, they are kept out of the server's store: a step then waits for no disk, but a restart ends them.
    """

    def __init__(
        self,
        connection: Transport,
        scene: SceneLike | Session,
        count: int,
        *,
        name: str | None = None,
        columns: str | Iterable[str] | None = ("positions", "velocities"),
        groups: str | Iterable[str] = (),
        colliders: str | Iterable[str] | None = None,
        events: Filter = None,
        ephemeral: bool = True,
        idle_timeout: float = 0,
    ) -> None:
        count = arrays.count("count", count, least=1)
        if name is not None and not isinstance(name, str):
            raise errors.InvalidArgument(f"name: must be text or None, not {type(name).__name__}")
        self.connection = connection
        self.name = f"batch-{uuid.uuid4().hex[:12]}" if name is None else name
        self.sessions: list[Session] = []
        self._cleanup = contextlib.ExitStack()
        self._closed = False
        # Request ids form a series. The server keeps only its latest id, not one per session and step.
        self._series = f"series:{new_request_id()}"
        self._numbers = itertools.count(1)
        self._options = lifecycle.Options(True, ephemeral, idle_timeout, replace=None)
        self._from_session = isinstance(scene, Session)
        shared = step_many_pb2.StepManyRequest()
        if columns is not None:
            shared.particles.CopyFrom(arrays.selection(columns, groups))
        if events is not None and events is not False:
            wanted = {} if events is True else events
            shared.events.CopyFrom(to_message(state_pb2.EventFilter, wanted, "events"))

        with self._cleanup:
            origin = f"{self.name}-origin"
            if isinstance(scene, Session):
                self.origin = self._fork(scene, origin)
            else:
                self.origin = self._own(lifecycle.create(connection, origin, scene, self._options))
            self._describe(colliders)
            self.sessions = [self._fork(self.origin, f"{self.name}-{index}") for index in range(count)]
            shared.sessions.extend(session.name for session in self.sessions)
            self._cleanup = self._cleanup.pop_all()
        shared.colliders.extend(self.colliders)
        self._shared = shared.SerializeToString()

    def step(
        self,
        ticks: int = 1,
        acts: Act | Iterable[Act] = (),
        *,
        commands: Mapping[int, Commands] | None = None,
        hold: Subset = None,
        reset: Subset = None,
        seeds: ArrayLike | None = None,
        to: Start = "origin",
        timeout: float | None = None,
    ) -> Observation:
        """Resets, applies `commands` by index, acts, takes `ticks` ticks and observes, in that order.

        Sessions in `hold` take no tick, and one stops short at the tick that ends its round. `reset`, `seeds`
        and `to` are as in the method `reset`. A session that fails is in the observation's `failures`.
        """
        if self._closed:
            raise errors.FailedPrecondition(f"the batch {self.name!r} is closed")
        request = step_many_pb2.StepManyRequest()
        ticks = arrays.count("ticks", ticks)
        if ticks >= 2**32:
            raise errors.InvalidArgument(f"ticks: {ticks} is too many for one call")
        request.ticks = ticks
        if reset is not None:
            self._add_resets(request, self._indices("reset", reset), seeds, to)
        elif seeds is not None or to != "origin":
            raise errors.InvalidArgument("reset: must say which sessions `seeds` and `to` are for")
        if hold is not None:
            request.hold.extend(self._indices("hold", hold))
        by_index = {} if commands is None else self._checked_commands(commands)
        self._add_acts(request, acts)
        for index, listed in by_index.items():
            request.commands.add(index=index, commands=listed)
        request_id = f"{self._series}:{next(self._numbers)}"
        reply = self.connection.call(
            "Sessions/StepMany", _SerializedRequest(self._shared, request, request_id), timeout
        )
        accuracy.warn_of_shortfalls(reply.shortfalls)
        if reply.overlapping.strip(b"\0"):
            accuracy.warn_of_overlap()
        observation = Observation(reply, self.colliders, self.counters)
        if reply.failed_batches:
            index, failed = next(iter(observation.failed_batches.items()))
            failed_batches.warn(failed, len(reply.failed_batches), f"session {index}: ")
        return observation

    def observe(self) -> Observation:
        return self.step(0)

    def reset(
        self, which: Subset = True, *, seeds: ArrayLike | None = None, to: Start = "origin"
    ) -> Observation:
        """Takes some sessions back `to` where the batch began, to the scene, or to a session from `snapshot`.

        `seeds` has one for every session of the batch, or is one number to which each adds its index.
        """
        self._indices("which", which)
        return self.step(0, reset=which, seeds=seeds, to=to)

    def snapshot(self, index: int) -> Session:
        """Holds one session's present state, to reset to. It lasts until it or the batch is closed."""
        return self._fork(self[index], f"{self.name}-held-{uuid.uuid4().hex[:8]}")

    def close(self) -> None:
        """Deletes the batch's sessions and snapshots."""
        self._closed = True
        self._cleanup.close()

    def __enter__(self) -> Batch:
        return self

    def __exit__(self, exception: object, *details: object) -> None:
        # A failure to clean up must not hide the failure that ended the block.
        with contextlib.suppress(*([errors.Error] if exception else [])):
            self.close()

    def __len__(self) -> int:
        return len(self.sessions)

    def __getitem__(self, index: int) -> Session:
        return self.sessions[index]

    def __repr__(self) -> str:
        return (
            f"<carom.batch.Batch {self.name!r} of {len(self)} sessions{', closed' if self._closed else ''}>"
        )

    def _fork(self, source: Session, name: str) -> Session:
        return self._own(lifecycle.fork(self.connection, source.name, name, self._options))

    def _own(self, owned: OwnedSession) -> Session:
        return self._cleanup.enter_context(Session(self.connection, owned.name, owned))

    def _describe(self, colliders: str | Iterable[str] | None) -> None:
        described = self.origin.describe()
        seats = described.setting.seats
        self.seats = tuple(seat.name for seat in seats)
        self.counters = tuple(counter.name for counter in described.standing.counters)
        if colliders is None:
            colliders = [control.name for seat in seats for control in seat.colliders]
        self.colliders = tuple(arrays.names("colliders", colliders))
        known = {placed.collider.name for placed in described.setting.colliders}
        for name in self.colliders:
            if not name or name not in known:
                raise errors.NotFound(f"colliders: there is no collider named {name!r}")
        self._seats = {seat.name: seat for seat in seats}

    def _indices(self, name: str, subset: Any) -> list[int]:
        count = len(self)
        if isinstance(subset, bool | np.bool_):
            return list(range(count)) if subset else []
        given = np.asarray(subset)
        if given.dtype != np.bool_:
            return list(np.unique(arrays.integers(name, given, (None,), (), below=count)).tolist())
        if given.shape != (count,):
            raise errors.InvalidArgument(f"{name}: a mask must have shape ({count},), not {given.shape}")
        return list(np.flatnonzero(given).tolist())

    def _add_resets(
        self, request: step_many_pb2.StepManyRequest, indices: list[int], seeds: ArrayLike | None, to: Start
    ) -> None:
        if isinstance(to, Session):
            snapshot = to.name
        elif to in ("origin", "scene"):
            # Only a reset to the scene places its clouds anew for a seed.
            snapshot = self.origin.name if to == "origin" and self._from_session else ""
        else:
            raise errors.InvalidArgument(f'to: must be "origin", "scene" or a session, not {to!r}')
        if seeds is not None:
            seeds = expand_seeds("seeds", seeds, len(self))
        for index in indices:
            reset = request.resets.add(index=index).reset
            reset.snapshot = snapshot
            if seeds is not None:
                reset.seed = int(seeds[index])

    def _checked_commands(self, commands: Mapping[int, Commands]) -> dict[int, list[command_pb2.Command]]:
        if not isinstance(commands, Mapping):
            raise errors.InvalidArgument(
                "commands: must be a dict from a session's index to a list of commands"
            )
        checked = {}
        for index, listed in commands.items():
            arrays.integers("commands", index, (), below=len(self))
            if isinstance(listed, Mapping | command_pb2.Command) or not isinstance(listed, Iterable):
                raise errors.InvalidArgument(f"commands[{index}]: must be a list of commands")
            checked[int(index)] = [
                to_message(command_pb2.Command, command, f"commands[{index}][{place}]")
                for place, command in enumerate(listed)
            ]
        return checked

    def _add_acts(self, request: step_many_pb2.StepManyRequest, acts: Act | Iterable[Act]) -> None:
        for place, act in enumerate(acts if isinstance(acts, Iterable) else [acts]):
            if not isinstance(act, get_args(Act)):
                kind = type(act).__name__
                raise errors.InvalidArgument(f"acts[{place}]: must be a Move or another act, not {kind}")
            try:
                if act.seat not in self.seats:
                    raise errors.InvalidArgument(
                        f"seat: {act.seat!r} is not one of the seats {list(self.seats)}"
                    )
                batch_acts.check_right(act, self._seats[act.seat])
                batch_acts.pack(act, len(self), request.acts.add())
            except errors.InvalidArgument as error:
                raise errors.InvalidArgument(f"acts[{place}].{error}") from None


def expand_seeds(name: str, seeds: ArrayLike, count: int) -> arrays.Ids:
    """Returns `count` seeds: those given, or consecutive ones from a single number."""
    # NumPy would make floats of a list with numbers on both sides of 2^63.
    if isinstance(seeds, list | tuple) and all(type(seed) is int and 0 <= seed < 2**64 for seed in seeds):
        seeds = np.array(seeds, np.uint64)
    given = arrays.integers(name, seeds, (count,), ())
    return given if given.ndim else given + np.arange(count, dtype=np.uint64)
