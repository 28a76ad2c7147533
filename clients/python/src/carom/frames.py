"""Trajectory files and pictures. The program `carom` makes both, over a connection of its own."""

from __future__ import annotations

import contextlib
import math
import os
import select
import socket
import subprocess
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

import grpc
import numpy as np
from numpy.typing import NDArray

from carom import arrays, errors, programs
from carom.reprs import counted
from carom.transport import Transport

Paths: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"

_EXTENSIONS = (".xyz", ".extxyz", ".pvd")
_MAX_PICTURE_SIDE = 4096
_EXIT_USAGE = 2
# While a frame takes longer than this many seconds, the server is asked whether it is still there.
_PROBE_INTERVAL = 1.0


def _hang_up(requests: socket.socket, process: subprocess.Popen[bytes], owner: int) -> None:
    # A forked child holds the socket too, so closing it would not end the program's input.
    if os.getpid() == owner:
        with contextlib.suppress(OSError):
            requests.shutdown(socket.SHUT_WR)
        process.wait()


class _FrameProcess:
    """A `carom dump` or `carom picture`, which makes a frame for each line that it is sent."""

    def __init__(self, transport: Transport, subcommand: str, arguments: Sequence[str]) -> None:
        self._transport = transport
        self._token = transport._token
        endpoint = transport._endpoint
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CAROM_")}
        # The connection has already decided whether its token may go out without TLS.
        environment |= {"CAROM_SERVER": endpoint.address, "CAROM_TOKEN": self._token, "CAROM_INSECURE": "1"}
        environment["CAROM_TLS"] = str(int(endpoint.tls))
        with contextlib.ExitStack() as owned:
            if endpoint.root_certificates:
                roots = Path(owned.enter_context(tempfile.TemporaryDirectory()), "roots.pem")
                roots.write_bytes(endpoint.root_certificates)
                environment["CAROM_TLS_CA"] = str(roots)
            self._log = owned.enter_context(tempfile.TemporaryFile())
            self._requests, its_input = socket.socketpair()
            owned.push(self._requests)
            owned.push(its_input)
            # In a session of its own, Ctrl-C does not reach it in the middle of a frame.
            self._process = subprocess.Popen(
                [programs.find("carom"), subcommand, "--each-line", *arguments],
                stdin=its_input.fileno(),
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=environment,
                start_new_session=True,
            )
            its_input.close()
            self.answers = owned.enter_context(cast(IO[bytes], self._process.stdout))
            owned.callback(_hang_up, self._requests, self._process, os.getpid())
            self.close = weakref.finalize(self, owned.pop_all().close)

    def ask(self, session: str) -> None:
        if not self.close.alive:
            raise errors.FailedPrecondition("it is closed")
        token, self._token = self._token, self._transport._token
        # A token that is the same is not sent again.
        line = session if token == self._token else f"{session}\t{self._token}"
        with contextlib.suppress(ConnectionError):
            self._requests.sendall(f"{line}\n".encode())

    def wait(self) -> None:
        """Reads the first line of the answer. Any other lines are left in `answers`."""
        poll = select.poll()
        poll.register(self.answers, select.POLLIN)
        try:
            while not poll.poll(1000 * _PROBE_INTERVAL):
                self._transport._probe(retry=True)
        except errors.Error:
            self.abandon()
            raise
        line = self.answers.readline().decode()
        if line.startswith("error "):
            code = grpc.StatusCode[line.split()[1]]
            raise errors.from_status(code, str(self.failure()).removeprefix("NAME: "))
        if not line:
            raise self.failure()

    def abandon(self) -> None:
        """Ends the program without waiting for the server. A frame that it is writing is finished."""
        self._process.terminate()
        self.close()

    def failure(self) -> errors.Error:
        """What to raise once the program has ended early."""
        status = self._process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip().removeprefix("carom: ")
        self.close()
        if status == _EXIT_USAGE:
            return errors.InvalidArgument(said.partition(' (see "carom')[0])
        return errors.FailedPrecondition(said or f"the program carom ended with status {status}")


class Trajectory:
    """From `Session.trajectory`. The files are whole after each frame, and memory holds only one."""

    def __init__(self, transport: Transport, session: str, paths: Paths) -> None:
        listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
        if not listed or not all(isinstance(each, str | os.PathLike) for each in listed):
            raise errors.InvalidArgument(f"output: must be a path or a list of paths, not {paths!r}")
        self.paths = tuple(Path(each).expanduser().absolute() for each in listed)
        for path in self.paths:
            if path.suffix.lower() not in _EXTENSIONS:
                raise errors.InvalidArgument(
                    f"output: {path.name!r} must end in .xyz or .extxyz, or in .pvd for VTK"
                )
        self.frames = 0
        self._session = session
        self._process = _FrameProcess(transport, "dump", ["--", session, *map(str, self.paths)])

    def write(self) -> None:
        """Adds the session as it is now. The first frame replaces what the files held."""
        self._process.ask(self._session)
        try:
            self._process.wait()
        except KeyboardInterrupt:
            # The session must not move on under a frame that is being read.
            try:
                self._process.wait()
            except KeyboardInterrupt:
                self._process.abandon()
            else:
                self.frames += 1
            raise
        self.frames += 1

    def close(self) -> None:
        self._process.close()

    def __enter__(self) -> Trajectory:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<carom.Trajectory of {counted(self.frames, 'frame')} in {', '.join(map(str, self.paths))}>"


def picture_size(name: str, size: Any) -> tuple[int, int]:
    width, height = arrays.integers(name, size, (2,)).tolist()
    if not all(1 <= side <= _MAX_PICTURE_SIDE for side in (width, height)):
        raise errors.InvalidArgument(f"{name}: must be from 1 to {_MAX_PICTURE_SIDE} pixels, not {size!r}")
    return width, height


class Painter:
    """Draws sessions of one scene, in plain colours and without a display."""

    def __init__(self, transport: Transport, session: str, size: tuple[int, int], seat: str = "") -> None:
        self._arguments = (
            transport,
            "picture",
            [f"--size={size[0]},{size[1]}", *([f"--seat={seat}"] if seat else []), "--", session],
        )
        self._shape = size[1], size[0], 3
        self._process: _FrameProcess | None = None

    def draw(self, session: str) -> NDArray[np.uint8]:
        """Rows from the top, of red, green and blue."""
        # An error or an interruption drops the process, and with it any half-read picture.
        process, self._process = self._process or _FrameProcess(*self._arguments), None
        size = math.prod(self._shape)
        try:
            process.ask(session)
            process.wait()
            # The header of a PPM file has two more lines.
            process.answers.readline()
            process.answers.readline()
            pixels = process.answers.read(size)
        except KeyboardInterrupt:
            process.abandon()
            raise
        if len(pixels) != size:
            raise process.failure()
        self._process = process
        return np.frombuffer(bytearray(pixels), np.uint8).reshape(self._shape)

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None
