"""Particles and events as NumPy arrays, and argument checks whose errors name the argument."""

from __future__ import annotations

import enum
import functools
import numbers
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom.errors import InvalidArgument
from carom.reprs import counted, html_table
from carom.v1 import arrays_pb2, state_pb2

Floats = NDArray[np.float64]
Ids = NDArray[np.uint64]
Events = NDArray[np.void]


class EventType(enum.IntEnum):
    IMPACT = state_pb2.Event.IMPACT
    ENTER = state_pb2.Event.ENTER
    EXIT = state_pb2.Event.EXIT
    PINCH = state_pb2.Event.PINCH
    JOINED = state_pb2.Event.JOINED
    DROPPED = state_pb2.Event.DROPPED
    RETURNED = state_pb2.Event.RETURNED
    LEFT = state_pb2.Event.LEFT
    ROUND_ENDED = state_pb2.Event.ROUND_ENDED
    STRIKE = state_pb2.Event.STRIKE
    REST = state_pb2.Event.REST
    MESSAGE = state_pb2.Event.MESSAGE
    PRINT = state_pb2.Event.PRINT


class Motion(enum.IntEnum):
    FREE = state_pb2.Particle.FREE
    SLIDING = state_pb2.Particle.SLIDING
    RESTING = state_pb2.Particle.RESTING
    STUCK = state_pb2.Particle.STUCK
    PILED = state_pb2.Particle.PILED


# A row of EventArray. Its fields are scalars, because pandas takes no others.
EVENT_DTYPE = np.dtype(
    [
        ("time", "<f8"),
        *((name, "<u8") for name in ("tick", "particle", "other")),
        *((name, "<f8") for name in ("x", "y", "z", "nx", "ny", "nz", "impulse")),
        ("collider", "<u4"),
        ("triangle", "<i4"),
        ("type", "<u4"),
        ("session", "<u4"),
    ]
)

# For each field of ParticleArrays: its name in a Selection, and the type and shape of an entry.
_COLUMNS: dict[str, tuple[str, str, tuple[int, ...]]] = {
    "positions": ("POSITION", "<f8", (3,)),
    "velocities": ("VELOCITY", "<f8", (3,)),
    "spins": ("SPIN", "<f8", (3,)),
    "radii": ("RADIUS", "<f8", ()),
    "masses": ("MASS", "<f8", ()),
    "groups": ("GROUP", "<u2", ()),
    "colors": ("COLOR", "<i4", ()),
    "motions": ("MOTION", "u1", ()),
    "unwrapped_positions": ("UNWRAPPED_POSITION", "<f8", (3,)),
}


class Particles:
    """A row for each particle. A column that was not asked for is an AttributeError."""

    ids: Ids
    positions: Floats
    # Where they would be if periodic space had never wrapped them. Comes only if it is asked for by name.
    unwrapped_positions: Floats
    velocities: Floats
    spins: Floats
    radii: Floats
    masses: Floats
    # 0xRRGGBB, or -1 for none.
    colors: NDArray[np.int32]
    # Values of Motion.
    motions: NDArray[np.uint8]
    group_indices: NDArray[np.uint16]
    group_names: tuple[str, ...]

    def __init__(self, *chunks: arrays_pb2.ParticleArrays) -> None:
        self.ids = join_bytes((chunk.ids for chunk in chunks), "<u8")
        self.group_names = max((tuple(chunk.group_names) for chunk in chunks), key=len, default=())
        for name, (_, dtype, shape) in _COLUMNS.items():
            column = join_bytes((getattr(chunk, name) for chunk in chunks), dtype).reshape(-1, *shape)
            if len(column) == len(self.ids):
                setattr(self, "group_indices" if name == "groups" else name, column)

    @functools.cached_property
    def groups(self) -> NDArray[np.str_]:
        """The name of each particle's group."""
        return np.array(self.group_names, dtype=np.str_)[self.group_indices]

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{self._heading()}: {', '.join(self._columns())}>"

    def _repr_html_(self) -> str:
        """For a notebook: a table of the first and the last rows."""
        rows = [*range(len(self))] if len(self) <= 10 else [*range(5), *range(len(self) - 5, len(self))]

        def cell(name: str, row: int) -> str:
            value = getattr(self, "group_indices" if name == "groups" else name)[row]
            if name == "groups":
                return self.group_names[value]
            if name == "colors":
                return "" if value < 0 else f"#{value:06x}"
            if name == "motions":
                return Motion(value).name.lower()
            return str(value) if name == "ids" else ", ".join(f"{each:.4g}" for each in np.ravel(value))

        table = [[cell(name, row) for name in self._columns()] for row in rows]
        if len(rows) < len(self):
            table.insert(5, ["…"] * len(self._columns()))
        return html_table(self._heading(), self._columns(), table)

    def _heading(self) -> str:
        return f"carom.Particles of {counted(len(self), 'particle')}"

    def _columns(self) -> list[str]:
        present = vars(self)
        return ["ids", *(n for n in _COLUMNS if ("group_indices" if n == "groups" else n) in present)]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _COLUMNS or name == "group_indices":
                raise AttributeError(f"{name} was not among the columns that were asked for")
            return object.__getattribute__(self, name)


