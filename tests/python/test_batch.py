"""Batches, against closed forms and against sessions that are driven one by one."""

import numpy as np
import pytest

import carom
from carom.batch import Drive, Message, Move, Place, Spawn, Steer, Strike

NAN = [np.nan] * 3
CLOUD = {"particles": [{"count": 5, "spread": [9, 9, 9], "speed": 1}]}
GAME = {
    "tick_rate": 10,
    "colliders": [
        {"name": "bat", "box": {}, "position": [0, 50, 0]},
        {"name": "line", "plane": {"normal": [1, 0, 0]}, "position": [10, 0, 0], "sensor": True},
    ],
    "particles": [{"mass": 2, "radius": 0.5}],
    "seats": [
        {"name": "idle"},
        {
            "name": "one",
            "colliders": [{"name": "bat", "max_speed": 2, "max_angular_speed": 100}],
            "spawns": [{"particle": {"position": [0, -5, 0], "group": "shots"}, "max_speed": 9}],
            "strikes": [{"max_impulse": 100}],
        },
    ],
    "counters": [{"name": "spare", "value": 7}, {"name": "goals"}],
    "rules": [{"when": {"event": "enter"}, "add": {"counter": "goals"}, "end_round": {"winner": "one"}}],
}


def hashes(batch):
    return [session.state().hash for session in batch]


def along_x(values):
    return np.outer(values, [1, 0, 0])


def test_hockey_matches_sessions_driven_one_by_one(server, root):
    scene = root / "examples/hockey.yaml"
    targets = np.random.default_rng(1).uniform(-0.2, 0.2, (12, 2, 3, 3))
    with server.batch(scene, 3) as batch:
        for red, blue in targets:
            seen = batch.step(5, [Move("red", red), Move("blue", blue)]).raise_failures()
        assert len(set(hashes(batch))) == 3
        for index in range(3):
            with server.create(None, scene) as single:
                for red, blue in targets[:, :, index]:
                    single.act("red", move={"position": red})
                    single.act("blue", move={"position": blue})
                    single.step(5)
                state, paddle = single.state(), single.describe().motions[0]
            assert state.hash == batch[index].state().hash
            assert np.array_equal(seen.padded("velocities")[index], state.velocities)
            assert seen.colliders["red paddle"].positions[index].tolist() == paddle.position


def test_strikes_events_counters_and_the_end_of_a_round(server):
    with server.batch(GAME, 3, events=True) as batch:
        seen = batch.step(20, Strike("one", 1, [[2, 0, 0], [20, 0, 0], NAN]))
    assert seen.ticks.tolist() == [20, 10, 20]
    assert np.allclose(seen.padded("positions")[:, 0], along_x([2, 10, 0]))
    assert seen.over.tolist() == [False, True, False]
    assert seen.winners.tolist() == [-1, batch.seats.index("one"), -1]
    assert {name: each.tolist() for name, each in seen.counters.items()} == {
        "spare": [7] * 3,
        "goals": [0, 1, 0],
    }
    assert seen.events["session"].tolist() == [1]
    assert seen.events["time"] == pytest.approx([0.95])
    assert not seen.events_dropped.any()


def test_moves_and_turns_keep_to_the_seats_limits(server):
    with server.batch(GAME, 3) as batch:
        bat = batch.step(5, Move("one", [[9, 50, 0], [0.2, 50, 0], NAN])).colliders["bat"]
        assert np.allclose(bat.positions[:, 0], [1, 0.2, 0])
        assert np.allclose(bat.velocities, along_x([2, 0, 0]))
        bat = batch.step(5, Move("one", rotations=[[0, 90, 0], NAN, NAN]), reset=True).colliders["bat"]
        assert np.allclose(bat.orientations, [[0, 0.5**0.5, 0, 0.5**0.5], [0, 0, 0, 1], [0, 0, 0, 1]])


