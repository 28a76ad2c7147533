import numpy as np
import pytest

import carom
from carom.v1 import sessions_pb2

GAS = {
    "colliders": [{"box": {"half_extents": [1, 1, 1]}, "hollow": True}],
    "particles": [{"count": 50, "spread": [0.8, 0.8, 0.8], "speed": 3}],
}


def names(server):
    return [info.name for info in server.sessions()]


def create_as_a_stranger(server, name):
    server.call("Sessions/CreateSession", sessions_pb2.CreateSessionRequest(session=name, paused=True))


@pytest.mark.parametrize("way", ["create", "fork", "restore"])
def test_a_block_deletes_its_session_even_after_a_reset_and_an_error(server, way):
    snapshot = server.create("first").snapshot()
    arguments = {"create": ("second",), "fork": ("first", "second"), "restore": ("second", snapshot)}
    with pytest.raises(ZeroDivisionError), getattr(server, way)(*arguments[way]) as s:
        s.reset()
        raise ZeroDivisionError
    assert names(server) == ["first"]


def test_a_cell_can_be_run_again(server):
    def cell():
        s = carom.connect(server.address).create("gas", GAS)
        s.reset()
        s.step(10)
        return s

    old, new = cell(), cell()
    old.close()
    assert new.info().tick == 10
    with pytest.raises(carom.InvalidArgument, match="drag"):
        server.create("gas", {"drag": -1})
    with pytest.raises(carom.AlreadyExists):
        server.create("gas", replace=False)
    assert new.info().tick == 10


def test_a_strangers_session_is_replaced_only_when_asked(server):
    create_as_a_stranger(server, "theirs")
    with pytest.raises(carom.AlreadyExists, match="replace=True"):
        server.create("theirs", GAS)
    with server.session("theirs") as s:
        assert s.info().particle_count == 0
    assert names(server) == ["theirs"]
    assert server.create("theirs", GAS, replace=True).info().particle_count == 50


@pytest.mark.parametrize("again", ["close", "create"])
def test_a_stranger_who_has_taken_the_name_since_is_left_alone(server, again):
    s = server.create("table", GAS)
    server.call("Sessions/DeleteSession", sessions_pb2.DeleteSessionRequest(session="table"))
    create_as_a_stranger(server, "table")
    if again == "close":
        s.close()
    else:
        with pytest.raises(carom.AlreadyExists):
            server.create("table", GAS)
    assert server.session("table").info().particle_count == 0


def test_a_deleted_session_is_not_found(server):
    with server.create("brief") as s:
        s.delete()
    with pytest.raises(carom.NotFound, match='there is no session named "brief"'):
        server.session("brief")


def test_forks_and_snapshots_continue_bit_for_bit(server, tmp_path):
    s = server.create("gas", GAS)
    s.step(20)
    s.save(tmp_path / "gas.carom")
    copies = [s.fork(), server.restore(None, tmp_path / "gas.carom"), server.restore(None, s.snapshot())]
    for each in (s, *copies):
        each.step(20)
    for copy in copies:
        assert np.array_equal(copy.state().positions, s.state().positions)
        assert (copy.state().hash, copy.state().tick) == (s.state().hash, 40)
    assert [path.name for path in tmp_path.iterdir()] == ["gas.carom"]
    with pytest.raises(carom.InvalidArgument, match="not a Carom snapshot"):
        server.restore(None, b"something else entirely")
    with pytest.raises(carom.InvalidArgument, match=r"^name: "):
        s.fork("gas")


def test_a_list_is_filtered_and_spans_pages(server):
    labels = {f"{index:064}": "x" * 64 for index in range(15)}
    for index in range(520):
        server.create(f"s{index:03}", {"labels": {**labels, "odd": index % 2}})
    assert server.call("Sessions/ListSessions", sessions_pb2.ListSessionsRequest()).next_page_token
    assert names(server) == [f"s{index:03}" for index in range(520)]
    assert len(server.sessions({"odd": "1"})) == 260
    assert server.sessions(free_seat=True) == []
