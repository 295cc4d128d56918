"""The byte-level work of reading a checkpoint: checksums of tensors and Snappy index blocks."""

from tfwire._base.errors import DecodeError
from tfwire._runtime.pure.crc import crc32c, mask
from tfwire._runtime.pure.varint import decode

__all__ = ["crc32c", "decompress_snappy", "mask"]


def decompress_snappy(block: bytes) -> bytes | None:
    """Decompresses a raw Snappy block, or gives None if it is malformed."""
    try:
        claimed, position = decode(block, 0)
    except DecodeError:
        return None
    plain = bytearray()
    while position < len(block):
        size, kind = divmod(block[position], 4)
        extra = (max(size - 59, 0), 1, 2, 4)[kind]
        start = position + 1
        position = start + extra
        operand = int.from_bytes(block[start:position], "little")
        if kind == 0:
            start, position = position, position + (operand if extra else size) + 1
            plain += block[start:position]
            continue
        if kind == 1:
            length, distance = size % 8 + 4, size // 8 << 8 | operand
        else:
            length, distance = size + 1, operand
        if not 0 < distance <= len(plain):
            return None
        # A copy that reaches into its own output repeats what lies before it.
        start = len(plain) - distance
        plain += (plain[start : start + length] * (length // distance + 1))[:length]
    return bytes(plain) if position == len(block) and len(plain) == claimed else None
