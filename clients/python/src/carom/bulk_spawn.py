"""Spawns particles from arrays, in requests that the server takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import arrays, errors, wire
from carom.bulk_commands import remove
from carom.messages import Fields, to_message
from carom.transport import CHUNK_BYTES, MAX_REQUEST_BYTES, Transport, new_request_id
from carom.v1 import command_pb2, scene_pb2, sessions_pb2

Materials: TypeAlias = "scene_pb2.Material | Fields | Sequence[scene_pb2.Material | Fields] | None"

# For each argument of numbers: its field in Spawn, its column in SpawnBatch, and the shape of one value.
_NUMBERS: dict[str, tuple[str, str, tuple[int, ...]]] = {
    "positions": ("position", "positions", (3,)),
    "velocities": ("velocity", "velocities", (3,)),
    "spin": ("spin", "spins", (3,)),
    "radius": ("radius", "radii", ()),
    "mass": ("mass", "masses", ()),
    "lifetime": ("lifetime", "lifetimes", ()),
}
_MATERIAL_KEYS = [field.name for field in scene_pb2.Material.DESCRIPTOR.fields]
# The most that a particle's colour, group and material take in a request.
_COLOR_BYTES, _GROUP_BYTES, _MATERIAL_BYTES = 4, 3, 9 * len(_MATERIAL_KEYS) + 5
_MAX_GROUPS = 256


class NewParticles:
    """The arguments of a spawn, checked, and sorted into what is shared and what has a column."""

    def __init__(
        self,
        positions: ArrayLike,
        numbers: Mapping[str, ArrayLike | None],
        group: Any,
        color: Any,
        material: Any,
    ) -> None:
        self._columns: dict[str, NDArray[Any]] = {
            "positions": arrays.floats("positions", positions, (None, 3), (3,)).reshape(-1, 3)
        }
        self.count = len(self._columns["positions"])
        self._shared: dict[str, Any] = {}
        for argument, value in numbers.items():
            field, column, shape = _NUMBERS[argument]
            if value is not None:
                array = arrays.floats(argument, value, (self.count, *shape), shape)
                if array.shape == shape:
                    self._shared[field] = array
                else:
                    self._columns[column] = array
        self.row_bytes = sum(each[:1].nbytes for each in self._columns.values())
        self._groups: NDArray[np.str_] | None = None
        # A row for each particle, with NaN for a key that is left out.
        self._materials: arrays.Floats | None = None
        self._take_group(group)
        self._take_color(color)
        self._take_material(material)
        self._template = to_message(scene_pb2.Spawn, self._shared)

    def fill(self, batch: command_pb2.SpawnBatch, part: slice) -> Callable[[str], str]:
        """Returns what turns the server's error about the batch into one about the arguments."""
        batch.shared.CopyFrom(self._template)
        for name, values in self._columns.items():
            wire.extend(batch, name, values[part])
        # For each list in the batch: the first particle that uses each of its entries.
        users = {}
        if self._groups is not None:
            names, users["group_names"], indices = np.unique(self._groups[part], True, True)
            batch.group_names.extend(names.tolist())
            wire.extend(batch, "groups", indices)
        if self._materials is not None:
            # As bytes, since no NaN equals another.
            rows = self._materials[part].view(f"V{8 * len(_MATERIAL_KEYS)}").reshape(-1)
            _, users["materials"], indices = np.unique(rows, True, True)
            for row in self._materials[part][users["materials"]].tolist():
                batch.materials.add(**{key: x for key, x in zip(_MATERIAL_KEYS, row, strict=True) if x == x})
            wire.extend(batch, "material_indices", indices)
        return lambda message: _reworded(message, part.start, users)

    def _take_group(self, group: Any) -> None:
        if isinstance(group, Set | Mapping):
            raise errors.InvalidArgument(f"group: must be a name or a list, not a {type(group).__name__}")
        if not isinstance(group, Iterable) or isinstance(group, str) or getattr(group, "ndim", 1) == 0:
            self._shared["group"] = group
            return
        self._groups = np.array(arrays.names("group", group), np.str_)
        self._check_length("group", self._groups)
        if len(np.unique(self._groups)) > _MAX_GROUPS:
            raise errors.ResourceExhausted(f"group: a session has at most {_MAX_GROUPS} groups")
        self.row_bytes += _GROUP_BYTES

    def _take_color(self, color: Any) -> None:
        if color is None or isinstance(color, str):
            self._shared["color"] = color
            return
        given = np.asarray(color)
        if given.dtype.kind in "OT":
            given = np.asarray(given.tolist())
        if isinstance(color, tuple) and given.shape == (3,) and given.dtype.kind != "U":
            raise errors.InvalidArgument(
                f'color: {color} may be red, green and blue. Write "#rrggbb", or give a list of colours'
            )
        if given.ndim == 1 and given.dtype.kind in "UO":
            texts, first, indices = np.unique(np.array(arrays.names("color", color), np.str_), True, True)
            for text, row in zip(texts.tolist(), first, strict=True):
                if not re.fullmatch("(#[0-9a-fA-F]{6})?", text):
                    raise errors.InvalidArgument(f'color[{row}]: {text!r} is not of the form "#rrggbb"')
            given = np.array([int(text[1:] or "-1", 16) for text in texts], np.int64)[indices]
        if given.ndim > 1 or (
            given.size and (given.dtype.kind not in "iu" or given.min() < -1 or given.max() >= 2**24)
        ):
            raise errors.InvalidArgument('color: must hold texts as "#rrggbb", or integers as 0xRRGGBB or -1')
        if given.ndim:
            self._check_length("color", given)
        # Protobuf's zigzag encoding, of numbers from -1.
        self._columns["colors"] = np.broadcast_to(
            np.where(given < 0, 1, 2 * given.astype(np.int64)), self.count
        )
        self.row_bytes += _COLOR_BYTES

    def _take_material(self, material: Any) -> None:
        # A data frame has a column for each key.
        if hasattr(material, "columns"):
            material = dict(material.items())
        if isinstance(material, Mapping):
            varying = {key: value for key, value in material.items() if _is_list(value)}
            if not varying:
                self._shared["material"] = material
                return
            common = {key: value for key, value in material.items() if key not in varying}
            self._materials = np.tile(_as_row(common, "material"), (self.count, 1))
            for key, value in varying.items():
                (index,) = np.flatnonzero(~np.isnan(_as_row({key: 1}, "material")))
                self._materials[:, index] = arrays.floats(f"material.{key}", value, (self.count,))
        elif _is_list(material):
            listed = list(material)
            self._check_length("material", listed)
            rows: dict[int, list[float]] = {}
            for index, each in enumerate(listed):
                if id(each) not in rows:
                    rows[id(each)] = _as_row(each, f"material[{index}]")
            self._materials = np.array([rows[id(each)] for each in listed])
        else:
            self._shared["material"] = material
            return
        self.row_bytes += _MATERIAL_BYTES

    def _check_length(self, name: str, values: Any) -> None:
        if len(values) != self.count:
            raise errors.InvalidArgument(
                f"{name}: must be one for all, or one for each of {self.count} particles, not {len(values)}"
            )


