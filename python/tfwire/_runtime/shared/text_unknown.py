"""Guesses whether the bytes of an unknown field are a message, as google's text printer does.

The guess is looser than parsing: it takes field 0, any tag of 64 bits, and a stray end of a group
as the last tag.
"""

from typing import Any

from tfwire._runtime.shared import wire

__all__ = ["guess_fields"]


def guess_fields(data: bytes, max_depth: int) -> list[tuple[int, Any]] | None:
    """Each field's number and its value: a number, bytes, or a group's own list. Else None."""
    try:
        fields, end = _split(data, 0, max_depth)
    except wire.WireFault:
        return None
    return fields if end == len(data) else None


def _split(data: bytes, pos: int, room: int) -> tuple[list[tuple[int, Any]], int]:
    """The fields up to the end of the data or of a group, and that position."""
    if room < 1:
        raise wire.TooDeep
    fields: list[tuple[int, Any]] = []
    value: Any
    while pos < len(data):
        at = pos
        tag, pos = wire.read_varint(data, at, len(data))
        number, kind = divmod(tag, 8)
        if kind == wire.END_GROUP:
            break
        if kind == wire.START_GROUP:
            closer = bytes([data[at] + 1]) + data[at + 1 : pos]
            value, pos = _split(data, pos, room - 1)
            if not data.endswith(closer, 0, pos):
                raise wire.WireFault("a group has no end")
        elif kind == wire.DELIMITED:  # google's printer takes a length padded to 10 bytes
            length, start = wire.read_varint(data, pos, len(data))
            value = data[start : (pos := start + length)]
        else:
            value, pos = wire.read_value(data, pos, len(data), number, kind, 0)
        fields.append((number, value))
    return fields, pos