def selection(columns: str | Iterable[str] = (), groups: str | Iterable[str] = ()) -> arrays_pb2.Selection:
    """Columns are named as the attributes of Particles. No columns or groups means all the usual ones."""
    chosen = arrays_pb2.Selection(groups=names("groups", groups))
    for name in names("columns", columns):
        if name not in _COLUMNS and name != "ids":
            raise InvalidArgument(f"columns: {name!r} is not one of ids, {', '.join(_COLUMNS)}")
        # Ids are always sent, and an empty selection means every column, so "ids" asks for the smallest.
        chosen.columns.append(getattr(chosen, _COLUMNS["motions" if name == "ids" else name][0]))
    return chosen


def is_notice(event_type: int) -> bool:
    """Whether events of a type are about the game, and so come as messages and not as rows."""
    return event_type >= state_pb2.Event.JOINED


def events_from(*chunks: arrays_pb2.EventArray) -> Events:
    return join_bytes((chunk.rows for chunk in chunks), EVENT_DTYPE)


def events_from_messages(events: Iterable[state_pb2.Event]) -> Events:
    def row(event: state_pb2.Event) -> tuple[Any, ...]:
        place = (*(event.position or (0, 0, 0)), *(event.normal or (0, 0, 0)))
        triangle = event.triangle if event.HasField("triangle") else -1
        who = (event.particle, event.other)
        return (event.time, event.tick, *who, *place, event.impulse, event.collider, triangle, event.type, 0)

    return np.array([row(event) for event in events], EVENT_DTYPE)


def join_bytes(parts: Iterable[bytes], dtype: Any) -> NDArray[Any]:
    # NumPy would make a read-only array of bytes, so join into a bytearray.
    return np.frombuffer(bytearray().join(parts), dtype)


def floats(name: str, value: ArrayLike, *shapes: tuple[int | None, ...], finite: bool = True) -> Floats:
    """`value` as float64, if it has one of the shapes. None in a shape is any length."""
    array = _shaped(name, value, "fiu", "real numbers", shapes).astype("<f8", copy=False)
    if finite and not np.isfinite(array).all():
        _reject_entry(name, array, ~np.isfinite(array), "is not a finite number")
    return array


def integers(name: str, value: ArrayLike, *shapes: tuple[int | None, ...], below: int = 2**64) -> Ids:
    """As `floats`, for whole numbers from 0."""
    array = _shaped(name, value, "iu", "integers", shapes)
    if array.size and (array.min() < 0 or int(array.max()) >= below):
        _reject_entry(name, array, (array < 0) | (array >= below), f"is outside the range 0 to {below - 1}")
    return array.astype("<u8", copy=False)


def count(name: str, value: Any, least: int = 0) -> int:
    """A whole number, which may be written as 1e6."""
    number: Any = value if isinstance(value, numbers.Real) and not isinstance(value, bool) else -1
    if not least <= number < 2**64 or number % 1:
        raise InvalidArgument(f"{name}: must be a whole number from {least}, not {value!r}")
    return int(value)


def seconds(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) <= 1e9:
        raise InvalidArgument(f"{name}: must be a number of seconds above 0 and up to 1e9, not {value!r}")
    return float(value)


def names(name: str, value: str | Iterable[str]) -> list[str]:
    """One name or several, as a list."""
    if isinstance(value, str):
        return [str(value)]
    if not isinstance(value, Iterable):
        raise InvalidArgument(f"{name}: must be a name or a list of names, not {value!r:.60}")
    listed = list(value)
    for row, each in enumerate(listed):
        if not isinstance(each, str):
            raise InvalidArgument(f"{name}[{row}]: must be text, not {each!r:.60}")
    return [str(each) for each in listed]


def _shaped(
    name: str, value: ArrayLike, kinds: str, noun: str, shapes: tuple[tuple[int | None, ...], ...]
) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise InvalidArgument(f"{name}: its rows differ in length") from None
    # An empty list has neither a type nor a width of its own.
    if array.shape == (0,):
        empty = (shape for shape in shapes if shape[:1] in ((None,), (0,)))
        array = np.empty((0, *(size or 0 for size in next(empty, (0,))[1:])), np.uint8)
    if array.dtype.kind not in kinds:
        found = type(value).__name__ if array.ndim == 0 else f"dtype {array.dtype}"
        raise InvalidArgument(f"{name}: must hold {noun}, not {found}")
    if shapes and not any(_fits(array.shape, shape) for shape in shapes):
        wanted = " or ".join(str(shape).replace("None", "n") for shape in shapes)
        raise InvalidArgument(f"{name}: must have shape {wanted}, not {array.shape}")
    return array


def _fits(shape: tuple[int, ...], pattern: tuple[int | None, ...]) -> bool:
    return len(shape) == len(pattern) and all(b in (a, None) for a, b in zip(shape, pattern, strict=True))


def _reject_entry(name: str, array: NDArray[Any], bad: NDArray[np.bool_], problem: str) -> None:
    index = np.unravel_index(np.argmax(bad), array.shape)
    raise InvalidArgument(f"{name}{''.join(f'[{i}]' for i in index)}: {array[index]} {problem}")
