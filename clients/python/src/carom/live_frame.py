"""Frames of the live stream: a session at one tick, and what has happened since the last frame."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from carom import arrays, failed_batches
from carom.arrays import Events, Floats, Particles, is_notice
from carom.errors import NotFound
from carom.replica import Replica
from carom.v1 import scene_pb2, state_pb2, streams_pb2

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a collider is, and how it moves."""

    position: Floats
    # A quaternion: x, y, z, w.
    orientation: Floats
    # Of its pivot.
    velocity: Floats
    angular_velocity: Floats


@dataclass(frozen=True, eq=False)
class StreamState:
    """The session's state as of the latest frame. Events and acks, which happen once, are in Backlog."""

    epoch: int = 0
    replica: Replica = field(default_factory=Replica)
    info: state_pb2.SessionInfo = field(default_factory=state_pb2.SessionInfo)
    setting: state_pb2.Setting = field(default_factory=state_pb2.Setting)
    standing: state_pb2.Standing = field(default_factory=state_pb2.Standing)
    metadata: state_pb2.Metadata = field(default_factory=state_pb2.Metadata)
    roster: state_pb2.Roster = field(default_factory=state_pb2.Roster)
    groups: tuple[str, ...] = ()
    # Both are by collider id. Each motion is stored with the tick of the frame that brought it.
    motions: Mapping[int, tuple[int, state_pb2.ColliderMotion]] = field(default_factory=dict)
    sensors: Mapping[int, state_pb2.SensorCount] = field(default_factory=dict)

    def with_frame(self, messages: Sequence[streams_pb2.Frame]) -> StreamState:
        head = messages[0]
        sections = {
            name: getattr(message, name)
            for message in messages
            for name in ("info", "setting", "standing", "metadata", "roster")
            if message.HasField(name)
        }
        groups = next((tuple(message.groups) for message in messages if message.groups), self.groups)
        restart = head.keyframe or "setting" in sections
        motions, sensors = ({}, {}) if restart else (dict(self.motions), dict(self.sensors))
        for message in messages:
            motions.update((motion.id, (head.tick, motion)) for motion in message.motions)
            sensors.update((count.id, count) for count in message.sensors)
        replica = self.replica.with_frame(
            head.tick, (each.particles for each in messages), keyframe=head.keyframe
        )
        return dataclasses.replace(
            self,
            epoch=head.epoch,
            replica=replica,
            groups=groups,
            motions=motions,
            sensors=sensors,
            **sections,
        )


@dataclass(eq=False)
class Backlog:
    """What has happened since the consumer's last frame."""

    events: list[state_pb2.Event] = field(default_factory=list)
    acks: list[streams_pb2.InputAck] = field(default_factory=list)
    failed_batches: list[state_pb2.FailedBatch] = field(default_factory=list)
    failed_batch_count: int = 0
    events_dropped: int = 0
    events_gap: bool = False
    reconnected: bool = False
    moved: bool = False


