import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest

import carom

# It falls a metre in a second, and lands at 2 m/s.
DROP = {
    "gravity": [0, -2, 0],
    "tick_rate": 7.5,
    "colliders": [{"plane": {}}],
    "particles": [{"position": [3, 1.5, 4], "radius": 0.5, "mass": 3}],
}
FOR_EVER = 10**12


@pytest.fixture
def s(server):
    return server.create(None, DROP)


@pytest.fixture
def ctrl_c():
    """A function for `progress`, which has another thread send SIGINT once there is some."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    sender = threading.Thread(target=signal.pthread_kill, args=(threading.get_ident(), signal.SIGINT))
    yield lambda done, total: done >= 30 and sender.ident is None and sender.start()
    signal.signal(signal.SIGINT, previous)


def test_pandas_takes_the_events_as_they_are(s):
    table = pandas.DataFrame(s.step(45, events=True).events)
    assert table.time.tolist() == pytest.approx([1, 3, 5])
    expected = dict(tick=8, particle=1, other=0, x=3, y=0, z=4, nx=0, ny=1, nz=0, impulse=12, collider=1)
    expected.update(time=1, triangle=-1, type=carom.EventType.IMPACT, session=0)
    assert table.iloc[0].to_dict() == pytest.approx(expected)
    assert list(pandas.DataFrame(s.step(45).events).columns) == list(table.columns)
    assert len(s.step(45, events={"min_impulse": 13}).events) == 0


def test_a_step_stops_at_an_event_or_at_rest(s):
    result = s.step(1e6, events=True, until_event={"types": "impact"})
    assert (result.stop, result.tick, result.ticks_done) == ("event", 8, 8)
    assert result.stop_event == result.events[0]
    s.change_collider(1, material={"restitution": 0})
    assert s.step(1e6, until_rest=True).stop == "rest"
    assert s.state().motions.tolist() == [carom.Motion.RESTING]


def test_a_run_samples_the_start_each_stride_and_the_end(s):
    run = s.run(7, every=3)
    assert (run.ticks.tolist(), run.stop) == ([0, 3, 6, 7], "ticks")
    assert np.allclose([state.positions[0, 1] for state in run.samples], 1.5 - run.times**2)


def test_a_run_gathers_events_and_can_stop_at_one(s):
    assert s.run(45, every=4, events=True).events["time"] == pytest.approx([1, 3, 5])
    run = s.run(1000, every=5, until_event=True, measure=lambda s: s.info().tick)
    assert (run.samples, run.stop) == ([45, 50, 53], "event")


def test_progress_is_shown_only_when_asked_for(s, capsys):
    seen = []
    s.run(5, every=2, progress=lambda *counts: seen.append(counts))
    assert seen[-1] == (5, 5) and (2, 5) in seen
    assert capsys.readouterr().err == ""
    s.step(2000, progress=True)
    assert "2,000 of 2,000 ticks (100%)" in capsys.readouterr().err


def test_ctrl_c_stops_the_session_too(s, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        s.step(FOR_EVER, progress=ctrl_c)
    tick = s.info().tick
    assert s.step(1).tick == tick + 1


def test_ctrl_c_keeps_what_a_run_has_gathered(s, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        s.run(FOR_EVER, every=10, events=True, progress=ctrl_c)
    run = s.last_run
    assert run.stop == "interrupted" and run.ticks[:3].tolist() == [0, 10, 20]
    assert [state.tick for state in run.samples] == run.ticks.tolist()
    assert run.events["time"][0] == pytest.approx(1)


def test_a_step_outlasts_the_deadline_while_it_reports(s):
    class Enough(Exception):
        pass

    reports = []

    def note(done, total):
        reports.append(done)
        if len(reports) == 12:
            raise Enough

    # The reports are at least 0.2 s apart.
    s.connection.timeout = 2
    with pytest.raises(Enough):
        s.step(FOR_EVER, progress=note)


def test_a_controller_takes_one_call_for_each_round(s):
    # It holds the ball up, with a kick of m g dt before each tick.
    for tick in range(1, 4):
        result = s.step(commands=[{"impulse": {"id": 1, "impulse": [0, 3 * 2 / 7.5, 0]}}], state=True)
        assert result.state.positions[0] == pytest.approx([3, 1.5 + tick / 7.5**2, 4])
        assert (result.state.tick, result.state.hash) == (tick, s.state().hash)
    assert s.step().state is None
    result = s.step(0, state="radii", colliders=True)
    assert result.state.radii.tolist() == [0.5] and not hasattr(result.state, "positions")
    assert result.colliders[1].orientation.tolist() == [0, 0, 0, 1]
    assert s.step(0, colliders=True).state is None
    with pytest.raises(carom.NotFound, match=r"^commands\[0\]\.impulse\.id: there is no particle 2"):
        s.step(commands={"impulse": {"id": 2}})
    assert s.info().tick == 4


def test_a_step_uploads_the_meshes_of_its_commands(s):
    shelf = carom.mesh([[0, 0.75, 0], [9, 0.75, 0], [0, 0.75, 9]], [[0, 1, 2]])
    result = s.step(5, commands={"add_collider": shelf}, events=True)
    assert (result.events["time"], result.events["collider"]) == (pytest.approx([0.5]), [2])


def test_threads_may_step_one_session(s):
    with ThreadPoolExecutor(4) as pool:
        ticks = list(pool.map(lambda _: s.step(state=True).state.tick, range(200)))
    assert sorted(ticks) == list(range(1, 201))


def test_results_describe_themselves(s):
    result = s.step(15, events=True, state="positions")
    assert (
        repr(result)
        == "<carom.StepResult of 15 ticks to tick 15, stop='ticks', 1 event, state of 1 particle>"
    )
    assert repr(result.state) == "<carom.State of 1 particle at tick 15 (2 s): ids, positions>"
    assert repr(s.run(7, every=3)) == "<carom.Run of 4 samples from tick 15 to 22, stop='ticks', 0 events>"
    s.spawn(np.zeros((20, 3)), group="<b>")
    table = s.state()._repr_html_()
    assert "&lt;b&gt;" in table and "<b>" not in table and table.count("<tr>") == 12
