"""Finds Carom's programs, and runs a private server."""

from __future__ import annotations

import base64
import hmac
import importlib
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
import weakref
from collections.abc import Sequence
from typing import IO

from carom.errors import FailedPrecondition, Unavailable

# A shell script that runs its arguments, and signals their process group once standard input has a line or
# closes. The kernel closes that pipe however Python dies, which no exit handler can promise.
_WATCHDOG_SCRIPT = 'exec 3<&0; (read -r _ <&3; kill -s {signal} 0) & exec "$@" 3<&-'
_START_SECONDS = 30.0
_STOP_SECONDS = 5.0
# Part of caromd's error on a kernel that cannot tell which user is calling.
_NO_SOCK_DIAG = "it has no sock_diag"
_TOKEN_SECONDS = 10 * 365 * 86_400


def find(name: str) -> str:
    """Looks in the folder CAROM_BIN, then on PATH, and then among the wheel's own programs."""
    folder = os.environ.get("CAROM_BIN")
    if path := (folder and shutil.which(name, path=folder)) or shutil.which(name):
        return path
    try:
        return os.path.join(importlib.import_module("carom_programs").BIN, name)
    except ModuleNotFoundError:
        raise FailedPrecondition(
            f"the program {name} is not in CAROM_BIN ({folder or 'unset'}) or on PATH: install the wheel "
            "that ./run wheel makes, or set CAROM_BIN to the folder build/bin after ./run build"
        ) from None


class Server:
    """A caromd on free loopback ports. It ends with `stop`, with this object, or with this process."""

    def __init__(self, flags: Sequence[str] = (), store: str = "memory") -> None:
        # An admin's token, if the server could only start with a secret.
        self.token = self._secret = ""
        try:
            self._start(flags, store, {})
        except Unavailable as failure:
            if _NO_SOCK_DIAG not in str(failure):
                raise
            self._secret = secrets.token_hex(32)
            self._start(flags, store, {"CAROM_SECRET": self._secret})
            self.token = _token(self._secret, "admin", "*")

    def viewer_token(self, session: str) -> str:
        """A token only to watch one session, or nothing if the server needs none."""
        return self._secret and _token(self._secret, "viewer", session)

    def _start(self, flags: Sequence[str], store: str, variables: dict[str, str]) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CAROM_")}
        command = [find("caromd"), f"--store={store}", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        # A server in memory has nothing to save.
        script = _WATCHDOG_SCRIPT.format(signal="KILL" if store == "memory" else "TERM")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", script, "caromd", *command, *flags],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            env=inherited | variables,
            # Ctrl-C goes to a whole process group, in a terminal as in a notebook.
            start_new_session=True,
        )
        self.pid = self._process.pid
        self.stop = weakref.finalize(self, _stop, self._process, self._log, os.getpid())
        try:
            listening = self._wait_until_listening()
        except BaseException:
            self.stop()
            raise
        self.address: str = listening["grpc"]
        self.http_address: str = listening["http"]

    def log(self) -> str:
        """All that the server has logged."""
        descriptor = self._log.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def _wait_until_listening(self) -> dict[str, str]:
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            for line in self.log().split("\n")[:-1]:
                if '"message":"listening"' in line:
                    return dict(json.loads(line))
            time.sleep(0.005)
        raise Unavailable(f"caromd did not start: {self.log().strip()}")


def _token(secret: str, role: str, session: str) -> str:
    """A JWT, made here because `carom token` need not be installed."""

    def encode(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"role": role, "session": session, "exp": int(time.time()) + _TOKEN_SECONDS}
    signed = b".".join(encode(json.dumps(part).encode()) for part in ({"alg": "HS256"}, claims))
    return (signed + b"." + encode(hmac.digest(secret.encode(), signed, "sha256"))).decode()


def _stop(process: subprocess.Popen[bytes], log: IO[bytes], owner: int) -> None:
    # A forked child must leave its parent's server alone.
    if os.getpid() != owner:
        return
    try:
        process.communicate(b"\n", timeout=_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    log.close()
