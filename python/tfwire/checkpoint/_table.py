"""The sorted table, in LevelDB's layout, that a checkpoint's `.index` file is."""

from __future__ import annotations

from collections.abc import Iterator

from tfwire._backend import checkpoint as backend
from tfwire._errors import DecodeError
from tfwire._files.foreign import TABLE_MAGIC
from tfwire.varint import decode

__all__ = ["read_table"]

_FOOTER = 48
_TRAILER = 5  # after each block: its compression and its checksum
# Writers spell a key in full every 16 entries, so keys outgrow their block at most that much.
_MAX_KEY_GROWTH = 64


def read_table(data: bytes) -> dict[bytes, bytes]:
    """Every entry of a table, with all checksums verified."""
    if len(data) < _FOOTER or not data.endswith(TABLE_MAGIC):
        raise DecodeError("it lacks the footer of a checkpoint index; the file may be truncated")
    footer = data[-_FOOTER:]
    _, _, position = _handle(footer, 0)
    offset, size, _ = _handle(footer, position)
    table: dict[bytes, bytes] = {}
    end = 0
    for _, handle in _entries(data, offset, size):
        offset, size, _ = _handle(handle, 0)
        if offset < end:
            raise _damaged(offset, "overlaps the one before")
        end = offset + size + _TRAILER
        table.update(_entries(data, offset, size))
    return table


def _handle(data: bytes, position: int) -> tuple[int, int, int]:
    offset, position = decode(data, position)
    size, position = decode(data, position)
    return offset, size, position


def _block(data: bytes, offset: int, size: int) -> bytes:
    end = offset + size
    if end + _TRAILER > len(data):
        raise _damaged(offset, "runs past the end of the file")
    stored = int.from_bytes(data[end + 1 : end + _TRAILER], "little")
    if backend.mask(backend.crc32c(data[offset : end + 1])) != stored:
        raise _damaged(offset, "fails its checksum")
    if data[end] == 0:
        return data[offset:end]
    block = backend.decompress_snappy(data[offset:end]) if data[end] == 1 else None
    if block is None:
        raise _damaged(offset, "cannot be decompressed")
    return block


def _entries(data: bytes, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    block = _block(data, offset, size)
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")
    allowance = _MAX_KEY_GROWTH * len(block)
    key = b""
    position = 0
    while position < end:
        shared, position = decode(block, position)
        fresh, position = decode(block, position)
        length, position = decode(block, position)
        allowance -= shared
        if shared > len(key) or allowance < 0 or position + fresh + length > end:
            raise _damaged(offset, "has a malformed entry")
        key = key[:shared] + block[position : position + fresh]
        position += fresh + length
        yield key, block[position - length : position]
    if position != end:
        raise _damaged(offset, "has a malformed entry")


def _damaged(offset: int, fault: str) -> DecodeError:
    return DecodeError(f"the block at byte {offset} {fault}; the file is damaged", offset)