class Frame:
    """A session at one tick, and what has happened since the frame before. It stays valid for good."""

    def __init__(self, state: StreamState, backlog: Backlog, cursor: streams_pb2.EventCursor | None) -> None:
        self._state = state
        self._events = backlog.events
        # Rises with a reset, when the tick starts over, and when a server recovers the session.
        self.epoch = state.epoch
        self.tick = state.replica.tick
        self.tick_rate = state.info.tick_rate
        self.time = self.tick / self.tick_rate
        # True while the session is paused or waits for players.
        self.paused = state.info.paused or state.info.waiting
        # True while the server cannot write to its store. The session resumes by itself.
        self.stalled = state.info.stalled
        # Why the server has paused the session, or empty.
        self.stop_reason = state.info.stop_reason
        self.ephemeral = state.info.ephemeral
        # The tick from which a server with different arithmetic has run the session, or None.
        self.diverged_at = state.info.diverged_at if state.info.HasField("diverged_at") else None
        self.setting = state.setting
        self.counters = {counter.name: counter.value for counter in state.standing.counters}
        self.round_over = state.standing.over
        self.winner = state.standing.winner
        # True while `Player.ready` would count.
        self.takes_ready = state.info.takes_ready
        # The line for every viewer, the rows of the card, and by name each seat's rights and own line.
        self.status = state.standing.status
        self.card = [list(row.cells) for row in state.standing.card.rows]
        self.seats = {seat.name: seat for seat in state.standing.seats}
        self.metadata = dict(state.metadata.entries)
        self.players = {player.seat: player for player in state.roster.players}
        self.acks = backlog.acks
        # Scheduled batches that were not applied. The count also has those that the server did not name.
        self.failed_batches = failed_batches.from_messages(backlog.failed_batches)
        self.failed_batch_count = backlog.failed_batch_count
        # How many events are known to be missing, and whether an unknown number is.
        self.events_dropped = backlog.events_dropped
        self.events_gap = backlog.events_gap
        self.reconnected = backlog.reconnected
        # True in a player's first frame of another match, to which the lobby has moved it.
        self.moved = backlog.moved
        # Pass this as `resume` to continue after this frame's events in another stream.
        self.cursor = cursor

    def __repr__(self) -> str:
        return f"<Frame at tick {self.tick} of {self._state.info.name!r}>"

    @functools.cached_property
    def particles(self) -> Particles:
        """The particles in the order of their ids, without masses and motions."""
        return self._state.replica.sample(self._state.groups)

    @functools.cached_property
    def events(self) -> Events:
        """The events about particles, in time order."""
        return arrays.events_from_messages(event for event in self._events if not is_notice(event.type))

    @functools.cached_property
    def notices(self) -> list[state_pb2.Event]:
        """The events about members, rounds, strikes, rest and the script, in time order."""
        return [event for event in self._events if is_notice(event.type)]

    @functools.cached_property
    def colliders(self) -> dict[str | int, Pose]:
        """The colliders that move or have moved, by name, or by id if they have none."""
        motions = self._state.motions
        moved = (each for each in self.setting.colliders if each.id in motions)
        return self._by_name({each.id: self._extrapolate(each.collider, *motions[each.id]) for each in moved})

    @functools.cached_property
    def sensors(self) -> dict[str | int, state_pb2.SensorCount]:
        return self._by_name(self._state.sensors)

    def collider(self, key: str | int) -> Pose:
        """Any collider, by name or id, whether or not it has moved."""
        placed = next((each for each in self.setting.colliders if key in (each.id, each.collider.name)), None)
        if placed is None or key == "":
            raise NotFound(f"there is no collider {key!r}")
        if placed.id in self._state.motions:
            return self._extrapolate(placed.collider, *self._state.motions[placed.id])
        orientation = np.array([0.0, 0, 0, 1])
        for rotation in np.diag(np.radians(_vector(placed.collider.rotation))):
            orientation = _rotated(orientation, rotation)
        return Pose(_vector(placed.collider.position), orientation, np.zeros(3), np.zeros(3))

    def _by_name(self, values: Mapping[int, T]) -> dict[str | int, T]:
        chosen = (each for each in self.setting.colliders if each.id in values)
        return {each.collider.name or each.id: values[each.id] for each in chosen}

    def _extrapolate(
        self, collider: scene_pb2.Collider, since: int, motion: state_pb2.ColliderMotion
    ) -> Pose:
        stopped = motion.HasField("stops_at") and motion.stops_at <= self.tick
        seconds = max((motion.stops_at if stopped else self.tick) - since, 0) / self.tick_rate
        velocity, angular_velocity = _vector(motion.velocity), _vector(motion.angular_velocity)
        sent = np.array(motion.orientation)
        orientation = _rotated(sent, angular_velocity * seconds)
        pivot = _vector(collider.pivot)
        swing = _in_world(sent, pivot) - _in_world(orientation, pivot)
        position = _vector(motion.position) + velocity * seconds + swing
        if stopped:
            velocity, angular_velocity = np.zeros(3), np.zeros(3)
        # A motion leaves out the oscillation, which goes on whether or not the collider has stopped.
        amplitude, pace = _vector(collider.oscillate.amplitude), 2 * np.pi * collider.oscillate.frequency
        position += amplitude * np.sin(pace * self.time)
        velocity += amplitude * pace * np.cos(pace * self.time)
        return Pose(position, orientation, velocity, angular_velocity)


def _vector(numbers: Sequence[float]) -> Floats:
    return np.array(numbers or (0, 0, 0), np.float64)


def _in_world(orientation: Floats, vector: Floats) -> Floats:
    """Turns a vector of a collider's own frame by its quaternion."""
    axis, w = orientation[:3], orientation[3]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector)


def _rotated(orientation: Floats, rotation: Floats) -> Floats:
    """Applies a rotation vector (axis times radians, in the world's frame) to a quaternion."""
    angle = np.linalg.norm(rotation)
    x, y, z = rotation * np.sinc(angle / (2 * np.pi)) / 2
    w = np.cos(angle / 2)
    return np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]]) @ orientation
