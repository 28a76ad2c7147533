"""Shines parallel rays on a paraboloid of triangles. All must reach its focus, and at the same moment."""

import argparse

import numpy as np
from numpy.typing import ArrayLike

import carom
from carom.arrays import Events, Floats

RAYS = 20_000
FOCUS = 0.6  # The height of the focus, in metres. The dish has a radius of 1.
START = 1.9  # The height at which the rays start, at 1 m/s.


def dish(rings: int) -> tuple[ArrayLike, ArrayLike]:
    """The vertices and faces of y = r² / 4f."""
    sectors = 6 * rings
    angle, r = np.meshgrid(np.linspace(0, 2 * np.pi, sectors + 1), np.linspace(0, 1, rings + 1))
    vertices = np.stack([r * np.cos(angle), r**2 / (4 * FOCUS), r * np.sin(angle)], axis=-1)
    grid = np.arange(r.size).reshape(r.shape)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def shine(server: carom.Connection, rings: int, starts: Floats) -> tuple[Events, Floats]:
    """Returns the reflections, and where the rays are when they should be at the focus."""
    scene = {
        "tick_rate": 10,
        "colliders": [carom.mesh(*dish(rings))],
        "pairs": [{"groups": ["default", "default"], "response": "pass"}],
    }
    with server.create("dish", scene) as session:
        session.spawn(starts, velocities=[0, -1, 0], radius=1e-6)
        # By the definition of a parabola, every path to the focus has the length START + FOCUS.
        reflections = session.step(round(10 * (START + FOCUS)), events=True).events
        return reflections, session.state().positions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    file = parser.parse_args().plot

    random = np.random.default_rng(1)
    r, angle = 0.99 * np.sqrt(random.random(RAYS)), 2 * np.pi * random.random(RAYS)
    starts = np.column_stack([r * np.cos(angle), np.full(RAYS, START), r * np.sin(angle)])

    misses = {}
    with carom.local() as server:
        for rings in (16, 32, 64, 128):
            reflections, ends = shine(server, rings, starts)
            misses[rings] = ends - [0, FOCUS, 0]
            worst = np.linalg.norm(misses[rings], axis=1).max()
            print(f"{12 * rings**2:7,} triangles: every ray is within {1000 * worst:4.1f} mm of the focus")
            # A flat facet sends on a beam as wide as itself, and is about 1 / rings across.
            if len(np.unique(reflections["particle"])) != RAYS or worst > 1 / rings:
                raise SystemExit("the rays are not focused")
    if file:
        plot(file, reflections, ends, misses)


def plot(file: str, reflections: Events, ends: Floats, misses: dict[int, Floats]) -> None:
    import matplotlib.pyplot as plt

    plt.style.use("seaborn-v0_8-white")
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    section = np.sort(reflections[np.abs(reflections["z"]) < 0.02], order="x")[::12]
    for hit, end in zip(section, ends[section["particle"] - 1], strict=True):
        left.plot([hit["x"], hit["x"]], [START, hit["y"]], color="#c5d7fc", lw=0.8, zorder=1)
        left.plot([hit["x"], end[0]], [hit["y"], end[1]], color="#e5484d", lw=0.8)
    x = np.linspace(-1, 1, 100)
    left.plot(x, x**2 / (4 * FOCUS), color="#16181d", lw=2.5)
    left.set(title="A section through the dish", xlabel="x (m)", ylabel="y (m)", aspect="equal")
    left.set_xticks(np.linspace(-1, 1, 5))
    for (rings, miss), color in zip(
        misses.items(), ["#c5d7fc", "#6f9df9", "#1f4fb8", "#e5484d"], strict=True
    ):
        right.scatter(*1000 * miss[:, ::2].T, s=1, color=color, label=f"{12 * rings**2:,}")
    right.set(title=f"{RAYS:,} rays at the focus", xlabel="x (mm)", ylabel="z (mm)", aspect="equal")
    right.legend(title="Triangles", markerscale=6, loc="center left", bbox_to_anchor=(1, 0.5))
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file)


if __name__ == "__main__":
    main()
