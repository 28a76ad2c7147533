"""The live stream as an iterator. docs/scripting/python-live.md is its manual."""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterable
from typing import Any, TypeVar

from carom import arrays, errors
from carom.live_follower import Follower
from carom.live_frame import Frame, Pose
from carom.messages import Fields, to_message
from carom.stepping import Filter
from carom.transport import Transport
from carom.v1 import scene_pb2, streams_pb2

__all__ = ["Frame", "Pose", "Stream"]

S = TypeVar("S", bound="Stream")


class Stream:
    """A session's frames, for `for` and `async for`. The server makes each when the loop asks for it.

    It lasts until the end of its `with` block, or without one until its loop is left. A loop also ends when
    the session is deleted.

    events: True, or a dict with any of groups, types and min_impulse.
    groups, region: only these particles; a region is {"min": [x, y, z], "max": [x, y, z]}.
    max_rate: the most frames a second. By default, one for each tick.
    quiet_at_rest: lets the session rest while nothing moves. Frames then come only every few seconds.
    max_events: the most events in a frame. By default, the server's limit.
    window: how many messages may be on their way. More than 1 hides the round trip to a distant server.
    resume: the `cursor` of an earlier stream's frame, to go on with its events.
    key: of a ticket, whose place the stream then holds.
    movable: with a key, lets the lobby move the player to another match while both wait for players.
    timeout: seconds to wait for the first frame, or for a lost server. By default, the connection's.
    """

    def __init__(
        self,
        connection: Transport,
        name: str,
        *,
        events: Filter = None,
        groups: str | Iterable[str] = (),
        region: scene_pb2.Region | Fields | None = None,
        max_rate: float = 0,
        quiet_at_rest: bool = False,
        max_events: int = 0,
        window: int = 1,
        resume: streams_pb2.EventCursor | None = None,
        key: str = "",
        movable: bool = False,
        timeout: float | None = None,
    ) -> None:
        groups = arrays.names("groups", groups)
        fields = {
            "session": name,
            "events": {} if events is True else None if events is False else events,
            "view": {"groups": groups, "region": region} if groups or region is not None else None,
            "max_rate": max_rate,
            "quiet_at_rest": quiet_at_rest,
            "max_events": max_events,
            "credits": min(arrays.count("window", window, least=1), 2**32 - 1),
            "resume": resume,
            "key": key,
            "movable": movable,
        }
        timeout = connection.timeout if timeout is None else arrays.seconds("timeout", timeout)
        self.connection = connection
        self._first_name = name
        self._follower = Follower(connection, to_message(streams_pb2.FollowRequest, fields), timeout)
        self._in_with_block = False
        weakref.finalize(self, self._follower.close)

    @property
    def name(self) -> str:
        """The session's. It changes when a player is moved."""
        moved_to = self._follower.moved_to
        return self._first_name if moved_to is None else moved_to.session

    @property
    def closed(self) -> bool:
        return self._follower.closed

    def next(self, timeout: float | None = None) -> Frame:
        """The next frame. After `timeout` seconds it raises DeadlineExceeded, and the stream goes on."""
        while (frame := self._follower.pop_frame()) is None:
            if not self._follower.wait(self._follower.has_frame, _seconds(timeout)):
                raise self._no_frame(timeout)
        return frame

    async def anext(self, timeout: float | None = None) -> Frame:
        """The asynchronous `next`. Cancelling it loses no frame or event."""
        while (frame := self._follower.pop_frame()) is None:
            if not await self._follower.wait_async(self._follower.has_frame, _seconds(timeout)):
                raise self._no_frame(timeout)
        return frame

    def close(self) -> None:
        """Ends the call, and any loop over it. Safe on any thread."""
        self._follower.close()

    def __iter__(self) -> _FrameIterator:
        return _FrameIterator(self)

    def __aiter__(self) -> _FrameIterator:
        return _FrameIterator(self)

    def __enter__(self: S) -> S:
        """Waits for the first frame, so that the stream has every event from here on."""
        self._in_with_block = True
        try:
            self._follower.wait(self._follower.is_live)
        except BaseException:
            self.close()
            raise
        return self

    async def __aenter__(self: S) -> S:
        self._in_with_block = True
        try:
            await self._follower.wait_async(self._follower.is_live)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<carom.Stream of {self.name!r}{', closed' if self.closed else ''}>"

    def _no_frame(self, timeout: Any) -> errors.Error:
        return errors.DeadlineExceeded(f"no frame of {self.name} within {timeout:g} s")


class _FrameIterator:
    """One loop over a stream. An asynchronous generator would end the call only some time after a `break`."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        if stream.closed:
            raise errors.FailedPrecondition(
                f"the stream of {stream.name} is closed: follow the session again"
            )

    def __iter__(self) -> _FrameIterator:
        return self

    def __aiter__(self) -> _FrameIterator:
        return self

    def __next__(self) -> Frame:
        try:
            return self._stream.next()
        except BaseException as error:
            if self._ends_iteration(error):
                raise StopIteration from None
            raise

    async def __anext__(self) -> Frame:
        try:
            return await self._stream.anext()
        except BaseException as error:
            if self._ends_iteration(error):
                raise StopAsyncIteration from None
            raise

    def __del__(self) -> None:
        self._close_unless_in_with_block()

    def _close_unless_in_with_block(self) -> None:
        if not self._stream._in_with_block:
            self._stream.close()

    def _ends_iteration(self, error: BaseException) -> bool:
        # Do not wait for __del__: a traceback keeps the iterator alive, in a notebook indefinitely.
        self._close_unless_in_with_block()
        deleted = isinstance(error, errors.NotFound) and self._stream._follower.is_live()
        return deleted or isinstance(error, errors.Cancelled)


def _seconds(timeout: float | None) -> float:
    return math.inf if timeout is None else arrays.seconds("timeout", timeout)
