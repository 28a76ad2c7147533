"""Makes gRPC calls by method name, with the token, a deadline, retries and typed errors."""

from __future__ import annotations

import contextlib
import itertools
import math
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import grpc

from carom import arrays, errors, retries
from carom.endpoint import Endpoint, checked_token
from carom.retries import Effect, Retries
from carom.v1 import assets_pb2, lobby_pb2, meshes_pb2, sessions_pb2, step_many_pb2, streams_pb2
from carom.watchdog import Watch, Watchdog

MAX_REQUEST_BYTES = 16 << 20
CHUNK_BYTES = 1 << 20
DEFAULT_TIMEOUT = 60.0

# Seconds without a reply after which the connection is probed. No server restarts faster than this.
_IDLE_TIME = 0.01
# Seconds. A call this soon after one that gave up fails at once, or closing a batch would wait per session.
_FAIL_FAST_WINDOW = 0.1
# The most seconds to wait for the channel to connect between two attempts.
_CONNECT_WAIT = 0.25
_NO_MESH = "0" * 64
# Per request. A mesh that is still missing after this many is not one that the caller gave.
_MAX_REUPLOADS = 3
# Read-only methods, which can be repeated without a request id.
_READS = {
    "Sessions/ListSessions",
    "Sessions/GetSession",
    "Sessions/GetViewerPage",
    "Sessions/Query",
    "Sessions/VerifySession",
    "Meshes/FindMesh",
    "Assets/FindAsset",
}
# How gRPC words the failure of a call that it never sent.
_UNSENT = ("failed to connect", "DNS resolution failed", "errors resolving")
_METHODS = {
    f"{service.name}/{method.name}": method
    for module in (assets_pb2, lobby_pb2, meshes_pb2, sessions_pb2, streams_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
_REPLIES = {
    name: getattr(module, name)
    for module in (assets_pb2, lobby_pb2, meshes_pb2, sessions_pb2, step_many_pb2, streams_pb2)
    for name in module.DESCRIPTOR.message_types_by_name
}


def new_request_id() -> str:
    return uuid.uuid4().hex


class TokenUser(Protocol):
    """A call that outlasts the token with which it began."""

    def send_token(self, token: str) -> None: ...


class _Series(threading.local):
    """Request ids of which a server keeps only the latest. To stay in order, each thread has its own."""

    def __init__(self) -> None:
        self._name = f"series:{new_request_id()}"
        self._numbers = itertools.count(1)

    def next_id(self) -> str:
        return f"{self._name}:{next(self._numbers)}"


class _Silence(grpc.RpcError):
    """The watchdog has cancelled the call."""

    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.DEADLINE_EXCEEDED

    def details(self) -> str:
        return ""


class Transport:
    """The calls to one server. Safe on any thread."""

    def __init__(self, endpoint: Endpoint, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.timeout = arrays.seconds("timeout", timeout)
        self.address = endpoint.address
        self.metadata = _metadata(endpoint.token)
        self._token = endpoint.token
        self.channel: grpc.Channel = endpoint.open()
        self.closed = False
        self._endpoint = endpoint
        self._token_users: weakref.WeakSet[TokenUser] = weakref.WeakSet()
        self._token_lock = threading.Lock()
        self._step_channel = endpoint.open(single_threaded=True)
        self._series = _Series()
        self._watchdog = Watchdog()
        self._rpcs: dict[tuple[str, str], Any] = {}
        # When the server last answered, and when a call last gave up on reaching it.
        self._last_reply_at = self._gave_up_at = -math.inf

    def close(self) -> None:
        self.closed = True
        self.channel.close()
        self._step_channel.close()

    def set_token(self, token: str) -> None:
        """Replaces the token, for later calls and for the streams that are running, which go on unbroken.

        It must have the same role, session and subject. A stream whose server refuses it ends.
        """
        if not self.metadata:
            raise errors.FailedPrecondition("token: the connection has none to replace")
        if not (token := checked_token(token)):
            raise errors.InvalidArgument("token: must not be empty")
        with self._token_lock:
            self.metadata, self._token = _metadata(token), token
            users = list(self._token_users)
        for user in users:
            user.send_token(token)

    def call(
        self,
        method: str,
        request: Any,
        timeout: float | None = None,
        *,
        retry: bool = True,
        reupload: Callable[[Transport], bool] | None = None,
    ) -> Any:
        """Makes a unary call, such as "Sessions/Apply". Every attempt has the same request id.

        If the server lacks a mesh or an asset, `reupload` uploads the request's again, or returns False.
        """
        data, request_id = request.SerializeToString(), getattr(request, "request_id", "")
        if hasattr(request, "request_id") and not request_id:
            # Append the id to the bytes only, so that a caller who resends the message applies it again.
            request_id = new_request_id()
            data += type(request)(request_id=request_id).SerializeToString()
        _check_size(data)
        rpc = self._rpc("unary_unary", method)
        if method in _READS:
            effect = Effect.NONE
        # Leaving by key is idempotent. A kick by member id is not: its repetition gets NotFound.
        elif request_id or (method == "Lobby/Leave" and request.key):
            effect = Effect.AT_MOST_ONCE
        else:
            effect = Effect.EACH_TIME
            self._probe_if_idle(timeout, retry=retry)
        return self._call_with_retries(
            rpc, lambda: data, timeout, effect, request_id, retry=retry, reupload=reupload
        )

    def upload(self, method: str, requests: Callable[[], Iterator[Any]], request_id: str = "") -> Any:
        """Sends a stream, which `requests` makes anew for each attempt. A change gives its `request_id`."""
        rpc = self._rpc("stream_unary", method)
        effect = Effect.AT_MOST_ONCE if request_id else Effect.NONE
        return self._call_with_retries(
            rpc, lambda: (each.SerializeToString() for each in requests()), None, effect, request_id
        )

    def step(
        self,
        request: sessions_pb2.StepRequest,
        on_reply: Callable[[sessions_pb2.StepResponse], object],
        on_attempt: Callable[[], object],
        reupload: Callable[[Transport], bool] | None = None,
    ) -> None:
        """Passes on the replies of every attempt at a step. Each has `timeout` to come."""
        data, request_id = request.SerializeToString(), request.request_id
        if not request_id and (request.ticks or request.commands):
            request_id = self._series.next_id()
            data += sessions_pb2.StepRequest(request_id=request_id).SerializeToString()
        _check_size(data)
        start = self._rpc("unary_stream", "Sessions/Step")
        ticks_done = 0

        def attempt(data: bytes, timeout: float, metadata: Any) -> bool:
            """Returns False if the link broke after some progress, for which the retries start afresh."""
            nonlocal ticks_done
            ticks_before = ticks_done
            on_attempt()
            replies = start(data, metadata=metadata)
            watch = Watch(time.monotonic() + timeout, replies.cancel)
            try:
                self._watchdog.add(watch)
                for reply in replies:
                    watch.due = math.inf
                    ticks_done = max(ticks_done, reply.ticks_done)
                    on_reply(reply)
                    watch.due = time.monotonic() + self.timeout
            except grpc.RpcError as error:
                if watch.fired:
                    raise _Silence from None
                is_lost = isinstance(self._to_error(error, timeout), errors.Unavailable)
                if ticks_done == ticks_before or not is_lost or self.closed:
                    raise
                return False
            finally:
                self._watchdog.remove(watch)
                replies.cancel()
            return True

        effect = Effect.AT_MOST_ONCE if request_id else Effect.NONE
        while not self._call_with_retries(
            attempt,
            lambda: data,
            None,
            effect,
            request_id,
            reupload=reupload,
            channel=self._step_channel,
            begun=ticks_done > 0,
        ):
            pass

    def read(self, method: str, request: Any) -> list[Any]:
        """All replies of a call that changes nothing, which starts over if the link is lost."""

        def rpc(data: Any, timeout: float, metadata: Any) -> list[Any]:
            return list(self._rpc("unary_stream", method)(data, timeout=timeout, metadata=metadata))

        replies: list[Any] = self._call_with_retries(rpc, request.SerializeToString, None, Effect.NONE)
        return replies

    def _add_token_user(self, user: TokenUser) -> None:
        with self._token_lock:
            self._token_users.add(user)

    def _probe(self, timeout: float | None = None, *, retry: bool) -> None:
        """Makes the cheapest call that every role may make."""
        with contextlib.suppress(errors.NotFound):
            self.call("Meshes/FindMesh", meshes_pb2.MeshRequest(hash=_NO_MESH), timeout, retry=retry)

    def _probe_if_idle(self, timeout: float | None, *, retry: bool = True) -> None:
        """Probes an idle connection before a call that cannot be repeated.

        gRPC notices a closed socket only by using it. If such a call found it, its outcome would be unknown.
        """
        if time.monotonic() - self._last_reply_at >= _IDLE_TIME:
            try:
                self._probe(timeout, retry=retry)
            except (errors.Unavailable, errors.UnknownOutcome) as error:
                raise errors.Unavailable(f"{error}; nothing was done") from None

    def _rpc(self, kind: str, method: str) -> Any:
        if self.closed:
            raise errors.FailedPrecondition(f"the connection to {self.address} is closed")
        if method not in _METHODS:
            raise errors.InvalidArgument(f"method: {method!r} is not one of {', '.join(_METHODS)}")
        if (kind, method) not in self._rpcs:
            read = _REPLIES[_METHODS[method].output_type.name].FromString
            make = getattr(
                self._step_channel if method == "Sessions/Step" and kind == "unary_stream" else self.channel,
                kind,
            )
            self._rpcs[kind, method] = make(f"/carom.v1.{method}", response_deserializer=read)
        return self._rpcs[kind, method]

    def _call_with_retries(
        self,
        rpc: Any,
        request: Callable[[], Any],
        timeout: float | None,
        effect: Effect,
        request_id: str = "",
        *,
        retry: bool = True,
        reupload: Callable[[Transport], bool] | None = None,
        channel: grpc.Channel | None = None,
        begun: bool = False,
    ) -> Any:
        timeout, start = self._timeout(timeout), time.monotonic()
        deadline = start + timeout
        waits = retry and start - self._gave_up_at > _FAIL_FAST_WINDOW
        failures = Retries(effect, deadline, request_id, begun=begun)
        uploads_left = _MAX_REUPLOADS
        while True:
            try:
                reply = rpc(request(), timeout=deadline - time.monotonic(), metadata=self.metadata)
            except grpc.RpcError as error:
                failure, sent = self._to_error(error, timeout), _was_sent(error)
            else:
                self._last_reply_at = time.monotonic()
                has_failures = isinstance(reply, step_many_pb2.StepManyResponse) and reply.failures
                if not has_failures or not (shared := retries.shared_failure(reply)):
                    return reply
                failure, sent = shared, True
            if reupload and uploads_left and _lacks_upload(failure):
                uploads_left -= 1
                try:
                    if reupload(self):
                        continue
                except errors.Error as error:
                    failure, sent = error, False
            if (
                not failures.should_retry(failure, sent=sent)
                or not retry
                or not (sent or waits)
                or self.closed
            ):
                if not sent and retry and timeout >= self.timeout:
                    self._gave_up_at = time.monotonic()
                raise failures.final_error()
            time.sleep(retries.RETRY_DELAY)
            if not sent:
                self._await_connection(
                    channel or self.channel, deadline - time.monotonic() - retries.RETRY_DELAY
                )

    def _await_connection(self, channel: grpc.Channel, seconds: float = math.inf) -> None:
        """Waits for a reconnection. Unless a call waits on it, gRPC advances one only every five seconds."""
        ask = meshes_pb2.MeshRequest(hash=_NO_MESH).SerializeToString()
        # A closed channel raises ValueError, which the next attempt reports.
        with contextlib.suppress(grpc.RpcError, ValueError):
            find = channel.unary_unary("/carom.v1.Meshes/FindMesh")
            find(ask, timeout=min(seconds, _CONNECT_WAIT), metadata=self.metadata, wait_for_ready=True)

    def _timeout(self, timeout: float | None) -> float:
        return self.timeout if timeout is None else arrays.seconds("timeout", timeout)

    def _to_error(self, error: grpc.RpcError, timeout: float) -> errors.Error:
        failure = errors.from_rpc(error)
        if isinstance(failure, errors.DeadlineExceeded):
            return self._timeout_error(timeout)
        if retries.is_store_refusal(failure):
            return failure
        # A server that is stopping cancels its calls.
        if isinstance(failure, errors.Unavailable | errors.Cancelled) and not self.closed:
            if not _was_sent(error):
                return errors.Unavailable(self._endpoint.explain(str(failure)))
            return errors.Unavailable(f"lost the server at {self.address}: {failure}")
        return failure

    def _timeout_error(self, timeout: float) -> errors.Error:
        return errors.DeadlineExceeded(f"no answer from {self.address} within {timeout:g} s")


def _metadata(token: str) -> tuple[tuple[str, str], ...]:
    return (("authorization", f"Bearer {token}"),) if token else ()


def _check_size(data: bytes) -> None:
    if len(data) > MAX_REQUEST_BYTES:
        raise errors.ResourceExhausted(
            f"the request has {len(data)} bytes, but the limit is {MAX_REQUEST_BYTES}; send it in parts"
        )


def _was_sent(error: grpc.RpcError) -> bool:
    return error.code() != grpc.StatusCode.UNAVAILABLE or not (error.details() or "").startswith(_UNSENT)


def _lacks_upload(error: errors.Error) -> bool:
    return isinstance(error, errors.NotFound) and str(error).endswith("upload it first")
