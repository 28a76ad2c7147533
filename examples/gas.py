"""Starts a gas with every atom at one speed, and watches it relax to the Maxwell-Boltzmann distribution."""

import argparse
import math

import numpy as np

import carom
from carom.arrays import Floats

ATOMS = 10_000
SPEED = 1.0  # m/s. Collisions keep the energy, so this stays the root mean square.
SCENE = {
    "seed": 1,
    "colliders": [{"box": {"half_extents": [1, 1, 1]}, "hollow": True}],
    "particles": [{"count": ATOMS, "radius": 0.012, "spread": [0.98, 0.98, 0.98], "speed": SPEED}],
}
# Of each component of the velocity: the square root of kT/m.
SIGMA = SPEED / math.sqrt(3)


def speeds(session: carom.Session) -> Floats:
    return np.linalg.norm(session.state("velocities").velocities, axis=1)


def distance_from_maxwell(sample: Floats) -> float:
    """Kolmogorov and Smirnov's: the widest gap between the two cumulative distributions."""
    x = np.sort(sample) / SIGMA
    maxwell = np.vectorize(math.erf)(x / math.sqrt(2)) - math.sqrt(2 / math.pi) * x * np.exp(-(x**2) / 2)
    return np.abs(maxwell - (np.arange(len(x)) + 0.5) / len(x)).max() + 0.5 / len(x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    file = parser.parse_args().plot

    with carom.local() as server, server.create("gas", SCENE) as gas:
        run = gas.run(240, every=6, measure=speeds)
        impacts = gas.info().impacts

    distances = [distance_from_maxwell(sample) for sample in run.samples]
    # A true sample of the distribution is within this 99 times in 100.
    chance = 1.63 / math.sqrt(ATOMS)
    drift = abs(np.mean(run.samples[-1] ** 2) / SPEED**2 - 1)
    print(f"{impacts:,} impacts in {run.times[-1]:g} s changed the energy by {drift:.0e} of itself")
    print(f"distance from Maxwell-Boltzmann: {distances[0]:.3f}, then {distances[-1]:.4f}")
    print(f"chance alone gives up to {chance:.4f}")
    if file:
        plot(file, run, distances, chance)
    if drift > 1e-9 or distances[-1] > chance:
        raise SystemExit("that is not the Maxwell-Boltzmann distribution")


def plot(file: str, run: carom.Run, distances: list[float], chance: float) -> None:
    import matplotlib.pyplot as plt

    plt.style.use("seaborn-v0_8-white")
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    edges = np.linspace(0, 2.6 * SPEED, 40)
    left.hist(run.samples[-1], edges, density=True, color="#8fb3fb", label=f"After {run.times[-1]:g} s")
    early = {"histtype": "step", "color": "#e5484d", "label": f"After {run.times[4]:g} s"}
    left.hist(run.samples[4], edges, density=True, **early)
    x = np.linspace(0, edges[-1], 200) / SIGMA
    maxwell = math.sqrt(2 / math.pi) * x**2 * np.exp(-(x**2) / 2) / SIGMA
    left.plot(x * SIGMA, maxwell, color="#16181d", label="Maxwell-Boltzmann")
    left.set(title=f"Speeds of {ATOMS:,} atoms", xlabel="Speed (m/s)", ylabel="Density (s/m)", ylim=(0, 1.6))
    right.semilogy(run.times, distances, "o-", color="#3e7bfa", markersize=4)
    right.axhspan(0.003, chance, color="#e9eef5", label="Within chance")
    right.set(
        title="Distance from that curve", xlabel="Time (s)", ylabel="Kolmogorov-Smirnov", ylim=(0.003, 1)
    )
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend()
    figure.savefig(file)


if __name__ == "__main__":
    main()
