"""examples/eight-ball.yaml: its table, its rules and its computer, and a whole game between two clients."""

import numpy as np
import pytest

from game_support import EXAMPLES, Match, seat_of, step_until

RADIUS, MASS, HARDEST = 0.028575, 0.17, 1.5
BLACK, CUE = 8, 16
SOLIDS, STRIPES = range(1, 8), range(9, 16)
CORNERS = [(x, z) for x in (0.985, -0.985) for z in (0.485, -0.485)]
POCKETS = [*CORNERS, (0, 0.51), (0, -0.51)]
ADA, BO = {"seat": "host", "name": "Ada", "id": 1}, {"seat": "guest", "name": "Bo", "id": 2}


def on_cloth(x, z):
    return np.array([x, RADIUS, z])


def unit(vector):
    return vector / np.linalg.norm(vector)


def turn_in(standing):
    return next((seat for seat in standing.seats if seat.rights.strike), None)


def is_judged(standing):
    return standing.over or turn_in(standing)


def balls_up(session):
    state = session.state()
    return {int(id): at for id, at in zip(state.ids, state.positions, strict=True) if at[0] < 1.1}


class Table:
    """A game in which the test lays out the balls, and acts for the seats."""

    def __init__(self, server, *players):
        self.session = server.create(None, EXAMPLES / "eight-ball.yaml")
        self.session.set_players(*players)
        self.session.step(1)

    def lay(self, balls):
        still = np.zeros((len(balls), 3))
        positions = [on_cloth(*at) for at in balls.values()]
        self.session.set_state(list(balls), positions=positions, velocities=still, spins=still)

    def shoot(self, x, z, *, offset=(0, 0, 0), sinking=()):
        """Sends the cue ball off at that velocity, and drops `sinking` into a pocket meanwhile."""
        strike = {"particle": CUE, "impulse": [MASS * x, 0, MASS * z], "offset": offset}
        self.session.step(60)  # The seat's rate.
        self.session.act(turn_in(self.session.standing()).name, strike=strike)
        self.session.step(1)
        for ball in sinking:
            self.session.set_state([ball], positions=[[-1.025, -0.09, 0.525]], velocities=[[0, -3, 0]])
            self.session.step(1)
        return step_until(self.session, is_judged)

    def hit(self, ball, speed, **options):
        """Rolls the cue ball at a ball, across the table and clear of the rest."""
        self.lay({CUE: (-0.4, -0.1), ball: (-0.4, 0.1)})
        standing = self.shoot(0.02 * speed, speed, **options)
        if ball in balls_up(self.session):
            self.lay({ball: (-0.9 + 0.06 * ball, -0.4)})
        return standing

    def pot(self, ball, **options):
        """Rolls a ball into a side pocket."""
        self.lay({CUE: (0, 0.1), ball: (0, 0.4)})
        return self.shoot(0, 0.75, **options)


@pytest.fixture
def table(server):
    """After a break that potted nothing. The table is open, and it is Bo's turn."""
    table = Table(server, ADA, BO)
    assert table.hit(1, 1.2).status == "Bo's turn: open table"
    return table


@pytest.fixture
def bare(server):
    """The table with only the cue ball, and no rules."""
    table = Table(server)
    table.session.set_script("function on_timer() end")
    table.session.remove(list(range(1, CUE)))
    return table


def scores(standing):
    return [counter.value for counter in standing.counters]


@pytest.mark.parametrize("direction", [(0, 0, 1), (0.6, 0, 0.8), (1, 0, 0)])
def test_a_cushion_does_not_throw_the_hardest_shot_up(bare, direction):
    for height in (-0.5, 0, 0.5):
        bare.lay({CUE: (0.3, 0)})
        bare.session.impulse([CUE], [HARDEST * np.array(direction)], [[0, height * RADIUS, 0]])
        states = bare.session.run(20).samples
        assert min(state.velocities[0] @ direction for state in states) < -1
        assert max(state.positions[0, 1] for state in states) < RADIUS + 0.0005


@pytest.mark.parametrize("speed", [0.7, HARDEST / MASS])
def test_every_pocket_takes_a_slow_ball_and_a_fast_one(bare, speed):
    for pocket in POCKETS:
        bare.lay({CUE: 0.7 * np.array(pocket)})
        bare.session.impulse([CUE], [MASS * speed * unit(on_cloth(*pocket) - on_cloth(0, 0))])
        drop = bare.session.step(120, until_event={"types": ["enter"]}).stop_event
        assert np.hypot(drop["x"] - pocket[0], drop["z"] - pocket[1]) < 0.12


