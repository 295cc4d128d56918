"""The strings that stand for Timestamp, Duration and FieldMask in JSON.

Each function raises ValueError for a value that has no counterpart. Unless `strict`, a time may be
spelled in any way that google's runtime reads, such as with the offset `+1:0`.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

__all__ = [
    "check_timestamp",
    "parse_duration",
    "parse_field_mask",
    "parse_timestamp",
    "print_duration",
    "print_field_mask",
    "print_timestamp",
]

_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)
_TIMESTAMP_SECONDS = range(-62_135_596_800, 253_402_300_800)  # the years 1 to 9999
_MAX_DURATION = 315_576_000_000  # 10,000 years
_BILLION = 10**9

_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)T(\d\d?):(\d\d?):(\d\d?)(?:\.(\d{0,9}))?"
    r"(?:Z|([+-])([01]?\d|2[0-3]):([0-5]\d))",
    re.ASCII,
)
_DURATION = re.compile(r"([+-]?)0*(\d{1,18})(?:\.(\d*))?s", re.ASCII)
# The groups of _TIMESTAMP, each of which may hold whatever `int` or `float` takes.
_LOOSE_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-([ \d]?\d)T([ \d]?\d):(\d\d?):(\d\d?)(?:\.([^+Z]{0,9}))?"
    r"(?:Z|([+-])([^:]+):([^:]+))"
)


def _nanos(decimals: str | None) -> int:
    return round(min(float(f"0.{decimals or ''}"), 2) * _BILLION)  # "1e999" cannot be rounded


def _fraction(nanos: int) -> str:
    """The fewest of 0, 3, 6 and 9 decimals that hold `nanos`."""
    digits = f"{nanos:09}".removesuffix("000").removesuffix("000")
    return f".{digits}" if nanos else ""


def check_timestamp(seconds: int, nanos: int) -> None:
    if seconds not in _TIMESTAMP_SECONDS or not 0 <= nanos < _BILLION:
        raise ValueError(
            f"Timestamp is not valid: seconds ({seconds}) must fall in the years 1 to 9999, "
            f"and nanos ({nanos}) between 0 and 999999999"
        )


def print_timestamp(seconds: int, nanos: int) -> str:
    check_timestamp(seconds, nanos)
    return f"{(_EPOCH + seconds * _SECOND).isoformat()}{_fraction(nanos)}Z"


def parse_timestamp(text: str, *, strict: bool = False) -> tuple[int, int]:
    """The seconds and nanos of an RFC 3339 date and time."""
    pattern = _TIMESTAMP if strict else _LOOSE_TIMESTAMP
    match = pattern.fullmatch(text) if isinstance(text, str) else None
    if not match:
        raise ValueError(f"expected a timestamp such as '1972-01-01T10:00:20.021Z', found {text!r}")
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    decimals, sign, zone_hours, zone_minutes = match.groups()[6:]
    seconds = (datetime(year, month, day, hour, minute, second) - _EPOCH) // _SECOND
    if sign:
        seconds -= int(sign + "60") * (int(zone_hours) * 60 + int(zone_minutes))
    nanos = _nanos(decimals)
    check_timestamp(seconds, nanos)
    return seconds, nanos


def _check_duration(seconds: int, nanos: int) -> None:
    if abs(seconds) > _MAX_DURATION or abs(nanos) >= _BILLION or seconds * nanos < 0:
        raise ValueError(
            f"Duration is not valid: seconds ({seconds}) must be within 10,000 years, "
            f"nanos ({nanos}) within a second, and their signs must agree"
        )


def print_duration(seconds: int, nanos: int) -> str:
    _check_duration(seconds, nanos)
    sign = "-" if seconds < 0 or nanos < 0 else ""
    return f"{sign}{abs(seconds)}{_fraction(abs(nanos))}s"


def parse_duration(text: str, *, strict: bool = False) -> tuple[int, int]:
    """The seconds and nanos of a string such as `-1.5s`, rounded to a nanosecond."""
    if isinstance(text, str) and (match := _DURATION.fullmatch(text)):
        tenths = int((match[3] or "")[:10].ljust(10, "0"))
        seconds, nanos = divmod(int(match[2]) * _BILLION + (tenths + 5) // 10, _BILLION)
        if match[1] == "-":
            seconds, nanos = -seconds, -nanos
    elif isinstance(text, str) and not strict and text.endswith("s"):
        whole, _, decimals = text[:-1].partition(".")
        seconds, nanos = int(whole), _nanos(decimals) * (-1 if text[0] == "-" else 1)
    else:
        raise ValueError(f"expected a duration such as '1.5s', found {text!r}")
    _check_duration(seconds, nanos)
    return seconds, nanos


def print_field_mask(paths: Iterable[str]) -> str:
    names = []
    for path in paths:
        if re.search(r"[A-Z,]|_(?![a-z])", path):
            raise ValueError(
                f"the FieldMask path {path!r} would not read back from JSON: it may hold no "
                "capital or comma, and a small letter must follow each underscore"
            )
        names.append(re.sub(r"_(.)", lambda match: match[1].upper(), path))
    return ",".join(names)


def parse_field_mask(text: str) -> list[str]:
    if not isinstance(text, str) or "_" in text:
        raise ValueError(f"expected paths in lowerCamelCase, joined by commas, found {text!r}")
    return re.sub(r"[A-Z]", lambda match: "_" + match[0].lower(), text).split(",") if text else []
