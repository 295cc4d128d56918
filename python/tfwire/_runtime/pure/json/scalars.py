"""Reads the JSON value of a field that is not a message."""

import base64
import math
import re
from typing import Any

from tfwire._runtime.pure.json.scanner import Scanner
from tfwire._runtime.pure.json.schema import INTEGERS, is_null_value
from tfwire._runtime.pure.scalars import BOOL, BYTES, DOUBLE, ENUM, FLOAT, STRING
from tfwire._runtime.shared.json_fault import JsonFault
from tfwire._runtime.shared.json_spellings import FLOAT_OVERFLOW

__all__ = ["kind_of", "map_key", "read_number", "read_scalar"]

# Between quotes, a number may be spelled more freely than JSON's grammar allows.
_WHOLE = re.compile(r"([+-]?)0*([0-9]{1,38})")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_NOT_FINITE = re.compile(r"NaN|[+-]?(?ai:inf|infinity)")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]*")


def kind_of(field: Any) -> str:
    """What `json_spellings.respell` calls the field's values."""
    kinds = {BYTES: "base64", DOUBLE: "double", ENUM: "enum", FLOAT: "float"}
    return kinds.get(field.type, "integer" if field.type in INTEGERS else "")


def read_number(scanner: Scanner) -> float:
    """The number in a Value."""
    start, text = scanner.at, scanner.any_number()
    if math.isinf(float(text)) and not text.endswith("Infinity"):
        raise JsonFault("range", start, "double")
    return float(text)


def read_scalar(scanner: Scanner, field: Any, ignore_unknown: bool) -> Any:
    """The next value, or None for an unknown enum name that is to be ignored."""
    start = scanner.at
    if field.type == STRING:
        return scanner.string("string")
    if field.type == BYTES:
        digits = re.sub(r"[ \t\r\n]", "", scanner.string("base64")).rstrip("=")
        if not _BASE64.fullmatch(digits) or len(digits) % 4 == 1:
            raise JsonFault("base64", start)
        return base64.b64decode(digits.replace("-", "+").replace("_", "/") + "==")
    if field.type == BOOL:
        if scanner.take("true"):
            return True
        scanner.expect("false", "bool")
        return False
    if field.type == ENUM:
        return _enum(scanner, field, ignore_unknown)
    kind = "integer" if field.type in INTEGERS else "number"
    text = scanner.string(kind) if scanner.peek() == '"' else scanner.number(kind)
    return (_integer if kind == "integer" else _float)(text, field, start)


def map_key(text: str, field: Any, start: int) -> Any:
    if field.type == STRING:
        return text
    if field.type != BOOL:
        return _integer(text, field, start)
    if text not in ("true", "false"):
        raise JsonFault("bool_key", start)
    return text == "true"


def _integer(text: str, field: Any, start: int) -> int:
    name, bounds = INTEGERS[field.type]
    if whole := _WHOLE.fullmatch(text):
        value = int(whole[1] + whole[2])
    elif _DECIMAL.fullmatch(text) and math.isinf(float(text)):
        raise JsonFault("range", start, name)
    elif _DECIMAL.fullmatch(text) and float(text).is_integer():
        value = int(float(text))
    else:
        raise JsonFault("integer", start)
    if value not in bounds:
        raise JsonFault("range", start, name)
    return value


def _float(text: str, field: Any, start: int) -> float:
    if _NOT_FINITE.fullmatch(text):
        return float(text)
    if not _DECIMAL.fullmatch(text):
        raise JsonFault("number", start)
    name, overflow = ("float", FLOAT_OVERFLOW) if field.type == FLOAT else ("double", math.inf)
    if abs(float(text)) >= overflow:
        raise JsonFault("range", start, name)
    return float(text)


def _enum(scanner: Scanner, field: Any, ignore_unknown: bool) -> int | None:
    start, enum = scanner.at, field.enum_type
    if is_null_value(field) and scanner.take("null"):
        return 0
    if scanner.peek() == '"':
        text = scanner.string("enum")
        renamed = (name for name, custom in enum._table.json_names.items() if custom == text)
        if value := enum.values_by_name.get(text) or enum.values_by_name.get(next(renamed, "")):
            return int(value.number)
        if not _WHOLE.fullmatch(text):
            if ignore_unknown:
                return None
            raise JsonFault("enum_name", start, enum.full_name)
    else:
        text = scanner.number("enum")
    number = _integer(text, field, start)
    if enum.is_closed and number not in enum.values_by_number:
        raise JsonFault("enum_number", start, enum.full_name)
    return number
