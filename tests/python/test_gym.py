"""The vector environment, against closed forms and Gymnasium's own wrappers."""

import os
import subprocess
import sys

import numpy as np
import pytest

import carom

if os.environ.get("CAROM_REQUIRE_TOOLS") != "1":
    pytest.importorskip("gymnasium")

import gymnasium
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers

from carom.gym import VectorEnv

# A ball that is struck at 10 m/s is over the line in the tenth tick.
PUTT = {
    "tick_rate": 10,
    "plane_lock": [0, 1, 0],
    "colliders": [{"plane": {"normal": [1, 0, 0]}, "position": [10, 0, 0], "sensor": True}],
    "particles": [{"position": [0, 0, 99], "group": "other"}, {"radius": 0.5}],
    "seats": [{"name": "putter", "strikes": [{"max_impulse": 10, "rate": 10}]}],
    "counters": [{"name": "points"}],
    "rules": [
        {
            "when": {"event": "enter"},
            "add": {"counter": "points", "amount": 3},
            "end_round": {"winner": "putter"},
        }
    ],
}
HIT, WAIT = [1, 10, 0], [-1, 10, 0]


def named(env, observations, name):
    return observations[:, env.unwrapped.observation_names.index(name)]


def test_episodes_end_and_reset_in_the_next_step(server):
    with VectorEnv(PUTT, 2, server=server, ticks=5, max_episode_steps=3) as env:
        assert env.action_names == ("strike default", "strike default x", "strike default z")
        first, _ = env.reset(seed=1)
        steps = [env.step([action, WAIT]) for action in (HIT, WAIT, HIT, WAIT)]
        observations, rewards, terminated, truncated, infos = zip(*steps, strict=True)
        assert [named(env, each, "particle 1 x")[0] for each in observations] == [5, 10, 0, 0]
    assert np.array(rewards).T.tolist() == [[0, 3, 0, 0], [0] * 4]
    assert np.argwhere(terminated).tolist() == [[1, 0]]
    assert np.argwhere(truncated).tolist() == [[2, 1]]
    assert [info["tick"].tolist() for info in infos] == [[5, 5], [10, 10], [0, 15], [5, 0]]
    assert np.array_equal(observations[2][0], first[0])
    assert infos[1]["winner"][infos[1]["_winner"]].tolist() == [0]
    assert server.sessions() == []


def test_hockey_has_the_seats_limits_and_a_goal_against_costs_one(server, root):
    def blue(observations):
        # Straight through the puck.
        return np.tile([0, -0.07], (len(observations), 1))

    scene = root / "examples/hockey.yaml"
    with VectorEnv(scene, 2, server=server, ticks=6, opponents={"blue": blue}) as env:
        assert env.action_names == ("red paddle x", "red paddle z")
        assert env.single_action_space == gymnasium.spaces.Box(*np.float32([[-0.53, 0.07], [0.53, 0.93]]))
        env.reset()
        # The first steps aside, and the second stays in goal.
        steps = [env.step([[0.5, 0.8], [0, 0.8]]) for _ in range(12)]
        assert sum(step[1] for step in steps).tolist() == [-1, 0]
        assert steps[-1][0] in env.observation_space
        assert named(env, steps[-1][0], "counter blue").tolist() == [1, 0]
        assert named(env, steps[-1][0], "red paddle x").tolist() == [0.5, 0]


def test_each_environment_follows_its_own_seed_across_episodes(server):
    scene = {**PUTT, "particles": [{"count": 2, "spread": [5, 0, 5]}]}

    def starts(count, seed):
        with VectorEnv(scene, count, server=server, max_episode_steps=1) as env:
            seen = [env.reset(seed=seed)[0]] + [env.step([WAIT] * count)[0] for _ in range(4)]
            return np.array([*seen[::2], env.reset()[0]])

    three = starts(3, 40)
    assert len(np.unique(three.reshape(12, -1), axis=0)) == 12
    assert np.array_equal(starts(1, 42), three[:, 2:])
    assert np.array_equal(starts(2, [41, 40]), three[:, [1, 0]])
    assert not np.array_equal(starts(1, None), starts(1, None))


