"""Cancels calls that have gone silent. A deadline of gRPC's would cut a healthy long call short."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

_CHECK_SECONDS = 0.05


@dataclass(eq=False)
class Watch:
    # On the monotonic clock. The call's owner moves it on.
    due: float
    cancel: Callable[[], object]
    fired: bool = False


class Watchdog:
    """One thread for as long as there are calls, since starting one takes as long as a short call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: set[Watch] = set()
        self._running = False

    def add(self, watch: Watch) -> None:
        with self._lock:
            self._watches.add(watch)
            if not self._running:
                threading.Thread(target=self._run, daemon=True).start()
                self._running = True

    def remove(self, watch: Watch) -> None:
        with self._lock:
            self._watches.discard(watch)

    def _run(self) -> None:
        while True:
            time.sleep(_CHECK_SECONDS)
            with self._lock:
                if not self._watches:
                    self._running = False
                    return
                overdue = [each for each in self._watches if each.due <= time.monotonic()]
            for watch in overdue:
                watch.fired = True
                watch.cancel()
