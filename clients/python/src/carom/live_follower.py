"""Keeps a Follow call going on a thread of its own, for consumers that block or await.

The thread reads, decodes and reconnects, so neither Ctrl-C nor a cancelled task can leave a frame half
applied. Credits go out only while a consumer waits, and so the server makes each frame when it is wanted.
Frames that come all the same are folded into one.
"""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import grpc

from carom import errors, failed_batches
from carom.arrays import is_notice
from carom.live_frame import Backlog, Frame, StreamState
from carom.transport import Transport
from carom.v1 import intent_pb2, lobby_pb2, streams_pb2, streams_pb2_grpc

# Seconds between reconnection attempts, doubling from the minimum to the maximum.
_MIN_BACKOFF, _MAX_BACKOFF = 0.05, 1.0
# The connection counts as lost once a running session sends nothing for this many seconds plus a few frames.
# The timeout doubles each time, as the cause may be a slow tick, and resets after many good frames.
_MIN_IDLE_TIMEOUT, _MAX_IDLE_TIMEOUT = 3.0, 24.0
_IDLE_TIMEOUT_FRAMES = 3
# A session at rest sends a frame at least this often.
_RESTING_FRAME_SECONDS = 5.0
_FRAMES_TO_RESET_TIMEOUT = 300
# Seconds: how often a waiting consumer checks the timeouts, and how long `close` waits for a thread.
_POLL_INTERVAL = 0.25
_JOIN_TIMEOUT = 10.0

# The most unread events, acks or failed batches that are kept, of each kind.
_MAX_BACKLOG = 100_000
_MAX_UNACKED_INPUTS = 4096
# The most inputs that the server accepts in a request, and the most acks that it keeps.
_INPUT_WINDOW = 256

_LOST = "its ack was lost"

# Statuses of a failed connection or proxy, or a stopping server, after which the stream reconnects.
_TRANSIENT = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
    grpc.StatusCode.CANCELLED,
}


@dataclass(eq=False)
class PendingInput:
    input: streams_pb2.Input
    ack: streams_pb2.InputAck | None = None


@dataclass(eq=False)
class _Attempt:
    """The state of one Follow call. Each reconnection starts a new one."""

    call: Any = None
    sender: threading.Thread | None = None
    ended: bool = False
    timed_out: bool = False
    frames: int = 0
    # `credits` are granted and unused; `unsent_credits` are those of them that the server has yet to get.
    credits: int = 0
    unsent_credits: int = 0
    sent_sequence: int = 0
    unsent_token: str = ""
    # When the wait for the next message began.
    idle_since: float = math.inf


