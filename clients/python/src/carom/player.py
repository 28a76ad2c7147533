"""A script in a seat. docs/scripting/python-live.md is its manual."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from carom import arrays, errors
from carom.live import Stream
from carom.live_follower import Follower, PendingInput
from carom.messages import to_message
from carom.scene import SceneLike, load_scene
from carom.transport import Transport
from carom.uploads import Uploads, upload_scene
from carom.v1 import intent_pb2, lobby_pb2, streams_pb2

# Seconds to wait for Leave. If it fails, the seat is freed after the scene's grace period.
_LEAVE_TIMEOUT = 5.0
# A longer message is a malformed input, for which the server would end the stream.
_MAX_MESSAGE_BYTES = 200


class Input:
    """An act that is on its way to the server. It is sent again after a reconnection, and applied once."""

    def __init__(self, follower: Follower, pending: PendingInput) -> None:
        self._follower = follower
        self._pending = pending
        self.sequence = pending.input.sequence

    @property
    def ack(self) -> streams_pb2.InputAck | None:
        """The server's ack, or None until it has come. A refusal has an `error` and a `reason`."""
        return self._pending.ack

    def wait(self, timeout: float | None = None) -> streams_pb2.InputAck:
        """Returns the ack, which takes a tick. Events until then are kept for the next frame."""
        self._follower.wait(self._has_ack, self._seconds(timeout))
        return self._ack_or_raise()

    async def wait_async(self, timeout: float | None = None) -> streams_pb2.InputAck:
        await self._follower.wait_async(self._has_ack, self._seconds(timeout))
        return self._ack_or_raise()

    def _has_ack(self) -> bool:
        return self.ack is not None

    def _seconds(self, timeout: float | None) -> float:
        return self._follower.timeout if timeout is None else arrays.seconds("timeout", timeout)

    def _ack_or_raise(self) -> streams_pb2.InputAck:
        if self.ack is None:
            raise errors.DeadlineExceeded(
                "the input has no ack yet: none comes while the session's clock stands"
            )
        return self.ack


class Player(Stream):
    """A stream that holds a seat or spectates, from `join` or `match`. Closing it leaves the session.

    An act returns at once. With `tick`, it is applied at that tick, and otherwise before the next.
    """

    def __init__(self, connection: Transport, ticket: lobby_pb2.Ticket, **options: Any) -> None:
        self._first_ticket = ticket
        try:
            super().__init__(connection, ticket.session, key=ticket.key, **options)
        except BaseException:
            _leave(connection, ticket)
            raise
        self.__enter__()

    @property
    def ticket(self) -> lobby_pb2.Ticket:
        return self._follower.moved_to or self._first_ticket

    @property
    def seat(self) -> str:
        """Empty for a spectator. It may change when the player is moved."""
        return self.ticket.member.seat

    def move(
        self,
        position: ArrayLike | None = None,
        *,
        rotation: ArrayLike | None = None,
        seconds: float = 0,
        collider: str = "",
        tick: int | None = None,
    ) -> Input:
        """Sends a collider, by default the seat's first, to a pose. The move takes at least `seconds`."""
        if arrays.floats("seconds", seconds, ()) < 0:
            raise errors.InvalidArgument(f"seconds: must not be negative, but is {seconds}")
        vectors = _vectors(position=position, rotation=rotation)
        return self._send("move", {"collider": collider, "seconds": seconds, **vectors}, tick)

    def spawn(
        self,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        *,
        group: str = "",
        tick: int | None = None,
    ) -> Input:
        """Spawns one particle. Its id is the ack's `result.first_particle`."""
        return self._send("spawn", {"group": group, **_vectors(position=position, velocity=velocity)}, tick)

    def strike(
        self, particle: int, impulse: ArrayLike, offset: ArrayLike | None = None, *, tick: int | None = None
    ) -> Input:
        """Gives a particle an impulse in N·s, at `offset` from its centre."""
        vectors = _vectors(impulse=impulse, offset=offset)
        return self._send(
            "strike", {"particle": arrays.count("particle", particle, least=1), **vectors}, tick
        )

    def place(self, particle: int, position: ArrayLike, *, tick: int | None = None) -> Input:
        """Puts a ball down, still."""
        vectors = _vectors(position=position)
        return self._send("place", {"particle": arrays.count("particle", particle, least=1), **vectors}, tick)

    def steer(
        self,
        force: ArrayLike | None = None,
        torque: ArrayLike | None = None,
        *,
        group: str = "",
        tick: int | None = None,
    ) -> Input:
        """Holds a force in N and a torque in N·m on the seat's balls. With neither, it lets go."""
        return self._send("steer", {"group": group, **_vectors(force=force, torque=torque)}, tick)

    def drive(
        self, to: float | None = None, *, speed: float = 0, collider: str = "", tick: int | None = None
    ) -> Input:
        """Sends a hinge to an angle in degrees or a slider to a distance, or else runs it at `speed`."""
        for name, value in (("to", to or 0), ("speed", speed)):
            arrays.floats(name, value, ())
        return self._send("drive", {"collider": collider, "to": to, "speed": speed}, tick)

    def message(self, text: str, *, tick: int | None = None) -> Input:
        """Sends a short text to the scene's script."""
        if not isinstance(text, str) or len(text.encode()) > _MAX_MESSAGE_BYTES:
            raise errors.InvalidArgument(f"text: must be text of at most {_MAX_MESSAGE_BYTES} bytes")
        return self._send("message", text, tick)

    def ready(self) -> None:
        """Agrees to start without more players, or to play again. See a frame's `takes_ready`."""
        ticket = self.ticket
        self.connection.call("Lobby/Ready", lobby_pb2.ReadyRequest(session=ticket.session, key=ticket.key))

    def close(self) -> None:
        if self.closed:
            return
        # Leave before the stream ends, so that the others see the player leave and not drop out.
        self._follower.closed = True
        try:
            _leave(self.connection, self.ticket)
        finally:
            super().close()

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self.close)

    def __repr__(self) -> str:
        return f"<carom.Player {self.seat or 'watching'} in {self.name!r}{', closed' if self.closed else ''}>"

    def _send(self, kind: str, fields: Mapping[str, Any] | str, tick: int | None) -> Input:
        # Checked here, since the server would end a spectator's stream for an input.
        if not self.seat:
            raise errors.PermissionDenied(f"a spectator cannot {kind}")
        intent = to_message(intent_pb2.Intent, {kind: fields})
        pending = self._follower.send(intent, None if tick is None else arrays.count("tick", tick))
        return Input(self._follower, pending)


