"""Makes messages from dicts that are shaped like scene files, and may hold NumPy values and messages."""

from __future__ import annotations

import difflib
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from carom import arrays, wire
from carom.errors import InvalidArgument

M = TypeVar("M", bound=Message)
Fields = Mapping[str, Any]


def to_message(kind: type[M], value: M | Fields, path: str = "") -> M:
    """A new message. Errors name the field, after `path`."""
    message = kind()
    _fill(message, value, path)
    return message


def with_changes(kind: type[M], value: M | Fields, changes: Fields) -> M:
    """A new message, in which each of `changes` replaces the field of its name."""
    message = to_message(kind, value)
    for field in kind.DESCRIPTOR.fields:
        if field.name in changes or field.camelcase_name in changes:
            message.ClearField(field.name)
    message.MergeFrom(to_message(kind, changes))
    return message


def _field_error(path: str, problem: str) -> InvalidArgument:
    return InvalidArgument(f"{path}: {problem}" if path else problem)


def _fill(message: Any, value: Any, path: str) -> None:
    descriptor = message.DESCRIPTOR
    if isinstance(value, type(message)):
        message.MergeFrom(value)
        return
    if descriptor.name in ("ColliderRef", "EmitterRef") and isinstance(value, str | numbers.Integral):
        value = {"name" if isinstance(value, str) else "id": value}
    if not isinstance(value, Mapping):
        raise _field_error(
            path, f"must be a dict or a message of type {descriptor.name}, not {type(value).__name__}"
        )

    for key, entry in value.items():
        field = descriptor.fields_by_name.get(str(key)) or descriptor.fields_by_camelcase_name.get(str(key))
        if field is None:
            known = [each.name for each in descriptor.fields]
            close = difflib.get_close_matches(str(key), known, n=1)
            hint = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(known)}"
            raise _field_error(path, f'unknown key "{key}": {hint}')
        # As in a file, a bare `plane:` chooses that shape.
        if entry is None and field.containing_oneof and field.message_type:
            entry = {}
        if entry is None:
            continue
        if field.containing_oneof and (other_choice := message.WhichOneof(field.containing_oneof.name)):
            raise _field_error(path, f'give only one of "{other_choice}" and "{key}"')
        _set(message, field, entry, f"{path}.{field.name}" if path else field.name)


def _set(message: Any, field: Any, value: Any, path: str) -> None:
    target = getattr(message, field.name)
    if isinstance(target, Message):
        target.SetInParent()
        _fill(target, value, path)
    elif field.message_type and field.message_type.GetOptions().map_entry:
        if not isinstance(value, Mapping):
            raise _field_error(path, f"must be a dict, not {type(value).__name__}")
        for key, entry in value.items():
            target[str(key)] = _text(entry, f"{path}.{key}")
    elif not hasattr(target, "extend"):
        scalar = _scalar(field, value, path)
        try:
            setattr(message, field.name, scalar)
        except ValueError:
            raise _field_error(path, f"{value!r} is out of range") from None
    elif field.type == FieldDescriptor.TYPE_DOUBLE:
        wire.extend(message, field.name, arrays.floats(path, value, *_shapes(field)))
    elif field.type in (FieldDescriptor.TYPE_UINT32, FieldDescriptor.TYPE_UINT64):
        below = 2**32 if field.type == FieldDescriptor.TYPE_UINT32 else 2**64
        wire.extend(message, field.name, arrays.integers(path, value, *_shapes(field), below=below))
    else:
        if not field.message_type and isinstance(value, str | int):
            value = [value]
        if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            raise _field_error(path, f"must be a list, not {type(value).__name__}")
        for index, entry in enumerate(value):
            if field.message_type:
                _fill(target.add(), entry, f"{path}[{index}]")
            else:
                target.append(_scalar(field, entry, f"{path}[{index}]"))


def _shapes(field: Any) -> tuple[tuple[int | None, ...], ...]:
    if field.name in ("vertices", "triangles", "positions", "velocities", "spins"):
        return (None, 3), (None,)
    return ((None,),)


def _text(value: Any, path: str) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if not isinstance(value, str | numbers.Real):
        raise _field_error(path, f"must be text or a number, not {type(value).__name__}")
    return str(value)


def _scalar(field: Any, value: Any, path: str) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if field.enum_type:
        choices = {each.name: each.number for each in field.enum_type.values}
        if isinstance(value, str) and value.upper() in choices:
            return choices[value.upper()]
        if isinstance(value, int) and value in choices.values():
            return int(value)
        wanted = "one of " + ", ".join(name.lower() for name in choices if "UNSPECIFIED" not in name)
    elif field.type == FieldDescriptor.TYPE_STRING:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        # As in a state, where -1 is no colour.
        if field.name == "color" and type(value) is int and -1 <= value < 2**24:
            return f"#{value:06x}" if value >= 0 else ""
        wanted = "text"
    elif field.type == FieldDescriptor.TYPE_BYTES:
        if isinstance(value, bytes):
            return value
        wanted = "bytes"
    elif field.type == FieldDescriptor.TYPE_BOOL:
        if isinstance(value, bool):
            return value
        wanted = "True or False"
    else:
        wanted = "a number" if field.type == FieldDescriptor.TYPE_DOUBLE else "a whole number"
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            if field.type == FieldDescriptor.TYPE_DOUBLE:
                return float(value)
            if isinstance(value, int) or float(value).is_integer():
                return int(value)  # type: ignore[call-overload]
    found = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else f"{value!r:.60}"
    raise _field_error(path, f"must be {wanted}, not {found}")
