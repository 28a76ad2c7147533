"""The methods of a Session that change it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from carom import accuracy, arrays, meshes, spawning
from carom.errors import Error, reworded
from carom.messages import Fields, amended, to_message
from carom.scene import read_mesh_files
from carom.v1 import command_pb2, lobby_pb2, scene_pb2, sessions_pb2

if TYPE_CHECKING:
    from carom.connection import Connection


class Commands:
    """Keyword arguments are the fields of the messages in command.proto and scene.proto."""

    connection: Connection
    name: str

    def apply(
        self, *commands: command_pb2.Command | Fields, at_tick: int | None = None, request_id: str = ""
    ) -> sessions_pb2.ApplyResponse:
        """Applies commands such as {"set_parameters": {"drag": 1}} in order, whole or not at all."""
        fields = {"session": self.name, "commands": commands, "at_tick": at_tick, "request_id": request_id}
        request = to_message(sessions_pb2.ApplyRequest, fields)
        colliders = {}
        for index, command in enumerate(request.commands):
            if command.HasField("add_collider"):
                colliders[f"commands[{index}].add_collider"] = command.add_collider
            elif command.HasField("change_collider"):
                colliders[f"commands[{index}].change_collider.changes"] = command.change_collider.changes
        read_mesh_files(colliders)
        uploads = meshes.upload_inline(self.connection, colliders)
        reply: sessions_pb2.ApplyResponse = self.connection.call(
            "Sessions/Apply", request, mend=uploads.repeat
        )
        if any(result.overlapping for result in reply.results):
            accuracy.warn_of_overlap()
        return reply

    def spawn(
        self,
        positions: ArrayLike,
        velocities: ArrayLike | None = None,
        *,
        radius: ArrayLike | None = None,
        mass: ArrayLike | None = None,
        spin: ArrayLike | None = None,
        group: str | None = None,
        color: str | None = None,
        material: scene_pb2.Material | Fields | None = None,
        lifetime: float | None = None,
    ) -> arrays.Ids:
        """Spawns a particle for each row of `positions`, and returns their ids.

        `velocities`, `radius` and `mass` are one value for all, or have one for each. A spawn that is
        refused or interrupted part-way removes what it has made.
        """
        shared = {"spin": spin, "group": group, "color": color, "material": material, "lifetime": lifetime}
        return spawning.spawn(self.connection, self.name, positions, velocities, radius, mass, shared)

    def spawn_cloud(self, count: int, **fields: Any) -> arrays.Ids:
        """Has the server place a seeded cloud, from the keys of a scene's particle. Returns the ids."""
        result = self._command("spawn", {"count": count, **fields})
        return np.arange(result.particle_count, dtype=np.uint64) + np.uint64(result.first_particle)

    def remove(self, ids: ArrayLike) -> None:
        spawning.remove(self.connection, self.name, ids)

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
        spawning.command_each(
            self.connection, self.name, "set_state", ids, position=positions, velocity=velocities, spin=spins
        )

    def impulse(self, ids: ArrayLike, impulses: ArrayLike, offsets: ArrayLike | None = None) -> None:
        """Strikes particles, in N·s, at `offsets` from their centres."""
        spawning.command_each(self.connection, self.name, "impulse", ids, impulse=impulses, offset=offsets)

    def set_parameters(self, **parameters: Any) -> None:
        """Changes gravity, wind, drag, air, max_speed, plane_lock, precision, pairs or fields."""
        self._command("set_parameters", parameters)

    def add_collider(self, collider: scene_pb2.Collider | Fields | None = None, **fields: Any) -> int:
        """Takes a collider, or its keys, or both. Returns its id."""
        return self._command("add_collider", amended(scene_pb2.Collider, collider or {}, fields)).collider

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
        return self._command("add_emitter", amended(scene_pb2.Emitter, emitter or {}, fields)).emitter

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
        """Does one of move={...}, spawn={...} and strike={...} for a seat. Returns whether it was limited."""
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

    def kick(self, member: int) -> None:
        """Takes the place of the member with this id away."""
        request = to_message(lobby_pb2.LeaveRequest, {"session": self.name, "member": member})
        self.connection.call("Lobby/Leave", request)

    def _command(self, kind: str, fields: Any) -> command_pb2.CommandResult:
        try:
            return self.apply({kind: fields}).results[0]
        except Error as error:
            raise reworded(error, str(error).removeprefix("commands[0].").removeprefix(f"{kind}.")) from None
