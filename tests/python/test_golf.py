"""examples/golf.yaml: its holes, its rules, and whole rounds."""

import numpy as np
import pytest

import carom
from game_support import EXAMPLES, Match, seat_of, step_until
from live_support import eventually

RADIUS, MASS = 0.035, 0.046
SECOND = 60  # In ticks.
CUPS = {1: (0.72, 0.9), 2: (3.42, -1.2), 3: (6.22, -1.2), 4: (9.6, -1)}
SEATS = ["red", "blue", "yellow", "white"]

# Added to the rules. It putts at random, mostly up the course, and never runs out of strokes or of holes.
RANDOM_GOLFER = """
local rules_timer = on_timer
function on_timer(name)
  local golfer = state.golfers[1]
  if name ~= "putt" then
    if name == "next turn" and not golfer.lie then golfer.lie = on_felt(HOLES[state.hole].tee) end
    assert(name ~= "stop the ball", "the ball rolls for ever")
    rules_timer(name)
    if state.phase == "aiming" then carom.after(0.1, "putt") end
    return
  end
  golfer.strokes[state.hole] = 0
  local angle = math.random() < 0.5 and 0.3 * math.random() - 0.15 or 2 * math.pi * math.random()
  local impulse = 0.25 * math.sqrt(math.random())
  impulse = {impulse * math.sin(angle), 0, -impulse * math.cos(angle)}
  local strike = {particle = ball_of(golfer).id, impulse = impulse}
  carom.apply{act = {seat = golfer.seat, intent = {strike = strike}}}
end
"""


@pytest.fixture
def course(server):
    with server.create("golf", EXAMPLES / "golf.yaml") as session:
        yield session


def seat(course, *names):
    course.set_players(*({"seat": SEATS[i], "name": name, "id": i + 1} for i, name in enumerate(names)))


def striker(standing):
    return next((seat.name for seat in standing.seats if seat.rights.strike), None)


def await_turn(course):
    """Gives the seat whose turn comes next, or None at the round's end."""
    standing = step_until(course, lambda standing: standing.over or striker(standing), ticks=20)
    course.step(2)
    return striker(standing)


def ball_of(course, group="red"):
    state = course.state(groups=group)
    return int(state.ids[0]), state.positions[0]


def impulse(speed, degrees=0):
    """Up the course, or turned to the right."""
    return MASS * speed * np.array([np.sin(np.radians(degrees)), 0, -np.cos(np.radians(degrees))])


def putt(course, speed, degrees=0, start=None, group="red"):
    ball, _ = ball_of(course, group)
    if start:
        course.set_state([ball], [start])
        course.step(2)
    course.act(group, strike={"particle": ball, "impulse": impulse(speed, degrees)})


def roll(course):
    """Steps until the ball has stopped or gone, and gives its path."""
    run = course.run(15 * SECOND, every=2, until_event={"types": ["rest"]})
    assert run.stop == "event"
    return np.vstack([state.positions for state in run.samples])


def beside_cup(hole, aside=0.0):
    """A place on the level, 15 cm short of the cup's centre."""
    return [CUPS[hole][0] + aside, RADIUS + (0.03 if hole == 4 else 0), CUPS[hole][1] + 0.15]


def go_to_hole(course, hole):
    seat(course, "Ada")
    for earlier in range(1, hole):
        await_turn(course)
        putt(course, 0.8, start=beside_cup(earlier))
        course.step(2)
    await_turn(course)


def card(course):
    return [list(row.cells) for row in course.standing().card.rows]


def test_a_firm_putt_rides_the_bank_round_to_the_green(course):
    go_to_hole(course, 1)
    putt(course, 4.6)
    path = roll(course)
    assert path[:, 1].max() > 0.18
    assert np.hypot(path[-1, 0] - 0.6, path[-1, 2] - 0.82) < 0.6


