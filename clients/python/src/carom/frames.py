"""Trajectory files and pictures. The program `carom` makes both, over a connection of its own."""

from __future__ import annotations

import contextlib
import math
import os
import subprocess
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from carom import errors, programs
from carom.reprs import counted
from carom.transport import Transport

Paths: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"

_EXTENSIONS = (".xyz", ".extxyz", ".pvd")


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
            # In a session of its own, Ctrl-C does not reach it in the middle of a frame.
            self._process = owned.enter_context(
                subprocess.Popen(
                    [programs.find("carom"), subcommand, "--each-line", *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    env=environment,
                    start_new_session=True,
                )
            )
            # The end of its input ends the program, which is waited for.
            self.close = weakref.finalize(self, owned.pop_all().close)

    def ask(self, session: str) -> IO[bytes]:
        """Asks for a frame, and returns the stream that has the answer."""
        requests, answers = self._process.stdin, self._process.stdout
        if not self.close.alive or requests is None or answers is None:
            raise errors.FailedPrecondition("it is closed")
        token, self._token = self._token, self._transport._token
        # A token that is the same is not sent again.
        line = session if token == self._token else f"{session}\t{self._token}"
        with contextlib.suppress(BrokenPipeError):
            os.write(requests.fileno(), f"{line}\n".encode())
        return answers

    def failure(self) -> errors.Error:
        """What to raise once the program has ended early."""
        status = self._process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip().removeprefix("carom: ")
        self.close()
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
        answers = self._process.ask(self._session)
        try:
            answer = answers.readline()
        except KeyboardInterrupt:
            # The session must not move on under a frame that is being read.
            self.frames += bool(answers.readline())
            raise
        if not answer:
            raise self._process.failure()
        self.frames += 1

    def close(self) -> None:
        self._process.close()

    def __enter__(self) -> Trajectory:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<carom.Trajectory of {counted(self.frames, 'frame')} in {', '.join(map(str, self.paths))}>"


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
        answers = process.ask(session)
        # The header of a PPM file has three lines.
        for _ in range(3):
            answers.readline()
        size = math.prod(self._shape)
        if len(pixels := answers.read(size)) != size:
            raise process.failure()
        self._process = process
        return np.frombuffer(bytearray(pixels), np.uint8).reshape(self._shape)

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None