def test_spawns_turns_and_a_reward_of_ones_own(server):
    control = {"name": "flap", "max_angular_speed": 100, "rotation": {"min": [0, 0, 0], "max": [0, 90, 0]}}
    spawn = {"particle": {"position": [0, 5, 0]}, "max_speed": 6}
    scene = {
        "colliders": [{"name": "flap", "box": {}}],
        "seats": [{"name": "one", "colliders": [control], "spawns": [spawn]}],
    }

    def reward(before, after):
        return after.particle_counts - before.particle_counts

    with VectorEnv(scene, 2, server=server, ticks=30, max_particles=2, reward=reward) as env:
        assert env.action_names[:3] == ("flap rotation y", "spawn default", "spawn default x")
        env.reset()
        observations, rewards, *_ = env.step([[60, 1, 4, 0, 0], [0, -1, 4, 0, 0]])
        assert named(env, observations, "flap qy") == pytest.approx([0.5, 0])
        assert named(env, observations, "particle 0 x") == pytest.approx([2, 0])
        assert named(env, observations, "particle 0 present").tolist() == rewards.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("changes", "options", "earned"),
    [({}, {"reward": {"points": -0.5}}, -1.5), ({"seats": [*PUTT["seats"], {"name": "rival"}]}, {}, 1)],
)
def test_rewards_from_weights_and_from_winning(server, changes, options, earned):
    with VectorEnv({**PUTT, **changes}, 2, server=server, ticks=20, **options) as env:
        env.reset()
        assert env.step([HIT, WAIT])[1].tolist() == [earned, 0]


def test_a_failure_truncates_one_episode_and_is_raised_if_it_lasts(server):
    with VectorEnv(PUTT, 2, server=server, ticks=20) as env:
        env.reset()
        env.batch[0].delete()
        _, rewards, terminated, truncated, info = env.step([HIT, HIT])
        assert (rewards.tolist(), terminated.tolist(), truncated.tolist()) == ([0, 3], [0, 1], [1, 0])
        assert isinstance(info["failure"][0], carom.NotFound)
        with pytest.raises(carom.NotFound, match="environment 0 cannot be reset"):
            env.step([HIT, HIT])


def test_make_vec_and_gymnasiums_wrappers():
    env = gymnasium.make_vec("carom.gym:Carom-v0", 2, scene=PUTT, ticks=5, max_episode_steps=4)
    env = wrappers.RecordEpisodeStatistics(wrappers.RescaleAction(env, -1, 1))
    env = wrappers.DictInfoToList(wrappers.NormalizeReward(wrappers.NormalizeObservation(env)))
    try:
        env.reset(seed=0)
        infos = [env.step(np.float32([[1, 1, 0], [-1, 0, 0]]))[4] for _ in range(5)]
        env.unwrapped.step(env.unwrapped.action_space.sample())
        _, info = env.unwrapped.reset(options={"reset_mask": np.array([False, True])})
        assert info["tick"].tolist() == [0, 0]
        env.unwrapped.step([WAIT, WAIT])
        _, info = env.unwrapped.reset(options={"reset_mask": np.array([False, True])})
        assert info["tick"].tolist() == [5, 0]
    finally:
        env.close()
    ended = [
        (each["episode"]["r"], each["episode"]["l"]) for info in infos for each in info if "episode" in each
    ]
    assert ended == [(3, 2), (0, 4), (3, 2)]
    assert env.unwrapped.batch.connection.closed


@pytest.mark.filterwarnings("ignore:.*(Box observation space|symmetric and normalized)")
def test_make_gives_one_environment_that_passes_gymnasiums_checks(server):
    with gymnasium.make("carom.gym:Carom-v0", scene=PUTT, ticks=5, max_episode_steps=3) as env:
        check_env(env.unwrapped)
        for actions, rewards, ends in (
            ([HIT, WAIT], [0, 3], (True, False)),
            ([WAIT] * 3, [0] * 3, (False, True)),
        ):
            env.reset(seed=1)
            steps = [env.step(action) for action in actions]
            assert ([step[1] for step in steps], steps[-1][2:4]) == (rewards, ends)
        env.reset()
        assert [env.step(action)[4].get("winner") for action in (HIT, WAIT)] == [None, 0]
        with pytest.raises(carom.FailedPrecondition, match="reset"):
            env.step(WAIT)
    assert env.unwrapped.vector.batch.connection.closed


def test_sumo_deals_the_seats_in_and_lets_them_steer(server, root):
    def blue(observations):
        return np.tile([0, 0, -1], (len(observations), 1))

    scene = root / "examples/sumo.yaml"
    with VectorEnv(scene, 2, server=server, ticks=30, opponents={"blue": blue}, max_particles=2) as env:
        assert env.action_names == ("steer red x", "steer red z", "message charge")
        env.reset()
        # The first rolls off the floor, and the second charges its rival off.
        rewards = sum(env.step([[-6, 0, -1], [0, 0, 1]])[1] for _ in range(14))
        assert rewards.tolist() == [-1, 1]


def test_pinballs_parts_are_driven_within_their_limits(server, root):
    with VectorEnv(root / "examples/pinball.yaml", 2, server=server, ticks=30) as env:
        assert env.action_names == ("left flipper to", "right flipper to", "plunger to")
        env.reset()
        env.step([[40, 0, 0], [10, 25, 0]])
        for session, wanted in zip(env.batch, ([40, 0], [10, 25]), strict=True):
            states = session.collider_states()
            angles = [states[f"{side} flipper"].joint_position for side in ("left", "right")]
            assert angles == pytest.approx(wanted, abs=0.1)


