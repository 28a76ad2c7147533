"""Commands about many particles, cut into requests that the server takes."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from carom import arrays, errors, wire
from carom.messages import to_message
from carom.transport import Transport
from carom.v1 import command_pb2, sessions_pb2

_COMMANDS_PER_REQUEST = 100_000
# A change may carry a material and two names.
_CHANGES_PER_REQUEST = 10_000
# An id takes at most ten bytes.
_IDS_PER_REQUEST = 1_000_000
# For error messages: the Python argument that each protobuf field comes from.
_ARGUMENTS = {
    "position": "positions",
    "velocity": "velocities",
    "spin": "spins",
    "impulse": "impulses",
    "offset": "offsets",
    "id": "ids",
}


def remove(transport: Transport, session: str, ids: ArrayLike) -> None:
    chosen = arrays.integers("ids", ids, (None,), ()).reshape(-1)

    def fill(request: sessions_pb2.ApplyRequest, part: slice) -> None:
        wire.extend(request.commands.add().remove, "ids", chosen[part])

    _apply_in_chunks(transport, session, len(chosen), _IDS_PER_REQUEST, fill)


def command_each(
    transport: Transport, session: str, kind: str, ids: ArrayLike, **fields: ArrayLike | None
) -> None:
    """Sends a command for each id. A field is one vector for all, or has a row for each."""
    chosen = arrays.integers("ids", ids, (None,), ()).reshape(-1)
    shape = (len(chosen), 3)
    vectors = {
        field: np.broadcast_to(arrays.floats(_ARGUMENTS[field], value, shape, (3,)), shape)
        for field, value in fields.items()
        if value is not None
    }

    def fill(request: sessions_pb2.ApplyRequest, part: slice) -> None:
        wire.extend_commands(request, kind, chosen[part], {name: v[part] for name, v in vectors.items()})

    _apply_in_chunks(transport, session, len(chosen), _COMMANDS_PER_REQUEST, fill)


def change_each(
    transport: Transport,
    session: str,
    ids: ArrayLike,
    radius: ArrayLike | None,
    mass: ArrayLike | None,
    shared: dict[str, Any],
) -> None:
    """Sends a change_particle for each id. The radius and the mass are one for all, or one for each."""
    chosen = arrays.integers("ids", ids, (None,), ()).reshape(-1)
    template = to_message(command_pb2.ChangeParticle, shared)
    columns = {
        name: np.broadcast_to(arrays.floats(name, value, chosen.shape, ()), chosen.shape)
        for name, value in (("radius", radius), ("mass", mass))
        if value is not None
    }

    def fill(request: sessions_pb2.ApplyRequest, part: slice) -> None:
        for row in range(len(chosen))[part]:
            change = request.commands.add().change_particle
            change.CopyFrom(template)
            change.id = int(chosen[row])
            for name, values in columns.items():
                setattr(change, name, float(values[row]))

    _apply_in_chunks(transport, session, len(chosen), _CHANGES_PER_REQUEST, fill)


def _apply_in_chunks(
    transport: Transport,
    session: str,
    total: int,
    size: int,
    fill: Callable[[sessions_pb2.ApplyRequest, slice], None],
) -> None:
    for start in range(0, total, size):
        request = sessions_pb2.ApplyRequest(session=session)
        fill(request, slice(start, start + size))
        try:
            transport.call("Sessions/Apply", request)
        except errors.Error as error:
            message = str(error).removeprefix("commands[0].remove.")
            # These three are one for all particles, so an index would mislead.
            message = re.sub(r"^commands\[\d+\]\.change_particle\.(?=material|group|color)", "", message)
            if path := re.match(r"commands\[(\d+)\]\.\w+\.(\w+)", message):
                message = f"{_ARGUMENTS.get(path[2], path[2])}[{start + int(path[1])}]{message[path.end() :]}"
            outcome = f" (the first {start} of {total} were applied)" if start else ""
            raise errors.with_message(error, message + outcome) from None
