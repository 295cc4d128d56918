"""The methods of `google.protobuf.Timestamp` and `google.protobuf.Duration`."""

import math
import time
from datetime import UTC, datetime, timedelta, tzinfo
from operator import index
from typing import Any

from tfwire._runtime.shared import json_strings

__all__ = ["Duration", "Timestamp"]

_NANOS = 1_000_000_000
_EPOCH = datetime(1970, 1, 1)


class Timestamp:
    seconds: int
    nanos: int

    def ToJsonString(self) -> str:
        """RFC 3339 in UTC, with 0, 3, 6 or 9 decimals: `1972-01-01T10:00:20.021Z`."""
        return json_strings.print_timestamp(self.seconds, self.nanos)

    def FromJsonString(self, value: str) -> None:
        """Reads RFC 3339, with any offset."""
        self.seconds, self.nanos = json_strings.parse_timestamp(value)

    def GetCurrentTime(self) -> None:
        """Becomes the present moment."""
        self.FromMicroseconds(time.time_ns() // 1000)

    def ToNanoseconds(self) -> int:
        json_strings.check_timestamp(self.seconds, self.nanos)
        return self.seconds * _NANOS + self.nanos

    def ToMicroseconds(self) -> int:
        return self.ToNanoseconds() // 1000

    def ToMilliseconds(self) -> int:
        return self.ToNanoseconds() // 1_000_000

    def ToSeconds(self) -> int:
        return self.ToNanoseconds() // _NANOS

    def FromNanoseconds(self, nanos: float) -> None:
        _set_timestamp(self, nanos)

    def FromMicroseconds(self, micros: float) -> None:
        _set_timestamp(self, micros, 1000)

    def FromMilliseconds(self, millis: float) -> None:
        _set_timestamp(self, millis, 1_000_000)

    def FromSeconds(self, seconds: float) -> None:
        _set_timestamp(self, seconds, _NANOS)

    def ToDatetime(self, tzinfo: tzinfo | None = None) -> datetime:
        """The moment in the zone `tzinfo`; without one, a naive datetime in UTC."""
        moment = _EPOCH + timedelta(microseconds=self.ToMicroseconds())
        return moment.replace(tzinfo=UTC).astimezone(tzinfo) if tzinfo else moment

    def FromDatetime(self, dt: datetime) -> None:
        """A naive datetime counts as UTC."""
        if not hasattr(dt, "utctimetuple"):
            raise TypeError(f"A Timestamp takes a datetime, not {type(dt).__name__}")
        # No arithmetic on `dt` itself: subclasses such as pendulum's override the operators.
        since = datetime(*dt.utctimetuple()[:6]) - _EPOCH
        _set_timestamp(self, _in_micros(since) + dt.microsecond, 1000)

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
        return json_strings.print_duration(self.seconds, self.nanos)

    def FromJsonString(self, value: str) -> None:
        """Reads seconds with the suffix `s`."""
        self.seconds, self.nanos = json_strings.parse_duration(value)

    def ToNanoseconds(self) -> int:
        return self.seconds * _NANOS + self.nanos

    def ToMicroseconds(self) -> int:
        return self.seconds * 1_000_000 + _toward_zero(self.nanos, 1000)

    def ToMilliseconds(self) -> int:
        return self.seconds * 1000 + _toward_zero(self.nanos, 1_000_000)

    def ToSeconds(self) -> int:
        return self.seconds

    def FromNanoseconds(self, nanos: float) -> None:
        _set_duration(self, nanos)

    def FromMicroseconds(self, micros: float) -> None:
        _set_duration(self, micros, 1000)

    def FromMilliseconds(self, millis: float) -> None:
        _set_duration(self, millis, 1_000_000)

    def FromSeconds(self, seconds: float) -> None:
        _set_duration(self, seconds, _NANOS)

    def ToTimedelta(self) -> timedelta:
        return timedelta(microseconds=self.ToMicroseconds())

    def FromTimedelta(self, td: timedelta) -> None:
        if not hasattr(td, "microseconds"):
            raise TypeError(f"A Duration takes a timedelta, not {type(td).__name__}")
        _set_duration(self, _in_micros(td), 1000)

    _internal_assign = FromTimedelta

    def __add__(self, value: "datetime | timedelta | Timestamp | Duration") -> Any:
        return self.ToTimedelta() + _plain(value)

    __radd__ = __add__

    def __sub__(self, value: "timedelta | Duration") -> timedelta:
        return self.ToTimedelta() - _plain(value)  # type: ignore[no-any-return]

    def __rsub__(self, value: "datetime | timedelta | Timestamp") -> Any:
        return _plain(value) - self.ToTimedelta()


def _plain(value: Any) -> Any:
    """A Timestamp as a datetime, a Duration as a timedelta, and anything else as it is."""
    if hasattr(value, "ToDatetime"):
        return value.ToDatetime()
    return value.ToTimedelta() if hasattr(value, "ToTimedelta") else value


def _toward_zero(number: int, divisor: int) -> int:
    return number // divisor if number >= 0 else -(-number // divisor)


def _in_micros(span: timedelta) -> int:
    return (span.days * 86_400 + span.seconds) * 1_000_000 + span.microseconds


def _in_nanos(count: float, unit: int) -> int:
    """`count` times `unit` nanoseconds, to the nearest one."""
    if not isinstance(count, float):
        return index(count) * unit
    if not math.isfinite(count):
        raise ValueError(f"a time must be finite, not {count}")
    # Take out the whole seconds first: multiplying all of a large float would lose nanoseconds.
    seconds, rest = divmod(count, _NANOS // unit)
    return int(seconds) * _NANOS + round(rest * unit)


def _set_timestamp(timestamp: Timestamp, count: float, unit: int = 1) -> None:
    seconds, nanos = divmod(_in_nanos(count, unit), _NANOS)
    json_strings.check_timestamp(seconds, nanos)
    timestamp.seconds, timestamp.nanos = seconds, nanos


def _set_duration(duration: Duration, count: float, unit: int = 1) -> None:
    total = _in_nanos(count, unit)
    seconds = _toward_zero(total, _NANOS)
    duration.seconds, duration.nanos = seconds, total - seconds * _NANOS
