"""The `records` submodule: the framing of a TFRecord file, on bytes that are already in memory.

A record is a u64 length, a checksum of the length, the payload and a checksum of the payload.
`starts` is always the positions of whole records in `data`, as u64s.
"""

import struct
import zlib
from array import array

from tfwire._runtime.pure.crc import masked_crc32c

__all__ = ["Inflater", "frame", "payloads", "split"]

_HEADER = struct.Struct("<QI")
_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")
_PIECE = 1 << 15  # zlib copies the input that a call leaves over


def split(data: bytes, start: int, verify: bool, max_length: int) -> tuple[bytes, int, str]:
    """Finds the sound records from `start` on: their starts, where they end, and what is there.

    That is "end" (of the data, perhaps inside a record), "length" or "data" (the checksum that is
    wrong), or "limit" (a length above `max_length`). Without `verify` only lengths are checked.
    """
    starts = array("Q")
    stop = "end"
    while start + _HEADER.size <= len(data):
        length, checksum = _HEADER.unpack_from(data, start)
        body = start + _HEADER.size
        end = body + length
        if masked_crc32c(data[start : start + _LENGTH.size]) != checksum:
            stop = "length"
        elif length > max_length:
            stop = "limit"
        elif end + _CHECKSUM.size > len(data):
            break
        elif verify and masked_crc32c(data[body:end]) != _CHECKSUM.unpack_from(data, end)[0]:
            stop = "data"
        if stop != "end":
            break
        starts.append(start)
        start = end + _CHECKSUM.size
    return starts.tobytes(), start, stop


def payloads(data: bytes, starts: bytes) -> list[bytes]:
    """The payloads of the records at `starts`."""
    return [
        data[start + _HEADER.size : start + _HEADER.size + _LENGTH.unpack_from(data, start)[0]]
        for start in array("Q", starts)
    ]


def frame(payloads: list[bytes]) -> bytes:
    """One record for each payload."""
    pieces: list[bytes] = []
    for payload in payloads:
        header = _HEADER.pack(len(payload), masked_crc32c(_LENGTH.pack(len(payload))))
        pieces += header, payload, _CHECKSUM.pack(masked_crc32c(payload))
    return b"".join(pieces)


class Inflater:
    """One gzip or zlib stream."""

    def __init__(self, gzip: bool) -> None:
        self._stream = zlib.decompressobj(zlib.MAX_WBITS + 16 * gzip)

    def inflate(self, data: bytes, start: int, size: int) -> tuple[bytes, int, str]:
        """At most `size` more bytes, the position reached in `data`, and the stream's state.

        That is "more", "end" or "damaged". Everything before the damage is given first.
        """
        piece = data[start : start + _PIECE]
        before = self._stream.copy()
        try:
            output = self._stream.decompress(piece, size)
        except zlib.error:
            # zlib drops the output of a call that fails, so close in on the bad byte.
            self._stream = before
            if len(piece) < 2:
                return b"", start, "damaged"
            output, taken, state = self.inflate(piece[: len(piece) // 2], 0, size)
            return output, start + taken, state
        left = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
        return output, start + len(piece) - len(left), "end" if self._stream.eof else "more"
