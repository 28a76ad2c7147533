"""What a seat does in every session of a batch. A session whose row is all NaN does not act."""

from __future__ import annotations

import numbers
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from carom import arrays
from carom.errors import InvalidArgument
from carom.v1 import scene_pb2, step_many_pb2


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
    """Spawns by one of a seat's rights, by default its first."""

    seat: str
    velocities: ArrayLike
    group: str = ""
    position: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Strike:
    """Strikes the particles with these ids, at an `offset` from their centres."""

    seat: str
    particles: ArrayLike
    impulses: ArrayLike
    offset: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Place:
    """Puts the particles with these ids down."""

    seat: str
    particles: ArrayLike
    positions: ArrayLike


@dataclass(frozen=True, eq=False)
class Steer:
    """Holds a force and a torque on one of a seat's groups, by default its first, until the next."""

    seat: str
    forces: ArrayLike | None = None
    torques: ArrayLike | None = None
    group: str = ""


@dataclass(frozen=True, eq=False)
class Drive:
    """Drives a seat's hinge or slider `to` an angle in degrees or a distance, or else at a `speed`."""

    seat: str
    to: ArrayLike | None = None
    speed: ArrayLike | None = None
    collider: str = ""


@dataclass(frozen=True, eq=False)
class Message:
    """Sends a text to the script, in the sessions `where` a mask is true."""

    seat: str
    text: str
    where: ArrayLike = True


Act = Move | Spawn | Strike | Place | Steer | Drive | Message


def check_right(act: Act, seat: scene_pb2.Seat) -> None:
    """Rejects an act that its seat can never do. The server only counts those, which hides a typo."""
    if isinstance(act, Move | Drive):
        key, wanted, allowed = "collider", act.collider, [control.name for control in seat.colliders]
    elif isinstance(act, Spawn):
        key, wanted, allowed = "group", act.group, [each.particle.group or "default" for each in seat.spawns]
    elif isinstance(act, Steer):
        key, wanted, allowed = "group", act.group, [each.group or "default" for each in seat.steers]
    elif isinstance(act, Message):
        key, wanted, allowed = "", "", [""] * seat.HasField("messages")
    else:
        rights = seat.strikes if isinstance(act, Strike) else seat.places
        key, wanted, allowed = "", "", [""] * len(rights)
    if not allowed:
        raise InvalidArgument(f"seat: {act.seat!r} may not {type(act).__name__.lower()}")
    if wanted and wanted not in allowed:
        raise InvalidArgument(f"{key}: {wanted!r} is not one of the seat's, which are {allowed}")


def pack(act: Act, count: int, packed: step_many_pb2.Acts) -> None:
    packed.act.seat = act.seat
    intent = packed.act.intent
    if isinstance(act, Move):
        intent.move.collider, intent.move.seconds = act.collider, _seconds(act)
        rows = _either(count, positions=act.positions, rotations=act.rotations)
    elif isinstance(act, Spawn):
        intent.spawn.group = act.group
        rows = _qualified(_rows("velocities", act.velocities, count), "position", act.position)
    elif isinstance(act, Strike):
        intent.strike.SetInParent()
        rows = _qualified(_rows("impulses", act.impulses, count), "offset", act.offset)
    elif isinstance(act, Place):
        # The server wants one, and each session's own takes its place.
        intent.place.position.extend([0, 0, 0])
        rows = _rows("positions", act.positions, count)
    elif isinstance(act, Steer):
        intent.steer.group = act.group
        rows = _either(count, forces=act.forces, torques=act.torques)
    elif isinstance(act, Drive):
        intent.drive.collider = act.collider
        rows = _drive_rows(act, count)
    else:
        if not isinstance(act.text, str):
            raise InvalidArgument(f"text: must be text, not {type(act.text).__name__}")
        where = np.asarray(act.where)
        if where.dtype != np.bool_ or where.shape not in ((), (count,)):
            raise InvalidArgument(f"where: must be a mask of shape ({count},)")
        intent.message = act.text
        rows = np.where(where[..., None], np.zeros((count, 3)), np.nan)
    if isinstance(act, Strike | Place):
        ids = arrays.integers("particles", act.particles, (count,), ())
        packed.particles = np.broadcast_to(ids, count).tobytes()
    packed.vectors = rows.tobytes()


def _seconds(move: Move) -> float:
    if not isinstance(move.seconds, numbers.Real):
        raise InvalidArgument(f"seconds: must be a number, not {move.seconds!r}")
    return float(move.seconds)


def _rows(name: str, value: ArrayLike, count: int) -> arrays.Floats:
    # The server fails only the session whose row is not finite, as when one policy has diverged.
    rows = arrays.floats(name, value, (count, 3), (3,), finite=False)
    return rows if rows.ndim == 2 else np.broadcast_to(rows, (count, 3))


def _either(count: int, **pair: ArrayLike | None) -> arrays.Floats:
    """Two vectors, either of which is an act alone."""
    (first_name, first), (second_name, second) = pair.items()
    if first is None and second is None:
        raise InvalidArgument(f"{first_name}: these or {second_name} are needed")
    rows = _rows(first_name, [np.nan] * 3 if first is None else first, count)
    return rows if second is None else np.hstack([rows, _rows(second_name, second, count)])


def _qualified(rows: arrays.Floats, name: str, detail: ArrayLike | None) -> arrays.Floats:
    """Adds a second vector, which is no act without the first."""
    if detail is None:
        return rows
    idle = np.isnan(rows).all(axis=1, keepdims=True)
    return np.hstack([rows, np.where(idle, np.nan, _rows(name, detail, len(rows)))])


def _drive_rows(drive: Drive, count: int) -> arrays.Floats:
    if drive.to is None and drive.speed is None:
        raise InvalidArgument("to: this or speed is needed")
    rows = np.full((count, 3), np.nan)
    for column, (name, value) in enumerate((("to", drive.to), ("speed", drive.speed))):
        if value is not None:
            rows[:, column] = arrays.floats(name, value, (count,), (), finite=False)
    if drive.to is not None:
        rows[np.isnan(rows[:, 0])] = np.nan
    return rows
