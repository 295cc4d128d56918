"""Lines of text, of which each holds one message."""

from collections.abc import Iterator

from tfwire.messages._framings.pieces import Pieces

__all__ = ["batches"]


def batches(pieces: Pieces) -> Iterator[list[bytes]]:
    """Lists of lines, less their LF, CRLF or CR. The caller counts rows, as some are blank."""
    held: list[bytes] = []  # the start of a line
    size, after_cr = 0, False
    while piece := pieces.read(size):
        if after_cr and piece.startswith(b"\n"):
            piece = piece[1:]
            pieces.advance(1, 0)
        after_cr = piece.endswith(b"\r")
        lines = piece.splitlines()
        rest = b"" if after_cr or piece[-1:] in (b"", b"\n") else lines.pop()
        if lines:
            lines[0] = b"".join([*held, lines[0]])
            pieces.check_size("a line", max(map(len, lines)))
            yield lines
            pieces.advance(size + len(piece) - len(rest), 0)
            held, size = [], 0
        held.append(rest)
        pieces.check_size("a line", size := size + len(rest))
    pieces.finish("lines")
    yield [b"".join(held)]
