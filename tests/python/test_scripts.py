"""Scenes with a script and art, and the acts, commands and events that are made for scripts."""

import hashlib

import numpy as np
import pytest

import carom
from carom import EventType
from carom.v1 import assets_pb2
from live_support import frames_until

ECHO = """
function on_act(seat, intent) if intent.message == "rude" then return "Mind your words" end end
function on_event(event)
  if event.type == "joined" then carom.apply{set_display = {status = "Hello, " .. event.member.name}} end
  if event.type == "message" then print(event.text) end
end"""
HINGE = {"axis": [0, 1, 0], "inertia": 1, "motor": {"max_force": 1000}}
WORKSHOP = {
    "colliders": [{"name": "door", "box": {}, "position": [0, 9, 0], "hinge": HINGE}],
    "particles": [{"group": "cue"}],
    "seats": [
        {
            "name": "left",
            "colliders": [{"name": "door", "max_angular_speed": 10}],
            "strikes": [{"group": "cue", "max_impulse": 4}],
            "places": [{"group": "cue"}],
            "steers": [{"group": "cue", "max_force": 2}],
            "messages": {"rate": 1000},
        }
    ],
    "script": {"source": ECHO},
}


def test_a_player_places_steers_drives_and_talks(server):
    session = server.create(None, WORKSHOP, paused=False)
    with session.join(name="Ada", events=True) as player:
        assert frames_until(player, lambda frame: frame.status)[-1].status == "Hello, Ada"
        assert player.place(1, [3, 0, 0]).wait().error == ""
        assert session.state().positions.tolist() == [[3, 0, 0]]
        assert player.message("rude").wait().reason == "Mind your words"
        with pytest.raises(carom.InvalidArgument, match="200 bytes"):
            player.message("é" * 101)
        player.message("hello")
        player.strike(1, [2, 0, 0])
        player.drive(30)
        assert player.steer([0, 0, 5]).wait().result.limited
        frames = frames_until(player, lambda frame: frame.particles.velocities[0, 2] > 1)
        assert session.collider_states()["door"].joint_position == pytest.approx(30, abs=0.1)
    notices = {each.type: each for frame in frames for each in frame.notices}
    assert (notices[EventType.MESSAGE].text, notices[EventType.PRINT].text) == ("hello", "hello")
    assert (notices[EventType.STRIKE].seat, notices[EventType.STRIKE].impulse) == ("left", 2)
    assert not any(len(frame.events) for frame in frames)


def test_commands_change_what_seats_may_do_and_see(server):
    session = server.create(None, WORKSHOP)
    session.set_players({"seat": "left", "name": "Bo", "id": 1})
    session.set_force("cue", [0, 0, 3])
    session.step(60)
    np.testing.assert_allclose(session.state().velocities, [[0, 0, 3]])
    assert session.standing().status == "Hello, Bo"
    session.change_seat("left", rights={"strike": False}, status="Wait", stand_in="Robo")
    session.set_display(status="", card={"rows": [{"cells": ["Hole", "1"]}]})
    with pytest.raises(carom.Error, match="strike"):
        session.act("left", strike={"particle": 1, "impulse": [1, 0, 0]})
    with session.follow() as stream:
        frame = stream.next()
    assert (frame.status, frame.card) == ("", [["Hole", "1"]])
    seat = frame.seats["left"]
    assert (seat.rights.strike, seat.rights.place, seat.status, seat.stand_in) == (
        False,
        True,
        "Wait",
        "Robo",
    )


def test_a_step_gives_notices_beside_its_array_and_stops_at_rest(server):
    session = server.create(None, WORKSHOP)
    session.add_collider(plane={"normal": [1, 0, 0]}, position=[0.1, 0, 0])
    session.apply(
        {"act": {"seat": "left", "intent": {"strike": {"particle": 1, "impulse": [2, 0, 0]}}}}, at_tick=1
    )
    session.apply({"set_state": {"id": 1, "velocity": [0, 0, 0]}}, at_tick=5)
    result = session.step(60, events={"types": ["impact", "strike"]}, until_event={"types": "rest"})
    assert (result.stop, result.stop_event["type"]) == ("event", EventType.REST)
    assert result.events[["type", "particle"]].tolist() == [(EventType.IMPACT, 1)]
    assert [(each.type, each.seat) for each in result.notices] == [(EventType.STRIKE, "left")]


@pytest.mark.parametrize("form", ["file", "dict"])
def test_a_script_and_art_come_from_files(server, tmp_path, monkeypatch, form):
    (tmp_path / "game").mkdir()
    source = "function on_start()\n  carom.apply{set_display = {status = 'Prêt'}}\nend"
    (tmp_path / "game/rules.lua").write_text(source, encoding="utf-8-sig", newline="\r\n")
    art = np.random.default_rng(1).bytes(1_500_000)
    (tmp_path / "game/bäll.png").write_bytes(art)
    scene = {"script": {"file": "rules.lua"}, "looks": {"balls": [{"texture": {"file": "bäll.png"}}, {}]}}
    (tmp_path / "game/scene.yaml").write_text(str(scene))
    monkeypatch.chdir(tmp_path if form == "file" else tmp_path / "game")
    loaded = carom.load_scene("game/scene.yaml" if form == "file" else scene)
    assert loaded.script.source == source

    monkeypatch.chdir("/")
    session = server.create(None, loaded)
    assert session.standing().status == "Prêt"
    painted, plain = session.describe().setting.looks.balls
    assert painted.texture.hash == hashlib.sha256(b"\xff" * 8 + art).hexdigest()
    assert not plain.HasField("texture")
    chunks = server.read("Assets/GetAsset", assets_pb2.AssetRequest(hash=painted.texture.hash))
    assert b"".join(chunk.data for chunk in chunks) == art


def test_a_script_is_replaced_and_removed(server, tmp_path):
    session = server.create(None, WORKSHOP)
    (tmp_path / "new.lua").write_text("function on_act() return 'No' end")
    session.set_script(file=tmp_path / "new.lua")
    with pytest.raises(carom.Error, match="No"):
        session.act("left", message="hello")
    with pytest.raises(carom.InvalidArgument, match="line 2"):
        session.set_script("\nif then")
    session.set_script()
    session.act("left", place={"particle": 1, "position": [1, 0, 0]})
    assert session.state().positions.tolist() == [[1, 0, 0]]


def test_a_bad_file_is_named_by_its_key(server, tmp_path):
    with (tmp_path / "huge.glb").open("wb") as huge:
        huge.truncate(1 << 30)
    for scene, message in (
        ({"script": {"file": "missing.lua"}}, r"script\.file: .*missing\.lua"),
        ({"looks": {"sounds": [{"asset": {"file": "missing.wav"}}]}}, r"looks\.sounds\[0\]\.asset\.file: "),
        ({"looks": {"models": [{"asset": {"file": tmp_path / "huge.glb"}}]}}, r"looks\.models\[0\].*16 MiB"),
    ):
        with pytest.raises(carom.InvalidArgument, match=f"^{message}"):
            server.create(None, scene)
