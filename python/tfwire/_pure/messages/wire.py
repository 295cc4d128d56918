"""Reads keys, varints and whole fields, with no schema."""

from typing import Any

from tfwire._errors import DecodeError
from tfwire._pure.scalars import (
    DELIMITED,
    END_GROUP,
    FIXED_WIDTHS,
    START_GROUP,
    UINT64_MAX,
    VARINT,
)

__all__ = [
    "MAX_LENGTH",
    "Fault",
    "read_key",
    "read_length",
    "read_value",
    "read_varint",
    "same_fields",
    "scan",
]

MAX_LENGTH = 2**31 - 2


class Fault(Exception):
    """A cause and an offset, to which the reader adds the type and the path."""

    def __init__(self, cause: str, offset: int, advice: str = "") -> None:
        self.cause, self.offset, self.advice = cause, offset, advice


def read_varint(data: bytes, pos: int, end: int, most: int = 10) -> tuple[int, int]:
    """A varint of up to `most` bytes and the position after it. Bits past 64 are dropped."""
    if pos < end and data[pos] < 0x80:
        return data[pos], pos + 1
    value = 0
    for count, byte in enumerate(data[pos : min(end, pos + most)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value & UINT64_MAX, pos + count + 1
    raise Fault("a varint is too long" if pos + most <= end else "the data ends", pos)


def read_key(data: bytes, pos: int, end: int) -> tuple[int, int, int]:
    """A field's number and wire type, and the position of its value."""
    key, after = read_varint(data, pos, end, 5)
    if not 8 <= key < 2**32 or key & 7 > 5:
        raise Fault("a key is invalid", pos)
    return key >> 3, key & 7, after


def read_length(data: bytes, pos: int, end: int) -> tuple[int, int]:
    """Where a length-delimited payload starts and stops."""
    length, start = read_varint(data, pos, end, 5)
    if length > MAX_LENGTH or start + length > end:
        raise Fault("the data ends", pos)
    return start, start + length


def read_value(
    data: bytes, pos: int, end: int, number: int, wire_type: int, depth: int
) -> tuple[Any, int]:
    """An unsigned number or a payload, and the position after it. Groups may nest `depth` deep."""
    if wire_type == VARINT:
        return read_varint(data, pos, end)
    if wire_type == DELIMITED:
        start, stop = read_length(data, pos, end)
        return data[start:stop], stop
    if wire_type == START_GROUP:
        return _read_group(data, pos, end, number, depth)
    if wire_type == END_GROUP:
        raise Fault("a group ends that did not begin", pos)
    stop = pos + FIXED_WIDTHS[wire_type]
    if stop > end:
        raise Fault("the data ends", pos)
    return int.from_bytes(data[pos:stop], "little"), stop


def _read_group(data: bytes, pos: int, end: int, number: int, depth: int) -> tuple[bytes, int]:
    start = stop = pos
    groups = [number]
    while groups:
        if len(groups) > depth:
            raise Fault("nesting", pos)
        stop = pos
        number, wire_type, pos = read_key(data, pos, end)
        if wire_type == START_GROUP:
            groups.append(number)
        elif wire_type == END_GROUP and number == groups[-1]:
            groups.pop()
        else:
            _, pos = read_value(data, pos, end, number, wire_type, 0)
    return data[start:stop], pos


def scan(data: bytes) -> list[tuple[int, int, Any]]:
    """The number, wire type and value of each field in one level of a message."""
    fields, pos, end = [], 0, len(data)
    try:
        while pos < end:
            number, wire_type, pos = read_key(data, pos, end)
            value, pos = read_value(data, pos, end, number, wire_type, end)
            fields.append((number, wire_type, value))
    except Fault as fault:
        raise DecodeError(f"{fault.cause} at byte {fault.offset}", fault.offset) from None
    return fields


def same_fields(left: bytes, right: bytes) -> bool:
    """Whether two runs of fields differ only in padding and in the order of unlike keys."""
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
