"""Tells of sessions as they come and go. docs/scripting/python-live.md is its manual."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from typing import Any, NamedTuple

import grpc

from carom import errors, retries
from carom.transport import Transport
from carom.v1 import sessions_pb2, state_pb2


class SessionChanges(NamedTuple):
    """A name is in both lists if its session was deleted, and another took the name."""

    removed: list[str]
    added: list[state_pb2.SessionInfo]


class SessionWatch:
    """Changes to a server's list of sessions, for `for` and `async for`. The first adds those that exist.

    It reconnects by itself, and then tells what has changed meanwhile. It lasts until it is closed.
    """

    def __init__(self, connection: Transport, request: sessions_pb2.WatchSessionsRequest) -> None:
        self._connection = connection
        self._request = request.SerializeToString()
        self._names: set[str] = set()
        self._lock = threading.Lock()  # Keeps a call from starting after `close`.
        self._call: Any = None
        self._metadata = connection.metadata  # With which the call began.
        self._closed = False

    def close(self) -> None:
        """Ends the call, and any loop over it. Safe on any thread."""
        with self._lock:
            self._closed = True
            if self._call is not None:
                self._call.cancel()

    def __iter__(self) -> SessionWatch:
        return self

    def __aiter__(self) -> SessionWatch:
        return self

    def __next__(self) -> SessionChanges:
        if (changes := self._wait()) is None:
            raise StopIteration
        return changes

    async def __anext__(self) -> SessionChanges:
        try:
            changes = await asyncio.to_thread(self._wait)
        except asyncio.CancelledError:
            # Nothing else would end the thread, and the event loop waits for that before it closes.
            self.close()
            raise
        if changes is None:
            raise StopAsyncIteration
        return changes

    def __enter__(self) -> SessionWatch:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wait(self) -> SessionChanges | None:
        """Returns None once it is closed."""
        give_up = math.inf
        while True:
            with self._lock:
                if self._closed:
                    return None
                if is_first := self._call is None:
                    rpc = self._connection._rpc("unary_stream", "Sessions/WatchSessions")
                    self._metadata = self._connection.metadata
                    self._call = rpc(self._request, metadata=self._metadata)
            try:
                if (reply := next(self._call, None)) is not None:
                    return self._changes(reply, is_whole_list=is_first)
                failure: errors.Error = errors.Unavailable(f"lost the server at {self._connection.address}")
            except grpc.RpcError as error:
                failure = self._connection._to_error(error, self._connection.timeout)
            with self._lock:
                self._call = None
            # A call ends when its token expires, and the connection may have a fresh one by then.
            if self._closed or self._metadata != self._connection.metadata:
                continue
            give_up = min(give_up, time.monotonic() + self._connection.timeout)
            if not isinstance(failure, errors.Unavailable) or time.monotonic() > give_up:
                raise failure
            time.sleep(retries.RETRY_DELAY)
            self._connection._await_connection(self._connection.channel)

    def _changes(self, reply: sessions_pb2.WatchSessionsResponse, *, is_whole_list: bool) -> SessionChanges:
        removed, added = list(reply.removed), list(reply.added)
        if is_whole_list:
            removed = sorted(self._names - {info.name for info in added})
            added = [info for info in added if info.name not in self._names]
        self._names.difference_update(removed)
        self._names.update(info.name for info in added)
        return SessionChanges(removed, added)