class Follower:
    """Runs the stream, on a thread that the first `wait` starts. Safe on any thread."""

    def __init__(self, connection: Transport, request: streams_pb2.FollowRequest, timeout: float) -> None:
        self.timeout = timeout
        self.closed = False
        # The latest place to which the lobby has moved the player.
        self.moved_to: lobby_pb2.Ticket | None = None
        self._connection = connection
        self._request = request
        self._thread = threading.Thread(target=self._run, name=f"carom {request.session}", daemon=True)

        self._changed = threading.Condition()  # Guards the rest.
        self._wakers: set[Callable[[], object]] = set()
        self._attempt = _Attempt()
        self._state: StreamState | None = None
        self._backlog: Backlog | None = None
        # After a move, this becomes the backlog once the new match has sent a frame.
        self._backlog_of_move: Backlog | None = None
        self._cursor = request.resume if request.HasField("resume") else None
        self._unacked: deque[PendingInput] = deque()
        # Starts from the clock: the server ignores sequence numbers that the seat's earlier player has used.
        self._sequence = time.time_ns() // 1000
        self._idle_timeout = _MIN_IDLE_TIMEOUT
        # When the stream last stopped working, and the error that stopped it.
        self._down_since = math.inf
        self._last_error: errors.Error | None = None
        self._failure: BaseException | None = None
        connection._add_token_user(self)

    def is_live(self) -> bool:
        return self._state is not None

    def has_frame(self) -> bool:
        return self._backlog is not None

    def pop_frame(self) -> Frame | None:
        with self._changed:
            if self.closed or self._state is None or self._backlog is None:
                return None
            backlog, self._backlog = self._backlog, None
            self._grant(self._request.credits - 1)
            frame = Frame(self._state, backlog, self._cursor)
        failed_batches.warn(frame.failed_batches, frame.failed_batch_count)
        return frame

    def send(self, intent: intent_pb2.Intent, tick: int | None) -> PendingInput:
        with self._changed:
            self._raise_if_ended()
            if len(self._unacked) == _MAX_UNACKED_INPUTS:
                raise errors.ResourceExhausted(f"{_MAX_UNACKED_INPUTS} inputs are waiting for their acks")
            self._sequence += 1
            pending = PendingInput(streams_pb2.Input(sequence=self._sequence, intent=intent, tick=tick))
            self._unacked.append(pending)
            # Acks come in frames, which a player may never ask for.
            if len(self._unacked) >= _INPUT_WINDOW // 2:
                self._grant(1)
            self._changed.notify_all()
            return pending

    def send_token(self, token: str) -> None:
        with self._changed:
            self._attempt.unsent_token = token
            self._changed.notify_all()

    def wait(self, ready: Callable[[], bool], timeout: float = math.inf) -> bool:
        """Requests frames until `ready`, or returns False after `timeout`. Raises what ended the stream."""
        deadline = time.monotonic() + timeout
        with self._changed:
            while not self._poll(ready):
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                self._changed.wait(min(left, _POLL_INTERVAL))
        return True

    async def wait_async(self, ready: Callable[[], bool], timeout: float = math.inf) -> bool:
        deadline = time.monotonic() + timeout
        loop, changed = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(changed.set)

        try:
            while True:
                with self._changed:
                    self._wakers.add(wake)
                    if self._poll(ready):
                        return True
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                timer = loop.call_later(min(left, _POLL_INTERVAL), changed.set)
                await changed.wait()
                changed.clear()
                timer.cancel()
        finally:
            with self._changed:
                self._wakers.discard(wake)

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._end_attempt()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(_JOIN_TIMEOUT)

    # The methods of this section are called with the lock held.

    def _poll(self, ready: Callable[[], bool]) -> bool:
        if not self.closed and ready():
            return True
        self._raise_if_ended()
        now = time.monotonic()
        if self._thread.ident is None:
            self._down_since = now
            self._thread.start()
        if now - self._down_since > self.timeout:
            message = f"no frame from {self._connection.address} within {self.timeout:g} s"
            self._failure = self._last_error or errors.DeadlineExceeded(message)
            self._end_attempt()
            raise self._failure
        if not self._attempt.ended and now - self._attempt.idle_since > self._max_idle_time():
            self._attempt.timed_out = True
            self._idle_timeout = min(2 * self._idle_timeout, _MAX_IDLE_TIMEOUT)
            self._end_attempt()
        self._grant(self._request.credits)
        return False

    def _raise_if_ended(self) -> None:
        if self._connection.closed and not self.closed:
            self._failure = errors.FailedPrecondition(
                f"the connection to {self._connection.address} is closed"
            )
            self._end_attempt()
        if self._failure:
            raise self._failure.with_traceback(None)
        if self.closed:
            raise errors.Cancelled(f"the stream of {self._request.session} is closed")

    def _max_idle_time(self) -> float:
        # The first keyframe of a large session is slow, and reconnecting would only start it over.
        if self._state is None:
            return math.inf
        info = self._state.info
        if self._attempt.frames == 0:
            return self._idle_timeout
        if info.paused or info.waiting:
            return math.inf
        speed = (info.overloaded and info.measured_tick_rate) or info.tick_rate * info.time_scale
        grace = _IDLE_TIMEOUT_FRAMES / min(speed, self._request.max_rate or speed)
        return self._idle_timeout + grace + (_RESTING_FRAME_SECONDS if info.resting else 0)

    def _grant(self, credits: int) -> None:
        """Tops the server's unused credits up to `credits` messages."""
        attempt = self._attempt
        if credits > attempt.credits:
            attempt.idle_since = min(attempt.idle_since, time.monotonic())
            attempt.unsent_credits += credits - attempt.credits
            attempt.credits = credits
            self._changed.notify_all()

    def _use_credit(self) -> None:
        self._attempt.credits -= 1
        self._attempt.idle_since = time.monotonic() if self._attempt.credits else math.inf

    def _end_attempt(self) -> None:
        self._attempt.ended = True
        if self._attempt.call is not None:
            self._attempt.call.cancel()
        self._notify()

    def _notify(self) -> None:
        self._changed.notify_all()
        for wake in self._wakers:
            wake()

    def _commit(self, state: StreamState, messages: list[streams_pb2.Frame]) -> None:
        """Publishes a complete frame. The events of an incomplete one are sent again after the cursor."""
        backlog = self._backlog = self._backlog or self._backlog_of_move or Backlog()
        if self._backlog_of_move:
            self._backlog_of_move = None
        elif self._state is not None:
            backlog.reconnected |= self._attempt.frames == 0
            # Drop the old epoch's particle events, as the server does: their ticks and ids would mislead.
            if state.epoch != self._state.epoch:
                notices = [event for event in backlog.events if is_notice(event.type)]
                backlog.events_dropped += len(backlog.events) - len(notices)
                backlog.events = notices
        for message in messages:
            backlog.events += message.events
            backlog.events_dropped += message.events_dropped
            backlog.failed_batches += message.failed_batches
            backlog.failed_batch_count += message.failed_batch_count
            backlog.events_gap |= message.events_gap
            if message.HasField("cursor"):
                self._cursor = message.cursor
            for ack in message.acks:
                self._acknowledge(ack, backlog)
        backlog.events_dropped += max(len(backlog.events) - _MAX_BACKLOG, 0)
        del (
            backlog.events[:-_MAX_BACKLOG],
            backlog.acks[:-_MAX_BACKLOG],
            backlog.failed_batches[_MAX_BACKLOG:],
        )

        self._state = state
        self._down_since, self._last_error = math.inf, None
        self._attempt.frames += 1
        if self._attempt.frames == _FRAMES_TO_RESET_TIMEOUT:
            self._idle_timeout = _MIN_IDLE_TIMEOUT

    def _move(self, ticket: lobby_pb2.Ticket) -> None:
        """Aims the next call at another match. Nothing of the old one is kept, but for the acks."""
        backlog = Backlog(acks=(self._backlog or self._backlog_of_move or Backlog()).acks, moved=True)
        reason = "the player was moved to another match"
        self._acknowledge(streams_pb2.InputAck(sequence=self._sequence, error=reason, reason=reason), backlog)
        self._backlog, self._backlog_of_move, self._cursor = None, backlog, None
        self._request.session, self._request.key = ticket.session, ticket.key
        self._request.ClearField("resume")
        self.moved_to = ticket

    def _acknowledge(self, ack: streams_pb2.InputAck, backlog: Backlog) -> None:
        while self._unacked and (sequence := self._unacked[0].input.sequence) <= ack.sequence:
            own = ack
            # The server sends one error ack for all the inputs that a reset or a full queue has dropped.
            if sequence != ack.sequence:
                own = streams_pb2.InputAck(
                    sequence=sequence, tick=ack.tick, error=ack.error or _LOST, reason=ack.reason or _LOST
                )
            self._unacked.popleft().ack = own
            backlog.acks.append(own)

    # The methods of this section run on the background thread.

    def _run(self) -> None:
        backoff, own_channel = _MIN_BACKOFF, None
        try:
            while True:
                end = self._follow_once(own_channel or self._connection.channel)
                with self._changed:
                    if self.closed or self._failure:
                        return
                    if end is None:
                        continue
                    # The lost call may still count against the stream quota until the server notices.
                    over_quota = isinstance(end, errors.ResourceExhausted) and self.is_live()
                    if end.code not in _TRANSIENT and not over_quota:
                        raise end
                    self._down_since = min(self._down_since, time.monotonic())
                    lost = errors.Unavailable(f"lost the server at {self._connection.address}: {end}")
                    self._last_error = end if over_quota else lost
                    backoff = _MIN_BACKOFF if self._attempt.frames else min(2 * backoff, _MAX_BACKOFF)
                    self._changed.wait_for(lambda: self.closed or self._failure, backoff)
                # gRPC would keep the dead socket until its keepalive fails, which outlasts a seat's grace.
                if self._attempt.timed_out:
                    if own_channel:
                        own_channel.close()
                    own_channel = self._connection._endpoint.open()
                elif isinstance(end, errors.Unavailable) and not self.closed:
                    self._connection._await_connection(own_channel or self._connection.channel)
        except Exception as error:
            with self._changed:
                self._failure = self._failure or error
                self._notify()
        finally:
            if own_channel:
                own_channel.close()

    def _follow_once(self, channel: grpc.Channel) -> errors.Error | None:
        """Makes one Follow call, and returns the error that ended it, or None if the player was moved."""
        first = streams_pb2.FollowRequest()
        first.CopyFrom(self._request)
        attempt = _Attempt(credits=first.credits, idle_since=time.monotonic())
        with self._changed:
            if self.closed or self._failure or self._connection.closed:
                return errors.FailedPrecondition("the stream or its connection is closed")
            if self._cursor is not None:
                first.resume.CopyFrom(self._cursor)
            self._attempt = attempt
            follow = streams_pb2_grpc.StreamsStub(channel).Follow  # type: ignore[no-untyped-call]
            attempt.call = follow(self._requests(attempt, first), metadata=self._connection.metadata)
        try:
            if (ticket := self._read(attempt.call)) is None:
                return errors.Unavailable("it closed the stream")
            with self._changed:
                self._move(ticket)
            return None
        except grpc.RpcError as error:
            return errors.Unavailable("it has gone silent") if attempt.timed_out else errors.from_rpc(error)
        finally:
            with self._changed:
                self._end_attempt()
            if attempt.sender:
                attempt.sender.join(_JOIN_TIMEOUT)

    def _read(self, call: Iterator[streams_pb2.Frame]) -> lobby_pb2.Ticket | None:
        """Reads until the call ends, or brings the ticket to another match."""
        state, messages = StreamState(), []
        for message in call:
            if message.HasField("moved"):
                return message.moved
            messages.append(message)
            if message.more:
                with self._changed:
                    self._use_credit()
                    self._grant(self._request.credits)
                continue
            with self._changed:
                self._attempt.idle_since = math.inf
            state = state.with_frame(messages)
            # The credit counts as unused until now, or a waiting consumer would ask for a second frame.
            with self._changed:
                self._use_credit()
                self._commit(state, messages)
                self._notify()
            messages = []
        return None

    def _requests(
        self, attempt: _Attempt, first: streams_pb2.FollowRequest
    ) -> Iterator[streams_pb2.FollowRequest]:
        """Runs on a thread of gRPC's. A new call starts with every input that has no ack."""

        def has_news() -> bool:
            has_inputs = self._unacked and self._sequence > attempt.sent_sequence
            return bool(has_inputs or attempt.unsent_credits or attempt.unsent_token)

        attempt.sender = threading.current_thread()
        yield first
        while True:
            with self._changed:
                self._changed.wait_for(lambda: attempt.ended or has_news())
                if attempt.ended:
                    return
                unsent = [each.input for each in self._unacked if each.input.sequence > attempt.sent_sequence]
                request = streams_pb2.FollowRequest(
                    credits=attempt.unsent_credits, inputs=unsent[:_INPUT_WINDOW], token=attempt.unsent_token
                )
                attempt.unsent_credits, attempt.unsent_token = 0, ""
                if unsent:
                    attempt.sent_sequence = request.inputs[-1].sequence
            yield request
