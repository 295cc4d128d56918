"""The methods of `Duration`, as functions."""

from datetime import timedelta

from tfwire._runtime.shared.nano_times import NanoTimedelta
from tfwire.protobuf.duration_pb2 import Duration

__all__ = [
    "NanoTimedelta",
    "from_json_string",
    "from_microseconds",
    "from_milliseconds",
    "from_nanoseconds",
    "from_seconds",
    "from_timedelta",
    "to_json_string",
    "to_microseconds",
    "to_milliseconds",
    "to_nanoseconds",
    "to_seconds",
    "to_timedelta",
]


def from_json_string(value: str) -> Duration:
    made = Duration()
    made.FromJsonString(value)
    return made


def to_json_string(duration: Duration) -> str:
    return duration.ToJsonString()


def from_microseconds(micros: float) -> Duration:
    made = Duration()
    made.FromMicroseconds(micros)
    return made


def to_microseconds(duration: Duration) -> int:
    return duration.ToMicroseconds()


def from_milliseconds(millis: float) -> Duration:
    made = Duration()
    made.FromMilliseconds(millis)
    return made


def to_milliseconds(duration: Duration) -> int:
    return duration.ToMilliseconds()


def from_nanoseconds(nanos: float) -> Duration:
    made = Duration()
    made.FromNanoseconds(nanos)
    return made


def to_nanoseconds(duration: Duration) -> int:
    return duration.ToNanoseconds()


def from_seconds(seconds: float) -> Duration:
    made = Duration()
    made.FromSeconds(seconds)
    return made


def to_seconds(duration: Duration) -> int:
    return duration.ToSeconds()


def from_timedelta(td: timedelta) -> Duration:
    made = Duration()
    made.FromTimedelta(td)
    return made


def to_timedelta(duration: Duration) -> timedelta:
    return duration.ToTimedelta()
