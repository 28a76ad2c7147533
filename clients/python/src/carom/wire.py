"""Writes arrays in protobuf's wire format, since its Python API takes only one number at a time."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom.arrays import Floats, Ids

Bytes = NDArray[np.uint8]

_VARINT, _DELIMITED = 0, 2


def extend(message: Any, field: str, values: NDArray[Any]) -> None:
    """Appends to a repeated field of doubles or of unsigned integers."""
    if values.size:
        flat = values.reshape(-1)
        data = (
            flat.astype("<f8", copy=False).tobytes() if flat.dtype.kind == "f" else _varints(flat).tobytes()
        )
        message.MergeFromString(_header(message, field, len(data)) + data)


def extend_commands(request: Any, kind: str, ids: Ids, vectors: dict[str, Floats]) -> None:
    """Appends a command for each id, with a row of each of `vectors`, which are named for its fields."""
    command = type(request)().commands.add()
    body = getattr(command, kind)
    fields = [_prefixed(_tag(body, "id", _VARINT), _varints(ids))]
    for name, rows in vectors.items():
        fields.append(_delimited(body, name, np.ascontiguousarray(rows, "<f8").view(np.uint8)))
    commands = _delimited(request, "commands", _delimited(command, kind, np.hstack(fields)))
    request.MergeFromString(commands.tobytes())


def _varints(values: ArrayLike) -> Bytes:
    """Encodes each value as a varint, one per row. All are padded to one width, which parsers accept."""
    column = np.asarray(values, np.uint64).reshape(-1, 1)
    shifts = np.arange(0, max(1, int(column.max()).bit_length()), 7, dtype=np.uint64)
    rows: Bytes = (column >> shifts).astype(np.uint8) | np.uint8(0x80)
    rows[:, -1] &= 0x7F
    return rows


@functools.lru_cache(maxsize=1024)
def _varint(value: int) -> bytes:
    return _varints(value).tobytes()


def _tag(message: Any, field: str, wire_type: int) -> bytes:
    return _varint(message.DESCRIPTOR.fields_by_name[field].number << 3 | wire_type)


def _header(message: Any, field: str, size: int) -> bytes:
    return _tag(message, field, _DELIMITED) + _varint(size)


def _delimited(message: Any, field: str, rows: Bytes) -> Bytes:
    return _prefixed(_header(message, field, rows.shape[1]), rows)


def _prefixed(prefix: bytes, rows: Bytes) -> Bytes:
    return np.hstack([np.tile(np.frombuffer(prefix, np.uint8), (len(rows), 1)), rows])
