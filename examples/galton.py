"""Drops 5,000 balls through a Galton board, and compares where they land with the binomial distribution."""

import argparse
import math

import numpy as np
from numpy.typing import ArrayLike

import carom

BALLS, ROWS = 5_000, 12
PITCH, DROP = 0.1, 0.087  # Metres between pegs, and between rows.
PEG_RADIUS = 0.03
# The restitution was found by trial. At others, as on a real board, a ball remembers its last turn.
BALL = {"radius": 0.017, "material": {"restitution": 0.82}}

PEGS = np.array([[(k - row / 2) * PITCH, -row * DROP, 0] for row in range(ROWS) for k in range(-1, row + 2)])
FLOOR = {"plane": {}, "position": [0, PEGS[-1, 1] - PEG_RADIUS, 0], "sensor": True, "absorb": True}
SCENE = {
    "seed": 1,
    "gravity": [0, -9.81, 0],
    "plane_lock": [0, 0, 1],
    "colliders": [FLOOR, *({"sphere": {"radius": PEG_RADIUS}, "position": peg} for peg in PEGS)],
    "particles": [{"count": BALLS, "position": [0, 0.1, 0], "spread": [0.005, 0, 0], **BALL}],
    # The balls ignore each other, so all can fall at once.
    "pairs": [{"groups": ["default", "default"], "response": "pass"}],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    file = parser.parse_args().plot

    with carom.local() as server, server.create("galton", SCENE) as board:
        landings = board.step(3600, until_rest=True, events={"types": ["enter"]}).events
        bins = np.clip(np.rint(landings["x"] / PITCH + ROWS / 2), 0, ROWS).astype(int)
        counts = np.bincount(bins, minlength=ROWS + 1)
        expected = BALLS * np.array([math.comb(ROWS, k) for k in range(ROWS + 1)]) / 2**ROWS
        if file:
            plot(file, board, counts, expected)

    misplaced = np.abs(counts - expected).sum() / 2 / BALLS
    print("bins:", *counts)
    print(f"mean {bins.mean():.2f} and variance {bins.var():.2f}, against {ROWS / 2} and {ROWS / 4}")
    print(f"{misplaced:.1%} of the balls would have to move for an exact binomial")
    # The board is symmetric, so whatever the restitution, only chance can move the mean.
    lopsided = abs(bins.mean() - ROWS / 2) > 4 * bins.std() / math.sqrt(BALLS)
    if len(landings) != BALLS or lopsided or misplaced > 0.04:
        raise SystemExit("that is not the binomial distribution")


def plot(file: str, board: carom.Session, counts: ArrayLike, expected: ArrayLike) -> None:
    import matplotlib.pyplot as plt

    # The same run again, for the paths of a few balls.
    board.reset()
    board.remove(board.state().ids[6:])
    states = board.run(600, until_rest=True).samples

    plt.style.use("seaborn-v0_8-white")
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    for peg in PEGS:
        left.add_patch(plt.Circle(peg[:2], PEG_RADIUS, color="#d3dbe8"))
    for ball in states[0].ids:
        left.plot(*np.concatenate([state.positions[state.ids == ball, :2] for state in states]).T, lw=1.3)
    left.set(title="Six of the balls", aspect="equal")
    left.axis("off")
    right.bar(range(ROWS + 1), counts, color="#8fb3fb", label=f"{BALLS:,} balls")
    right.plot(expected, "o", color="#16181d", label=f"Binomial, {ROWS} tosses")
    right.set(title="Where they land", xlabel="Bin", ylabel="Balls", xticks=range(ROWS + 1))
    right.spines[["top", "right"]].set_visible(False)
    right.legend()
    figure.savefig(file)


if __name__ == "__main__":
    main()
