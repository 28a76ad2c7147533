"""The interface of one session. Its methods delegate to the modules that do the work."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import (
    arrays,
    bulk_commands,
    bulk_spawn,
    errors,
    forces,
    frames,
    lifecycle,
    ownership,
    stepping,
    viewer,
)
from carom.commands import apply_command, apply_commands
from carom.live import Stream
from carom.messages import Fields, to_message, with_changes
from carom.player import Player, join
from carom.progress import Progress, ProgressMeter
from carom.queries import Overlap, Route, cast_many, query, query_one, with_reach
from carom.reprs import counted
from carom.state import State
from carom.stepping import Filter, Run, StepResult
from carom.transport import Transport, new_request_id
from carom.v1 import command_pb2, lobby_pb2, query_pb2, scene_pb2, sessions_pb2, state_pb2

_REPR_SECONDS = 2.0


@dataclass(frozen=True)
class Verification:
    """How a copy ran from a session's checkpoint through its journal. True if every tick agrees."""

    # The tick of the checkpoint, and the tick that the copy reached. A reset may lie between them.
    first_tick: int
    last_tick: int
    ticks: int
    batches: int
    # The first tick whose hash is not the journal's, where the copy stopped.
    differs_at: int | None
    # The copy's state hash at `last_tick`.
    hash: str

    def __bool__(self) -> bool:
        return self.differs_at is None


