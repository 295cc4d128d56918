"""Tells, reads and writes each kind of compression."""

import io
import os
import re
import zlib
from collections.abc import Callable
from typing import Protocol

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_gzip, is_zstd
from tfwire._io.framings.tfrecord import HEADER, OVERHEAD, starts_record
from tfwire._runtime.backend import checkpoint, records, varint

__all__ = ["Stream", "by_signature", "compression_named", "compressor", "holds_records"]

_SUFFIXES = {
    ".gz": "gzip",
    ".gzip": "gzip",
    ".zlib": "zlib",
    ".zz": "zlib",
    ".zst": "zstd",
    ".zstd": "zstd",
}
_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}
_COMPRESSED_PIECE = 1 << 18
# TensorFlow writes Snappy as raw blocks, each after its size in 4 big-endian bytes. A block starts
# with a varint, its plain size. The first is small, and opens with a literal (a tag of 4n) that
# holds a record's length up to its first zero. A damaged plain header has zeros at 5 to 7.
_SNAPPY_START = re.compile(
    rb"(?!.{5}\0{3}|\0{4})\0...[\x80-\xff]{0,3}[\x01-\x7f](?:[%s]|\xf0.|\xf4..).{0,4}\0"
    % re.escape(bytes(range(0, 0xF0, 4))),
    re.DOTALL,
)
_SNAPPY_BUFFER = 1 << 18  # only a longer record makes a longer block


def compression_named(path: str | os.PathLike[str]) -> str | None:
    """The compression that a file's suffix asks for."""
    return _SUFFIXES.get(os.path.splitext(path)[1].lower())


class _Deflater(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self, mode: int = ..., /) -> bytes: ...


class _Inflater(Protocol):
    def inflate(self, data: bytes, start: int, size: int) -> tuple[bytes, int, str]: ...


def _inflater(compression: str | None) -> _Inflater:
    if compression == "zstd":
        from tfwire._io import zstd

        return zstd.Inflater()
    return records.Inflater(compression == "gzip")


def compressor(compression: str | None) -> _Deflater | None:
    if compression == "zstd":
        from tfwire._io import zstd

        return zstd.Deflater()
    if compression is not None and compression not in _WINDOW_BITS:
        raise ValueError(
            f"compression is {compression!r}; it must be 'auto', 'gzip', 'zlib', 'zstd' or None"
        )
    return zlib.compressobj(wbits=_WINDOW_BITS[compression]) if compression else None


class Stream:
    """Reads a plain, gzip, zlib, zstd or Snappy file, or compressed ones joined, as plain bytes.

    A fault in the compression ends the stream and is left in `fault`, so that the caller can use
    what came before it. `compression` is told from the content unless it is given. In a `padded`
    file, zeros may follow each compressed stream, as `gzip` allows.
    """

    def __init__(
        self,
        read: Callable[[int], bytes],
        progress: Callable[[int], object] | None,
        longest: int,
        *,
        compression: str | None = "auto",
        padded: bool = False,
    ) -> None:
        self._read = read
        self._progress = progress
        self._input = self._take(OVERHEAD)
        self.compression = _compression(self._input) if compression == "auto" else compression
        self._padded = padded
        self.fault: str | None = None
        self._member: _Inflater | None = None
        self._is_holding = False
        self._at = 0  # in `_input`, if that is compressed
        self._longest = max(longest, _SNAPPY_BUFFER)
        self._block = io.BytesIO()  # of Snappy, decompressed

    def read(self, size: int) -> bytes:
        """The next `size` bytes, or fewer at the end."""
        if self.compression == "snappy":
            return self._read_snappy(size)
        return self._inflate(size) if self.compression else self._raw(size)

    def _raw(self, size: int) -> bytes:
        head, self._input = self._input[:size], self._input[size:]
        return head + self._take(size - len(head))

    def _take(self, size: int) -> bytes:
        data = self._read(size)
        if self._progress is not None:
            self._progress(len(data))
        return data

    def _read_snappy(self, size: int) -> bytes:
        pieces = []
        while size and not self.fault:
            if piece := self._block.read(size):
                pieces.append(piece)
                size -= len(piece)
            elif prefix := self._raw(4):
                self.fault = self._next_block(prefix)
            else:
                break
        return b"".join(pieces)

    def _next_block(self, prefix: bytes) -> str | None:
        """Decompresses the Snappy block whose size is `prefix`, or returns its fault."""
        size = int.from_bytes(prefix)
        block = bytearray()
        while piece := self._raw(min(size - len(block), _COMPRESSED_PIECE)):
            block += piece
            if (claimed := _plain_size(block)) > self._longest:
                return (
                    f"the snappy stream has a block of {claimed:,} bytes, above the limit"
                    + advise(" that {max_record_bytes} and {max_decompressed_bytes} set")
                    + ","
                )
        if len(prefix) < 4 or len(block) < size:
            return "the snappy stream is truncated"
        if (plain := checkpoint.decompress_snappy(bytes(block))) is None:
            return "the snappy stream is damaged"
        self._block = io.BytesIO(plain)
        return None

    def _inflate(self, size: int) -> bytes:
        pieces = []
        while size and not self.fault:
            # What an inflater holds may turn out to lie past its end, so that input must stay.
            if self._at == len(self._input) and not self._is_holding:
                self._input, self._at = self._take(_COMPRESSED_PIECE), 0
            if not self._input and not self._member:
                break
            if self._padded and not self._member and not self._input[self._at]:
                self._input, self._at = self._input[self._at :].lstrip(b"\0"), 0
                continue
            member = self._member or _inflater(self.compression)
            piece, self._at, state = member.inflate(self._input, self._at, size)
            self._is_holding = state == "holding"
            if state == "window":
                self.fault = "the zstd stream needs over 128 MiB of memory (`zstd --long`)"
            elif state == "damaged":
                self.fault = f"the {self.compression} stream is damaged"
            elif state == "more" and not (self._input or piece):
                self.fault = f"the {self.compression} stream is truncated"
            self._member = None if state == "end" else member
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)


def _plain_size(block: bytearray) -> int:
    try:
        return varint.decode(bytes(block[:5]), 0)[0]
    except DecodeError:
        return 0  # decompressing it will fail


def holds_records(head: bytes) -> bool:
    """Whether a file that starts with `head` is a TFRecord file, plain or compressed."""
    if starts_record(head):
        return True
    if not (compression := by_signature(head[:OVERHEAD])):
        return False
    return starts_record(
        Stream(io.BytesIO(head).read, None, 0, compression=compression).read(HEADER)
    )


def _compression(head: bytes) -> str | None:
    # The length of a plain file's first record can look like any signature.
    return None if starts_record(head) else by_signature(head)


def by_signature(head: bytes) -> str | None:
    """The compression that the first 16 bytes suggest. Plain data can look the same."""
    if len(head) < 2:
        return None
    if is_gzip(head):
        return "gzip"
    if is_zstd(head):
        return "zstd"
    # Bytes 2 to 7 of a small length are zeros, which tells a damaged header from zlib's.
    if head[0] & 0x8F == 0x08 and int.from_bytes(head[:2]) % 31 == 0 and any(head[2:8]):
        return "zlib"
    return "snappy" if _SNAPPY_START.match(head) else None
