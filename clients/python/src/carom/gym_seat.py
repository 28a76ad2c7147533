"""One seat's rights as a flat action, whose bounds are the seat's limits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from carom.arrays import Floats, Ids
from carom.batch import Act, Drive, Message, Move, Observation, Place, Spawn, Steer, Strike
from carom.v1 import scene_pb2, sessions_pb2

# Makes an act from all sessions' actions and the observation that they were chosen on.
_ActBuilder = Callable[[Floats, Observation], Act]
_Vectors = Callable[[Floats], Floats]


class SeatActions:
    """The action has an entry per axis of each right, except axes fixed by a limit or the plane lock."""

    def __init__(self, seat: scene_pb2.Seat, described: sessions_pb2.GetSessionResponse) -> None:
        self.names: list[str] = []
        self.low: list[float] = []
        self.high: list[float] = []
        self._seat = seat.name
        self._builders: list[_ActBuilder] = []
        self._free = _axes_across(described.setting.plane_lock)
        colliders = {placed.collider.name: placed.collider for placed in described.setting.colliders}
        for control in seat.colliders:
            if not self._add_drive(control, colliders.get(control.name, scene_pb2.Collider())):
                self._add_control(control)
        for spawn in seat.spawns:
            self._add_spawn(spawn)
        for strike in seat.strikes:
            self._add_strike(strike)
        for place in seat.places:
            self._add_place(place)
        for steer in seat.steers:
            self._add_steer(steer)
        # Any text may be sent, but only the bindings tell which the script knows.
        for text in dict.fromkeys(each.press.message for each in seat.bindings if each.press.message):
            self._add_message(text)

    def acts(self, actions: Floats, seen: Observation, idle: NDArray[np.bool_]) -> list[Act]:
        """Sessions that are `idle` do nothing."""
        actions = np.where(idle[:, None], np.nan, actions)
        return [build(actions, seen) for build in self._builders]

    def _add_control(self, control: scene_pb2.Control) -> None:
        name, first = control.name, len(self.names)
        position = rotation = None
        if control.max_speed:
            position = self._add_vector(f"{name} ", *_corners(control.region, np.inf))
        if control.max_angular_speed:
            rotation = self._add_vector(f"{name} rotation ", *_corners(control.rotation, 180))

        def build(actions: Floats, _: Observation) -> Act:
            positions, rotations = (part(actions) if part else None for part in (position, rotation))
            return Move(self._seat, positions, rotations, collider=name)

        if len(self.names) > first:
            self._builders.append(build)

    def _add_drive(self, control: scene_pb2.Control, part: scene_pb2.Collider) -> bool:
        """Returns False unless the collider is a part that the seat may drive."""
        if part.HasField("hinge"):
            limits, most, region = part.hinge.limits, control.max_angular_speed, control.rotation
        else:
            limits, most, region = part.slider.limits, control.max_speed, control.region
        if not (part.HasField("hinge") or part.HasField("slider")) or region.min or region.max:
            return False
        key, (low, high) = ("to", limits) if limits else ("speed", (-most, most))
        entry = self._add_entry(f"{control.name} {key}", low, high)
        self._builders.append(
            lambda actions, _: Drive(self._seat, collider=control.name, **{key: actions[:, entry]})
        )
        return True

    def _add_spawn(self, right: scene_pb2.SpawnRight) -> None:
        group = right.particle.group or "default"
        most = right.max_speed * self._free
        velocities = self._add_triggered(f"spawn {group}", -most, most)
        self._builders.append(lambda actions, _: Spawn(self._seat, velocities(actions), group))

    def _add_strike(self, right: scene_pb2.StrikeRight) -> None:
        group = right.group or "default"
        most = right.max_impulse * (self._free & _axes_across(right.plane))
        impulses = self._add_triggered(f"strike {group}", -most, most)
        # As viewers do, it offers spin only where the right gives an offset.
        reach = np.full(3, right.max_offset)
        shares = self._add_vector(f"strike {group} offset ", -reach, reach)

        def build(actions: Floats, seen: Observation) -> Act:
            ids, radii = _oldest(seen, group, right.region)
            chosen = np.where(ids[:, None] > 0, impulses(actions), np.nan)
            return Strike(
                self._seat, ids, chosen, shares(actions) * radii[:, None] if right.max_offset else None
            )

        self._builders.append(build)

    def _add_place(self, right: scene_pb2.PlaceRight) -> None:
        group = right.group or "default"
        positions = self._add_triggered(f"place {group}", *_corners(right.region, np.inf))

        def build(actions: Floats, seen: Observation) -> Act:
            ids, _ = _oldest(seen, group, scene_pb2.Region())
            return Place(self._seat, ids, np.where(ids[:, None] > 0, positions(actions), np.nan))

        # Before any strike, so that one action can put a ball down and hit it.
        self._builders.insert(0, build)

    def _add_steer(self, right: scene_pb2.SteerRight) -> None:
        group = right.group or "default"
        force = right.max_force * (self._free & _axes_across(right.plane))
        torque = np.full(3, right.max_torque)
        forces = self._add_vector(f"steer {group} ", -force, force)
        torques = self._add_vector(f"steer {group} torque ", -torque, torque)
        self._builders.append(lambda actions, _: Steer(self._seat, forces(actions), torques(actions), group))

    def _add_message(self, text: str) -> None:
        trigger = self._add_entry(f"message {text}", -1, 1)
        self._builders.append(lambda actions, _: Message(self._seat, text, actions[:, trigger] > 0))

    def _add_triggered(self, name: str, low: Floats, high: Floats) -> _Vectors:
        """Adds a trigger entry, which acts when above zero, and a vector."""
        trigger = self._add_entry(name, -1, 1)
        vectors = self._add_vector(f"{name} ", low, high)
        return lambda actions: np.where(actions[:, trigger, None] > 0, vectors(actions), np.nan)

    def _add_vector(self, prefix: str, low: Floats, high: Floats) -> _Vectors:
        axes = np.flatnonzero(low < high)
        entries = [self._add_entry(prefix + "xyz"[axis], low[axis], high[axis]) for axis in axes]

        def vectors(actions: Floats) -> Floats:
            rows = np.where(np.isnan(actions[:, :1]), np.nan, low)
            rows[:, axes] = actions[:, entries]
            return rows

        return vectors

    def _add_entry(self, name: str, low: float, high: float) -> int:
        self.names.append(name)
        self.low.append(low)
        self.high.append(high)
        return len(self.names) - 1


def _axes_across(normal: Sequence[float]) -> NDArray[np.bool_]:
    along = np.array(normal or (0, 0, 0)) != 0
    # Only a normal along an axis takes a whole axis away.
    return ~along if along.sum() == 1 else np.ones(3, np.bool_)


def _oldest(seen: Observation, group: str, region: scene_pb2.Region) -> tuple[Ids, Floats]:
    """The id and the radius of each session's oldest ball of the group in the region, or zeros."""
    balls, (low, high) = seen.particles, _corners(region, np.inf)
    inside = ((low <= balls.positions) & (balls.positions <= high)).all(axis=1)
    candidates = np.flatnonzero(inside & (balls.groups == group))
    sessions, oldest = np.unique(seen.particle_sessions[candidates], return_index=True)
    ids, radii = np.zeros(len(seen), np.uint64), np.zeros(len(seen))
    ids[sessions], radii[sessions] = balls.ids[candidates[oldest]], balls.radii[candidates[oldest]]
    return ids, radii


def _corners(region: scene_pb2.Region, unbounded: float) -> tuple[Floats, Floats]:
    low, high = region.min or [-unbounded] * 3, region.max or [unbounded] * 3
    return np.array(low, np.float64), np.array(high, np.float64)
