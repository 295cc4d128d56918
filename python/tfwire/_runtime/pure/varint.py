"""Varints, one at a time and in bulk."""

import struct
from array import array
from operator import index
from typing import Any

from tfwire._base.errors import DecodeError
from tfwire._runtime.pure.scalars import NUMBERS, UINT64_MAX, pack, varint
from tfwire._runtime.shared.wire import Short, WireFault, read_varint

__all__ = ["decode", "decode_many", "encode", "encode_many", "join_prefixed", "split_prefixed"]

_FIXED = {"be32": struct.Struct(">I"), "le32": struct.Struct("<I")}


def encode(n: int) -> bytes:
    """The varint of `n`, where -2**63 <= n < 2**64. A negative number takes ten bytes."""
    n = index(n)
    if not -(2**63) <= n < 2**64:
        raise ValueError(f"Value out of range: {n}")
    return varint(n & UINT64_MAX)


def decode(data: bytes | bytearray | memoryview, pos: int = 0) -> tuple[int, int]:
    """The unsigned varint at `pos`, and the position after it."""
    pos = index(pos)
    if pos < 0:
        raise ValueError("pos must not be negative")
    return _read(data if isinstance(data, bytes) else memoryview(data).cast("B"), pos)


def _read(data: Any, pos: int) -> tuple[int, int]:
    try:
        return read_varint(data, pos, len(data))
    except WireFault as fault:
        cause = "the data ends inside a varint" if isinstance(fault, Short) else fault
        raise DecodeError(f"{cause} at byte {pos}", pos) from None


def encode_many(buffer: Any, type: int) -> bytes:
    """The varints of a C-contiguous native array whose items have the width of a field `type`."""
    layout = NUMBERS[type]
    values = array(layout.code)
    values.frombytes(memoryview(buffer).tobytes())
    return pack(layout, values)


def decode_many(data: bytes | bytearray | memoryview, type: int) -> Any:
    """A writable native array of the varints in `data`, each read as a field of `type` reads it."""
    layout, data = NUMBERS[type], memoryview(data).tobytes()
    values, pos = array(layout.code), 0
    while pos < len(data):
        value, pos = _read(data, pos)
        values.append(layout.from_wire(value))
    return values


def split_prefixed(data: bytes, prefix: str, longest: int) -> tuple[list[bytes], int, int | None]:
    """The whole payloads at the start of `data`, where they end, and what the next length claims.

    That is 0 if the length is cut short, and None if it is not a length. `prefix` is "delimited"
    for a varint, "be32" or "le32".
    """
    payloads: list[bytes] = []
    end = 0
    while True:
        try:
            if prefix == "delimited":
                length, start = read_varint(data, end, len(data))
            else:
                (length,), start = _FIXED[prefix].unpack_from(data, end), end + 4
        except (Short, struct.error):
            return payloads, end, 0
        except WireFault:
            return payloads, end, None
        if length > min(longest, len(data) - start):
            return payloads, end, length
        payloads.append(data[start : (end := start + length)])


def join_prefixed(payloads: list[bytes], prefix: str) -> bytes:
    """Each payload after its length."""
    length = encode if prefix == "delimited" else _FIXED[prefix].pack
    return b"".join(length(len(payload)) + payload for payload in payloads)
