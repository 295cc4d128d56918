"""How a value of protobuf's JSON is spelt in a CSV's cell, and the spellings that are read back."""

import json
import math
import re
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from tfwire._io.csv_file import Bare, Cell
from tfwire._runtime.shared.json_forms import special_form
from tfwire.messages._frames import ROUNDED, loads, time_of

__all__ = [
    "MISSING",
    "Kind",
    "cell_of",
    "kind_of",
    "kind_of_type",
    "value_of",
]

MISSING: Any = object()  # None is JSON's null, which a Value can hold

_WHOLE = re.compile(r"([-+]?[0-9]+)(\.0*)?")
_REAL = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)", re.I)
_TRUTHS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


class Kind(Enum):
    TEXT = auto()
    INTEGER = auto()
    REAL = auto()
    BOOL = auto()
    ENUM = auto()
    TIME = auto()
    DURATION = auto()
    VALUE = auto()  # google.protobuf.Value
    JSON = auto()


_FORMS = {
    "Timestamp": Kind.TIME,
    "Duration": Kind.DURATION,
    "FieldMask": Kind.TEXT,
    "Value": Kind.VALUE,
}
_BARE = (Kind.INTEGER, Kind.REAL, Kind.DURATION)  # whose JSON may be a string, such as "-3s"


def kind_of(field: Any) -> Kind:
    if field.is_repeated:
        return Kind.JSON
    if field.message_type:
        return kind_of_type(field.message_type)
    if field.enum_type:
        return Kind.ENUM
    return {
        field.CPPTYPE_STRING: Kind.TEXT,
        field.CPPTYPE_BOOL: Kind.BOOL,
        field.CPPTYPE_FLOAT: Kind.REAL,
        field.CPPTYPE_DOUBLE: Kind.REAL,
    }.get(field.cpp_type, Kind.INTEGER)


def kind_of_type(message: Any) -> Kind:
    form = special_form(message)
    return kind_of(message.fields[0]) if form == "Wrapper" else _FORMS.get(form or "", Kind.JSON)


def cell_of(value: Any, kind: Kind) -> Cell:
    if value is MISSING:
        return None
    if value is None and kind is Kind.ENUM:
        return "NULL_VALUE"
    if isinstance(value, str):
        # A Value that is the string [1] must not read back as a list, so it is JSON too: "[1]".
        if kind is Kind.VALUE and (not value.strip() or _any_value(value) is not value):
            return json.dumps(value, ensure_ascii=False)
        return Bare(value) if kind in _BARE else value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return value if type(value) in (int, float) else Bare(json.dumps(value))


def value_of(text: str | None, kind: Kind) -> Any:
    """The JSON value of a cell. A ValueError completes "the cell is"."""
    if text is None or kind is Kind.TEXT:
        return MISSING if text is None else text
    if not (bare := text.strip()):
        return MISSING
    return _any_value(text) if kind is Kind.VALUE else _READERS[kind](bare)


def _any_value(text: str) -> Any:
    if (word := text.lower()) in ("true", "false"):  # a spreadsheet saves TRUE
        return word == "true"
    try:
        return loads(text)
    except ValueError:
        return text


def _integer(text: str) -> str:
    found = _WHOLE.fullmatch(text)
    if found and len(text) < 100 and not (found[2] and abs(int(found[1])) >= 2**53):
        if found[2] != ".000":  # 1.000 is a thousand in much of the world
            return str(int(found[1]))
    elif _REAL.fullmatch(text) and (found or "e+" in text.lower()):
        raise ValueError(ROUNDED)
    raise ValueError("not an integer in plain digits")


def _real(text: str) -> float | str:
    if not _REAL.fullmatch(text):
        raise ValueError("not a number in the form 1234.5")
    if math.isfinite(number := float(text)):
        return number
    if text[-1].isdigit():
        raise ValueError("too large for a double")
    return json.dumps(number)


def _bool(text: str) -> bool:
    if (truth := _TRUTHS.get(text.lower())) is None:
        raise ValueError("neither true nor false")
    return truth


def _enum(text: str) -> str | int:
    return int(_integer(text)) if _WHOLE.fullmatch(text) else text


def _json(text: str) -> Any:
    try:
        return loads(text)
    except ValueError as error:
        raise ValueError(
            f'not JSON ({error}); a list, map or message is written like ["a", "b"] or {{"a": 1}}'
        ) from None


_READERS: dict[Kind, Callable[[str], Any]] = {
    Kind.INTEGER: _integer,
    Kind.REAL: _real,
    Kind.BOOL: _bool,
    Kind.ENUM: _enum,
    Kind.TIME: time_of,
    Kind.DURATION: str,
    Kind.JSON: _json,
}
