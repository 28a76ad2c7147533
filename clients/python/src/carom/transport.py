"""Calls by the name of their method, with the token, a deadline, retries and typed errors."""

from __future__ import annotations

import math
import threading
import time
import uuid
from collections.abc import Callable, Generator, Iterator
from typing import Any

import grpc

from carom import arrays, errors
from carom.endpoint import Endpoint
from carom.v1 import lobby_pb2, meshes_pb2, sessions_pb2, step_many_pb2, streams_pb2

MAX_REQUEST_BYTES = 16 << 20
CHUNK_BYTES = 1 << 20
DEFAULT_TIMEOUT = 60.0

# How long a lost server is tried for, and how often, in seconds.
_RETRY_FOR = 5.0
_RETRY_PAUSE = 0.05
# These change nothing, so they can be repeated without a request id.
_READS = {"Sessions/ListSessions", "Sessions/GetSession", "Sessions/Query", "Meshes/FindMesh"}
_METHODS = {
    f"{service.name}/{method.name}": method
    for module in (lobby_pb2, meshes_pb2, sessions_pb2, streams_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
_REPLIES = {
    name: getattr(module, name)
    for module in (lobby_pb2, meshes_pb2, sessions_pb2, step_many_pb2, streams_pb2)
    for name in module.DESCRIPTOR.message_types_by_name
}


def new_request_id() -> str:
    return uuid.uuid4().hex


class Transport:
    """One channel to a server. Safe on any thread."""

    def __init__(self, endpoint: Endpoint, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.timeout = arrays.seconds("timeout", timeout)
        self.address = endpoint.address
        self.metadata = (("authorization", f"Bearer {endpoint.token}"),) if endpoint.token else ()
        self.channel: grpc.Channel = endpoint.open()
        self.closed = False
        self._endpoint = endpoint
        self._rpcs: dict[tuple[str, str], Any] = {}

    def close(self) -> None:
        self.closed = True
        self.channel.close()

    def call(self, method: str, request: Any, timeout: float | None = None, *, retry: bool = True) -> Any:
        """Makes a unary call, such as "Sessions/Apply". Every attempt has the same request id."""
        has_id = hasattr(request, "request_id")
        if has_id and not request.request_id:
            # The caller's message stays without an id, since sending it again means doing it again.
            data = (
                request.SerializeToString() + type(request)(request_id=new_request_id()).SerializeToString()
            )
        else:
            data = request.SerializeToString()
        if len(data) > MAX_REQUEST_BYTES:
            raise errors.ResourceExhausted(
                f"the request has {len(data)} bytes, but the limit is {MAX_REQUEST_BYTES}; send it in parts"
            )
        rpc = self._rpc("unary_unary", method)
        return self._attempt(rpc, lambda: data, timeout, retry and (has_id or method in _READS))

    def upload(self, method: str, requests: Callable[[], Iterator[Any]]) -> Any:
        """Sends a stream, which `requests` makes anew for each attempt."""
        rpc = self._rpc("stream_unary", method)
        return self._attempt(rpc, lambda: (each.SerializeToString() for each in requests()), None, retry=True)

    def stream(self, method: str, request: Any, timeout: float | None = None) -> Generator[Any, None, None]:
        """Yields a call's replies, each of which has `timeout` to come. Closing it cancels the call."""
        timeout = self._timeout(timeout)
        replies = self._rpc("unary_stream", method)(request.SerializeToString(), metadata=self.metadata)
        watchdog = _Watchdog(timeout, replies.cancel)
        try:
            for reply in replies:
                watchdog.due = math.inf
                yield reply
                watchdog.due = time.monotonic() + timeout
        except grpc.RpcError as error:
            raise (self._silence(timeout) if watchdog.fired else self._typed(error, timeout)) from None
        finally:
            watchdog.done.set()
            replies.cancel()

    def read(self, method: str, request: Any) -> list[Any]:
        """All replies of a call that changes nothing, which starts over if the link is lost."""

        def rpc(data: Any, timeout: float, metadata: Any) -> list[Any]:
            return list(self._rpc("unary_stream", method)(data, timeout=timeout, metadata=metadata))

        replies: list[Any] = self._attempt(rpc, request.SerializeToString, None, retry=True)
        return replies

    def _rpc(self, kind: str, method: str) -> Any:
        if self.closed:
            raise errors.FailedPrecondition(f"the connection to {self.address} is closed")
        if method not in _METHODS:
            raise errors.InvalidArgument(f"method: {method!r} is not one of {', '.join(_METHODS)}")
        if (kind, method) not in self._rpcs:
            read = _REPLIES[_METHODS[method].output_type.name].FromString
            make = getattr(self.channel, kind)
            self._rpcs[kind, method] = make(f"/carom.v1.{method}", response_deserializer=read)
        return self._rpcs[kind, method]

    def _attempt(self, rpc: Any, request: Callable[[], Any], timeout: float | None, retry: bool) -> Any:
        timeout = self._timeout(timeout)
        deadline = give_up = time.monotonic() + timeout
        while True:
            try:
                return rpc(request(), timeout=deadline - time.monotonic(), metadata=self.metadata)
            except grpc.RpcError as error:
                failure = self._typed(error, timeout)
            give_up = min(give_up, time.monotonic() + _RETRY_FOR)
            lost = isinstance(failure, errors.Unavailable)
            if not (retry and lost) or time.monotonic() + _RETRY_PAUSE >= give_up:
                raise failure
            time.sleep(_RETRY_PAUSE)

    def _timeout(self, timeout: float | None) -> float:
        return self.timeout if timeout is None else arrays.seconds("timeout", timeout)

    def _typed(self, error: grpc.RpcError, timeout: float) -> errors.Error:
        failure = errors.from_rpc(error)
        if isinstance(failure, errors.DeadlineExceeded):
            return self._silence(timeout)
        # A server that is stopping cancels its calls.
        if isinstance(failure, errors.Unavailable | errors.Cancelled) and not self.closed:
            if "failed to connect" in str(failure):
                return errors.Unavailable(self._endpoint.explain(str(failure)))
            return errors.Unavailable(f"lost the server at {self.address}: {failure}")
        return failure

    def _silence(self, timeout: float) -> errors.Error:
        return errors.DeadlineExceeded(f"no answer from {self.address} within {timeout:g} s")


class _Watchdog:
    """Calls `cancel` once `due` has passed. A deadline of gRPC's would cut a healthy long call short."""

    def __init__(self, timeout: float, cancel: Callable[[], object]) -> None:
        self.due = time.monotonic() + timeout
        self.fired = False
        self.done = threading.Event()
        threading.Thread(target=self._watch, args=(timeout, cancel), daemon=True).start()

    def _watch(self, timeout: float, cancel: Callable[[], object]) -> None:
        while not self.done.wait(min(timeout, self.due - time.monotonic())):
            if time.monotonic() >= self.due:
                self.fired = True
                cancel()
                return
