"""Trains an air-hockey player on a batch of games, and then lets it take a seat in a live match."""

import argparse
import contextlib
import warnings
from pathlib import Path

import numpy as np

import carom
from carom.arrays import Floats
from carom.batch import Batch, Move

HOCKEY = Path(__file__).with_name("hockey.yaml")
CANDIDATES, SERVES_EACH, ELITE, GENERATIONS = 64, 4, 8, 16
GAMES = CANDIDATES * SERVES_EACH
TICKS, DECISIONS = 4, 45  # A serve lasts three seconds.
PUCK, FEATURES = 1, 5


def targets(weights: Floats, pucks: Floats, velocities: Floats, paddles: Floats) -> Floats:
    """Red's policy: where its paddle goes is linear in what it sees. Arguments have a row for each game."""
    x, z = pucks[:, 0], pucks[:, 2]
    aside = x - paddles[:, 0]
    # The table is symmetric, so what moves the paddle across changes sign in a mirror, and the rest does not.
    across = np.column_stack([x, velocities[:, 0] / 5, aside, x * z, np.sign(aside) / 10])
    along = np.column_stack([z, velocities[:, 2] / 5, np.abs(aside), paddles[:, 2] - z, np.full(len(x), 0.5)])
    return np.column_stack([(weights[:, 0] * across).sum(1), 0 * x, (weights[:, 1] * along).sum(1) + 0.5])


def at_random(random: np.random.Generator, games: int) -> Floats:
    """Places in the red half."""
    return random.uniform([-0.53, 0, 0.07], [0.53, 0, 0.93], (games, 3))


def serve(batch: Batch, weights: Floats | None, random: np.random.Generator) -> Floats:
    """Serves to red in each game. Returns red's goals less blue's. Blue moves at random, and so does None."""
    # Every candidate gets the same serves, so that luck does not choose among them.
    starts = random.uniform([-0.4, 0, -0.2, -0.5, 0, 0.3], [0.4, 0, 0.3, 0.5, 0, 1.5], (GAMES, 6))
    if weights is not None and weights.ndim == 3:
        starts = np.tile(starts[:SERVES_EACH], (CANDIDATES, 1))
    commands = {
        game: [{"set_state": {"id": PUCK, "position": start[:3], "velocity": start[3:]}}]
        for game, start in enumerate(starts)
    }
    seen = batch.step(0, reset=True, commands=commands)
    for _ in range(DECISIONS):
        if weights is None:
            wanted = at_random(random, GAMES)
        else:
            # After a goal the puck is NaN, and the paddle stays where it is.
            pucks, velocities = (seen.padded(column, 1)[:, 0] for column in ("positions", "velocities"))
            each = np.broadcast_to(weights, (GAMES, 2, FEATURES))
            wanted = targets(each, pucks, velocities, seen.colliders["red paddle"].positions)
            wanted[np.isnan(pucks[:, 0])] = np.nan
        scored = seen.counters["red"] + seen.counters["blue"] > 0
        seen = batch.step(
            TICKS, [Move("red", wanted), Move("blue", -at_random(random, GAMES))], hold=scored
        ).raise_failures()
    return (seen.counters["red"] - seen.counters["blue"]).astype(np.float64)


def train(batch: Batch, random: np.random.Generator) -> Floats:
    """The cross-entropy method: try many weights at once, and draw the next ones around the best."""
    mean, spread = np.zeros((2, FEATURES)), np.full((2, FEATURES), 1.0)
    for generation in range(GENERATIONS):
        candidates = random.normal(mean, spread, (CANDIDATES, 2, FEATURES))
        each = np.repeat(candidates, SERVES_EACH, axis=0)
        goals = np.mean([serve(batch, each, random) for _ in range(3)], axis=0)
        scores = goals.reshape(CANDIDATES, -1).mean(axis=1)
        best = candidates[np.argsort(-scores, kind="stable")[:ELITE]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.5 / (1 + generation)
        print(f"generation {generation}: {scores.mean():+.2f} goals a serve")
    return mean


def play(server: carom.Connection, weights: Floats, friend: bool) -> int:
    """Plays in real time: a whole round against a person, or else against chance until it has scored."""
    with server.create("live", HOCKEY, paused=False) as match, contextlib.ExitStack() as seats:
        red = seats.enter_context(match.join(seat="red", name="Policy"))
        blue = None if friend else seats.enter_context(match.join(seat="blue", name="Chance"))
        print(f"{'Take the blue seat' if friend else 'Watch'} at {match.show().url}", flush=True)
        random, next_move, next_serve = np.random.default_rng(2), 0, 0.0
        for frame in red:
            if blue and (frame.counters["red"] > 0 or frame.time > 120):
                break
            if frame.round_over and friend:
                break
            puck = frame.particles
            if frame.tick < next_move or not len(puck):
                continue
            next_move = frame.tick + TICKS
            paddle = frame.collider("red paddle").position
            red.move(targets(weights[None], puck.positions, puck.velocities, paddle[None])[0])
            if blue:
                blue.move(-at_random(random, 1)[0])
            # Chance may never return the puck, so it is served as in training.
            if blue and frame.time >= next_serve:
                match.set_state(puck.ids, [random.uniform(-0.4, 0.4), 0, 0], [0, 0, 0.8])
                next_serve = frame.time + 3
    print(f"live: the policy scored {frame.counters['red']}, and blue {frame.counters['blue']}")
    return frame.counters["red"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--friend", action="store_true", help="play it yourself, in a browser")
    friend = parser.parse_args().friend

    # Paddles that flail jam the puck against a rail now and then.
    warnings.simplefilter("ignore", carom.CutShortWarning)
    random = np.random.default_rng(1)
    with carom.local() as server:
        with server.batch(HOCKEY, GAMES) as batch:
            weights = train(batch, random)
            chance, trained = (
                np.concatenate([serve(batch, each, random) for _ in range(4)]) for each in (None, weights)
            )
        error = np.sqrt((chance.var() + trained.var()) / len(chance))
        print(f"{len(chance)} new serves: {trained.mean():+.2f} goals each, by chance {chance.mean():+.2f}")
        if trained.mean() - chance.mean() < 8 * error:
            raise SystemExit("the policy is not clearly better than chance")
        if not play(server, weights, friend) and not friend:
            raise SystemExit("the policy did not score in the live match")


if __name__ == "__main__":
    main()