def test_each_session_places_steers_drives_and_sends_its_own(server):
    scene = {
        "tick_rate": 10,
        "colliders": [
            {"name": "ram", "box": {}, "position": [0, 50, 0], "slider": {"axis": [1, 0, 0], "mass": 1}}
        ],
        "particles": [{"mass": 2, "radius": 0.5}],
        "counters": [{"name": "heard"}],
        "seats": [
            {
                "name": "one",
                "colliders": [{"name": "ram", "max_speed": 2}],
                "places": [{}],
                "steers": [{"max_force": 4, "max_torque": 1}],
                "messages": {},
            }
        ],
        "script": {
            "source": """function on_event(event)
              if event.text == "go" then carom.apply{change_counter = {name = "heard", add = 1}} end
            end"""
        },
    }
    scene["colliders"][0]["slider"]["motor"] = {"max_force": 1e6}
    with server.batch(scene, 3, columns=["positions", "velocities", "spins"]) as batch:
        seen = batch.step(0, Place("one", 1, [[0, 3, 0], NAN, [0, 0, 7]])).raise_failures()
        assert seen.particles.positions.tolist() == [[0, 3, 0], [0, 0, 0], [0, 0, 7]]
        acts = [
            Steer("one", [[2, 0, 0], [40, 0, 0], NAN], [NAN, NAN, [0, 0.2, 0]]),
            Drive("one", to=[0.5, np.nan, 9], speed=1),
            Message("one", "go", [False, True, False]),
        ]
        seen = batch.step(10, acts).raise_failures()
        # After a second, v = F / m, and the spin is the torque over 2 m r² / 5.
        assert seen.particles.velocities == pytest.approx(along_x([1, 2, 0]))
        assert seen.particles.spins[:, 1] == pytest.approx([0, 0, 1])
        assert seen.colliders["ram"].positions[:, 0] == pytest.approx([0.5, 0, 1], abs=1e-3)
        assert (seen.counters["heard"].tolist(), seen.acts_refused.tolist()) == ([0, 1, 0], [0, 0, 0])
        seen = batch.step(2, Drive("one", speed=[np.nan, -9, 1]))
        assert seen.colliders["ram"].velocities[:, 0] == pytest.approx([0, -2, 1])


def test_an_offset_and_a_spawns_position_may_differ_but_are_no_act_alone(server):
    with server.batch(GAME, 3, columns="spins") as batch:
        strike = Strike("one", 1, [[1, 0, 0], [1, 0, 0], NAN], [[0, 0.2, 0], [0, -0.4, 0], [0, 0.1, 0]])
        seen = batch.step(0, [strike, Spawn("one", [NAN, NAN, [1, 0, 0]], position=[0, -5, 0])])
        assert seen.padded("spins")[:, 0, 2] == pytest.approx([-1, 2, 0])
        assert (seen.particle_counts.tolist(), seen.acts_refused.tolist()) == ([1, 1, 2], [0, 0, 0])


def test_sessions_differ_in_their_particles_and_refusals_are_counted(server):
    with server.batch(GAME, 3, columns=["velocities", "groups"]) as batch:
        batch.step(1, Spawn("one", [NAN, [0, -3, 0], NAN]))
        seen = batch.step(1, Spawn("one", [[0, -1, 0], [0, -2, 0], NAN]))
    assert seen.acts_refused.tolist() == [0, 1, 0]
    assert seen.particle_sessions.tolist() == [0, 0, 1, 1, 2]
    assert np.array_equal(seen.padded("velocities")[:, 1], [[0, -1, 0], [0, -3, 0], NAN], equal_nan=True)
    assert seen.padded("ids", 3).tolist() == [[1, 2, 0], [1, 2, 0], [1, 0, 0]]
    assert seen.padded("groups")[:, 1].tolist() == ["shots", "shots", ""]
    assert seen.padded("ids", 1).tolist() == [[1]] * 3
    with pytest.raises(carom.InvalidArgument, match="column: 'positions'"):
        seen.padded("positions")


def test_a_subset_is_reset_with_a_seed_each_and_another_is_held(server):
    with server.batch(CLOUD, 4) as batch:
        batch.step(3)
        seen = batch.step(2, reset=[1, 2], seeds=[0, 11, 2**64 - 1, 0], hold=np.array([0, 0, 1, 1], bool))
        assert seen.ticks.tolist() == [5, 2, 0, 3]
        for index, seed, ticks in ((1, 11, 2), (2, 2**64 - 1, 0)):
            with server.create(None, {**CLOUD, "seed": seed}) as single:
                single.step(ticks)
                assert np.array_equal(seen.padded("positions")[index], single.state().positions)
        batch.reset(seeds=5)
        counted = hashes(batch)
        batch.reset(seeds=[5, 6, 7, 8])
        assert hashes(batch) == counted and len(set(counted)) == 4


def test_resets_go_to_the_origin_the_scene_or_a_snapshot(server):
    with server.create(None, CLOUD) as source:
        source.step(7)
        with server.batch(source, 3) as batch:
            source.step(100)
            assert batch.step(3).ticks.tolist() == [10] * 3
            held = batch.snapshot(0)
            batch.step(5)
            ahead = hashes(batch)
            batch.reset(0)
            batch.reset(1, to="scene")
            assert batch.reset(2, to=held).ticks.tolist() == [7, 0, 10]
            batch.step(5, reset=True, to=held)
            assert hashes(batch) == ahead
        assert [info.name for info in server.sessions()] == [source.name]


