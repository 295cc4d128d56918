"""Reads records, each a tag and a value, with no schema. All Python code scans with this."""

from collections.abc import Iterator
from typing import Any

from tfwire._base.errors import DecodeError

__all__ = [
    "DELIMITED",
    "END_GROUP",
    "FIXED_WIDTHS",
    "I32",
    "I64",
    "MAX_INPUT",
    "MAX_LENGTH",
    "START_GROUP",
    "UINT64_MAX",
    "VARINT",
    "Short",
    "TooDeep",
    "WireFault",
    "read_length",
    "read_span",
    "read_tag",
    "read_value",
    "read_varint",
    "records",
    "same_fields",
    "scan",
]

VARINT, I64, DELIMITED, START_GROUP, END_GROUP, I32 = range(6)
FIXED_WIDTHS = {I64: 8, I32: 4}
UINT64_MAX = 2**64 - 1
MAX_INPUT = 2**32 - 1
MAX_LENGTH = 2**31 - 1


class WireFault(Exception):
    """Why some bytes are not a message. `errors.describe` adds where."""


class Short(WireFault):
    """The bytes end inside a record."""

    def __init__(self) -> None:
        super().__init__("a value runs past the end of what holds it")


class TooDeep(WireFault):
    pass


def read_varint(
    data: bytes, pos: int, end: int, most: int = 10, long: str = "a varint is longer than 10 bytes"
) -> tuple[int, int]:
    """A varint of up to `most` bytes and the position after it. Bits past 64 are dropped."""
    if pos < end and data[pos] < 0x80:
        return data[pos], pos + 1
    value = 0
    for count, byte in enumerate(data[pos : min(end, pos + most)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value & UINT64_MAX, pos + count + 1
    raise WireFault(long) if pos + most <= end else Short


def read_tag(data: bytes, pos: int, end: int) -> tuple[int, int, int]:
    """A field's number and wire type, and the position of its value."""
    long = "a tag is too long"
    tag, pos = read_varint(data, pos, end, 5, long)
    if not 8 <= tag < 2**32:
        raise WireFault("a field has the number 0" if tag < 8 else long)
    return tag >> 3, tag & 7, pos


def read_length(data: bytes, pos: int, end: int) -> tuple[int, int]:
    """Where a length-delimited payload starts and stops, which may be past `end`."""
    long = "a length passes the limit of 2 GiB"
    length, start = read_varint(data, pos, end, 5, long)
    if length > MAX_LENGTH:
        raise WireFault(long)
    return start, start + length


def read_value(
    data: bytes, pos: int, end: int, number: int, wire_type: int, depth: int
) -> tuple[Any, int]:
    """An unsigned number or a payload, and the position after it. Groups may nest `depth` deep."""
    if wire_type == VARINT:
        return read_varint(data, pos, end)
    if wire_type == START_GROUP:
        return _read_group(data, pos, end, number, depth)
    if wire_type == DELIMITED:
        pos, stop = read_length(data, pos, end)
    elif wire_type in FIXED_WIDTHS:
        stop = pos + FIXED_WIDTHS[wire_type]
    elif wire_type == END_GROUP:
        raise WireFault("an end-group tag matches no start")
    else:
        raise WireFault("a wire type is invalid")
    if stop > end:
        raise Short
    payload = data[pos:stop]
    return payload if wire_type == DELIMITED else int.from_bytes(payload, "little"), stop


def read_span(data: bytes, pos: int, end: int) -> tuple[int, int, int, int]:
    """A field's number and wire type, and where its value starts and stops, for data that is cut.

    A payload or a fixed-width number may stop past `end`. A group's tags have empty values.
    """
    number, wire_type, pos = read_tag(data, pos, end)
    if wire_type == DELIMITED:
        return number, wire_type, *read_length(data, pos, end)
    if wire_type in (START_GROUP, END_GROUP, *FIXED_WIDTHS):
        return number, wire_type, pos, pos + FIXED_WIDTHS.get(wire_type, 0)
    return number, wire_type, pos, read_value(data, pos, end, number, wire_type, 0)[1]


def _read_group(data: bytes, pos: int, end: int, number: int, depth: int) -> tuple[bytes, int]:
    start = stop = pos
    groups = [number]
    while groups:
        if len(groups) > depth:
            raise TooDeep
        stop = pos
        number, wire_type, pos = read_tag(data, pos, end)
        if wire_type == START_GROUP:
            groups.append(number)
        elif wire_type == END_GROUP and number == groups[-1]:
            groups.pop()
        else:
            _, pos = read_value(data, pos, end, number, wire_type, 0)
    return data[start:stop], pos


def records(data: bytes, pos: int, end: int) -> Iterator[tuple[int, int, Any]]:
    """The number, wire type and value of each record, until a DecodeError."""
    while pos < end:
        start = pos
        try:
            number, wire_type, pos = read_tag(data, pos, end)
            value, pos = read_value(data, pos, end, number, wire_type, end)
        except WireFault as fault:
            raise DecodeError(f"{fault} at byte {start}", start) from None
        yield number, wire_type, value


def scan(data: bytes) -> list[tuple[int, int, Any]]:
    """The number, wire type and value of each field in one level of a message."""
    return list(records(data, 0, len(data)))


def same_fields(left: bytes, right: bytes) -> bool:
    """Whether two runs of fields differ only in padding and in the order of unlike tags."""
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        if left == right:
            continue
        ours, theirs = (sorted(scan(data), key=lambda f: f[:2]) for data in (left, right))
        if len(ours) != len(theirs):
            return False
        for a, b in zip(ours, theirs, strict=True):
            if a[:2] == b[:2] and a[1] == START_GROUP:
                pending.append((a[2], b[2]))
            elif a != b:
                return False
    return True
