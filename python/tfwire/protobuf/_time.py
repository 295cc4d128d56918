"""The methods of `google.protobuf.Timestamp` and `google.protobuf.Duration`."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from operator import index
from typing import Any

__all__ = ["Duration", "Timestamp"]

_NANOS = 1_000_000_000
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # of the years 1 and 9999
_LONGEST = 315_576_000_000  # seconds in 10,000 years


class Timestamp:
    seconds: int
    nanos: int

    def ToJsonString(self) -> str:
        """RFC 3339 in UTC, with 0, 3, 6 or 9 decimals: `1972-01-01T10:00:20.021Z`."""
        _check_timestamp(self.seconds, self.nanos)
        return f"{(_EPOCH + timedelta(seconds=self.seconds)).isoformat()}{_decimals(self.nanos)}Z"

    def FromJsonString(self, value: str) -> None:
        """Reads RFC 3339, with any offset."""
        pattern = r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[-+]\d\d:\d\d)"
        match = re.fullmatch(pattern, value, re.ASCII) if isinstance(value, str) else None
        if not match:
            raise ValueError(f"Timestamp {value!r} is not of the form 1972-01-01T10:00:20.021Z")
        moment = datetime.fromisoformat(match[1] + match[3])
        _set_timestamp(self, _nanos_since_epoch(moment) + _fraction(match[2]))

    def GetCurrentTime(self) -> None:
        """Becomes the present moment."""
        _set_timestamp(self, time.time_ns() // 1000 * 1000)

    def ToNanoseconds(self) -> int:
        _check_timestamp(self.seconds, self.nanos)
        return self.seconds * _NANOS + self.nanos

    def ToMicroseconds(self) -> int:
        return self.ToNanoseconds() // 1000

    def ToMilliseconds(self) -> int:
        return self.ToNanoseconds() // 1_000_000

    def ToSeconds(self) -> int:
        return self.ToNanoseconds() // _NANOS

    def FromNanoseconds(self, nanos: int) -> None:
        _set_timestamp(self, nanos)

    def FromMicroseconds(self, micros: int) -> None:
        _set_timestamp(self, micros, 1000)

    def FromMilliseconds(self, millis: int) -> None:
        _set_timestamp(self, millis, 1_000_000)

    def FromSeconds(self, seconds: int) -> None:
        _set_timestamp(self, seconds, _NANOS)

    def ToDatetime(self, tzinfo: tzinfo | None = None) -> datetime:
        """The moment in the zone `tzinfo`; without one, a naive datetime in UTC."""
        moment = _EPOCH + timedelta(microseconds=self.ToMicroseconds())
        return moment.replace(tzinfo=UTC).astimezone(tzinfo) if tzinfo else moment

    def FromDatetime(self, dt: datetime) -> None:
        """A naive datetime counts as UTC."""
        if not isinstance(dt, datetime):
            raise _WrongType(f"A Timestamp takes a datetime, not {type(dt).__name__}")
        _set_timestamp(self, _nanos_since_epoch(dt))

    _internal_assign = FromDatetime

    def __add__(self, value: "timedelta | Duration") -> datetime:
        return self.ToDatetime() + _plain(value)  # type: ignore[no-any-return]

    __radd__ = __add__

    def __sub__(self, value: "datetime | timedelta | Timestamp | Duration") -> Any:
        return self.ToDatetime() - _plain(value)

    def __rsub__(self, dt: datetime) -> timedelta:
        return dt - self.ToDatetime()


class Duration:
    seconds: int
    nanos: int

    def ToJsonString(self) -> str:
        """Seconds with 0, 3, 6 or 9 decimals: `-1.010s`."""
        _check_duration(self.seconds, self.nanos)
        sign = "-" if self.seconds < 0 or self.nanos < 0 else ""
        return f"{sign}{abs(self.seconds)}{_decimals(abs(self.nanos))}s"

    def FromJsonString(self, value: str) -> None:
        """Reads seconds with up to nine decimals and the suffix `s`."""
        pattern = r"([-+]?)(\d+)(?:\.(\d{0,9}))?s"
        match = re.fullmatch(pattern, value, re.ASCII) if isinstance(value, str) else None
        if not match:
            raise ValueError(f"Duration {value!r} is not of the form 1.01s")
        nanos = int(match[2]) * _NANOS + _fraction(match[3])
        _set_duration(self, -nanos if match[1] == "-" else nanos)

    def ToNanoseconds(self) -> int:
        return self.seconds * _NANOS + self.nanos

    def ToMicroseconds(self) -> int:
        return self.seconds * 1_000_000 + _toward_zero(self.nanos, 1000)

    def ToMilliseconds(self) -> int:
        return self.seconds * 1000 + _toward_zero(self.nanos, 1_000_000)

    def ToSeconds(self) -> int:
        return self.seconds

    def FromNanoseconds(self, nanos: int) -> None:
        _set_duration(self, nanos)

    def FromMicroseconds(self, micros: int) -> None:
        _set_duration(self, micros, 1000)

    def FromMilliseconds(self, millis: int) -> None:
        _set_duration(self, millis, 1_000_000)

    def FromSeconds(self, seconds: int) -> None:
        _set_duration(self, seconds, _NANOS)

    def ToTimedelta(self) -> timedelta:
        return timedelta(microseconds=self.ToMicroseconds())

    def FromTimedelta(self, td: timedelta) -> None:
        if not isinstance(td, timedelta):
            raise _WrongType(f"A Duration takes a timedelta, not {type(td).__name__}")
        _set_duration(self, td // _MICROSECOND, 1000)

    _internal_assign = FromTimedelta

    def __add__(self, value: "datetime | timedelta | Timestamp | Duration") -> Any:
        return self.ToTimedelta() + _plain(value)

    __radd__ = __add__

    def __sub__(self, value: "timedelta | Duration") -> timedelta:
        return self.ToTimedelta() - _plain(value)  # type: ignore[no-any-return]

    def __rsub__(self, value: "datetime | timedelta | Timestamp") -> Any:
        return _plain(value) - self.ToTimedelta()


class _WrongType(TypeError, AttributeError):
    """google's runtime raises AttributeError here."""