class Session:
    """A handle on a session, from a Connection's `create`, `fork`, `restore` or `session`.

    The keywords of commands and queries are the fields of the messages in command.proto, scene.proto and
    query.proto. A query also takes the fields of Reach.
    """

    def __init__(self, connection: Transport, name: str, owned: ownership.OwnedSession | None = None) -> None:
        if not isinstance(name, str):
            raise errors.InvalidArgument(f"name: must be text, not {type(name).__name__}")
        self.connection = connection
        self.name = name
        # The latest run, even if Ctrl-C or an error cut it short.
        self.last_run: Run | None = None
        self._owned = owned

    # Reading

    def state(self, columns: str | Iterable[str] = (), *, groups: str | Iterable[str] = ()) -> State:
        """Every particle in full precision. `columns`, such as "positions", and `groups` ask for less."""
        request = sessions_pb2.GetStateRequest(session=self.name, arrays=arrays.selection(columns, groups))
        replies = self.connection.read("Sessions/GetState", request)
        return State(replies)

    def describe(self) -> sessions_pb2.GetSessionResponse:
        """All but the particles: info, setting, motions, sensors, standing, metadata and members."""
        request = sessions_pb2.GetSessionRequest(session=self.name)
        reply: sessions_pb2.GetSessionResponse = self.connection.call("Sessions/GetSession", request)
        return reply

    def info(self) -> state_pb2.SessionInfo:
        return self.describe().info

    def colliders(self) -> dict[int, scene_pb2.Collider]:
        """By id, as they were placed. `collider_states` has where they are now."""
        return {placed.id: placed.collider for placed in self.describe().setting.colliders}

    def collider_states(self) -> dict[str | int, forces.ColliderState]:
        """Each collider's pose, velocities, force and torque, by its name, or by its id if it has none."""
        return forces.collider_states(self.connection, self.name)

    def triangle_forces(self) -> NDArray[np.void]:
        """A row for each triangle that bore a force in the latest tick, of meshes with `triangle_forces`."""
        return forces.triangle_forces(self.connection, self.name)

    def contacts(self) -> NDArray[np.void]:
        """A row for each lasting contact that bears a load, with the force on its `particle`."""
        return forces.contacts(self.connection, self.name)

    def sensors(self) -> dict[str | int, state_pb2.SensorCount]:
        """What each sensor has counted, by its name, or by its id if it has none."""
        reply = self.describe()
        names = {placed.id: placed.collider.name for placed in reply.setting.colliders}
        return {names[sensor.id] or sensor.id: sensor for sensor in reply.sensors}

    def counters(self) -> dict[str, int]:
        return {counter.name: counter.value for counter in self.describe().standing.counters}

    def standing(self) -> state_pb2.Standing:
        """The counters and the round's result, the status line and the card, and each seat's rights."""
        return self.describe().standing

    def metadata(self) -> dict[str, str]:
        return dict(self.describe().metadata)

    def members(self) -> list[state_pb2.Member]:
        return list(self.describe().members)

    # Commands

    def apply(
        self, *commands: command_pb2.Command | Fields, at_tick: int | None = None, request_id: str = ""
    ) -> sessions_pb2.ApplyResponse:
        """Applies commands such as {"set_parameters": {"drag": 1}} in order, whole or not at all."""
        return apply_commands(self.connection, self.name, commands, at_tick, request_id)

    def spawn(
        self,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        radius: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        spin: ArrayLike | None = None,
        group: ArrayLike | None = None,
        color: ArrayLike | None = None,
        material: bulk_spawn.Materials = None,
        lifetime: ArrayLike | None = None,
    ) -> arrays.Ids:
        """Spawns a particle for each row of `positions`, and returns their ids.

        Every other argument is one value for all, or has one for each. So is each key of a `material`.
        A spawn that is refused or interrupted part-way removes what it has made.
        """
        numbers = {
            "velocities": velocities,
            "radius": radius,
            "mass": mass,
            "spin": spin,
            "lifetime": lifetime,
        }
        particles = bulk_spawn.NewParticles(positions, numbers, group, color, material)
        return bulk_spawn.spawn(self.connection, self.name, particles)

    def spawn_cloud(self, count: int, **fields: Any) -> arrays.Ids:
        """Has the server place a seeded cloud, from the keys of a scene's particle. Returns the ids."""
        result = self._command("spawn", {"count": count, **fields})
        return np.arange(result.particle_count, dtype=np.uint64) + np.uint64(result.first_particle)

    def remove(self, ids: ArrayLike) -> None:
        bulk_commands.remove(self.connection, self.name, ids)

    def remove_group(self, group: str) -> int:
        """Returns how many particles were removed."""
        return self._command("remove", {"group": group}).particle_count

    def remove_all(self) -> int:
        """Returns how many particles were removed."""
        return self._command("remove", {"all": True}).particle_count

    def set_state(
        self,
        ids: ArrayLike,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        spins: ArrayLike | None = None,
    ) -> None:
        """Moves particles without sweeping them. Each vector is one for all, or has a row for each id."""
        bulk_commands.command_each(
            self.connection, self.name, "set_state", ids, position=positions, velocity=velocities, spin=spins
        )

    def impulse(self, ids: ArrayLike, impulses: ArrayLike, offsets: ArrayLike | None = None) -> None:
        """Strikes particles, in N·s, at `offsets` from their centres."""
        bulk_commands.command_each(
            self.connection, self.name, "impulse", ids, impulse=impulses, offset=offsets
        )

    def change_particle(
        self,
        ids: ArrayLike,
        *,
        radius: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        material: scene_pb2.Material | Fields | None = None,
        group: str | None = None,
        color: str | None = None,
    ) -> None:
        """Changes one particle or many, which keep their ids. `radius` and `mass` may have one for each."""
        shared = {"material": material, "group": group, "color": color}
        bulk_commands.change_each(self.connection, self.name, ids, radius, mass, shared)

    def set_parameters(self, **parameters: Any) -> None:
        """Changes gravity, wind, drag, air, max_speed, plane_lock, periodic, precision, pairs or fields."""
        self._command("set_parameters", parameters)

    def set_force(self, group: str, force: ArrayLike | None = None, torque: ArrayLike | None = None) -> None:
        """Holds a force and a torque on every ball of a group. With neither, it lets go."""
        self._command("set_force", {"group": group, "force": force, "torque": torque})

    def add_collider(self, collider: scene_pb2.Collider | Fields | None = None, **fields: Any) -> int:
        """Takes a collider, or its keys, or both. Returns its id."""
        return self._command(
            "add_collider", with_changes(scene_pb2.Collider, collider or {}, fields)
        ).collider

    def change_collider(self, collider: str | int, **changes: Any) -> None:
        """Changes or teleports the collider with this name or id."""
        self._command("change_collider", {"collider": collider, "changes": changes})

    def drive_collider(
        self,
        collider: str | int,
        velocity: ArrayLike | None = None,
        angular_velocity: ArrayLike | None = None,
    ) -> None:
        """Sets a collider moving. With neither velocity, it stops."""
        fields = {"collider": collider, "velocity": velocity, "angular_velocity": angular_velocity}
        self._command("drive_collider", fields)

    def move_collider(self, collider: str | int, position: ArrayLike | None = None, **target: Any) -> None:
        """Sweeps a collider to a pose. `target` has rotation, seconds, max_speed and max_angular_speed."""
        self._command("drive_collider", {"collider": collider, "target": {"position": position, **target}})

    def remove_collider(self, collider: str | int) -> None:
        self._command("remove_collider", collider)

    def add_emitter(self, emitter: scene_pb2.Emitter | Fields | None = None, **fields: Any) -> int:
        """Takes an emitter, or its keys, or both. Returns its id."""
        return self._command("add_emitter", with_changes(scene_pb2.Emitter, emitter or {}, fields)).emitter

    def remove_emitter(self, emitter: str | int) -> None:
        self._command("remove_emitter", emitter)

    def reset(self, seed: int | None = None) -> None:
        """Returns to the scene at tick 0. `seed` takes the place of the scene's."""
        self._command("reset", {"seed": seed})

    def pause(self) -> None:
        self._command("set_clock", {"paused": True})

    def resume(self) -> None:
        """Lets the session run in real time."""
        self._command("set_clock", {"paused": False})

    def set_time_scale(self, time_scale: float) -> None:
        self._command("set_clock", {"time_scale": time_scale})

    def act(self, seat: str, **intent: Any) -> bool:
        """Does one intent for a seat, as strike={...} or message="go". Returns whether it was limited."""
        return self._command("act", {"seat": seat, "intent": intent}).limited

    def set_counter(self, name: str, value: int) -> None:
        self._command("change_counter", {"name": name, "set": value})

    def add_to_counter(self, name: str, amount: int = 1) -> None:
        self._command("change_counter", {"name": name, "add": amount})

    def set_metadata(self, entries: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """An empty value or None removes its key. Other keys stay."""
        merged = {key: "" if value is None else value for key, value in {**(entries or {}), **more}.items()}
        self._command("set_metadata", {"entries": merged})

    def end_round(self, winner: str = "", restart_after: float | None = None) -> None:
        self._command("end_round", {"winner": winner, "restart_after": restart_after})

    def change_seat(self, seat: str = "", **changes: Any) -> None:
        """Changes the rights, status, stand_in or camera of a seat, or without one of every seat."""
        self._command("change_seat", {"seat": seat, **changes})

    def set_display(self, **changes: Any) -> None:
        """Changes the status, camera or card that every viewer shows."""
        self._command("set_display", changes)

    def set_script(self, source: str = "", **fields: Any) -> None:
        """Replaces the script by Lua's `source`, or by a `file`. With neither, it takes the script away."""
        self._command("set_script", {"source": source, **fields})

    def set_players(self, *players: command_pb2.SetPlayers.Player | Fields) -> None:
        """Tells the script who is seated, as {"seat": "red", "name": "Ada"}, where nobody has joined."""
        self._command("set_players", {"players": players})

    def kick(self, member: int) -> None:
        """Removes the member with this id from the session."""
        request = to_message(lobby_pb2.LeaveRequest, {"session": self.name, "member": member})
        self.connection.call("Lobby/Leave", request)

    # Queries

    def query(self, *queries: query_pb2.Query | Fields) -> list[Route | Overlap | query_pb2.Totals]:
        """Answers up to 10,000 queries, such as {"cast": {...}}, all about one tick."""
        return query(self.connection, self.name, queries)

    def cast(self, origin: ArrayLike, direction: ArrayLike, **options: Any) -> Route:
        """Sends a ray, or with `radius` a ball, in a straight line."""
        return self._query("cast", {"origin": origin, "direction": direction, **with_reach(options)})

    def cast_many(self, origins: ArrayLike, directions: ArrayLike, **options: Any) -> list[Route]:
        """As `cast`, for up to 10,000 rows. Either argument may be one vector for all."""
        return cast_many(self.connection, self.name, origins, directions, options)

    def trace(self, position: ArrayLike, velocity: ArrayLike, **options: Any) -> Route:
        """Throws a ball under the session's gravity, with no drag or friction."""
        return self._query("trace", {"position": position, "velocity": velocity, **with_reach(options)})

    def overlap(self, position: ArrayLike, radius: float) -> Overlap:
        """The ids of what a sphere touches, sensors included."""
        return self._query("overlap", {"position": position, "radius": radius})

    def totals(self) -> query_pb2.Totals:
        """Counts, mass, energies, momenta and pressure, over all particles, and the energy of the parts."""
        return self._query("totals", {})

    # Stepping

    def step(
        self,
        ticks: int = 1,
        *,
        commands: stepping.Commands | None = None,
        state: bool | str | Iterable[str] | None = False,
        colliders: bool = False,
        events: Filter = None,
        until_event: Filter = None,
        until_rest: bool = False,
        progress: Progress = False,
        request_id: str | None = None,
    ) -> StepResult:
        """Takes up to `ticks` ticks. Ctrl-C stops the session too, at the end of a tick.

        `commands` are applied first, as by `apply`. With `state`, which is True or names columns, and with
        `colliders`, the result has those after the last tick. A filter is True, or a dict with any of groups,
        types and min_impulse.
        """
        request = stepping.step_request(
            self.name, ticks, events, until_event, until_rest, commands=commands, request_id=request_id
        )
        stepping.ask_for_state(request, state, colliders)
        with ProgressMeter(progress, request.ticks) as meter:
            return stepping.step(self.connection, request, meter, 0)

    def run(
        self,
        ticks: int,
        *,
        every: int = 1,
        measure: Callable[[Session], Any] | None = None,
        output: frames.Paths | None = None,
        events: Filter = None,
        until_event: Filter = None,
        until_rest: bool = False,
        progress: Progress = False,
    ) -> Run:
        """As `step`, but samples `measure(session)` at the start, after each `every` ticks and at the end.

        Each sampled tick is also written to `output`, as by `trajectory`. By default a sample is the whole
        state, or with `output` none is kept. After Ctrl-C, `last_run` has what was gathered.
        """
        request = stepping.step_request(self.name, ticks, events, until_event, until_rest)
        every = arrays.count("every", every, least=1)
        if measure is not None and not callable(measure):
            raise errors.InvalidArgument("measure: must be a function that takes the session")
        if measure is None and output is None:
            measure = type(self).state
        with contextlib.ExitStack() as files:
            trajectory = None if output is None else files.enter_context(self.trajectory(output))

            def sample() -> list[Any]:
                # The measure goes first, so that one that fails does not cost an earlier run its files.
                samples = [] if measure is None else [measure(self)]
                if trajectory is not None:
                    trajectory.write()
                return samples

            if trajectory is not None:
                # Nor must a run that is refused.
                stepping.check_step(self.connection, request)
            info = self.info()
            run = self.last_run = Run(info.tick_rate)
            stepping.run(self.connection, request, run, info.tick, every, sample, progress)
        return run

    # Showing and exporting

    def trajectory(self, output: frames.Paths) -> frames.Trajectory:
        """A writer of frames to one file or several: extended XYZ for .xyz or .extxyz, and VTK for .pvd."""
        return frames.Trajectory(self.connection, self.name, output)

    def picture(self, width: int = 640, height: int = 480, *, seat: str = "") -> NDArray[np.uint8]:
        """Draws the present tick in plain colours, as an array of the shape (height, width, 3)."""
        sides = arrays.count("width", width, least=1), arrays.count("height", height, least=1)
        size = frames.picture_size("width and height", sides)
        with contextlib.closing(frames.Painter(self.connection, self.name, size, seat)) as painter:
            return painter.draw(self.name)

    def show(self, height: int = 480, *, url: str | None = None, token: str | None = None) -> viewer.View:
        """Shows the live viewer in a notebook's cell. The result has its `url`.

        `url` is where the browser reaches the server's web port, if not where Python reaches the server. On a
        server with tokens the page asks for one, unless you give a `token`, which the notebook then holds.
        """
        self.info()
        view = viewer.view(self.connection, self.name, height, url, token)
        view.display()
        return view

    # Snapshots, streams and lifetime

    def snapshot(self) -> bytes:
        """The bytes of a snapshot file, for `Connection.restore`."""
        replies = self.connection.read(
            "Sessions/SaveSession", sessions_pb2.SaveSessionRequest(session=self.name)
        )
        return b"".join(reply.chunk for reply in replies)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a snapshot file. An older file stays until the new one is whole."""
        data = self.snapshot()
        partial = Path(f"{os.fspath(path)}.{new_request_id()[:8]}.partial")
        try:
            with partial.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)

    def fork(
        self,
        name: str | None = None,
        *,
        paused: bool = True,
        ephemeral: bool = False,
        idle_timeout: float = 0,
        replace: bool | None = None,
    ) -> Session:
        """A new session that continues bit for bit from this one."""
        options = lifecycle.Options(paused, ephemeral, idle_timeout, replace)
        owned = lifecycle.fork(self.connection, self.name, name, options)
        return Session(self.connection, owned.name, owned)

    def verify(self, timeout: float | None = None) -> Verification:
        """Has the server run a stored session again from its checkpoint, and compare every tick."""
        request = sessions_pb2.VerifySessionRequest(session=self.name)
        run = self.connection.call("Sessions/VerifySession", request, timeout)
        differs_at = run.differs_at if run.HasField("differs_at") else None
        return Verification(run.first_tick, run.last_tick, run.ticks, run.batches, differs_at, run.hash)

    def follow(self, **options: Any) -> Stream:
        """The live stream, for `for` and `async for`. See `carom.live.Stream`."""
        return Stream(self.connection, self.name, **options)

    def join(self, **options: Any) -> Player:
        """Takes a seat. See `carom.player.join`."""
        return join(self.connection, self.name, **options)

    def delete(self) -> None:
        """Deletes the session of this name, whoever made it."""
        lifecycle.delete(self.connection, self.name)

    def close(self) -> None:
        """Deletes the session if this handle made it, and no other has taken its name since."""
        if not self.connection.closed:
            ownership.release(self.connection, self.name, self._owned)

    def __enter__(self) -> Session:
        return self

    def __exit__(self, exception: object, *details: object) -> None:
        # A failure to clean up must not hide the failure that ended the block.
        with contextlib.suppress(*([errors.Error] if exception else [])):
            self.close()

    def __repr__(self) -> str:
        return f"<carom.Session {self.name!r} at {self.connection.address}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """For IPython. Unlike `repr`, which debuggers and logs call freely, it asks the server."""
        try:
            request = sessions_pb2.GetSessionRequest(session=self.name)
            info = self.connection.call("Sessions/GetSession", request, _REPR_SECONDS, retry=False).info
        except errors.Error as error:
            printer.text(f"{repr(self)[:-1]}: {error}>")
            return
        clock = "paused" if info.paused else "waiting for players" if info.waiting else "running"
        things = f"{counted(info.particle_count, 'particle')}, {counted(info.collider_count, 'collider')}"
        printer.text(
            f"{repr(self)[:-1]}: {clock} at tick {info.tick} ({info.tick / info.tick_rate:g} s), {things}>"
        )

    def _command(self, kind: str, fields: Any) -> command_pb2.CommandResult:
        return apply_command(self.connection, self.name, kind, fields)

    def _query(self, kind: str, fields: Fields) -> Any:
        return query_one(self.connection, self.name, kind, fields)