def test_failing_sessions_leave_the_rest_alone(server):
    with server.batch(GAME, 5) as batch:
        batch[0].delete()
        batch[1].resume()
        commands = {2: [{"remove": {"ids": [99]}}], 4: [{"set_counter": {}}]}
        with pytest.raises(carom.InvalidArgument, match=r"commands\[4\]\[0\]: unknown key"):
            batch.step(commands=commands)
        commands[4] = [{"change_counter": {"name": "spare", "add": 1}}]
        seen = batch.step(
            2, Strike("one", 1, [[2, 0, 0]] * 3 + [[np.inf, 0, 0], [2, 0, 0]]), commands=commands
        )
        kinds = [carom.NotFound, carom.FailedPrecondition, carom.NotFound, carom.InvalidArgument]
        assert [type(seen.failures[index]) for index in range(4)] == kinds
        assert seen.failed.tolist() == [True] * 4 + [False]
        assert seen.counters["spare"].tolist() == [0, 0, 0, 0, 8]
        assert np.allclose(seen.padded("positions")[:, 0], [NAN] * 4 + [[0.2, 0, 0]], equal_nan=True)
        with pytest.raises(carom.NotFound, match=r"session 0 \(4 of 5 failed\)"):
            seen.raise_failures()
    assert server.sessions() == []
    with pytest.raises(carom.FailedPrecondition, match="closed"):
        batch.step()


def test_a_batch_that_does_not_fit_leaves_nothing_behind():
    with carom.local(flags=["--max-sessions", "4"]) as server:
        with pytest.raises(carom.ResourceExhausted):
            server.batch(CLOUD, 9)
        with pytest.raises(carom.NotFound, match="colliders: there is no collider named 'bar'"):
            server.batch(GAME, 1, colliders="bar")
        assert server.sessions() == []


def test_a_named_batch_replaces_the_one_before(server):
    old = server.batch(CLOUD, 2, name="cell")
    old.step(5)
    with server.batch(CLOUD, 2, name="cell") as new:
        old.close()
        assert new.step(1).raise_failures().ticks.tolist() == [1, 1]


def test_bad_arguments_are_named_and_change_nothing(server):
    cases = [
        ({"ticks": -1}, "ticks"),
        ({"ticks": 2**31}, "ticks"),
        ({"ticks": 2**40}, "ticks"),
        ({"acts": Move("one", np.zeros((3, 3)))}, r"acts\[0\].positions: must have shape \(2, 3\)"),
        ({"acts": Move("one")}, r"acts\[0\].positions"),
        ({"acts": Move("one", NAN, seconds="1")}, r"acts\[0\].seconds"),
        ({"acts": Move("two", NAN)}, r"acts\[0\].seat: 'two' is not"),
        ({"acts": Move("idle", NAN)}, r"acts\[0\].seat: 'idle' may not move"),
        ({"acts": Move("one", NAN, collider="line")}, r"acts\[0\].collider"),
        ({"acts": Spawn("one", NAN, group="shot")}, r"acts\[0\].group"),
        ({"acts": Strike("one", [1.5, 1], NAN)}, r"acts\[0\].particles"),
        ({"acts": Steer("one", NAN)}, r"acts\[0\].seat: 'one' may not steer"),
        ({"acts": Place("one", 1, NAN)}, r"acts\[0\].seat: 'one' may not place"),
        ({"acts": Message("one", "go")}, r"acts\[0\].seat: 'one' may not message"),
        ({"acts": Drive("one")}, r"acts\[0\].to"),
        ({"acts": np.zeros((2, 3))}, r"acts\[0\]: must be a Move"),
        ({"reset": [2]}, r"reset\[0\]: 2 is outside"),
        ({"hold": [True]}, "hold: a mask"),
        ({"reset": True, "seeds": [1]}, "seeds"),
        ({"reset": True, "to": "start"}, "to:"),
        ({"seeds": 1}, "reset:"),
        ({"commands": {2: []}}, "commands"),
        ({"commands": {0: {"reset": {}}}}, r"commands\[0\]: must be a list"),
    ]
    with server.batch(GAME, 2) as batch:
        for arguments, message in cases:
            with pytest.raises(carom.InvalidArgument, match=f"^{message}"):
                batch.step(**arguments)
        assert batch.observe().ticks.tolist() == [0, 0]