def _plain(value: Any) -> Any:
    """A Timestamp as a datetime, a Duration as a timedelta, and anything else as it is."""
    if hasattr(value, "ToDatetime"):
        return value.ToDatetime()
    return value.ToTimedelta() if hasattr(value, "ToTimedelta") else value


def _decimals(nanos: int) -> str:
    return f".{nanos:09}".removesuffix("000").removesuffix("000") if nanos else ""


def _fraction(digits: str | None) -> int:
    return int((digits or "").ljust(9, "0"))


def _toward_zero(number: int, divisor: int) -> int:
    return number // divisor if number >= 0 else -(-number // divisor)


def _nanos_since_epoch(moment: datetime) -> int:
    epoch = _EPOCH if moment.utcoffset() is None else _EPOCH.replace(tzinfo=UTC)
    return (moment - epoch) // _MICROSECOND * 1000


def _check_timestamp(seconds: int, nanos: int) -> None:
    if not _FIRST_SECOND <= seconds <= _LAST_SECOND:
        raise ValueError(f"Timestamp is not valid: {seconds} seconds is outside years 1 to 9999")
    if not 0 <= nanos < _NANOS:
        raise ValueError(f"Timestamp is not valid: {nanos} nanos is outside 0 to 999999999")


def _check_duration(seconds: int, nanos: int) -> None:
    if abs(seconds) > _LONGEST:
        raise ValueError(f"Duration is not valid: {seconds} seconds is over 10,000 years")
    if abs(nanos) >= _NANOS:
        raise ValueError(f"Duration is not valid: {nanos} nanos is a second or more")
    if seconds * nanos < 0:
        raise ValueError("Duration is not valid: Sign mismatch between seconds and nanos")


def _set_timestamp(timestamp: Timestamp, count: int, unit: int = 1) -> None:
    seconds, nanos = divmod(index(count) * unit, _NANOS)
    _check_timestamp(seconds, nanos)
    timestamp.seconds, timestamp.nanos = seconds, nanos


def _set_duration(duration: Duration, count: int, unit: int = 1) -> None:
    total = index(count) * unit
    seconds = _toward_zero(total, _NANOS)
    nanos = total - seconds * _NANOS
    _check_duration(seconds, nanos)
    duration.seconds, duration.nanos = seconds, nanos
