"""examples/sumo.yaml: its floor, its bouts and its computer, and a whole match between two clients."""

import numpy as np
import pytest

from game_support import EXAMPLES, Match, seat_of, step_until

SEATS = ["red", "blue", "yellow", "green", "purple", "orange", "cyan", "pink"]
# The height of a ball's centre on the level floor.
HEIGHT = 0.44


def people(count):
    return [{"seat": seat, "name": f"P{id}", "id": id} for id, seat in enumerate(SEATS[:count], 1)]


def wrestlers(standing):
    return [seat.name for seat in standing.seats if seat.rights.steer]


def is_decided(standing):
    return "wins" in standing.status or standing.over


def scores(session):
    return {seat: score for seat, score in session.counters().items() if score}


def ball_of(session, seat):
    return session.state(groups=seat)


def put(session, seat, x, z):
    still = [[0, 0, 0]]
    session.set_state(ball_of(session, seat).ids, positions=[[x, HEIGHT, z]], velocities=still, spins=still)


def begin(server, count):
    session = server.create(None, EXAMPLES / "sumo.yaml")
    session.set_players(*people(count))
    step_until(session, wrestlers, ticks=5)
    return session


@pytest.mark.parametrize(("x", "z"), [(1, 0), (0, -1)])
def test_the_floor_dips_under_the_weight_and_the_balls_roll_down(server, x, z):
    session = begin(server, 2)
    put(session, "red", x, z)
    put(session, "blue", 0, 0)
    session.step(24 + 60)  # The floor gives 0.4 s of notice.
    heavy, light = (session.cast([side * x, 5, side * z], [0, -1, 0]).position[1] for side in (2.5, -2.5))
    assert 0.2 < light - heavy < 0.4
    assert ball_of(session, "blue").velocities[0] @ [x, 0, z] > 0.05


def test_the_edge_sinks_twice_and_no_bout_lasts_for_ever(server):
    session = begin(server, 2)
    put(session, "red", 0.4, 0)
    put(session, "blue", -0.4, 0)
    session.step(10 * 60)
    assert session.standing().status == "The edge is about to sink!"
    for seconds, sunk in ((4, ["outer"]), (12, ["outer", "middle"])):
        session.step(seconds * 60)
        states = session.collider_states()
        assert [name for name in ("outer", "middle", "inner") if states[name].position[1] < -3] == sunk
    step_until(session, is_decided, seconds=30)
    step_until(session, wrestlers)
    assert session.collider_states()["outer"].position[1] == pytest.approx(0, abs=1e-9)


def test_a_charge_goes_at_the_nearest_rival_and_must_then_recover(server):
    session = begin(server, 3)
    for seat, x, z in (("red", 0, 0), ("blue", 0, 1), ("yellow", 0, -2)):
        put(session, seat, x, z)
    session.act("red", message="charge")
    session.step(1)
    np.testing.assert_allclose(ball_of(session, "red").velocities, [[0, 0, 4]], atol=0.1)
    assert not seat_of(session.standing(), "red").rights.message
    for seat, x in (("red", 0), ("blue", 1), ("yellow", -1)):
        put(session, seat, x, 0)
    session.step(3 * 60)
    assert seat_of(session.standing(), "red").rights.message


def test_of_eight_the_last_one_up_wins_the_bout(server):
    session = begin(server, 8)
    assert wrestlers(session.standing()) == SEATS
    put(session, "red", 4, 0)
    standing = step_until(session, lambda standing: len(wrestlers(standing)) == 7, ticks=10)
    assert seat_of(standing, "red").status == "You are out until the next bout"
    for z, seat in enumerate(SEATS[1:-1]):
        put(session, seat, 4, z)
    assert step_until(session, is_decided).status == "P8 wins bout 1"
    assert scores(session) == {"pink": 1}
    assert wrestlers(step_until(session, wrestlers)) == SEATS


def test_one_who_comes_late_joins_the_next_bout(server):
    session = begin(server, 2)
    session.set_players(*people(3))
    session.step(1)
    assert seat_of(session.standing(), "yellow").status == "You are yellow, from the next bout"
    assert len(ball_of(session, "yellow").ids) == 0
    put(session, "red", 4, 0)
    step_until(session, is_decided)
    assert wrestlers(step_until(session, wrestlers)) == ["red", "blue", "yellow"]
    assert scores(session) == {"blue": 1}


@pytest.mark.parametrize("tick", [149, 150, 151])
def test_one_who_comes_as_the_countdown_ends_has_a_ball_or_is_told_to_wait(server, tick):
    session = server.create(None, EXAMPLES / "sumo.yaml")
    session.set_players(*people(2))
    session.step(tick)
    session.set_players(*people(3))
    standing = step_until(session, wrestlers, ticks=5)
    assert "yellow" in wrestlers(standing) or "next bout" in seat_of(standing, "yellow").status


def test_the_computer_comes_for_one_who_is_left_alone_and_goes_when_another_joins(server):
    session = begin(server, 2)
    session.set_players(*people(1))
    assert step_until(session, is_decided).status == "P1 wins bout 1"
    standing = step_until(session, wrestlers)
    assert wrestlers(standing) == ["red", "orange", "cyan", "pink"]
    assert [seat.stand_in for seat in standing.seats if seat.stand_in] == ["Taro", "Hana", "Momo"]

    session.set_players(*people(2))
    step_until(session, is_decided)
    standing = step_until(session, wrestlers)
    assert (wrestlers(standing), scores(session)) == (["red", "blue"], {})
    assert not any(seat.stand_in for seat in standing.seats)


def test_the_computer_beats_one_who_does_nothing_and_the_table_then_rests(server):
    session = begin(server, 1)
    standing = step_until(session, lambda standing: standing.over, ticks=300, seconds=600)
    assert standing.winner in ("orange", "cyan", "pink")
    assert scores(session)[standing.winner] == 3
    assert session.step(600, until_rest=True).stop == "rest"
    assert session.info().cut_short == 0


def test_two_clients_play_to_the_end_through_a_crash(tmp_path):
    with Match(tmp_path, "sumo", ["Ada", "Bo"]) as match:
        ada, bo, session = match.players["red"], match.players["blue"], match.session
        assert match.act(ada.steer([1, 0, 0])).error

        for bout in (1, 2, 3):
            match.step_until(wrestlers, ticks=10)
            if bout == 1:
                assert match.act(ada.steer([1, 0, 0], group="blue")).error
                assert match.act(ada.strike(int(ball_of(session, "blue").ids[0]), [9, 0, 0])).error
                assert match.act(ada.message("win")).reason == "The only move is a charge"
            if bout == 2:
                assert match.act(ada.message("charge")).error == ""
                match.crash()
                assert scores(session) == {"red": 1}
                assert match.act(ada.message("charge")).error
            # Bo rolls straight off, as hard as the seat allows.
            assert match.act(bo.steer(100 * ball_of(session, "blue").positions[0])).result.limited
            standing = match.step_until(is_decided)
            assert scores(session) == {"red": bout}

        assert (standing.winner, standing.status) == ("red", "Ada is the champion")
        assert match.act(bo.steer([1, 0, 0])).error