@pytest.mark.parametrize(("height", "least", "most"), [(0.5, 0.1, 1), (-0.5, -1, -0.1)])
def test_top_spin_follows_and_back_spin_draws(table, height, least, most):
    table.lay({CUE: (-0.2, 0.3), 2: (0, 0.3)})
    strike = {"particle": CUE, "impulse": [2 * MASS, 0, 0], "offset": [0, height * RADIUS, 0]}
    table.session.act("guest", strike=strike)
    table.session.step(40)
    assert least < balls_up(table.session)[CUE][0] + 2 * RADIUS < most


def test_the_first_pot_decides_the_groups_and_keeps_the_turn(table):
    standing = table.pot(9)
    assert (standing.status, turn_in(standing).status) == ("Bo's turn: stripes", "Your turn: stripes")
    assert scores(standing) == [0, 1]
    assert 9 not in balls_up(table.session)
    assert table.hit(10, 1.2).status == "Ada's turn: solids"


def test_potting_only_an_opponents_ball_ends_the_turn(table):
    table.pot(9)
    standing = table.hit(10, 1.2, sinking=[2])
    assert (standing.status, scores(standing)) == ("Ada's turn: solids", [1, 1])
    assert not turn_in(standing).rights.place


@pytest.mark.parametrize(
    ("foul", "shot"),
    [
        ("no ball hit", lambda table: table.shoot(0, 0.05)),
        ("wrong ball first", lambda table: table.hit(2, 1.2)),
        ("wrong ball first", lambda table: table.hit(BLACK, 1.2)),
        ("no cushion", lambda table: table.hit(10, 0.35)),
        ("scratch", lambda table: table.pot(10, offset=(0, 0.5 * RADIUS, 0), sinking=[CUE])),
    ],
)
def test_a_foul_gives_ball_in_hand(table, foul, shot):
    table.pot(9)
    turn = turn_in(shot(table))
    assert (turn.name, turn.status) == ("host", f"Foul: {foul}. Your turn: solids, ball in hand")
    assert turn.rights.place
    assert CUE in balls_up(table.session)


def test_a_ball_that_leaves_the_table_is_a_foul(table):
    table.session.act("guest", strike={"particle": CUE, "impulse": [0, 0, 0.01]})
    table.session.set_state([2], positions=[[0.5, 0.1, 0.8]])
    table.session.step(1)
    assert step_until(table.session, is_judged).status.startswith("Foul: off the table.")


def test_a_black_that_lands_in_the_tray_has_left_the_table(table):
    table.session.act("guest", strike={"particle": CUE, "impulse": [0, 0, 0.01]})
    table.session.set_state([BLACK], positions=[[1.2, 0.1, 0.3]])
    table.session.step(1)
    standing = step_until(table.session, is_judged)
    assert (standing.winner, standing.status) == ("host", "Bo potted the black too soon")


def test_the_break_leaves_the_table_open_and_brings_the_black_back(server):
    table = Table(server, ADA, BO)
    table.lay({2: (-0.8, 0.2), 10: (-0.8, -0.2)})
    assert table.pot(1, sinking=[BLACK]).status == "Ada's turn: open table"
    np.testing.assert_allclose(balls_up(table.session)[BLACK], on_cloth(0.5, 0), atol=1e-6)


def test_the_black_too_soon_loses(table):
    standing = table.pot(9, sinking=[BLACK])
    assert (standing.winner, standing.status) == ("host", "Bo potted the black too soon")


def test_the_black_together_with_the_last_ball_loses(table):
    assert table.pot(9, sinking=[*STRIPES[1:], BLACK]).winner == "host"


def test_the_black_last_wins(table):
    assert table.pot(9, sinking=STRIPES[1:]).status == "Bo's turn: the black"
    standing = table.pot(BLACK)
    assert (standing.winner, standing.status, scores(standing)) == ("guest", "Bo potted the black", [0, 8])


def test_a_scratch_on_the_black_loses(table):
    table.pot(9, sinking=STRIPES[1:])
    standing = table.pot(BLACK, sinking=[BLACK, CUE])
    assert (standing.winner, standing.status) == ("host", "Bo fouled on the black: scratch")


def test_stalling_is_a_foul_and_twice_running_loses(server):
    table = Table(server, ADA, BO)
    table.session.step(46 * 60)
    assert turn_in(table.session.standing()).status == "Your turn: 15 seconds left"
    table.session.step(15 * 60)
    assert table.session.standing().status == "Foul: out of time. Bo's break"
    table.hit(1, 1.2)
    table.session.step(61 * 60)
    standing = table.session.standing()
    assert (standing.winner, standing.status) == ("guest", "Ada ran out of time twice")


