"""Sends a batch of commands, with the meshes and the scripts that they name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from carom import accuracy
from carom.errors import Error, with_message
from carom.messages import Fields, to_message
from carom.scene import read_mesh_files, read_script_file
from carom.transport import Transport
from carom.uploads import Uploads, upload_inline
from carom.v1 import command_pb2, sessions_pb2


def apply_commands(
    transport: Transport,
    session: str,
    commands: Sequence[command_pb2.Command | Fields],
    at_tick: int | None = None,
    request_id: str = "",
) -> sessions_pb2.ApplyResponse:
    fields = {"session": session, "commands": commands, "at_tick": at_tick, "request_id": request_id}
    request = to_message(sessions_pb2.ApplyRequest, fields)
    uploads = resolve_files(transport, request.commands)
    reply: sessions_pb2.ApplyResponse = transport.call("Sessions/Apply", request, reupload=uploads.reupload)
    warn_of_overlap(reply.results)
    return reply


def warn_of_overlap(results: Iterable[command_pb2.CommandResult]) -> None:
    if any(result.overlapping for result in results):
        accuracy.warn_of_overlap()


def resolve_files(transport: Transport, commands: Iterable[command_pb2.Command]) -> Uploads:
    """Puts the commands' scripts inline, and uploads their meshes."""
    colliders = {}
    for index, command in enumerate(commands):
        if command.HasField("add_collider"):
            colliders[f"commands[{index}].add_collider"] = command.add_collider
        elif command.HasField("change_collider"):
            colliders[f"commands[{index}].change_collider.changes"] = command.change_collider.changes
        elif command.HasField("set_script"):
            read_script_file(command.set_script, f"commands[{index}].set_script")
    read_mesh_files(colliders)
    return upload_inline(transport, colliders)


def apply_command(transport: Transport, session: str, kind: str, fields: Any) -> command_pb2.CommandResult:
    """Sends one command. An error names the field as the caller's keyword, without the batch's prefix."""
    try:
        return apply_commands(transport, session, [{kind: fields}]).results[0]
    except Error as error:
        raise with_message(error, str(error).removeprefix("commands[0].").removeprefix(f"{kind}.")) from None
