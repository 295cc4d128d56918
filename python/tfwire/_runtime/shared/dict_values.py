"""What `from_dict` makes of the objects that are no exact built-ins, in either back end."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from enum import Enum
from typing import Any

from tfwire._runtime.shared.json_values import BUILT_INS, plain

__all__ = [
    "as_dict",
    "as_enum",
    "as_json",
    "as_list",
    "as_scalar",
    "duration_parts",
    "timestamp_parts",
]

_NAIVE_EPOCH = datetime(1970, 1, 1)
_EPOCH = _NAIVE_EPOCH.replace(tzinfo=UTC)
_BINARY = (bytes, bytearray, memoryview)


def _wrong_type(value: object, wanted: str) -> TypeError:
    return TypeError(f"expected {wanted}, not {type(value).__name__}")


def as_dict(value: Any) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise _wrong_type(value, "a dict")
    return dict(value.items())


def as_list(value: Any) -> list[Any]:
    if isinstance(value, (str, Mapping, *_BINARY)) or not isinstance(value, Iterable):
        raise _wrong_type(value, "a list")
    is_numbers = getattr(getattr(value, "dtype", None), "kind", "") in ("b", "i", "u", "f")
    return list(value.tolist() if is_numbers else value)  # type: ignore[attr-defined]


def as_scalar(value: Any) -> Any:
    if isinstance(value, Enum):
        value = value.value
    return bytes(value) if isinstance(value, _BINARY) else value


def as_enum(value: Any) -> Any:
    """With `enums="name"`, `to_dict` gives a number that has no name as its digits."""
    value = as_scalar(value)
    return int(value) if isinstance(value, str) and re.fullmatch("-?[0-9]{1,10}", value) else value


def as_json(given: Any) -> Any:
    """What a `Value` holds for an object: one of `BUILT_INS`, and never an int."""
    value = as_scalar(given)
    if isinstance(value, bytes) or type(value := plain(value)) not in BUILT_INS:
        raise _wrong_type(given, "a dict, list, str, number, bool or None")
    if type(value) is int and float(value) != value:
        raise ValueError(f"a Value holds a double, which would round {value}; give it as a str")
    return float(value) if type(value) is int else value


def timestamp_parts(value: Any) -> tuple[int, int]:
    """Seconds and nanoseconds. A naive time is UTC."""
    if not isinstance(value, datetime) or value != value:  # pandas's NaT is a datetime
        raise _wrong_type(value, "a datetime")
    since = datetime.__sub__(value, _NAIVE_EPOCH if value.utcoffset() is None else _EPOCH)
    nanos = since.microseconds * 1000 + getattr(value, "nanosecond", 0)
    return since.days * 86_400 + since.seconds, nanos


def duration_parts(value: Any) -> tuple[int, int]:
    """Seconds and nanoseconds, with one sign."""
    if not isinstance(value, timedelta):
        raise _wrong_type(value, "a timedelta")
    seconds = value.days * 86_400 + value.seconds
    nanos = value.microseconds * 1000 + getattr(value, "nanoseconds", 0)
    return (seconds + 1, nanos - 10**9) if seconds < 0 and nanos else (seconds, nanos)
