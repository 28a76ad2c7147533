"""Times the Python client against a private server, and prints a JSON line for each figure."""

import argparse
import json
import re
import statistics
import time
import urllib.request
from pathlib import Path

import numpy as np

import carom
from carom.batch import Move

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
HOCKEY = EXAMPLES / "hockey.yaml"
REPEATS = 3


def report(name, **figures):
    rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"bench": name, **rounded}), flush=True)


def particles(server, count):
    random = np.random.default_rng(1)
    positions, velocities = random.uniform(-100, 100, (2, count, 3))
    spawning, reading = [], []
    for _ in range(REPEATS):
        with server.create() as session:
            start = time.perf_counter()
            ids = session.spawn(positions, velocities, radius=0.01)
            spawned = time.perf_counter()
            state = session.state()
            reading.append(time.perf_counter() - spawned)
            spawning.append(spawned - start)
        if not (np.array_equal(state.ids, ids) and np.array_equal(state.positions, positions)):
            raise SystemExit("the particles that were read are not those that were spawned")
    report("python_spawn", particles=count, seconds=statistics.median(spawning), slowest=max(spawning))
    report("python_read", particles=count, seconds=statistics.median(reading), slowest=max(reading))


def play(batch, seconds):
    """Both paddles chase the puck, and finished games start over. Returns each call's time, and the goals."""
    random = np.random.default_rng(1)
    aims = random.normal(0, 0.05, (64, 2, len(batch), 3)) + np.array([[[0, 0, 0.03]], [[0, 0, -0.03]]])
    seen = batch.reset()
    laps, goals = [time.perf_counter()], 0
    while laps[-1] < laps[0] + seconds:
        red, blue = seen.padded("positions", 1, fill=0)[:, 0] + aims[len(laps) // 8 % len(aims)]
        over = seen.over
        if over.any():
            goals += sum(score[over].sum() for score in seen.counters.values())
        seen = batch.step(1, [Move("red", red), Move("blue", blue)], reset=over).raise_failures()
        if seen.acts_refused.any():
            raise SystemExit("a move was refused")
        laps.append(time.perf_counter())
    return np.diff(laps), int(goals + sum(score.sum() for score in seen.counters.values()))


def session_steps(batch, seconds):
    play(batch, seconds / 4)
    used = time.process_time()
    runs = [play(batch, seconds) for _ in range(REPEATS)]
    used = time.process_time() - used
    rates = [round(len(batch) / laps.mean()) for laps, _ in runs]
    laps = np.concatenate([laps for laps, _ in runs])
    report(
        "python_batch",
        sessions=len(batch),
        session_steps_per_second=statistics.median(rates),
        runs=rates,
        call_p50_ms=1e3 * np.median(laps),
        call_p99_ms=1e3 * np.percentile(laps, 99),
        client_cpu_ms_per_call=1e3 * used / len(laps),
        goals=sum(goals for _, goals in runs),
    )


def late_ticks(server):
    """The lateness histogram's bounds in seconds, how many ticks are within each, and their sum."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{server.process.http_address}/metrics", timeout=10) as reply:
        text = reply.read().decode()
    buckets = re.findall(r'^carom_tick_lateness_seconds_bucket\{le="(.+)"\} (\S+)', text, re.M)
    total = re.search(r"^carom_tick_lateness_seconds_sum (\S+)", text, re.M)[1]
    return *np.array(buckets, float).T, float(total)


def lateness(server, load, work):
    """Of a game of hockey in real time, which is the only session with deadlines, while `work` runs."""
    with server.create(None, carom.load_scene(HOCKEY, lobby={}), paused=False) as live:
        live.set_state(1, velocities=[3, 0, 1])
        bounds, before, sum_before = late_ticks(server)
        after = before
        # A short run on a busy machine may not hold a tick.
        while after[-1] == before[-1]:
            work()
            _, after, sum_after = late_ticks(server)
        overloaded = live.info().overloaded
    within = after - before
    ticks = within[-1]
    quantiles = {"p50": 0.5, "p99": 0.99, "max": 1}
    report(
        "python_live_lateness",
        load=load,
        ticks=int(ticks),
        mean_ms=1e3 * (sum_after - sum_before) / ticks,
        **{f"{key}_under_ms": 1e3 * bounds[np.argmax(within >= q * ticks)] for key, q in quantiles.items()},
        overloaded=overloaded,
    )


def scripts(server, ticks):
    """A script that runs in every tick and does nothing else, and two games that the computer plays."""
    source = 'function on_start() carom.after(0, "t") end function on_timer() carom.after(0, "t") end'
    scenes = {"empty": {"script": {"source": source}}}
    scenes |= {game: EXAMPLES / f"{game}.yaml" for game in ("eight-ball", "sumo")}
    for name, scene in scenes.items():
        laps = []
        for _ in range(REPEATS):
            with server.create(None, scene) as session:
                start = time.perf_counter()
                session.step(ticks)
                laps.append(time.perf_counter() - start)
        report("python_script", scene=name, ticks=ticks, tick_us=1e6 * statistics.median(laps) / ticks)


def controller(server, seconds):
    """Rounds a second of a step and a read of the pool table, with and without a command before them."""
    push = {"impulse": {"id": 1, "impulse": [1e-3, 0, 0]}}
    with server.create(None, EXAMPLES / "pool.yaml") as session:
        loops = {
            "two_calls": lambda: (session.step(1), session.state()),
            "one_call": lambda: session.step(1, state=True),
            "three_calls_with_command": lambda: (session.apply(push), session.step(1), session.state()),
            "one_call_with_command": lambda: session.step(1, commands=[push], state=True),
        }
        rates = {name: [] for name in loops}
        for _ in range(REPEATS):
            for name, one_round in loops.items():
                session.reset()
                rounds, start = 0, time.perf_counter()
                while time.perf_counter() < start + seconds / 3:
                    one_round()
                    rounds += 1
                rates[name].append(round(rounds / (time.perf_counter() - start)))
    report("python_controller", **{name: statistics.median(each) for name, each in rates.items()})


def main():
    parts = ["particles", "controller", "scripts", "batch", "lateness"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--particles", type=int, default=1_000_000)
    parser.add_argument("--sessions", type=int, default=256)
    parser.add_argument("--seconds", type=float, default=3, help="of each run")
    parser.add_argument("--threads", type=int, help="of the server")
    options = parser.parse_args()
    parts = options.only or parts

    with carom.local(threads=options.threads) as server:
        if "particles" in parts:
            particles(server, options.particles)
        if "controller" in parts:
            controller(server, options.seconds)
        if "scripts" in parts:
            scripts(server, max(round(1200 * options.seconds), 1))
        with server.batch(HOCKEY, options.sessions) as batch:
            if "batch" in parts:
                session_steps(batch, options.seconds)
            if "lateness" in parts:
                lateness(server, "none", lambda: time.sleep(2 * options.seconds))
                lateness(server, "batch", lambda: play(batch, 2 * options.seconds))


if __name__ == "__main__":
    main()
