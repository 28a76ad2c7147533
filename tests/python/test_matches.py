"""Learning of matches, moving between them, agreeing to start, and tokens that are replaced."""

import asyncio
import os
import secrets
import subprocess
import threading
import time

import pytest

import carom
from live_support import TIMEOUT, Link, frames_until


@pytest.fixture
def hockey(server, root):
    return server.create("hockey", root / "examples/hockey.yaml")


def names(changes):
    return changes.removed, [info.name for info in changes.added]


def test_a_watch_tells_of_a_games_matches(server, hockey):
    with server.watch_sessions(game="hockey") as watch:
        assert next(watch) == ([], [])
        server.create("other", {})
        with server.match("hockey") as player:
            assert names(next(watch)) == ([], [player.name])
        server.delete(player.name)
        assert next(watch) == ([player.name], [])
        threading.Timer(0.05, watch.close).start()
        assert list(watch) == []


def test_a_watch_tells_what_it_missed_while_its_link_was_broken(server):
    for name in ("stays", "goes"):
        server.create(name, {})
    with Link(server) as link, carom.connect(link.address) as far, far.watch_sessions() as watch:
        assert names(next(watch)) == ([], ["goes", "stays"])
        link.mute()
        server.delete("goes")
        server.create("comes", {})
        link.cut()
        assert names(next(watch)) == (["goes"], ["comes"])


def test_cancelling_a_task_ends_its_watch(server):
    async def follow(watch):
        return [changes async for changes in watch]

    watch = server.watch_sessions()
    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(follow(watch), 0.1))
    assert list(watch) == []


def test_two_who_have_lost_their_opponents_are_moved_together(server, hockey):
    async def meet(player):
        """Returns whether the player was moved."""
        moved = False
        async for frame in player:
            moved |= frame.moved
            if {each.name for each in frame.players.values()} == {"Ada", "Cy"}:
                return moved

    async def main(*players):
        return await asyncio.wait_for(asyncio.gather(*map(meet, players)), TIMEOUT)

    ada, bo, cy, di = (server.match("hockey", name=name) for name in ("Ada", "Bo", "Cy", "Di"))
    with ada, cy:
        assert ada.name != cy.name and ada.seat == cy.seat
        bo.close()
        di.close()
        assert sorted(asyncio.run(main(ada, cy))) == [False, True]
        assert ada.name == cy.name and {ada.seat, cy.seat} == {"red", "blue"}
        assert [each.move([0, 0, 0]).wait().error for each in (ada, cy)] == ["", ""]
    assert server.session(ada.name).members() == []


def test_friends_meet_in_an_unlisted_match(server, hockey):
    with server.match("hockey", unlisted=True) as host, server.match("hockey") as stranger:
        assert host.name != stranger.name and server.session(host.name).info().unlisted
        with server.session(host.name).join(name="Bo"):
            assert frames_until(host, lambda frame: not frame.paused)[-1].players["blue"].name == "Bo"


def test_a_player_agrees_to_start_alone(server):
    lobby = {"min_players": 2, "min_to_continue": 1, "early_start": True}
    server.create("golf", {"seats": [{"name": name, "spawns": [{}]} for name in "ab"], "lobby": lobby})
    with server.match("golf") as player:
        assert frames_until(player, lambda frame: frame.takes_ready)[-1].paused
        player.ready()
        frames_until(player, lambda frame: frame.tick > 0)
        with pytest.raises(carom.FailedPrecondition):
            player.ready()


def test_a_fresh_token_keeps_a_stream_going(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text(secrets.token_hex(32))

    def token(*claims):
        command = [f"{os.environ['CAROM_BIN']}/carom", "token", *claims, "--secret-file", secret]
        return subprocess.check_output(command, text=True)

    with (
        carom.local(flags=["--secret-file", str(secret)]) as server,
        carom.connect(server.address, token=token("admin", "*")) as admin,
        admin.create("range", {"seats": [{"name": "a", "spawns": [{}]}]}, paused=False) as session,
    ):
        fresh = token("player", "range", "--subject", "1")
        brief = token("player", "range", "--subject", "1", "--ttl", "3s")
        expired = time.time() + 3.5
        with (
            carom.connect(server.address, token=brief) as ada,
            ada.session("range").join(max_rate=5) as player,
        ):
            ada.set_token(fresh)
            assert not any(
                frame.reconnected for frame in frames_until(player, lambda _: time.time() > expired)
            )
            assert player.spawn().wait().error == ""
        assert session.members() == []
        with pytest.raises(carom.FailedPrecondition, match="none to replace"):
            server.set_token(fresh)
