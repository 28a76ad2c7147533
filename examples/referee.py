"""A referee for air hockey, which enforces what a scene's rules cannot: a shot clock.

Whoever keeps the puck in their half for two seconds commits a foul. The other side gets a point and the puck,
and a second foul loses the round. The referee learns of each match as the lobby starts it. Two scripted
players ask for one: blue returns the puck, and red stalls.
"""

import asyncio
import sys
from pathlib import Path
from typing import NamedTuple

import carom
from carom.live import Frame
from carom.player import Player
from carom.v1.scene_pb2 import Scene

SHOT_CLOCK = 2.0  # Simulated seconds.
FOULS_TO_LOSE = 2
SIGN = {"red": 1, "blue": -1}  # Of z, in each side's half.
OTHER = {"red": "blue", "blue": "red"}


class Foul(NamedTuple):
    side: str
    time: float


def rink() -> Scene:
    """Hockey, with a sensor and a counter of fouls for each half."""
    scene = carom.load_scene(Path(__file__).with_name("hockey.yaml"))
    for side, sign in SIGN.items():
        half = scene.colliders.add(name=f"{side} half", position=[0, 0, sign * 0.65], sensor=True)
        half.box.half_extents.extend([0.6, 0.04, 0.6])
        scene.counters.add(name=f"{side} fouls")
    return scene


def serve(frame: Frame, side: str) -> dict[str, object]:
    puck = frame.particles.ids[0]
    return {"set_state": {"id": puck, "position": [0, 0, SIGN[side] * 0.3], "velocity": [0, 0, 0]}}


def penalize(game: carom.Session, frame: Frame, side: str) -> None:
    """One batch, so that no viewer sees half a decision."""
    commands: list[dict[str, object]] = [
        {"change_counter": {"name": f"{side} fouls", "add": 1}},
        {"change_counter": {"name": OTHER[side], "add": 1}},
        {"set_metadata": {"entries": {"call": f"Shot clock: foul by {side}"}}},
        serve(frame, OTHER[side]),
    ]
    if frame.counters[f"{side} fouls"] + 1 == FOULS_TO_LOSE:
        commands.append({"end_round": {"winner": OTHER[side]}})
    game.apply(*commands)


async def referee(game: carom.Session) -> list[Foul]:
    halves = {
        number: each.name.split()[0] for number, each in game.colliders().items() if "half" in each.name
    }
    async with game.follow(events={"types": ["enter"]}) as stream:
        game.apply(serve(await stream.anext(), "red"))
        fouls = []
        holder, since = None, 0.0
        async for frame in stream:
            if frame.round_over:
                break
            # A slow loop skips ticks but no events, so the clock starts at the very instant of the crossing.
            # The other sensors are the goals, which stop it.
            for event in frame.events:
                holder, since = halves.get(event["collider"]), event["time"]
            if holder and frame.time - since >= SHOT_CLOCK:
                try:
                    penalize(game, frame, holder)
                except carom.NotFound:
                    continue  # The puck has gone into a goal since this frame.
                print(f"{frame.time:5.2f} s  foul by {holder}, who has had the puck since {since:.2f} s")
                fouls.append(Foul(holder, frame.time))
                holder = None
    return fouls


async def referee_first_match(server: carom.Connection) -> list[Foul]:
    """A host of many matches would start a task for each, and go on watching."""
    with server.watch_sessions(game="hockey") as watch:
        async for changes in watch:
            for match in changes.added:
                return await referee(server.session(match.name))
    return []


async def stall(player: Player) -> list[tuple[float, float]]:
    """Waits in a corner. Returns the times at which it saw the puck, and the puck's z."""
    player.move([0.45, 0, 0.8])
    seen = []
    async for frame in player:
        if frame.round_over:
            break
        seen += [(frame.time, z) for z in frame.particles.positions[:, 2]]
    return seen


async def play(player: Player) -> None:
    """Waits behind the spot where the puck is served, and pushes it over the line."""
    had_puck = None
    async for frame in player:
        if frame.round_over:
            break
        has_puck = bool((frame.particles.positions[:, 2] < 0).any())
        if has_puck != had_puck:
            player.move([0, 0, -0.3 if has_puck else -0.44], seconds=0.4)
        had_puck = has_puck


def problems(game: carom.Session, fouls: list[Foul], seen: list[tuple[float, float]]) -> list[str]:
    """Holds the referee's calls against what a player saw, and against the server's own record."""
    found = []
    for side, time in fouls:
        # The frame of the instant of a serve is from before it, however the times round.
        held = [z * SIGN[side] > 0 for when, z in seen if time - SHOT_CLOCK + 1e-9 < when < time]
        if not held or not all(held):
            found.append(f"{side} did not have the puck for all of the {SHOT_CLOCK} s before {time:.2f} s")
    counters = game.counters()
    for side in SIGN:
        called = sum(foul.side == side for foul in fouls)
        if counters[f"{side} fouls"] != called or counters[OTHER[side]] < called:
            found.append(f"{called} fouls by {side} were called, but the counters are {counters}")
    if counters["red fouls"] != FOULS_TO_LOSE or game.describe().standing.winner != "blue":
        found.append("red stalled, but did not lose by fouls")
    if game.metadata().get("call") != "Shot clock: foul by red":
        found.append(f"the last call is not in the metadata, which is {game.metadata()}")
    return found


async def main() -> int:
    with carom.local() as server, server.create("hockey", rink()):
        refereeing = asyncio.create_task(referee_first_match(server))
        async with server.match("hockey", name="Sloth") as red, server.match("hockey", name="Hare") as blue:
            game = server.session(red.name)
            everyone = asyncio.gather(refereeing, stall(red), play(blue))
            fouls, seen, _ = await asyncio.wait_for(everyone, timeout=60)
            print(f"{game.describe().standing.winner} wins: {game.counters()}")
            found = problems(game, fouls, seen)
    for problem in found:
        print(f"wrong: {problem}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
