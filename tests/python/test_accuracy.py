"""The warnings for work that was cut short, and for clouds that do not fit."""

import warnings

import pytest

import carom

pytestmark = pytest.mark.filterwarnings("error::carom.AccuracyWarning")

# The ball is as wide as its slot, and jams in the first tick.
SLOT = {
    "colliders": [{"plane": {"normal": [1, 0, 0]}, "position": [x, 0, 0]} for x in (0, 0.1)],
    "particles": [{"position": [0.05, 0, 0], "velocity": [1, 0, 2]}],
}
JAMMED = "balls were jammed between surfaces, and lost their speed across them"
# The press reaches the ball after half a second.
PRESS = {
    "colliders": [
        {"plane": {"normal": [1, 0, 0]}},
        {"box": {"half_extents": [1, 1, 1]}, "position": [3, 0, 0], "velocity": [-2, 0, 0]},
    ],
    "particles": [{"position": [0.5, 0, 0], "radius": 0.5, "material": {"restitution": 0}}],
}


def test_a_step_warns_at_the_callers_line_of_what_it_cut_short(server):
    s = server.create(None, SLOT)
    with pytest.warns(carom.CutShortWarning, match=JAMMED) as caught:
        result = s.step(10)
    assert [each.filename for each in caught] == [__file__]
    assert (result.cut_short, result.shortfalls) == (1, (JAMMED,))
    assert s.step(10).cut_short == 0


def test_a_run_adds_its_steps_up(server):
    with pytest.warns(carom.CutShortWarning):
        assert server.create(None, SLOT).run(10, every=2).cut_short == 1
    assert server.create(None, PRESS).run(180, every=20).pinches == 1


def test_a_loop_is_warned_once(server):
    s = server.create(None, SLOT)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for ticks in range(1, 4):
            s.impulse(1, [1, 0, 0])
            assert s.step(ticks).cut_short == 1
    assert len(caught) == 1


def test_a_batch_says_which_sessions_cut_work_short_or_pinched(server):
    with server.batch(SLOT, 3) as batch, pytest.warns(carom.CutShortWarning, match=JAMMED):
        seen = batch.step(5, hold=1)
    assert seen.cut_short.tolist() == [1, 0, 1]
    assert {what: mask.tolist() for what, mask in seen.shortfalls.items()} == {JAMMED: [True, False, True]}
    with server.batch(PRESS, 2) as batch:
        assert batch.step(180, hold=0).pinches.tolist() == [0, 1]


def test_a_cloud_that_does_not_fit_warns_wherever_it_is_spawned(server):
    with pytest.warns(carom.OverlapWarning):
        s = server.create(None, {"particles": [{"count": 3}]})
    with pytest.warns(carom.OverlapWarning):
        s.reset()
    with pytest.warns(carom.OverlapWarning):
        assert len(s.spawn_cloud(50, spread=[0.1, 0.1, 0.1], position=[5, 0, 0])) == 50
    s.spawn_cloud(50, spread=[1, 1, 1], position=[9, 0, 0])
    with server.batch(s, 2) as batch, pytest.warns(carom.OverlapWarning):
        assert batch.reset(1, to="scene").overlapping.tolist() == [0, 2]


def test_a_warning_that_is_made_an_error_leaves_no_session_behind(server):
    with pytest.raises(carom.OverlapWarning):
        server.create("heap", {"particles": [{"count": 3}]})
    assert server.sessions() == []
