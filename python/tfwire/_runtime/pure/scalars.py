"""The types of field, and how each kind of number is laid out on the wire."""

import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from tfwire._runtime.shared.wire import (
    DELIMITED,
    END_GROUP,
    FIXED_WIDTHS,
    I32,
    I64,
    START_GROUP,
    UINT64_MAX,
    VARINT,
)

__all__ = [
    "BOOL",
    "BYTES",
    "DELIMITED",
    "DOUBLE",
    "END_GROUP",
    "ENUM",
    "FIXED_WIDTHS",
    "FLOAT",
    "GROUP",
    "I32",
    "I64",
    "MESSAGE",
    "NUMBERS",
    "RANGES",
    "START_GROUP",
    "STRING",
    "UINT64_MAX",
    "VARINT",
    "Number",
    "pack",
    "unpack",
    "varint",
]

# The values of FieldDescriptor.TYPE_*.
DOUBLE, FLOAT, INT64, UINT64, INT32, FIXED64, FIXED32, BOOL, STRING = range(1, 10)
GROUP, MESSAGE, BYTES, UINT32, ENUM, SFIXED32, SFIXED64, SINT32, SINT64 = range(10, 19)

# Wire types.

UINT32_MAX = 2**32 - 1

# The values of each integer type, by its `code`.
RANGES = {
    "i": range(-(2**31), 2**31),
    "I": range(2**32),
    "q": range(-(2**63), 2**63),
    "Q": range(2**64),
}


class Number(NamedTuple):
    wire_type: int
    code: str  # for `array` and `struct`
    dtype: str
    from_wire: Callable[[int], Any]  # from the unsigned integer that the wire holds
    to_wire: Callable[[Any], int]


def _int32(n: int) -> int:
    return ((n + 2**31) & UINT32_MAX) - 2**31


def _int64(n: int) -> int:
    return ((n + 2**63) & UINT64_MAX) - 2**63


def _uint32(n: int) -> int:
    return n & UINT32_MAX


def _uint64(n: int) -> int:
    return n & UINT64_MAX


def _zigzag(n: int) -> int:
    return (n << 1) ^ (n >> 63)


def _unzigzag(n: int) -> int:
    return (n >> 1) ^ -(n & 1)


def _double(bits: int) -> Any:
    return struct.unpack("<d", bits.to_bytes(8, "little"))[0]


def _double_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


# The processor alters a signalling NaN when it changes its width, so NaNs are moved bit by bit.
def _float(bits: int) -> Any:
    if bits & 0x7FFF_FFFF > 0x7F80_0000:
        return _double(bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29)
    return struct.unpack("<f", bits.to_bytes(4, "little"))[0]


def _float_bits(value: float) -> int:
    if value != value:
        bits = _double_bits(value)
        return bits >> 63 << 31 | 0xFF << 23 | (bits >> 29) & 0x7F_FFFF
    return int.from_bytes(struct.pack("<f", value), "little")


NUMBERS = {
    DOUBLE: Number(I64, "d", "float64", _double, _double_bits),
    FLOAT: Number(I32, "f", "float32", _float, _float_bits),
    INT64: Number(VARINT, "q", "int64", _int64, _uint64),
    UINT64: Number(VARINT, "Q", "uint64", int, int),
    INT32: Number(VARINT, "i", "int32", _int32, _uint64),
    FIXED64: Number(I64, "Q", "uint64", int, int),
    FIXED32: Number(I32, "I", "uint32", int, int),
    BOOL: Number(VARINT, "B", "bool", bool, bool),
    UINT32: Number(VARINT, "I", "uint32", _uint32, int),
    ENUM: Number(VARINT, "i", "int32", _int32, _uint64),
    SFIXED32: Number(I32, "i", "int32", _int32, _uint32),
    SFIXED64: Number(I64, "q", "int64", _int64, _uint64),
    SINT32: Number(VARINT, "i", "int32", lambda n: _unzigzag(n & UINT32_MAX), _zigzag),
    SINT64: Number(VARINT, "q", "int64", _unzigzag, _zigzag),
}

_ONE_BYTE = [bytes([n]) for n in range(0x80)]


def varint(n: int) -> bytes:
    """The shortest varint of a number that is not negative."""
    if n < 0x80:
        return _ONE_BYTE[n]
    out = bytearray()
    while n >= 0x80:
        out.append(n & 0x7F | 0x80)
        n >>= 7
    out.append(n)
    return bytes(out)


def _has_nan(values: Iterable[Any]) -> bool:
    total = sum(values)
    return bool(total != total)


def pack(number: Number, values: Sequence[Any]) -> bytes:
    """The values end to end, as in a packed field."""
    if number.wire_type == VARINT:
        return b"".join(map(varint, map(number.to_wire, values)))
    if number.code == "f" and _has_nan(values):
        return struct.pack(f"<{len(values)}I", *map(_float_bits, values))
    return struct.pack(f"<{len(values)}{number.code}", *values)


def unpack(number: Number, data: bytes) -> Sequence[Any]:
    """The values of a packed field of fixed width."""
    count = len(data) // array(number.code).itemsize
    values = struct.unpack(f"<{count}{number.code}", data)
    if number.code == "f" and _has_nan(values):
        return [_float(bits) for bits in struct.unpack(f"<{count}I", data)]
    return values