def test_one_action_places_a_ball_and_strikes_it_off_centre(server):
    seat = {
        "name": "one",
        "strikes": [{"max_impulse": 10, "plane": [0, 1, 0], "max_offset": 0.5}],
        "places": [{"region": {"min": [-1, 0, 4], "max": [1, 0, 4]}}],
    }
    with VectorEnv({"particles": [{"radius": 2}], "seats": [seat]}, server=server, ticks=60) as env:
        action = {"strike default": 1, "strike default x": 3, "strike default offset y": 0.25}
        action |= {"place default": 1, "place default x": -1}
        assert set(action) < set(env.action_names) and "strike default y" not in env.action_names
        env.reset()
        env.step([[action.get(name, 0) for name in env.action_names]])
        state = env.batch[0].state()
        assert state.positions[0] == pytest.approx([2, 0, 4])
        # The impulse times an arm of 0.5, over 2 m r² / 5.
        assert state.spins[0] == pytest.approx([0, 0, -3 * 0.5 / 1.6])


def test_bad_arguments_are_named(server):
    for scene, options, message in [
        ({}, {}, "scene: has no seat"),
        (PUTT, {"seat": "puter"}, "seat: 'puter'"),
        (PUTT, {"reward": {"point": 1}}, "reward"),
        (PUTT, {"opponents": {"putter": print}}, "opponents"),
        (PUTT, {"ticks": 0}, "ticks"),
    ]:
        with pytest.raises(carom.InvalidArgument, match=f"^{message}"):
            VectorEnv(scene, server=server, **options)
    assert server.sessions() == []
    with VectorEnv(PUTT, 2, server=server) as env:
        with pytest.raises(carom.FailedPrecondition, match="reset"):
            env.step([HIT, HIT])
        env.reset()
        for actions in (HIT, [HIT, [1, np.nan, 0]]):
            with pytest.raises(carom.InvalidArgument, match=r"^actions"):
                env.step(actions)


def test_without_gymnasium_the_error_names_the_extra():
    script = "import sys; sys.modules['gymnasium'] = None; import carom.batch, carom.gym"
    assert (
        "carom[gym]" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(("options", "ephemeral"), [({}, True), ({"ephemeral": False}, False)])
def test_its_sessions_are_stored_only_on_request(root, tmp_path, options, ephemeral):
    scene = root / "examples/hockey.yaml"
    with carom.local(store=tmp_path / "store.db") as server, VectorEnv(scene, 2, server=server, **options):
        assert [info.ephemeral for info in server.sessions()] == [ephemeral] * 3


def test_work_that_is_cut_short_warns_and_shows_in_the_info(server):
    slot = [{"plane": {"normal": [0, 0, 1]}, "position": [0, 0, z]} for z in (-0.5, 0.5)]
    scene = {"colliders": slot, "particles": [{"radius": 0.5}], "seats": PUTT["seats"]}
    with VectorEnv(scene, 2, server=server) as env:
        env.reset(seed=1)
        across = np.ones(env.action_space.shape) * [[1], [0]]
        with pytest.warns(carom.CutShortWarning, match="jammed"):
            info = env.step(across)[-1]
    assert info["_cut_short"].tolist() == [True, False]


def test_pictures_follow_each_environment_through_the_seats_camera(server, root):
    options = {"scene": root / "examples/hockey.yaml", "server": server, "ticks": 30, "seat": "blue"}
    options |= {"render_mode": "rgb_array", "render_size": (160, 120)}
    with VectorEnv(num_envs=2, **options) as env:
        env.reset()
        env.step([[-0.5, -0.5], [0.5, -0.5]])
        assert env.metadata["render_fps"] == 2
        # From behind the blue goal, x runs to the left.
        middles = [
            np.argwhere((each[60:, :, 2] > 2.5 * each[60:, :, 0]) & (each[60:, :, 2] > 120))[:, 1].mean()
            for each in env.render()
        ]
        assert middles[0] > 95 and middles[1] < 65
    with gymnasium.make("Carom-v0", **options) as env:
        env.reset()
        assert env.render().shape == (120, 160, 3)
    with pytest.raises(carom.InvalidArgument, match=r"^render_mode: "):
        VectorEnv(PUTT, server=server, render_mode="ansi")


def test_a_person_gets_the_web_viewer_once(tmp_path, monkeypatch):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/opened\n')
    browser.chmod(0o755)
    script = f"""
import gymnasium
env = gymnasium.make("carom.gym:Carom-v0", scene={PUTT}, render_mode="human")
env.reset(), env.step([0, 0, 0]), env.reset()
assert env.render() is None
print(env.unwrapped.vector.batch[0].show().url)
"""
    monkeypatch.setenv("BROWSER", str(browser))
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True)
        == (tmp_path / "opened").read_text()
    )
