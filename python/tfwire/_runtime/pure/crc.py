"""The masked CRC-32C that guards records and checkpoints."""

from __future__ import annotations

__all__ = ["crc32c", "mask", "masked_crc32c"]


def _table_entry(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


_TABLE = [_table_entry(byte) for byte in range(256)]

# x^209 + x^144 + x^54 + x^39 + x^14 + 1 is a multiple of the CRC's polynomial, and stays one when
# every exponent is doubled. So a byte may be cleared if it is XORed into the five bytes at these
# distances after it, all scaled by any power of two, and NumPy can do that to many bytes at once.
_DISTANCES = (65, 155, 170, 195, 209)
_FOLD_FROM = 2048  # bytes; below this the table is quicker
_CHUNK = 1 << 21


def crc32c(data: bytes | bytearray | memoryview, crc: int = 0) -> int:
    """The plain CRC-32C of `data`, continuing from `crc`, the CRC of whatever came before."""
    state = crc ^ 0xFFFFFFFF
    if len(data) < _FOLD_FROM:
        table = _TABLE
        for byte in data:
            state = table[state & 255 ^ byte] ^ state >> 8
        return state ^ 0xFFFFFFFF
    if len(data) <= _CHUNK:
        return crc32c(_fold(data, state), 0xFFFFFFFF)
    view = memoryview(data)
    for start in range(0, len(view), _CHUNK):
        crc = crc32c(view[start : start + _CHUNK], crc)
    return crc


def mask(crc: int) -> int:
    """The form in which TensorFlow stores a CRC, so that data holding CRCs can be checked."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def masked_crc32c(data: bytes | bytearray | memoryview) -> int:
    """The checksum of `data` as TensorFlow stores it."""
    return mask(crc32c(data))


def _fold(data: bytes | bytearray | memoryview, state: int) -> bytes:
    """A few bytes that take a zero state to where `data` takes `state`."""
    import numpy as np

    rest = np.frombuffer(bytearray(data), np.uint8)
    rest[:4] ^= np.frombuffer(state.to_bytes(4, "little"), np.uint8)
    nearest, farthest = _DISTANCES[0], _DISTANCES[-1]
    while len(rest) >= nearest + farthest:
        scale = 1 << (len(rest) // (nearest + farthest)).bit_length() - 1
        head = rest[: nearest * scale]
        for distance in _DISTANCES:
            target = rest[distance * scale : (distance + nearest) * scale]
            target ^= head
        rest = rest[len(head) :]
    return rest.tobytes()
