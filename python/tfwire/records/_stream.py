"""The framed bytes of a file, decompressed if they need to be."""

from collections.abc import Callable

from tfwire._backend import records
from tfwire._files.foreign import starts_record

__all__ = ["HEADER", "OVERHEAD", "Stream"]

HEADER = 12
OVERHEAD = 16
_COMPRESSED_PIECE = 1 << 18


class Stream:
    """Reads a plain, gzip or zlib file, or several compressed ones joined, as plain bytes.

    A fault in the compression ends the stream and is left in `fault`, so that the caller can use
    what came before it.
    """

    def __init__(
        self, read: Callable[[int], bytes], progress: Callable[[int], object] | None
    ) -> None:
        self._read = read
        self._progress = progress
        self._input = self._take(HEADER)
        self.compression = _compression(self._input)
        self.fault: str | None = None
        self._member: records.Inflater | None = None
        self._at = 0  # in `_input`, if that is compressed

    def read(self, size: int) -> bytes:
        """The next `size` bytes, or fewer at the end."""
        if self.compression:
            return self._inflate(size)
        head, self._input = self._input[:size], self._input[size:]
        return head + self._take(size - len(head))

    def _take(self, size: int) -> bytes:
        data = self._read(size)
        if self._progress is not None:
            self._progress(len(data))
        return data

    def _inflate(self, size: int) -> bytes:
        pieces = []
        while size and not self.fault:
            if self._at == len(self._input):
                self._input, self._at = self._take(_COMPRESSED_PIECE), 0
            if not self._input and not self._member:
                break
            member = self._member or records.Inflater(self.compression == "gzip")
            piece, self._at, state = member.inflate(self._input, self._at, size)
            if state == "damaged":
                self.fault = f"the {self.compression} stream is damaged"
            elif state == "more" and not (self._input or piece):
                self.fault = f"the {self.compression} stream is truncated"
            self._member = None if state == "end" else member
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)


def _compression(head: bytes) -> str | None:
    # The length of a plain file's first record can look like either signature.
    if len(head) < 2 or starts_record(head):
        return None
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    # Bytes 2 to 7 of a small length are zeros, which tells a damaged header from zlib's.
    if head[0] & 0x8F == 0x08 and int.from_bytes(head[:2]) % 31 == 0 and any(head[2:8]):
        return "zlib"
    return None