@pytest.mark.parametrize(
    ("speed", "aside", "holed"),
    [(0.8, 0, True), (0.8, 0.05, True), (1.7, 0.07, False), (4, 0, False)],
    ids=["dead", "inside the edge", "lips out", "too fast"],
)
def test_the_cup_takes_only_a_good_putt(course, speed, aside, holed):
    go_to_hole(course, 1)
    putt(course, speed, start=beside_cup(1, aside))
    path = roll(course)
    assert path[-1, 1] == pytest.approx(RADIUS - 0.11 if holed else RADIUS, abs=0.02)
    assert (course.standing().status == "A hole in one for Ada!") == holed
    if speed == 1.7:
        assert path[:, 1].min() < RADIUS - 0.001, "it dips into the cup"
        assert abs(path[-1, 0] - path[0, 0]) > 0.1, "the rim turns it"


def test_a_firm_putt_runs_round_the_loop_and_a_soft_one_comes_back(course):
    go_to_hole(course, 2)
    with course.fork(None) as soft:
        putt(soft, 2.8)
        path = roll(soft)
        assert 0.1 < path[:, 1].max() < 0.22
        assert path[-1, 2] > 0.3

    putt(course, 4.6)
    path = roll(course)
    aloft = path[(path[:, 1] > 0.1) & (abs(path[:, 2]) < 0.25)]
    # The loop's radius is 0.22 m, and the ball keeps to the track.
    assert np.hypot(aloft[:, 1] - 0.22, aloft[:, 2]) == pytest.approx(0.22 - RADIUS, abs=0.002)
    assert aloft[:, 1].max() > 0.39
    assert path[-1, 2] < -0.6


def test_the_sails_stop_some_putts_and_let_most_through(course):
    go_to_hole(course, 3)
    through = 0
    for _ in range(8):
        course.step(11)  # An eighth of the time from one sail to the next.
        with course.fork(None) as fork:
            putt(fork, 3.2)
            fork.step(SECOND)
            through += ball_of(fork)[1][2] < -0.22
    assert 4 <= through <= 7


def test_a_ball_in_the_windmill_gets_a_free_drop(course):
    go_to_hole(course, 3)
    putt(course, 0.2, start=[6.4, RADIUS, -0.1])
    roll(course)
    assert course.standing().status == "No room to swing: a free drop"
    await_turn(course)
    assert ball_of(course)[1] == pytest.approx([6.4, RADIUS, -0.65])
    assert card(course)[2] == ["Ada", "1", "1", "1", "", "3"]


@pytest.mark.parametrize(("start", "news"), [(-0.2, "In the water"), (2.2, "Off the course")])
def test_a_penalty_costs_a_stroke_and_the_distance(course, start, news):
    go_to_hole(course, 4)
    putt(course, 0.1)
    course.step(1)
    course.set_state([ball_of(course)[0]], [[10.2, 0.1, start]])
    course.step(SECOND)
    assert course.standing().status == f"{news}: one stroke more for Ada"
    await_turn(course)
    assert ball_of(course)[1] == pytest.approx([9.6, RADIUS, 1.2])
    assert seat_of(course.standing(), "red").status == "The island, par 2: your stroke 3"


def test_a_ball_that_will_not_stop_does_not_hold_the_turn(course):
    go_to_hole(course, 1)
    course.set_parameters(gravity=[0, 0, 0])
    course.step(2)
    putt(course, 0.01)
    course.step(16 * SECOND)
    assert course.standing().status == "It will not stop: one stroke more for Ada"


def test_seven_strokes_end_a_hole_and_the_camera_moves_on(course):
    go_to_hole(course, 1)
    for _ in range(7):
        assert course.describe().setting.camera.target[0] == pytest.approx(0.1)
        putt(course, 0.1)
        course.step(2)
        await_turn(course)
    assert card(course)[2] == ["Ada", "7", "", "", "", "7"]
    assert course.describe().setting.camera.target[0] == pytest.approx(3.2)


