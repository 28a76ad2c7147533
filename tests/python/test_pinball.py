"""examples/pinball.yaml: its mechanisms, its rules, and whole games."""

import numpy as np
import pytest

import carom
from game_support import EXAMPLES, Match, step_until

RADIUS = 0.0135
SECOND = 120  # In ticks.

# Added to the rules. It flips at random, and plays game after game without the end of a round.
RANDOM_PLAYER = """
local function drive(intent) carom.apply{act = {seat = "player", intent = {drive = intent}}} end

timers["play"] = function()
  state.ball = 1
  for _, name in ipairs{"left flipper", "right flipper"} do
    drive{collider = name, to = math.random() < 0.45 and 55 or 0}
  end
  drive(math.random() < 0.75 and {collider = "plunger", to = 0.06} or {collider = "plunger", speed = -4})
  for _, ball in ipairs(carom.balls()) do
    local x, y, z = table.unpack(ball.position)
    assert(x > -0.217 and x < 0.257 and y > 0.012 and y < 0.02 and z > -0.507 and z < 0.5, "off the table")
  end
  carom.after(0.05 + 0.3 * math.random(), "play")
end

local score_event = on_event
function on_event(event)
  if not state.playing then
    state.playing = true
    carom.after(0, "play")
  end
  score_event(event)
end
"""