def join(
    connection: Transport,
    session: str,
    *,
    seat: str = "",
    name: str = "",
    spectator: bool = False,
    **options: Any,
) -> Player:
    """Takes a seat, by default the first free one, and waits for the first frame. Options are a Stream's."""
    fields = {"session": session, "seat": seat, "name": name, "spectator": spectator}
    return Player(
        connection, connection.call("Lobby/Join", to_message(lobby_pb2.JoinRequest, fields)), **options
    )


def match(
    connection: Transport,
    game: str,
    *,
    name: str = "",
    labels: Mapping[str, str] | None = None,
    scene: SceneLike | None = None,
    ephemeral: bool = False,
    unlisted: bool = False,
    movable: bool = True,
    **options: Any,
) -> Player:
    """As `join`, in the fullest match of a game that has a free seat and these labels, or in a new one.

    A new match starts from the scene of the session `game`, or from `scene`, which only an admin may give.
    It is ephemeral if that session is, or with `scene` if `ephemeral` says so. An `unlisted` match is always
    new, and friends join it by its name. While a `movable` player waits, the lobby may move it to another.
    """
    if ephemeral and scene is None:
        raise errors.InvalidArgument(
            "ephemeral: needs a scene; without one, a match is as its game's session is"
        )
    fields = {"session": game, "name": name, "labels": labels, "ephemeral": ephemeral, "unlisted": unlisted}
    request = to_message(lobby_pb2.JoinOrCreateRequest, fields)
    uploads = Uploads()
    if scene is not None:
        request.scene.CopyFrom(load_scene(scene))
        uploads = upload_scene(connection, request.scene)
    ticket = connection.call("Lobby/JoinOrCreate", request, reupload=uploads.reupload)
    return Player(connection, ticket, movable=movable, **options)


def _vectors(**vectors: ArrayLike | None) -> dict[str, arrays.Floats]:
    return {name: arrays.floats(name, value, (3,)) for name, value in vectors.items() if value is not None}


def _leave(connection: Transport, ticket: lobby_pb2.Ticket) -> None:
    # Leave fails if the member, the session or the server is gone already, which does no harm.
    with contextlib.suppress(errors.Error):
        request = lobby_pb2.LeaveRequest(session=ticket.session, key=ticket.key)
        connection.call("Lobby/Leave", request, _LEAVE_TIMEOUT)
