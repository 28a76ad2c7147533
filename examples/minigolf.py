"""Searches for a hole in one by trying 256 putts at a time, each on a fork of the course."""

import argparse

import numpy as np

import carom
from carom.arrays import Events, Floats
from carom.batch import Strike

PUTTS, SECONDS = 256, 8
TICKS = 60 * SECONDS
GREEN = np.array([3, 1, 1])  # Half-extents, in metres. The game is in x and z.
TEE, CUP = np.array([-2.5, 0, -0.4]), np.array([2.4, 0, 0.5])
BALL_RADIUS, CUP_RADIUS = 0.021, 0.054
PONDS = [(-1.1, -0.15, 0.28), (0.3, 0.35, 0.22), (1.6, 0.3, 0.2)]  # x, z and radius.
DRAG = 1.2
COURSE = {
    "plane_lock": [0, 1, 0],
    "drag": DRAG,
    "colliders": [
        {"box": {"half_extents": GREEN}, "hollow": True},
        *(
            {"sphere": {"radius": r}, "position": [x, 0, z], "sensor": True, "absorb": True}
            for x, z, r in PONDS
        ),
    ],
    "particles": [{"position": TEE, "radius": BALL_RADIUS}],
    "seats": [{"name": "golfer", "strikes": [{"max_impulse": 12}]}],
}


def by_mirrors(putt: Floats) -> Floats:
    """Where a ball that stays dry ends: go straight on, and fold that line back at each wall."""
    straight = TEE + putt / DRAG * (1 - np.exp(-DRAG * SECONDS))
    room = GREEN - BALL_RADIUS
    return np.abs((straight - room) % (4 * room) - 2 * room) - room


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    file = parser.parse_args().plot

    random = np.random.default_rng(1)
    angles, speeds = random.uniform(-1.2, 1.2, PUTTS), random.uniform(5, 10, PUTTS)
    putts = speeds[:, None] * np.column_stack([np.cos(angles), np.zeros(PUTTS), np.sin(angles)])
    rounds = []
    with (
        carom.local() as server,
        server.create("course", COURSE) as course,
        server.batch(course, PUTTS, events=True) as forks,
    ):
        for spread in (0.3, 0.1, 0.03, 0.01):
            # The ball has the id 1 and a mass of 1, so an impulse is also a velocity.
            seen = forks.step(TICKS, Strike("golfer", 1, putts), reset=True).raise_failures()
            # A ball in a pond is gone, which leaves NaN.
            ends = seen.padded("positions", 1)[:, 0]
            misses = np.linalg.norm(ends - CUP, axis=1)
            best = int(np.nanargmin(misses))
            putt, dry = putts[best], ~np.isnan(misses)
            print(
                f"{dry.sum():3} putts stay dry, and the best ends {1000 * misses[best]:5.1f} mm from the cup"
            )
            if not np.allclose(ends[dry], by_mirrors(putts[dry]), rtol=0, atol=0.002):
                raise SystemExit("the balls do not end where geometry says")
            rounds.append((seen.events, ends, best))
            # The next round tries variations on the eight best.
            putts = np.repeat(putts[np.argsort(misses)[:8]], PUTTS // 8, axis=0)
            putts += random.normal(0, spread, (PUTTS, 3)) * [1, 0, 1]

        # The course itself is as it was, so now play the putt for real.
        course.impulse(1, putt)
        banks = len(course.step(TICKS, events=True).events)
        end = course.state().positions[0]

    if not np.array_equal(end, ends[best]) or np.linalg.norm(by_mirrors(putt) - CUP) > CUP_RADIUS:
        raise SystemExit("that is no hole in one")
    print(f"putt at ({putt[0]:.3f}, {putt[2]:.3f}) m/s: in the cup off {banks} of the walls")
    if file:
        plot(file, rounds)


def plot(file: str, rounds: list[tuple[Events, Floats, int]]) -> None:
    import matplotlib.pyplot as plt

    def draw(events: Events, ends: Floats, index: int, **style: object) -> None:
        own = events[events["session"] == index]
        x, z = ([TEE[axis], *own[name], ends[index, axis]] for axis, name in ((0, "x"), (2, "z")))
        axes.plot(x, z, **style)

    plt.style.use("seaborn-v0_8-white")
    figure, axes = plt.subplots(figsize=(10, 3.9), layout="constrained")
    axes.add_patch(
        plt.Rectangle(-GREEN[::2], *2 * GREEN[::2], facecolor="#2f8f5b", edgecolor="#3a455c", lw=5)
    )
    for x, z, radius in PONDS:
        axes.add_patch(plt.Circle((x, z), radius, color="#8fc3fb", zorder=3))
    for index in range(PUTTS):
        draw(rounds[0][0], rounds[0][1], index, color="#b9e2c8", lw=0.5, alpha=0.45)
    draw(*rounds[-1], color="#ffc933", lw=2.5, zorder=4)
    axes.add_patch(plt.Circle(CUP[::2], CUP_RADIUS, color="#16181d", zorder=5))
    axes.add_patch(plt.Circle(TEE[::2], 2 * BALL_RADIUS, color="white", zorder=5))
    axes.set(title=f"The first {PUTTS} putts, and the hole in one", aspect="equal")
    axes.margins(0.01)
    axes.axis("off")
    figure.savefig(file)


if __name__ == "__main__":
    main()