def test_whoever_stalls_loses_the_hole_and_then_the_round(course):
    seat(course, "A" * 64, "Bo")
    assert await_turn(course) == "red"
    course.step(40 * SECOND)
    assert seat_of(course.standing(), "red").status == "Play within 10 seconds"
    course.step(6 * SECOND)
    assert await_turn(course) == "blue"
    putt(course, 0.8, start=beside_cup(1), group="blue")
    course.step(2)
    assert await_turn(course) == "red"
    course.step(46 * SECOND)
    assert await_turn(course) == "blue"
    assert card(course)[2:] == [["A" * 64, "7", "", "", "", "out"], ["Bo", "1", "", "", "", "1"]]
    course.step(100 * SECOND)
    assert striker(course.standing()) == "blue", "nobody waits for the last golfer"


@pytest.mark.parametrize("hole", CUPS)
def test_every_random_putt_stops_where_it_can_be_played(course, hole):
    go_to_hole(course, hole)
    course.set_script((EXAMPLES / "golf/rules.lua").read_text() + RANDOM_GOLFER)
    putt(course, 1)
    result = course.step(200 * SECOND, events={"types": ["strike"]})
    assert (result.ticks_done, result.cut_short) == (200 * SECOND, 0)
    assert np.diff([*(strike.time for strike in result.notices), course.state().time]).max() < 10
    assert min(strike.position[1] for strike in result.notices) > RADIUS - 0.005


def test_a_round_is_played_to_its_end_through_a_crash(tmp_path):
    with Match(tmp_path, "golf", ["Ada", "Bo", "Cy"]) as match:
        course, players = match.session, match.players
        for player in players.values():
            player.ready()
        eventually(lambda: not course.info().waiting)
        assert await_turn(course) == "red"
        with pytest.raises(carom.ResourceExhausted):
            course.join(name="Late")

        red_ball, _ = ball_of(course)
        assert match.act(players["blue"].strike(red_ball, impulse(1))).error
        assert match.act(players["red"].place(red_ball, beside_cup(1))).error
        # Too hard, and upwards: the seat allows 0.25 N·s, along the ground.
        assert match.act(players["red"].strike(red_ball, [0, 5, -5])).result.limited
        velocity = course.state().velocities[0]
        assert 4.5 < -velocity[2] <= 0.25 / MASS
        assert velocity[1] == pytest.approx(0, abs=1e-6)
        assert match.act(players["red"].strike(red_ball, impulse(1))).error

        assert await_turn(course) == "blue"
        assert match.act(players["red"].strike(red_ball, impulse(1))).error
        assert match.act(players["blue"].strike(red_ball, impulse(1))).error

        strokes = 0
        while turn := await_turn(course):
            if turn == "yellow":
                players.pop(turn).close()
                step_until(course, lambda standing: striker(standing) != "yellow")
                continue
            # Each plays for the cup as if nothing were in the way, and so some pick up.
            ball, (x, _, z) = ball_of(course, turn)
            cup_x, cup_z = CUPS[round(x / 3.2) + 1]
            distance = np.hypot(cup_x - x, cup_z - z)
            speed, degrees = 0.6 + 2 * np.sqrt(distance), np.degrees(np.arctan2(cup_x - x, z - cup_z))
            if z > 0.3 and (x < -0.2 or 2 < x < 8):
                speed, degrees = 4.6, 0
            assert not match.act(players[turn].strike(ball, impulse(speed, degrees))).error
            if (strokes := strokes + 1) == 4:
                course.step(10)
                before = course.state().hash, course.standing()
                match.crash()
                assert (course.state().hash, course.standing()) == before

        _, pars, ada, bo, cy = card(course)
        assert pars == ["Par", "3", "3", "3", "2", "11"]
        assert cy == ["Cy", "", "", "", "", "out"]
        totals = {"red": int(ada[-1]), "blue": int(bo[-1])}
        for row, (name, total) in zip((ada, bo), totals.items(), strict=True):
            assert all(1 <= int(cell) <= 7 for cell in row[1:-1])
            assert sum(map(int, row[1:-1])) == total == course.counters()[name]
        assert course.standing().winner == ("" if ada[-1] == bo[-1] else min(totals, key=totals.get))
