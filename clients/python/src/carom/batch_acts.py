"""What a seat does in every session of a batch. A session whose row is all NaN does not act."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from carom import arrays
from carom.errors import InvalidArgument
from carom.v1 import command_pb2, intent_pb2, step_many_pb2


@dataclass(frozen=True, eq=False)
class Move:
    """Sends one of a seat's colliders, by default its first, towards a pose. Rotations are in degrees."""

    seat: str
    positions: ArrayLike | None = None
    rotations: ArrayLike | None = None
    collider: str = ""
    # The shortest duration of the move.
    seconds: float = 0


@dataclass(frozen=True, eq=False)
class Spawn:
    """Spawns by one of a seat's rights, by default its first. All sessions share the `position`."""

    seat: str
    velocities: ArrayLike
    group: str = ""
    position: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Strike:
    """Strikes the particles with these ids. All sessions share the `offset` from the centre."""

    seat: str
    particles: ArrayLike
    impulses: ArrayLike
    offset: ArrayLike | None = None


Act = Move | Spawn | Strike


def pack(act: Move | Spawn | Strike, count: int, packed: step_many_pb2.Acts) -> None:
    """Fills `packed`, which cannot hold a move with rotations: see `rotation_commands`."""
    packed.act.seat = act.seat
    intent = packed.act.intent
    if isinstance(act, Move):
        if act.positions is None:
            raise InvalidArgument("positions: a move needs these or rotations")
        intent.move.collider, intent.move.seconds = act.collider, _seconds(act)
        packed.vectors = _rows("positions", act.positions, count).tobytes()
    elif isinstance(act, Spawn):
        intent.spawn.group = act.group
        if act.position is not None:
            intent.spawn.position.extend(arrays.floats("position", act.position, (3,)).tolist())
        packed.vectors = _rows("velocities", act.velocities, count).tobytes()
    else:
        intent.strike.SetInParent()
        if act.offset is not None:
            intent.strike.offset.extend(arrays.floats("offset", act.offset, (3,)).tolist())
        ids = arrays.integers("particles", act.particles, (count,), ())
        packed.particles = np.broadcast_to(ids, count).tobytes()
        packed.vectors = _rows("impulses", act.impulses, count).tobytes()


def rotation_commands(move: Move, count: int) -> Iterator[tuple[int, command_pb2.Command]]:
    """A command for each session that acts, since the packed form has no rotations."""
    parts = {"position": move.positions, "rotation": move.rotations}
    rows = {name: _rows(f"{name}s", part, count).tolist() for name, part in parts.items() if part is not None}
    for index in range(count):
        pose: dict[str, Any] = {name: row[index] for name, row in rows.items() if not _skips(row[index])}
        if pose:
            command = command_pb2.Command()
            command.act.seat = move.seat
            intent = intent_pb2.MoveIntent(collider=move.collider, seconds=_seconds(move), **pose)
            command.act.intent.move.CopyFrom(intent)
            yield index, command


def _seconds(move: Move) -> float:
    if not isinstance(move.seconds, numbers.Real):
        raise InvalidArgument(f"seconds: must be a number, not {move.seconds!r}")
    return float(move.seconds)


def _skips(row: list[float]) -> bool:
    return all(value != value for value in row)


def _rows(name: str, value: ArrayLike, count: int) -> arrays.Floats:
    # The server fails only the session whose row is not finite, as when one policy has diverged.
    rows = arrays.floats(name, value, (count, 3), (3,), finite=False)
    return rows if rows.ndim == 2 else np.broadcast_to(rows, (count, 3))
