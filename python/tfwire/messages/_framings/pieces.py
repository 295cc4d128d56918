"""What the readers of all framings share: a window on the file, the limits, and the place."""

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._io.compression import Stream

__all__ = ["Pieces"]


class Pieces:
    """`data` holds the file from its first unread message on.

    `longest` limits one payload, and `most` all that decompression yields.
    """

    def __init__(self, name: str, stream: Stream, size: int, longest: int, most: int) -> None:
        self.data, self.longest, self.most = b"", min(longest, 1 << 62), most
        self.row = self.offset = 0
        self._name, self._stream, self._size = name, stream, size

    def read(self, held: int) -> bytes:
        """The next piece of the file, given that `held` bytes past `offset` were read."""
        piece = self._stream.read(self._size)
        if self._stream.compression:
            self.check_expansion(self.offset + held + len(piece))
        return piece

    def fill(self, least: int) -> bool:
        """Reads a piece, and more until `data` has `least` bytes. False at the end of the file."""
        held, size = [self.data], len(self.data)
        while piece := self.read(size):
            held.append(piece)
            if (size := size + len(piece)) >= least:
                break
        self.data = b"".join(filter(None, held))
        return len(held) > 1

    def advance(self, size: int, rows: int) -> None:
        self.data, self.offset, self.row = self.data[size:], self.offset + size, self.row + rows

    def check_length(self, claimed: int) -> None:
        if claimed > self.longest:
            advice = advise("; raise {max_record_bytes} if that is right")
            raise self.error(f"it claims {claimed:,} bytes, above the limit{advice}")

    def check_size(self, what: str, size: int) -> None:
        """For a payload whose length nothing claims."""
        if size > self.longest:
            advice = advise("; raise {max_record_bytes}")
            raise self.error(f"{what} passes {self.longest:,} bytes{advice}")

    def check_expansion(self, size: int) -> None:
        if size > self.most:
            advice = advise("; raise {max_decompressed_bytes}")
            raise self.error(f"the file expands past {self.most:,} bytes{advice}")

    def finish(self, kind: str) -> None:
        """Raises an error if the file ended anywhere but after a message."""
        if self._stream.fault or self.data:
            raise self.error(self._stream.fault or f"the file is truncated, or not of {kind}")

    def error(self, problem: str) -> DecodeError:
        place = f"row {self.row} at byte {self.offset}"
        error = DecodeError(f"{self._name}: {place}: {problem}", self.offset)
        error.row = self.row
        return error
