"""Lines of text, of which each holds one message."""

from collections.abc import Iterator

from tfwire.messages._framings.pieces import Pieces

__all__ = ["batches"]


def batches(pieces: Pieces) -> Iterator[list[bytes]]:
    """Lists of lines, less their line feeds. The caller counts the rows, since some are blank."""
    held: list[bytes] = []  # the start of a line
    size = 0
    while piece := pieces.read(size):
        *lines, rest = piece.split(b"\n")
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
