"""Reads the JSON that data frames and `convert` write, where it differs from protobuf's."""

import json
import re
from typing import Any

from tfwire._base.errors import DecodeError
from tfwire._runtime.shared.json_forms import special_form
from tfwire.messages._fields import (
    FILENAME,
    HEADER_COLUMNS,
    field_like,
    fields_of,
    is_map,
    message_of,
)

__all__ = ["ROUNDED", "from_frame", "loads", "time_of"]

ROUNDED = "an integer saved as a float, which may have rounded it; save every digit"

_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(?:Z|UTC|([-+]\d\d):?(\d\d)?)?"
)


def from_frame(line: str, root: Any, depth: int) -> Any:
    """Protobuf's JSON for a row, which may spell times in its own way and say where it is from."""
    try:
        document = loads(line)
    except ValueError as error:
        why = str(error)
        if isinstance(error, json.JSONDecodeError):
            why = f"{error.msg}: column {error.colno}"
        raise DecodeError(f"it is not one whole JSON value ({why})") from None
    if isinstance(document, dict) and (extras := document.keys() & (FILENAME, *HEADER_COLUMNS)):
        for name in extras - fields_of(root).keys():
            del document[name]
        if special_form(root) and list(document) == ["value"]:
            document = document["value"]
    return _respelt(document, root, depth)


def loads(text: str) -> Any:
    """Strict JSON: a repeated key, which would lose a value, and a bare NaN are ValueErrors."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def time_of(text: str) -> str:
    """RFC 3339, for ISO 8601 as data frames write it. A time with no zone is UTC."""
    if not (found := _TIME.fullmatch(text)):
        raise ValueError("not a time in the form 2024-12-31 23:59:59")
    day, minute, second, zone, zone_minutes = found.groups()
    zone = f"{zone}:{zone_minutes or '00'}" if zone else "Z"
    return f"{day}T{minute or '00:00'}{second or ':00'}{zone}"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object repeats a key")
    return found


def _constant(name: str) -> Any:
    raise ValueError(f"{name} must be in quotes")


def _respelt(value: Any, message: Any, depth: int) -> Any:
    if special_form(message) == "Timestamp" and isinstance(value, str):
        try:
            return time_of(value)
        except ValueError:
            return value
    if special_form(message) or not isinstance(value, dict) or not depth:
        return value
    if value.get("_unknown", False) is None:
        del value["_unknown"]
    for name, inner in value.items():
        if not (field := field_like(message, name)):
            continue
        if _holds_integers(field):
            items = inner.values() if isinstance(inner, dict) else inner
            for item in items if isinstance(inner, dict | list) else [inner]:
                if type(item) is float and abs(item) >= 2**53:
                    raise DecodeError(f"{name}: {item} is {ROUNDED}")
        if not (of := message_of(field)):
            continue
        if is_map(field) and isinstance(inner, dict):
            value[name] = {key: _respelt(item, of, depth - 1) for key, item in inner.items()}
        elif field.is_repeated and isinstance(inner, list):
            value[name] = [_respelt(item, of, depth - 1) for item in inner]
        else:
            value[name] = _respelt(inner, of, depth - 1)
    return value


def _holds_integers(field: Any) -> bool:
    if is_map(field):
        field = field.message_type.fields_by_name["value"]
    if field.message_type and special_form(field.message_type) == "Wrapper":
        field = field.message_type.fields[0]
    return field.cpp_type in (
        field.CPPTYPE_INT64,
        field.CPPTYPE_UINT64,
        field.CPPTYPE_INT32,
        field.CPPTYPE_UINT32,
    )


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant)
