"""Runs the tutorials of docs/start block by block, and checks the results that they state.

A `text` block holds the output of the block before it. The blocks run as written, but for their addresses:
the ports are free ones, and every host is this machine's loopback.
"""

import contextlib
import csv
import dataclasses
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

import carom
from live_support import TIMEOUT, eventually, frames_until

# The size of the viewer's window, which then covers its display.
WIDTH, HEIGHT = 1280, 800


@dataclasses.dataclass
class Block:
    code: str
    output: str | None


def blocks_of(page: Path, language: str) -> list[Block]:
    pattern = rf"```{language}\n(.*?)```(?:(?:(?!```).)*```text\n(.*?)```)?"
    return [Block(*match.groups()) for match in re.finditer(pattern, page.read_text(), re.S)]


class Terminal:
    """Runs shell blocks in an empty folder, and ends whatever they leave running."""

    def __init__(self, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.folder = folder
        self.grpc = self.http = "127.0.0.1:0"
        self._cleanup = cleanup
        self._environment = {**os.environ, "PATH": f"{os.environ['CAROM_BIN']}:{os.environ['PATH']}"}

    def require(self, *programs: str) -> None:
        for program in programs:
            if not shutil.which(program, path=self._environment["PATH"]):
                (pytest.fail if os.environ.get("CAROM_REQUIRE_TOOLS") == "1" else pytest.skip)(
                    f"{program} is not on PATH"
                )

    def localize(self, text: str) -> str:
        text = text.replace("lab.example.com", "localhost").replace("0.0.0.0", "127.0.0.1")
        for port, address in ((":7450", self.grpc), (":7451", self.http)):
            text = text.replace(port, address[address.index(":") :])
        return text

    def attempt(self, code: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", self.localize(code)],
            cwd=self.folder,
            env={**self._environment, "CAROM_SERVER": self.grpc, **variables},
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )

    def run(self, block: Block | str, **variables: str) -> str:
        """Returns the output, which must be what the page says, if it says."""
        block = Block(block, None) if isinstance(block, str) else block
        done = self.attempt(block.code, **variables)
        assert done.returncode == 0, done.stderr
        assert block.output in (None, done.stdout)
        return done.stdout

    def start(self, command: str, ready: str = "", **variables: str) -> tuple[subprocess.Popen[bytes], str]:
        """Starts one command, and returns it with the first line of its output that contains `ready`."""
        descriptor, name = tempfile.mkstemp(dir=self.folder.parent)
        with open(descriptor, "w") as log:
            process = subprocess.Popen(
                ["bash", "-c", "exec " + self.localize(command).rstrip("& \n")],
                cwd=self.folder,
                env={**self._environment, "CAROM_SERVER": self.grpc, **variables},
                stdout=log,
                stderr=log,
            )
        self._cleanup.callback(process.wait, TIMEOUT)
        self._cleanup.callback(process.terminate)
        if not ready:
            return process, ""

        def matches() -> list[str]:
            return [line for line in Path(name).read_text().split("\n")[:-1] if re.search(ready, line)]

        eventually(lambda: matches() or process.poll() is not None)
        assert matches(), Path(name).read_text()
        return process, matches()[0]

    def serve(self, block: Block) -> subprocess.Popen[bytes]:
        self.grpc = self.http = "127.0.0.1:0"
        server, line = self.start(block.code, '"listening"', CAROM_LISTEN=self.grpc, CAROM_HTTP=self.http)
        self.grpc, self.http = json.loads(line)["grpc"], json.loads(line)["http"]
        return server


class Display:
    """A virtual X display with a mouse of its own."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._folder = Path(tempfile.mkdtemp(dir=terminal.folder.parent))
        options = f"-displayfd 1 -nolisten tcp -noreset -fbdir {self._folder} -screen 0 {WIDTH}x{HEIGHT}x24"
        self._name = ":" + terminal.start(f"Xvfb {options}", r"^\d+$")[1]

    def open(self, command: str) -> subprocess.Popen[bytes]:
        """Starts a viewer, and waits until the lower half of its window shows something plainly blue."""
        viewer, _ = self._terminal.start(command, DISPLAY=self._name)
        eventually(lambda: self._shows_blue() or viewer.poll() is not None)
        assert viewer.poll() is None
        return viewer

    def mouse(self, actions: str) -> None:
        self._terminal.run(f"xdotool {actions}", DISPLAY=self._name)

    def _shows_blue(self) -> bool:
        lower_half = (self._folder / "Xvfb_screen0").read_bytes()[-4 * WIDTH * HEIGHT // 2 :]
        blue, _, red, _ = np.frombuffer(lower_half, np.uint8).reshape(-1, 4).T
        return np.count_nonzero((blue > 150) & (red < blue // 2)) > 100


@pytest.fixture
def terminal(tmp_path: Path) -> Iterator[Terminal]:
    (tmp_path / "work").mkdir()
    with contextlib.ExitStack() as cleanup:
        yield Terminal(tmp_path / "work", cleanup)


def assert_serves_the_web_viewer(link: str, certificate: Path | None = None) -> None:
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    with urllib.request.build_opener(tls, urllib.request.ProxyHandler({})).open(
        link, timeout=TIMEOUT
    ) as page:
        assert b"<title>Carom" in page.read()


def link_in(page: Path) -> str:
    (link,) = re.findall(r"<(http://.*?)>", page.read_text())
    return link


def test_the_game(root: Path, terminal: Terminal) -> None:
    terminal.require("carom-viewer", "Xvfb", "xdotool")
    page = root / "docs/start/tutorial-game.md"
    world, seats, rules, serve, test_rules, join, score = blocks_of(page, "sh")
    for block in (world, seats, rules):
        terminal.run(block)
    server = terminal.serve(serve)
    terminal.run(test_rules)

    create, open_dropper, open_catcher = join.code.splitlines()
    terminal.run(create)
    with carom.connect(terminal.grpc) as connection:
        game = connection.session("catch")
        ada, bo = Display(terminal), Display(terminal)
        ada.open(open_dropper)
        assert game.info().waiting
        catcher = bo.open(open_catcher)
        eventually(lambda: not game.info().waiting)

        ada.mouse("mousemove 900 400 click 1")
        eventually(lambda: game.counters()["dropper"] == 1)
        bo.mouse("mousemove 900 400")
        eventually(lambda: any(each.position[0] > 1.5 for each in game.describe().motions))
        ada.mouse("click 1")
        eventually(lambda: sum(game.counters().values()) == 2)
        terminal.run(score)

        catcher.terminate()
        eventually(lambda: [each.name for each in game.members()] == ["Ada"])
    assert_serves_the_web_viewer(terminal.localize(link_in(page)))
    server.send_signal(signal.SIGINT)
    assert server.wait(TIMEOUT) == 0


def test_the_turns(root: Path, terminal: Terminal) -> None:
    terminal.require("openssl")
    blocks = blocks_of(root / "docs/start/tutorial-turns.md", "sh")
    green, seats, turns, serve, bowl, out_of_turn, scoring, finish_end, keys, serve_all, publish = blocks
    for block in (green, seats, turns):
        terminal.run(block)
    server = terminal.serve(serve)
    terminal.run(bowl)
    done = terminal.attempt(out_of_turn.code)
    assert (done.returncode, done.stderr) == (1, out_of_turn.output)
    for block in (scoring, finish_end, keys):
        terminal.run(block)

    # Beyond the page: blue takes the next end too, since red's bowls stop short.
    with carom.connect(terminal.grpc) as connection:
        test = connection.session("test")
        for seat, impulse in (("blue", -3), ("red", -1)) * 2:
            test.act(
                seat, strike={"particle": test.state(groups="default").ids[0], "impulse": [0, 0, impulse]}
            )
            assert test.step(600, until_event={"types": "rest"}).stop == "event"
        test.step(120)
        assert (test.counters(), test.standing().winner) == ({"red": 0, "blue": 2}, "blue")
    server.send_signal(signal.SIGINT)
    assert server.wait(TIMEOUT) == 0

    terminal.serve(serve_all)
    link = terminal.run(publish).strip()
    certificate = terminal.folder / "cert.pem"
    assert_serves_the_web_viewer(link, certificate)
    address, token = terminal.localize("lab.example.com:7450"), link.split("#token=")[1]
    with (
        carom.connect(address, token=token, ca_file=certificate) as guests,
        guests.match("bowls") as red,
        guests.match("bowls") as blue,
    ):
        assert frames_until(red, lambda frame: not frame.paused)[-1].seats["red"].status == "Your turn"
        assert blue.strike(1, [0, 0, -1]).wait().error
        assert not red.strike(1, [0, 0, -1]).wait().error
        frames_until(blue, lambda frame: frame.seats["blue"].status == "Your turn")


def test_the_viewers(root: Path, terminal: Terminal) -> None:
    terminal.require("carom-viewer", "Xvfb", "openssl")
    page = root / "docs/start/tutorial-viewers.md"
    serve, create, watch, view, slow, record, _tunnel, keys, serve_all, issue, guest = blocks_of(page, "sh")
    server = terminal.serve(serve)
    terminal.run(create)
    assert "200 particles" in terminal.run(watch)
    viewer = Display(terminal).open(view.code)
    assert_serves_the_web_viewer(terminal.localize(link_in(page)))
    terminal.run(slow)
    with carom.connect(terminal.grpc) as connection:
        globe = connection.session("globe")
        eventually(lambda: globe.info().viewer_count == 1)
        before = globe.info()
    assert before.time_scale == 0.25
    viewer.terminate()

    terminal.run(record)
    with (terminal.folder / "globe.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert len({row["id"] for row in rows}) == 200
    assert all(np.linalg.norm([float(row[axis]) for axis in "xyz"]) < 5 for row in rows)

    terminal.run(keys)
    server.send_signal(signal.SIGINT)
    assert server.wait(TIMEOUT) == 0
    terminal.serve(serve_all)
    link = terminal.run(issue).strip()
    certificate = terminal.folder / "cert.pem"
    assert_serves_the_web_viewer(link, certificate)

    done = terminal.attempt(guest.code)
    assert "200 particles" in done.stdout
    assert (done.returncode, done.stderr) == (1, guest.output)
    address, token = terminal.localize("lab.example.com:7450"), link.split("#token=")[1]
    with carom.connect(address, token=token, ca_file=certificate) as connection:
        after = connection.session("globe").info()
    assert after.tick >= before.tick and after.time_scale == 0.25 and not after.paused


def test_the_tunnel_forwards_the_default_ports(root: Path, terminal: Terminal) -> None:
    """There is no ssh server to log in to, so ssh only says what it would forward."""
    terminal.require("ssh")
    blocks = blocks_of(root / "docs/start/tutorial-viewers.md", "sh")
    (tunnel,) = [each.code.split() for each in blocks if each.code.startswith("ssh ")]
    settings = subprocess.check_output(["ssh", "-G", "-F", "none", *tunnel[1:]], text=True, timeout=TIMEOUT)
    forwards = re.findall(r"^localforward (\d+) \[127.0.0.1\]:(\d+)", settings, re.M)
    assert forwards == [("7450", "7450"), ("7451", "7451")]


def test_the_script(root: Path, tmp_path: Path) -> None:
    blocks = blocks_of(root / "docs/start/tutorial-script.md", "python")
    assert len(blocks) == 5
    script = "".join(each.code for each in blocks)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "".join(each.output or "" for each in blocks)
    # The closed forms that the page names.
    for figure in (f"y = {0.1 + 10 - 9.81 / 2:.3f}", f"{2 * 10 / 9.81:.4f} s", f"{30**2 / 9.81:.1f} m at 45"):
        assert figure in done.stdout
