"""The methods of `Timestamp`, as functions."""

from datetime import datetime, tzinfo

from tfwire._runtime.shared.nano_times import NanoDatetime
from tfwire.protobuf.timestamp_pb2 import Timestamp

__all__ = [
    "NanoDatetime",
    "from_current_time",
    "from_json_string",
    "from_microseconds",
    "from_milliseconds",
    "from_nanoseconds",
    "from_seconds",
    "to_datetime",
    "to_json_string",
    "to_microseconds",
    "to_milliseconds",
    "to_nanoseconds",
    "to_seconds",
]


def from_json_string(value: str) -> Timestamp:
    made = Timestamp()
    made.FromJsonString(value)
    return made


def to_json_string(ts: Timestamp) -> str:
    return ts.ToJsonString()


def from_microseconds(micros: float) -> Timestamp:
    made = Timestamp()
    made.FromMicroseconds(micros)
    return made


def to_microseconds(ts: Timestamp) -> int:
    return ts.ToMicroseconds()


def from_milliseconds(millis: float) -> Timestamp:
    made = Timestamp()
    made.FromMilliseconds(millis)
    return made


def to_milliseconds(ts: Timestamp) -> int:
    return ts.ToMilliseconds()


def from_nanoseconds(nanos: float) -> Timestamp:
    made = Timestamp()
    made.FromNanoseconds(nanos)
    return made


def to_nanoseconds(ts: Timestamp) -> int:
    return ts.ToNanoseconds()


def from_seconds(seconds: float) -> Timestamp:
    made = Timestamp()
    made.FromSeconds(seconds)
    return made


def to_seconds(ts: Timestamp) -> int:
    return ts.ToSeconds()


def from_current_time() -> Timestamp:
    made = Timestamp()
    made.GetCurrentTime()
    return made


def to_datetime(ts: Timestamp, tz: tzinfo | None = None) -> datetime:
    return ts.ToDatetime(tz)
