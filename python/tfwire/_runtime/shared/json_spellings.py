"""The spellings of a scalar that google's runtime reads in JSON, and the specification does not.

google's runtime converts with Python's `int`, `float` and `base64`, so those define the spellings.
In a lenient parse, either back end calls `respell` for a single value that it would refuse.
"""

import base64
import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tfwire._runtime.shared import json_strings

__all__ = ["FLOAT_OVERFLOW", "respell"]

# The least number that rounds to a 32-bit infinity.
FLOAT_OVERFLOW = 2.0**128 - 2.0**103


def respell(kind: str, token: str) -> str | None:
    """The specification's spelling of a JSON token, or None if it is no `kind` to google either.

    For example, `respell("integer", '"1_0"')` is `"10"`.
    """
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        return json.dumps(_READERS[kind](json.loads(token)))
    return None


def _integer(value: Any) -> int:
    if not isinstance(value, str) or " " in value:
        raise ValueError(value)
    with suppress(ValueError):
        return int(value)
    if not float(value).is_integer():
        raise ValueError(value)
    return int(float(value))


def _float(value: Any, overflow: float) -> float | str:
    if isinstance(value, float) or value == "nan":
        raise ValueError(value)
    number = float(value)
    if abs(number) >= overflow:
        number *= math.inf
    return number if math.isfinite(number) else json.dumps(number)  # "NaN" needs its quotes


def _bytes(value: Any) -> str:
    data = str.encode(value)
    return base64.b64encode(base64.urlsafe_b64decode(data + b"=" * (4 - len(data) % 4))).decode()


_READERS: dict[str, Callable[[Any], object]] = {
    "Duration": lambda text: json_strings.print_duration(*json_strings.parse_duration(text)),
    "Timestamp": lambda text: json_strings.print_timestamp(*json_strings.parse_timestamp(text)),
    "base64": _bytes,
    "double": lambda value: _float(value, math.inf),
    "enum": int,
    "float": lambda value: _float(value, FLOAT_OVERFLOW),
    "integer": _integer,
    "value": float,  # 1e999 is infinity in a Value
}