def test_nothing_hurries_one_who_plays_the_computer(server):
    table = Table(server, ADA)
    assert table.session.step(600, until_rest=True).stop == "rest"
    standing = table.session.standing()
    assert (turn_in(standing).status, seat_of(standing, "guest").stand_in) == ("Your break", "Computer")


def test_the_computer_takes_over_from_one_who_leaves_and_pots_an_easy_ball(table):
    table.lay({CUE: (-0.4, 0), 3: (-0.8, 0.32)})
    table.session.set_players(ADA)
    standing = step_until(table.session, lambda standing: "solids" in standing.status, seconds=15)
    assert (standing.status, scores(standing)) == ("Computer's turn: solids", [0, 1])


def test_the_computer_plays_a_whole_game(server):
    standing = step_until(Table(server).session, lambda standing: standing.over, ticks=600, seconds=900)
    assert max(scores(standing)) >= 5


def straight_shot(session, targets):
    """Returns a place and a velocity for the cue ball that pot a target, or else scatter one's neighbours."""
    balls = balls_up(session)
    scatter = None
    shots = [(ball, on_cloth(*pocket)) for ball in targets for pocket in CORNERS]
    for ball, pocket in sorted(shots, key=lambda shot: np.linalg.norm(shot[1] - balls[shot[0]])):
        line = unit(pocket - balls[ball])
        start = balls[ball] - 0.1 * line
        way = np.linspace(start, pocket, 100)
        others = np.array([at for id, at in balls.items() if id not in (ball, CUE)]).reshape(-1, 3)
        is_clear = np.linalg.norm(way[:, None] - others, axis=2).min(axis=1, initial=1) > 2.05 * RADIUS
        if is_clear[0] and abs(start[0]) < 0.96 and abs(start[2]) < 0.46:
            if is_clear.all():
                return start, 1.6 * line
            scatter = start, 4 * line
    return scatter


def take_turn(match):
    """With ball in hand the player pots. Without, it taps the cue ball, and so gives ball in hand away."""
    turn = turn_in(match.session.standing())
    player, impulse = match.players[turn.name], [0.001, 0, 0]
    if turn.rights.place:
        groups = {"solids": SOLIDS, "stripes": STRIPES, "black": [BLACK], "open": [*SOLIDS, *STRIPES]}
        group = next(balls for word, balls in groups.items() if word in turn.status)
        start, velocity = straight_shot(match.session, sorted(balls_up(match.session).keys() & group))
        assert match.act(player.place(CUE, start)).error == ""
        impulse = MASS * velocity
    assert match.act(player.strike(CUE, impulse)).error == ""
    return match.step_until(is_judged, ticks=120)


def test_two_clients_play_to_the_end_through_a_crash(tmp_path):
    with Match(tmp_path, "eight-ball", ["Ada", "Bo"]) as match:
        ada, bo, session = match.players["host"], match.players["guest"], match.session
        assert match.step_until(turn_in, ticks=1).status == "Ada's break"

        before = session.state().positions
        for forbidden in (
            lambda: bo.strike(CUE, [1, 0, 0]),
            lambda: bo.place(CUE, on_cloth(-0.7, 0)),
            lambda: ada.strike(BLACK, [1, 0, 0]),
            lambda: ada.place(BLACK, on_cloth(-0.7, 0)),
            lambda: ada.steer([1, 0, 0]),
        ):
            assert match.act(forbidden()).error
        assert match.act(ada.place(CUE, on_cloth(0, 0))).reason == "Break from behind the line"
        np.testing.assert_array_equal(session.state().positions, before)

        assert match.act(ada.place(CUE, on_cloth(-0.55, 0.1))).error == ""
        assert match.act(ada.strike(CUE, [10.5, 5, -1])).result.limited
        assert match.act(ada.strike(CUE, [1, 0, 0])).error

        # The balls of the break are still rolling.
        with session.fork() as twin:
            expected = step_until(twin, is_judged).status, twin.state().positions
        match.crash()
        standing = match.step_until(is_judged)
        assert standing.status == expected[0]
        np.testing.assert_array_equal(session.state().positions, expected[1])

        for _ in range(60):
            if (standing := take_turn(match)).over:
                break
        winner = {"host": "Ada", "guest": "Bo"}[standing.winner]
        assert (standing.status, session.counters()[standing.winner]) == (f"{winner} potted the black", 8)
        assert match.act(ada.strike(CUE, [1, 0, 0])).error
