import numpy as np
import pytest

import carom
from carom.v1 import lobby_pb2

FLOOR = {"colliders": [{"name": "floor", "plane": {}}]}


def test_parameters_and_impulses(server):
    s = server.create()
    ball = s.spawn([0, 0, 0], mass=2, radius=1)
    s.set_parameters(gravity=np.array([0, -2, 0]))
    s.impulse(ball, [4, 0, 0], offsets=[0, 1, 0])
    s.step(60)
    state = s.state()
    assert np.allclose(state.positions, [[2, -1, 0]])
    # The angular impulse over a solid ball's 2/5 m r².
    assert np.allclose(state.spins, [[0, 0, -4 / 0.8]])
    assert s.totals().kinetic_energy == pytest.approx(8)


def test_a_batch_is_whole_or_nothing_and_may_wait_for_its_tick(server):
    s = server.create()
    with pytest.raises(carom.NotFound, match=r"^commands\[1\]"):
        s.apply({"spawn": {}}, {"remove_collider": "none"})
    assert s.apply({"spawn": {}}, at_tick=3, request_id="later").scheduled
    assert s.run(4, measure=lambda s: s.info().particle_count).samples == [0, 0, 0, 1, 1]
    assert s.apply({"spawn": {}}, at_tick=3, request_id="later").results[0].first_particle == 1


def test_colliders_are_added_driven_and_removed(server):
    s = server.create()
    lift = s.add_collider(name="lift", box={}, sensor=True)
    s.spawn([0, 3, 0])
    s.drive_collider("lift", [0, 1, 0])
    s.step(60)
    assert np.allclose(s.describe().motions[0].position, [0, 1, 0])
    s.move_collider(lift, [0, 3, 0], seconds=0.5)
    s.step(60)
    assert np.allclose(s.describe().motions[0].position, [0, 3, 0])
    assert s.sensors()["lift"].inside == 1
    s.change_collider("lift", color="#102030")
    assert s.colliders()[lift].color == "#102030"
    s.remove_collider(np.uint32(lift))
    assert s.colliders() == {}


def test_emitters_clouds_and_resets(server):
    s = server.create(None, {"particles": [{"count": 5, "spread": [9, 9, 9]}]})
    start = s.state().positions
    assert s.spawn_cloud(3, spread=[9, 9, 9], speed=2).tolist() == [6, 7, 8]
    s.add_emitter(name="tap", rate=60, particle={"speed": 30})
    s.step(10)
    s.remove_emitter("tap")
    s.step(10)
    assert s.info().particle_count == 18
    s.reset(seed=7)
    assert not np.array_equal(s.state().positions, start)
    s.reset()
    assert np.array_equal(s.state().positions, start)


def test_the_clock(server):
    s = server.create()
    s.set_time_scale(2)
    s.resume()
    with pytest.raises(carom.FailedPrecondition):
        s.step()
    s.pause()
    assert (s.info().paused, s.info().time_scale) == (True, 2)


def test_a_referees_calls(server, root):
    s = server.create("rink", root / "examples/hockey.yaml")
    s.set_counter("red", 3)
    s.add_to_counter("red", -1)
    assert s.counters() == {"red": 2, "blue": 0}
    s.set_metadata({"half time": 2}, title=None)
    assert s.metadata() == {"half time": "2"}
    assert not s.act("red", move={"position": [0.1, 0, 0.8]})
    assert s.act("red", move={"position": [0, 0, -5]})
    ticket = server.call("Lobby/Join", lobby_pb2.JoinRequest(session="rink", name="Ada"))
    assert [member.name for member in s.members()] == ["Ada"]
    s.kick(ticket.member.id)
    assert s.members() == []
    s.end_round("blue")
    assert s.describe().standing.winner == "blue"


def test_queries_have_their_closed_forms(server):
    s = server.create(None, {**FLOOR, "gravity": [0, -2, 0]})
    (ball,) = s.spawn([0, 2, 0], radius=0.5)
    (hit,) = s.cast([0, 5, 0], [0, -1, 0], radius=0.5).hits
    assert (hit["particle"], hit["time"], hit["y"], hit["cy"]) == pytest.approx((ball, 2, 2.5, 3))
    assert s.cast([0, 5, 0], [0, -1, 0], ignore_particle=ball).hits["collider"].tolist() == [1]
    routes = s.cast_many([9, 3, 0], [[4, -3, 0], [0, 1, 0]])
    assert routes[0].hits["time"] == pytest.approx([5], abs=1e-5) and len(routes[1].hits) == 0
    assert np.allclose(s.trace([9, 5, 0], [1, 0, 0], radius=1).position, [11, 1, 0])
    assert [ids.tolist() for ids in s.overlap([0, 1, 0], 1.2)[:2]] == [[ball], [1]]
    totals, overlap = s.query({"totals": {}}, {"overlap": {"position": [0, 9, 0], "radius": 1}})
    assert totals.potential_energy == pytest.approx(4) and len(overlap.particles) == 0
