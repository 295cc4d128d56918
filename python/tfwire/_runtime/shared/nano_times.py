"""A `datetime` and a `timedelta` that keep the nanoseconds of a Timestamp and a Duration."""

import operator
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from typing import Any

__all__ = ["NanoDatetime", "NanoTimedelta"]


def _nanos(time: object) -> int:
    """The nanoseconds past the microsecond of any time, including those of pandas."""
    name = "nanosecond" if isinstance(time, datetime) else "nanoseconds"
    return int(getattr(time, name, 0))


def _plain(time: Any) -> Any:
    if isinstance(time, datetime):
        return datetime.combine(time.date(), time.timetz())
    return timedelta(time.days, time.seconds, time.microseconds)


def _joined(time: Any, nanos: int) -> Any:
    """A plain time, moved on by some nanoseconds."""
    micros, nanos = divmod(nanos, 1000)
    if micros:
        time += timedelta(microseconds=micros)
    if isinstance(time, datetime):
        return _set(NanoDatetime.combine(time.date(), time.timetz()), nanos)
    return NanoTimedelta(time.days, time.seconds, time.microseconds, nanoseconds=nanos)


def _set(time: Any, nanos: int) -> Any:
    if not 0 <= operator.index(nanos) < 1000:
        raise ValueError(f"the nanoseconds past a microsecond must be in 0..999, not {nanos}")
    time._nanos = operator.index(nanos)
    return time


def _comparison(compare: Callable[[Any, Any], bool]) -> Any:
    def method(self: Any, other: object) -> Any:
        if not isinstance(other, datetime if isinstance(self, datetime) else timedelta):
            return NotImplemented
        return compare((_plain(self), _nanos(self)), (_plain(other), _nanos(other)))

    return method


def _arithmetic(combine: Callable[[Any, Any], Any]) -> Any:
    def method(self: Any, other: object) -> Any:
        if not isinstance(other, datetime | timedelta):
            return NotImplemented
        return _joined(combine(_plain(self), _plain(other)), combine(_nanos(self), _nanos(other)))

    return method


class _Nanos:
    """What the two share. Their slot `_nanos` is unset in a copy that CPython makes itself."""

    __slots__ = ()

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __add__ = __radd__ = _arithmetic(operator.add)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda right, left: left - right)

    def __hash__(self) -> int:
        return hash(_plain(self)) ^ _nanos(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        _, arguments = _plain(self).__reduce_ex__(4)  # an earlier protocol drops `fold`
        return type(self), arguments, _nanos(self)

    def __setstate__(self, nanos: int) -> None:
        _set(self, nanos)


class NanoDatetime(_Nanos, datetime):
    """A `datetime` with `nanosecond`, from 0 to 999."""

    __module__ = "tfwire.protobuf.timestamp"
    __slots__ = ("_nanos",)

    def __new__(cls, *parts: Any, nanosecond: int = 0, **named: Any) -> "NanoDatetime":
        made: NanoDatetime = _set(super().__new__(cls, *parts, **named), nanosecond)
        return made

    @property
    def nanosecond(self) -> int:
        return getattr(self, "_nanos", 0)

    def replace(self, *parts: Any, **named: Any) -> Any:
        nanos = named.pop("nanosecond", self.nanosecond)
        return _set(_joined(_plain(self).replace(*parts, **named), 0), nanos)

    __replace__ = replace

    def astimezone(self, tz: tzinfo | None = None) -> Any:
        return _joined(_plain(self).astimezone(tz), self.nanosecond)

    def __repr__(self) -> str:
        return f"{datetime.__repr__(self)[:-1]}, nanosecond={self.nanosecond})"


class NanoTimedelta(_Nanos, timedelta):
    """A `timedelta` with `nanoseconds`, from 0 to 999, which add to it even if it is negative."""

    __module__ = "tfwire.protobuf.duration"
    __slots__ = ("_nanos",)

    def __new__(cls, *parts: Any, nanoseconds: int = 0, **named: Any) -> "NanoTimedelta":
        micros, nanos = divmod(nanoseconds, 1000)
        whole = timedelta(*parts, **named) + timedelta(microseconds=micros)
        plain = super().__new__(cls, whole.days, whole.seconds, whole.microseconds)
        made: NanoTimedelta = _set(plain, nanos)
        return made

    @property
    def nanoseconds(self) -> int:
        return getattr(self, "_nanos", 0)

    def __bool__(self) -> bool:
        return bool(self.nanoseconds or _plain(self))

    def __neg__(self) -> Any:
        return _joined(-_plain(self), -self.nanoseconds)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return -self if self.days < 0 else self

    def __repr__(self) -> str:
        return f"{timedelta.__repr__(self)[:-1]}, nanoseconds={self.nanoseconds})"