def spawn(transport: Transport, session: str, particles: NewParticles) -> arrays.Ids:
    total = particles.count
    rows = (MAX_REQUEST_BYTES - CHUNK_BYTES) // max(1, particles.row_bytes)
    ids = np.empty(total, np.uint64)
    done = 0
    # The request whose outcome is not known yet.
    pending = None
    reword: Callable[[str], str] = str
    try:
        while done < total:
            request = sessions_pb2.ApplyRequest(session=session, request_id=new_request_id())
            reword = particles.fill(request.commands.add().spawn_batch, slice(done, done + rows))
            pending = request
            ids[done : done + rows] = _send_spawn(transport, request)
            pending, done = None, min(total, done + rows)
    except errors.Error as error:
        outcome = _roll_back_spawn(transport, session, ids[:done], error)
        raise errors.with_message(error, reword(str(error)) + outcome) from None
    except KeyboardInterrupt:
        # The interrupted request may have been applied. Resending it with its id tells which ids it made.
        last = ids[:0] if pending is None else _send_spawn(transport, pending)
        remove(transport, session, np.concatenate([ids[:done], last]))
        raise
    return ids


def _is_list(value: Any) -> bool:
    return not isinstance(value, str) and (isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0)


def _as_row(material: Any, path: str) -> list[float]:
    given = {
        field.name: value for field, value in to_message(scene_pb2.Material, material, path).ListFields()
    }
    for key, value in given.items():
        arrays.floats(f"{path}.{key}", value, ())
    return [given.get(key, np.nan) for key in _MATERIAL_KEYS]


def _reworded(message: str, start: int, users: Mapping[str, NDArray[np.intp]]) -> str:
    """Turns the server's index into one request's flat array into a row of the caller's argument."""
    message = re.sub(r"^commands\[0\]\.spawn_batch(\.shared)?(\.|: )", "", message)
    if path := re.match(r"(\w+)\[(\d+)\]", message):
        column, index, rest = path[1], int(path[2]), message[path.end() :]
        if column in users:
            return f"{'material' if column == 'materials' else 'group'}[{start + users[column][index]}]{rest}"
        for argument, (_, its_column, shape) in _NUMBERS.items():
            if column == its_column:
                return f"{argument}[{start + index // (3 if shape else 1)}]{rest}"
    return re.sub(r"^velocity\b", "velocities", message)


def _send_spawn(transport: Transport, request: sessions_pb2.ApplyRequest) -> arrays.Ids:
    result = transport.call("Sessions/Apply", request).results[0]
    return np.arange(result.first_particle, result.first_particle + result.particle_count, dtype=np.uint64)


def _roll_back_spawn(transport: Transport, session: str, ids: arrays.Ids, cause: errors.Error) -> str:
    """Removes what a failed spawn has made so far, and returns a note for the error message."""
    if not len(ids):
        return ""
    spawned = f"the first {len(ids)} particles, with ids from {ids[0]} to {ids[-1]}, were spawned"
    if isinstance(cause, errors.UnknownOutcome):
        return f" ({spawned}, and more may have been)"
    try:
        remove(transport, session, ids)
    except errors.Error as error:
        return f" ({spawned}, and could not be removed: {error})"
    return f" ({spawned} and have been removed again)"