@pytest.fixture
def table(server):
    with server.create("pinball", EXAMPLES / "pinball.yaml") as session:
        session.step(SECOND // 2)
        yield session


def put(table, x, z, velocity=(0, 0, 0)):
    table.set_state(table.state().ids[:1], [[x, RADIUS, z]], [velocity], [[0, 0, 0]])


def drive(table, collider, **intent):
    table.act("player", drive={"collider": collider, **intent})


def names_met(table, events):
    colliders = table.colliders()
    return [colliders[collider].name for collider in events["collider"] if collider]


def plunge(table, ticks):
    drive(table, "plunger", to=0.06, speed=0.075)
    table.step(ticks)
    drive(table, "plunger", speed=-4)


def height_of(table, name):
    return table.collider_states()[name].position[1]


def lose_ball(table):
    put(table, 0, 0.45)
    table.step(2 * SECOND)


@pytest.mark.parametrize(("flipper", "side"), [("left flipper", -1), ("right flipper", 1)])
def test_a_flipper_catches_a_ball_holds_it_and_shoots_it_to_the_top(table, flipper, side):
    put(table, side * 0.169, 0.28)
    drive(table, flipper, to=55)
    table.step(8 * SECOND)
    held = table.state()
    assert held.positions[0] == pytest.approx([side * 0.082, RADIUS, 0.342], abs=0.002)
    assert not held.velocities.any()

    drive(table, flipper, to=0, speed=18)
    table.step(64)
    drive(table, flipper, to=55)
    flight = table.run(SECOND // 2, every=4)
    assert min(state.positions[0, 2] for state in flight.samples) < -0.4


def test_the_plunger_is_stronger_the_longer_it_is_held(table):
    speeds = []
    for ticks in (12, 30, 60, 96, 200):
        with table.fork(None) as fork:
            plunge(fork, ticks)
            fork.step(8)
            speeds.append(-fork.state().velocities[0, 2])
    assert (np.diff(speeds[:4]) > 0.4).all()
    # 12 N for 6 cm, on the plunger and the ball, less a little for friction and the slope.
    assert speeds[3:] == pytest.approx([np.sqrt(2 * 12 * 0.06 / 0.16)] * 2, rel=0.06)


def test_a_gate_lets_the_ball_out_of_the_lane_but_not_back(table):
    plunge(table, SECOND)
    assert "right gate" in names_met(table, table.step(SECOND, events=True).events)
    assert table.standing().status == "Ball 1 of 3"

    put(table, 0.02, -0.506, (2.5, 0, 0))
    back = table.run(SECOND // 2, every=4, events=True)
    assert "right gate" in names_met(table, back.events)
    assert max(state.positions[0, 0] for state in back.samples) < 0.21


@pytest.mark.parametrize(
    ("start", "towards", "points", "kick"),
    [((0, -0.13), (0, 0, -1), 100, 0.95), ((0.0978, 0.2316), (0.923, 0, 0.384), 10, 0.7)],
    ids=["bumper", "slingshot"],
)
def test_a_kicker_returns_half_of_the_speed_and_its_kick(table, start, towards, points, kick):
    put(table, *start, np.array(towards))
    table.step(2)
    assert np.linalg.norm(table.state().velocities[0]) == pytest.approx(0.5 + kick, abs=0.05)
    assert table.counters()["player"] == points


def test_the_spinner_scores_each_turn(table):
    put(table, -0.209, -0.13, (0, 0, -1.5))
    table.step(SECOND // 8)
    table.remove_all()
    table.step(6 * SECOND)
    turns = abs(round(table.collider_states()["spinner"].joint_position / 360))
    assert turns >= 5
    assert table.counters()["player"] == 50 * turns


def test_five_targets_drop_give_a_second_ball_and_rise_again(table):
    for target in range(5):
        put(table, 0.1055 + 0.02 * target, -0.0555 + 0.02 * target, (0.5, 0, -0.5))
        table.step(SECOND // 8)
        assert height_of(table, f"target {target + 1}") == pytest.approx(-0.018)
    assert table.counters()["player"] == 5 * 500 + 5000
    assert table.standing().status == "Ball 1 of 3: multiball!"
    assert len(table.state().ids) == 2

    table.remove_all()
    table.step(2 * SECOND)
    assert [height_of(table, f"target {target + 1}") for target in range(5)] == pytest.approx([0.016] * 5)


def test_three_lanes_double_the_scores_until_the_ball_is_lost(table):
    for x in (-0.05, 0, 0.05):
        put(table, x, -0.41, (0, 0, 0.2))
        table.step(SECOND // 8)
    assert table.counters()["player"] == 3 * 250
    assert height_of(table, "times 2 lamp") > 0 > height_of(table, "times 3 lamp")
    put(table, 0, -0.13, (0, 0, -1))
    table.step(2)
    assert table.counters()["player"] == 3 * 250 + 2 * 100

    lose_ball(table)
    lose_ball(table)
    assert height_of(table, "times 2 lamp") < 0


def test_a_ball_is_saved_once_and_only_soon_after_its_launch(table):
    lose_ball(table)
    assert table.standing().status == "Ball 1 of 3: saved, launch it again"
    lose_ball(table)
    assert table.standing().status == "Ball 2 of 3: hold Launch, and let go"

    plunge(table, SECOND)
    table.step(SECOND)
    put(table, 0.254, 0.38)
    table.step(10 * SECOND)
    lose_ball(table)
    assert table.standing().status == "Ball 3 of 3: hold Launch, and let go"


def test_a_ball_that_balances_on_a_post_is_shaken_off(table):
    put(table, -0.145, 0.185 - 0.007 - RADIUS)
    table.step(SECOND)
    assert table.state().motions[0] == carom.Motion.RESTING
    table.step(3 * SECOND // 2)
    assert table.state().positions[0, 2] > 0.17


def test_in_ten_minutes_of_random_flipping_no_ball_sticks_or_leaves_the_table(table):
    table.set_script((EXAMPLES / "pinball/rules.lua").read_text() + RANDOM_PLAYER)
    put(table, 0, 0.45)
    result = table.step(600 * SECOND, events=True)
    assert (result.ticks_done, result.pinches, result.cut_short) == (600 * SECOND, 0, 0)
    met = np.array(names_met(table, result.events))
    assert {"bumper 1", "sling 2", "spinner", "left gate", "lane 2", "inlane 1"} <= set(met)
    # A ball that was stuck would put an end to the draining.
    drained = result.events["time"][result.events["collider"] != 0][met == "drain"]
    assert np.diff([0, *drained, 600]).max() < 60


def test_a_game_is_played_to_its_end_through_a_crash(tmp_path):
    with Match(tmp_path, "pinball", ["Ada"]) as match:
        player, table = match.players["player"], match.session
        ball = table.state().ids[0]
        assert match.act(player.strike(ball, [0, 0, -1])).error
        assert match.act(player.drive(45, collider="right gate")).error
        assert match.act(player.spawn([0, RADIUS, 0])).error

        def waits(standing):
            positions = table.state().positions
            return standing.over or (
                len(positions) == 1 and positions[0, 0] > 0.24 and positions[0, 2] > 0.38
            )

        statuses, crashed = set(), False
        while not (standing := step_until(table, waits, ticks=SECOND)).over:
            statuses.add(standing.status[:11])
            assert not match.act(player.drive(0.06, collider="plunger")).error
            table.step(SECOND // 2)
            assert not match.act(player.drive(speed=-4, collider="plunger")).error
            table.step(2 * SECOND)
            if "Ball 2 of 3" in statuses and not crashed:
                before = table.state().hash, table.standing()
                match.crash()
                assert (table.state().hash, table.standing()) == before
                crashed = True
        assert statuses == {"Ball 1 of 3", "Ball 2 of 3", "Ball 3 of 3"}
        assert table.counters()["player"] > 0
        assert standing.status == f"Game over: {table.counters()['player']} points"
