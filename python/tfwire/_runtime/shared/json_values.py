"""The JSON that a Python object stands for in `ParseDict`, if it is no exact built-in."""

import json
import operator
from collections.abc import Mapping
from typing import Any

__all__ = ["BUILT_INS", "lenient_token", "plain", "plain_key", "token"]

BUILT_INS = frozenset({str, dict, list, tuple, int, float, bool, type(None)})


def plain(value: Any) -> Any:
    """One of `BUILT_INS` for a subclass, a mapping, bytes, or a scalar of a library such as NumPy.

    A value with no JSON form comes back as it is.
    """
    if type(value) in BUILT_INS:
        return value
    try:
        return _converted(value)
    except (TypeError, ValueError):
        return value


def _converted(value: Any) -> Any:
    if isinstance(value, float):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "dtype") and value.dtype == "bool":
        return value.tolist()
    if hasattr(value, "__index__"):
        return operator.index(value)
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, (bytes, bytearray)):
        return value.decode()
    if hasattr(value, "__float__"):
        number = float(value)
        return int(value) if number and number.is_integer() else number
    return value


def plain_key(key: Any) -> Any:
    """The `str` that JSON has for a dict's key, such as "true" for True, or else the key."""
    value = plain(key)
    if type(value) is str:
        return value
    return token(value) if type(value) in (int, float, bool, type(None)) else key


def token(value: Any) -> str:
    """The first token of the JSON for one of `BUILT_INS`."""
    if type(value) is str:
        return json.encoder.encode_basestring_ascii(value)
    if type(value) is int:
        # No double holds a longer one, and Python may refuse to print it.
        return str(value) if value.bit_length() <= 1024 else "-" * (value < 0) + "1e999"
    if type(value) in (dict, list, tuple):
        return "{" if type(value) is dict else "["
    return json.dumps(value)


def lenient_token(given: Any) -> str:
    """The token for `json_spellings.respell`, or "" if there is none."""
    value = plain(given)
    if type(value) is bool and value is not given:
        return f'"{value:d}"'  # google takes NumPy's bools for numbers, unlike Python's own
    return token(value) if type(value) in BUILT_INS else ""
