"""`tfwire show --raw`: the lines of `protoc --decode_raw`, each after its offset."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import click

from tfwire._base.errors import DecodeError
from tfwire._base.wording import count, listing
from tfwire._files.part import Absent, split
from tfwire._runtime.backend import messages
from tfwire._runtime.shared import wire
from tfwire.cli._show._values import print_string

__all__ = ["print_raw", "steps_of"]

_GUESSED_LEVELS = 10  # as in protoc; deeper messages are shown as strings
_MAX_GROUPS = 100
_SMALL = 1 << 16  # a payload up to this size is copied to be scanned
# A run of one byte, as in a constant tensor, can parse as millions of fields. Unless everything is
# wanted, a payload is read only as far as this many fields of under 16 bytes.
_TINY_FIELDS = 50_000

_Steps = list[tuple[int, int | None, str]]


class _Line(NamedTuple):
    offset: int
    depth: int
    text: str
    string: memoryview | None = None


def steps_of(path: str) -> _Steps:
    """The number, the index and the path so far of each step in a path such as `7.1[2]`."""
    steps = list(split(path))
    if not all(re.fullmatch(r"\d+ \d+", f"{name} {key or 0}") for name, key, _ in steps):
        raise click.UsageError(
            "With --raw, --field takes field numbers and indexes from 0, such as 7.1[2]."
        )
    return [(int(name), None if key is None else int(key), at) for name, key, at in steps]


def print_raw(data: memoryview, most: int | None, steps: _Steps | None) -> None:
    """Prints the fields, or those at a path: `most` of each number in a message, or all."""
    width, reader = len(str(len(data))), _Reader(data, most)
    lines = reader.at_path(0, len(data), steps) if steps else reader.fields(0, len(data), 0)
    for offset, depth, text, string in lines:
        lead = f"{offset:>{width}}  {'  ' * depth}{text}"
        if string is None:
            print(lead)
        else:
            print_string(lead, string, is_text=False, cut=most is not None)


class _Reader:
    def __init__(self, data: Any, most: int | None) -> None:
        self._data, self._most = data, most

    def fields(
        self, at: int, end: int, depth: int, group: int = 0, *, guessed: bool = False
    ) -> Generator[_Line, None, int]:
        """The lines of a message or a group. Returns where it ends."""
        limit, most, tiny = min(end, len(self._data)), self._most, 0
        counts: dict[int, int] = {}
        left_out: dict[int, int] = {}  # where the first field of each number that is not shown is
        closing = None
        while at < end:
            start = at
            if guessed and most and tiny >= _TINY_FIELDS:
                yield _Line(at, depth, f"# and {end - at:,} more bytes; --all shows them")
                break
            number, wire_type, first, at = self._span(start, limit)
            if wire_type == wire.END_GROUP and number == group:
                closing = _Line(start, depth - 1, "}")
                break
            if wire_type == wire.END_GROUP or depth > _MAX_GROUPS:
                problem = "nests too deeply" if depth > _MAX_GROUPS else "is not a valid tag"
                raise DecodeError(f"byte {start} {problem}", start)
            if at > limit:
                yield from self._notes(left_out, counts, depth)
                if wire_type == wire.DELIMITED and (at <= end or depth == 0):
                    yield from self._truncated(start, first, number, at, depth)
                raise _short(number, start, at - first, limit - first)
            tiny += at - start < 16
            seen = counts[number] = counts.get(number, 0) + 1
            if is_left_out := most and seen > most:
                left_out.setdefault(number, start)
            if wire_type == wire.START_GROUP and is_left_out:
                _, at = self._group(start, first, limit, number)
            elif wire_type == wire.START_GROUP:
                yield _Line(start, depth, f"{number} {{")
                at = yield from self.fields(at, end, depth + 1, number)
            elif not is_left_out:
                yield from self._value(start, number, wire_type, first, at, depth)
        yield from self._notes(left_out, counts, depth)
        if closing:
            yield closing
        elif group:
            raise DecodeError(f"group {group} has no end by byte {at}", at)
        return at

    def at_path(self, at: int, end: int, steps: _Steps) -> Iterator[_Line]:
        """The lines of the fields at a path. A step with no index stands for every occurrence."""
        (wanted, index, path), *rest = steps
        counts: Counter[int] = Counter()
        left_out: dict[int, int] = {}
        most, absent, found = self._most, None, False
        for number, wire_type, start, first, last, stop in self._records(at, end):
            counts[number] += 1
            if number != wanted or index not in (None, counts[number] - 1):
                continue
            if not rest:
                found = True
                if index is None and most and counts[number] > most:
                    left_out.setdefault(number, start)
                else:
                    yield from self.fields(start, stop, 0)
            elif wire_type == wire.START_GROUP or (
                wire_type == wire.DELIMITED and self._is_message(first, last)
            ):
                try:
                    yield from self.at_path(first, last, rest)
                    found = True
                except Absent as error:
                    absent = error
            else:
                absent = Absent(f"{path} is not a message, so has no field {rest[0][0]}")
        yield from self._notes(left_out, counts, 0)
        if found:
            return
        if not absent and counts[wanted]:
            raise Absent(f"{path} has {count(counts[wanted], 'item')}, so there is no [{index}]")
        there = listing([str(number) for number in sorted(counts)], 40) or "none"
        raise absent or Absent(f"there is no field {path}; the fields there are {there}")

    def _records(self, at: int, end: int) -> Iterator[tuple[int, int, int, int, int, int]]:
        """The number and wire type of each field, its start, its value's bounds, and its end."""
        while at < end:
            start = at
            number, wire_type, first, at = self._span(start, end)
            last = at
            if wire_type == wire.START_GROUP:
                value, at = self._group(start, first, end, number)
                last = first + len(value)
            elif wire_type == wire.END_GROUP:
                raise DecodeError(f"byte {start} is not a valid tag", start)
            elif at > end:
                raise _short(number, start, at - first, end - first)
            yield number, wire_type, start, first, last, at

    def _span(self, start: int, limit: int) -> tuple[int, int, int, int]:
        try:
            return wire.read_span(self._data, start, limit)
        except wire.WireFault as fault:
            raise DecodeError(f"{fault} at byte {start}", start) from None

    def _group(self, start: int, first: int, limit: int, number: int) -> tuple[Any, int]:
        try:
            return wire.read_value(self._data, first, limit, number, wire.START_GROUP, _MAX_GROUPS)
        except wire.WireFault as fault:
            problem = str(fault) or "groups nest too deeply"
            raise DecodeError(f"{problem} in the group at byte {start}", start) from None

    def _notes(self, left: dict[int, int], counts: dict[int, int], depth: int) -> Iterator[_Line]:
        for number, start in left.items():
            more = counts[number] - (self._most or 0)
            yield _Line(start, depth, f"# and {more:,} more of {number}; --all shows them")

    def _value(
        self, start: int, number: int, wire_type: int, first: int, last: int, depth: int
    ) -> Iterator[_Line]:
        if wire_type == wire.VARINT:
            yield _Line(start, depth, f"{number}: {wire.read_varint(self._data, first, last)[0]}")
        elif wire_type != wire.DELIMITED:
            yield _Line(start, depth, f"{number}: 0x{bytes(self._data[first:last])[::-1].hex()}")
        elif first < last and depth < _GUESSED_LEVELS and self._is_message(first, last):
            yield _Line(start, depth, f"{number} {{")
            yield from self.fields(first, last, depth + 1, guessed=True)
            yield _Line(last, depth, "}")
        else:
            yield _Line(start, depth, f"{number}: ", self._data[first:last])

    def _truncated(self, start: int, at: int, number: int, end: int, depth: int) -> Iterator[_Line]:
        """The lines of a payload that the end of the file cuts, if it starts like a message."""
        if depth < _GUESSED_LEVELS:
            lines = self.fields(at, end, depth + 1, guessed=True)
            try:
                first = next(lines)
            except DecodeError:
                return
            yield _Line(start, depth, f"{number} {{")
            yield first
            yield from lines

    def _is_message(self, first: int, last: int) -> bool:
        try:
            if last - first <= _SMALL:
                fields = messages.scan(bytes(self._data[first:last]))
                return all(number for number, _, _ in fields)
            tiny = 0
            for _, _, start, _, stop, _ in self._records(first, last):
                tiny += stop - start < 16
                if self._most and tiny >= _TINY_FIELDS:
                    break
        except DecodeError:
            return False
        return True


def _short(number: int, start: int, needed: int, left: int) -> DecodeError:
    return DecodeError(
        f"field {number} at byte {start} needs {needed:,} bytes, and {left:,} are left; "
        "the data is truncated or damaged",
        start,
    )
