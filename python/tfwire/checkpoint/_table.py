"""Reads and writes LevelDB's sorted table, the format of `.index` files and V1 checkpoints."""

from __future__ import annotations

import bisect
import io
import os
from collections.abc import Iterator
from typing import BinaryIO

from tfwire._base.errors import DecodeError
from tfwire._files import foreign
from tfwire._runtime.backend import checkpoint as backend
from tfwire.varint import decode, encode

__all__ = ["TableFile", "check_version", "read_table", "table_bytes"]

_VERSION = 1  # the newest version of both formats
_FOOTER = 48
_BLOCK = 1 << 18
_TRAILER = 5  # after each block: its compression and its checksum
# A key may reuse the start of the key before it. TensorFlow writes every 16th key in full, so a
# real block's keys expand at most 16 times. Blocks that expand more than this are refused.
_MAX_KEY_GROWTH = 64


def read_table(data: bytes) -> dict[bytes, bytes]:
    """Every entry of a table, with all checksums verified."""
    file = io.BytesIO(data)
    table: dict[bytes, bytes] = {}
    for _, offset, size in _blocks(file):
        table.update(_entries(file, offset, size))
    return table


def table_bytes(table: dict[bytes, bytes]) -> bytes:
    """The file of a table. Its blocks are not compressed, and its keys are spelled in full."""
    out = bytearray()

    def add_block(entries: list[tuple[bytes, bytes]]) -> bytes:
        block, starts = bytearray(), []
        for key, value in entries:
            starts.append(len(block))
            block += b"\0" + encode(len(key)) + encode(len(value)) + key + value
        starts = starts or [0]
        block += b"".join(number.to_bytes(4, "little") for number in [*starts, len(starts)])
        handle = encode(len(out)) + encode(len(block))
        block.append(0)
        out.extend(block + backend.mask(backend.crc32c(block)).to_bytes(4, "little"))
        return handle

    index, entries, size = [], [], 0
    for left, (key, value) in enumerate(sorted(table.items()), 1 - len(table)):
        entries.append((key, value))
        size += len(key) + len(value)
        if size >= _BLOCK or not left:
            index.append((key, add_block(entries)))
            entries, size = [], 0
    handles = add_block([]) + add_block(index)
    return bytes(out) + handles.ljust(_FOOTER - 8, b"\0") + foreign.TABLE_MAGIC


class TableFile:
    """A table that is read a block at a time. Its file does not stay open."""

    def __init__(self, path: str, *, verify: bool) -> None:
        self.path = path
        self._location = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
        self._verify = verify
        self._unread: dict[bytes, bytes] = {}  # the last block's other entries, often wanted next
        with open(path, "rb") as file:
            self._blocks = list(_blocks(file))

    def get(self, key: bytes) -> bytes | None:
        """The value under the key, if there is one."""
        if (value := self._unread.pop(key, None)) is not None:
            return value
        at = bisect.bisect_left(self._blocks, key, key=lambda block: block[0])
        if at == len(self._blocks):
            return None
        _, offset, size = self._blocks[at]
        with open(self._location, "rb") as file:
            entries = dict(_entries(file, offset, size, self._verify))
        value = entries.pop(key, None)
        if key:  # a reader that only lists the tensors keeps none of their values
            self._unread = entries
        return value


def check_version(min_consumer: int) -> None:
    """Refuses a checkpoint whose header asks for a newer reader."""
    if min_consumer > _VERSION:
        raise DecodeError(
            f"the checkpoint needs a reader of version {min_consumer}, "
            f"and tfwire reads version {_VERSION}"
        )


def _blocks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """For each data block: an upper bound on its keys, its offset and its size."""
    file.seek(max(file.seek(0, os.SEEK_END) - _FOOTER, 0))
    footer = file.read(_FOOTER)
    if len(footer) < _FOOTER or not footer.endswith(foreign.TABLE_MAGIC):
        file.seek(0)
        if found := foreign.failed_download(file.read(foreign.HEAD)):
            raise DecodeError(f"the file is {found}")
        raise DecodeError("it lacks the footer of a checkpoint's table; the file may be truncated")
    _, _, position = _handle(footer, 0)
    offset, size, _ = _handle(footer, position)
    end = 0
    for limit, handle in _entries(file, offset, size):
        offset, size, _ = _handle(handle, 0)
        if offset < end:
            raise _damaged(offset, "overlaps the one before")
        end = offset + size + _TRAILER
        yield limit, offset, size


def _handle(data: bytes, position: int) -> tuple[int, int, int]:
    offset, position = decode(data, position)
    size, position = decode(data, position)
    return offset, size, position


def _block(file: BinaryIO, offset: int, size: int, verify: bool) -> bytes:
    if offset + size + _TRAILER > file.seek(0, os.SEEK_END):
        raise _damaged(offset, "runs past the end of the file")
    file.seek(offset)
    data, kind, stored = file.read(size), file.read(1), int.from_bytes(file.read(4), "little")
    if verify and backend.mask(backend.crc32c(kind, backend.crc32c(data))) != stored:
        raise _damaged(offset, "fails its checksum")
    if kind == b"\0":
        return data
    block = backend.decompress_snappy(data) if kind == b"\1" else None
    if block is None:
        raise _damaged(offset, "cannot be decompressed")
    return block


def _entries(
    file: BinaryIO, offset: int, size: int, verify: bool = True
) -> Iterator[tuple[bytes, bytes]]:
    block = _block(file, offset, size, verify)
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
