"""Plays an example game from its seats, through a real server that has a store."""

import contextlib
import time
from pathlib import Path

import carom
from live_support import TIMEOUT, eventually
from stored_server import StoredServer

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Match:
    """A match that moves only when it is stepped, so that a slow machine plays as a fast one does.

    `players` has a client for each name, by seat. `session` is an admin's view of the match.
    """

    def __init__(self, folder, game, names):
        with contextlib.ExitStack() as stack:
            self.server = StoredServer(folder)
            stack.callback(self.server.kill)
            self._connection = stack.enter_context(carom.connect(self.server.address, timeout=TIMEOUT))
            self._connection.create(game, EXAMPLES / f"{game}.yaml", paused=True)
            self.players = {}
            stack.callback(lambda: [player.close() for player in self.players.values()])
            first = self._connection.match(game, name=names[0])
            self.players[first.seat] = first
            self.session = self._connection.session(first.name)
            self.session.pause()
            for name in names[1:]:
                self.join(name)
            self._cleanup = stack.pop_all()

    def join(self, name):
        player = self.session.join(name=name)
        self.players[player.seat] = player
        return player

    def act(self, sent):
        """Steps until an input, such as `player.strike(...)`, has its ack, and returns that."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            self.session.step(1)
            with contextlib.suppress(carom.DeadlineExceeded):
                return sent.wait(0.05)
            assert time.monotonic() < deadline, "the input got no ack"

    def step_until(self, condition, *, ticks=30, seconds=120):
        return step_until(self.session, condition, ticks=ticks, seconds=seconds)

    def crash(self):
        """Sends the server SIGKILL, starts another on its store, and waits until the players are back."""
        self.server.restart()
        for player in self.players.values():
            while not player.next(TIMEOUT).reconnected:
                pass
        eventually(lambda: all(member.connected for member in self.session.members()))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._cleanup.close()


def step_until(session, condition, *, ticks=30, seconds=120):
    """Steps until the session's Standing meets the condition, and returns it. `seconds` are simulated."""
    left = seconds * session.info().tick_rate
    while not condition(standing := session.standing()):
        assert left > 0, f"the condition never came to hold: {standing}"
        session.step(ticks)
        left -= ticks
    return standing


def seat_of(standing, name):
    """A seat's rights, status and stand-in."""
    return next(seat for seat in standing.seats if seat.name == name)
