import contextlib

import numpy as np
import pytest

import carom
from carom.v1 import sessions_pb2
from relay import Relay


@pytest.fixture
def relay(server):
    with contextlib.closing(Relay(server.address)) as relay:
        yield relay


@pytest.fixture
def far(relay):
    with carom.connect(relay.address) as connection:
        yield connection


def test_a_spawn_whose_reply_is_lost_happens_once(relay, far):
    s = far.create()
    relay.plan = ["cut", "cut"]
    assert s.spawn([[0, 0, 0], [1, 0, 0]]).tolist() == [1, 2]
    assert relay.plan == []
    assert s.info().particle_count == 2


@pytest.mark.parametrize("way", ["create", "fork", "restore"])
def test_a_session_whose_reply_is_lost_is_made_once(relay, far, way):
    snapshot = far.create("first").snapshot()
    arguments = {"create": ("second",), "fork": ("first", "second"), "restore": ("second", snapshot)}
    relay.plan = ["cut"]
    getattr(far, way)(*arguments[way], replace=False)
    assert relay.plan == []
    assert [info.name for info in far.sessions()] == ["first", "second"]


def test_a_read_starts_over(relay, far):
    s = far.create(None, {"particles": [{"count": 30_000, "spread": [50, 50, 50]}]})
    relay.plan = ["pass"] * 2 + ["cut"]
    assert np.array_equal(s.state().ids, np.arange(1, 30_001))
    assert relay.plan == []


# It meets a wall a hundred times in each tick, at each odd half of a metre.
RATTLE = {
    "colliders": [{"plane": {"normal": [1, 0, 0]}, "position": [x, 0, 0]} for x in (-1, 1)],
    "particles": [{"velocity": [6000, 0, 0], "radius": 0.5}],
}


@pytest.mark.parametrize("plan", [["cut", "cut"], ["pass", "cut"]])
def test_a_step_whose_reply_is_lost_happens_once(relay, far, plan):
    s = far.create(None, RATTLE)
    relay.plan = plan.copy()
    result = s.step(1, commands={"spawn": {"position": [9, 0, 0]}}, events=True, state=True)
    assert relay.plan == []
    assert (result.tick, result.results[0].first_particle, result.state.ids.tolist()) == (1, 2, [1, 2])
    assert (len(result.events), result.events_dropped) == (100, 0)
    assert (s.info().tick, s.info().particle_count) == (1, 2)


def test_a_long_step_goes_on_and_counts_the_events_that_were_lost(relay, far):
    s = far.create(None, RATTLE)
    relay.plan = (["pass"] * 40 + ["cut"]) * 3
    result = s.step(3000, events=True)
    assert relay.plan == []
    assert result.tick == result.ticks_done == s.info().tick == 3000
    assert len(result.events) + result.events_dropped == 300_000
    assert (np.diff(np.round(result.events["time"] * 6000 - 0.5)) >= 1).all()


def test_a_step_is_settled_with_its_request_id(relay, far, monkeypatch):
    monkeypatch.setattr(carom.retries, "RETRY_FOR", 0)
    s = far.create()
    relay.plan = ["cut"]
    with pytest.raises(carom.UnknownOutcome, match=r"lost the server.*; the outcome is unknown") as raised:
        s.step(5)
    monkeypatch.undo()
    assert s.step(5, request_id=raised.value.request_id).tick == s.info().tick == 5


def test_a_request_that_is_sent_again_by_hand_is_applied_again(server):
    s = server.create()
    request = sessions_pb2.ApplyRequest(session=s.name, commands=[{"spawn": {}}])
    server.call("Sessions/Apply", request)
    server.call("Sessions/Apply", request)
    assert s.info().particle_count == 2


@pytest.mark.parametrize("call", ["info", "state", "step", "reset", "snapshot"])
def test_every_kind_of_call_has_a_deadline(relay, far, call):
    kind = carom.UnknownOutcome if call in ("step", "reset") else carom.DeadlineExceeded
    s = far.create()
    relay.plan = ["drop"]
    far.timeout = 0.1
    with pytest.raises(kind, match=r"within 0\.1 s"):
        getattr(s, call)()


def test_a_spawn_that_loses_the_server_says_what_it_made(relay, far, monkeypatch):
    monkeypatch.setattr(carom.retries, "RETRY_FOR", 0)
    s = far.create()
    relay.plan = ["pass", "cut"]
    positions = np.zeros((250_000, 3))
    with pytest.raises(
        carom.UnknownOutcome, match=r"ids from 1 to \d+, were spawned, and more may have been"
    ):
        s.spawn(positions, positions, radius=np.ones(250_000), mass=np.ones(250_000))


def test_an_unknown_outcome_is_settled_with_its_request_id(relay, far, monkeypatch):
    monkeypatch.setattr(carom.retries, "RETRY_FOR", 0)
    s = far.create()
    relay.plan = ["cut"]
    with pytest.raises(carom.UnknownOutcome) as raised:
        s.spawn_cloud(1)
    monkeypatch.undo()
    assert s.apply({"spawn": {"count": 1}}, request_id=raised.value.request_id).results[0].first_particle == 1
    assert s.info().particle_count == 1


def test_a_deletion_is_not_repeated(relay, far):
    s = far.create()
    relay.plan = ["cut"]
    with pytest.raises(carom.UnknownOutcome):
        s.delete()
    assert far.sessions() == []
