"""Zstandard, from the standard library or its official backport."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["Deflater", "Inflater"]

_PIECE = 1 << 15  # the library copies the input that a call leaves over


class Inflater:
    """One frame, with the interface of the back end's `records.Inflater`."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor()

    def inflate(self, data: bytes, start: int, size: int) -> tuple[bytes, int, str]:
        piece = data[start : start + _PIECE] if self._frame.needs_input else b""
        try:
            output = self._frame.decompress(piece, size)
        except zstd.ZstdError as error:
            return b"", start, "window" if "too much memory" in str(error) else "damaged"
        end = start + len(piece)
        if self._frame.eof:
            return output, end - len(self._frame.unused_data), "end"
        return output, end, "more" if self._frame.needs_input else "holding"


class Deflater:
    """One frame with a checksum, with the interface of zlib's compressor."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: 1})

    def compress(self, data: bytes, /) -> bytes:
        return self._frame.compress(data)

    def flush(self, mode: int | None = None, /) -> bytes:
        """Ends the frame or, with any `mode`, only the block."""
        return self._frame.flush(self._frame.FLUSH_BLOCK if mode else self._frame.FLUSH_FRAME)
