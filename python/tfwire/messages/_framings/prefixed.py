"""Payloads that each follow their length: a varint, or 4 bytes in either order."""

from collections.abc import Callable, Iterator
from typing import Any

from tfwire.messages._framings.pieces import Pieces

__all__ = ["PREFIXES", "batches"]

PREFIXES = ("delimited", "be32", "le32")


def batches(
    pieces: Pieces, prefix: str, split: Callable[[bytes, str, int], tuple[Any, int, int | None]]
) -> Iterator[Any]:
    """Batches of payloads, as `split` makes them. It works as `varint.split_prefixed` does."""
    kind = "length-delimited messages" if prefix == "delimited" else f"{prefix} messages"
    claimed: int | None = 0
    while pieces.fill(claimed or 0):
        batch, end, claimed = split(pieces.data, prefix, pieces.longest)
        yield batch
        pieces.advance(end, len(batch))
        if claimed is None:
            raise pieces.error(f"no length is here; the file is damaged, or not of {kind}")
        pieces.check_length(claimed)
    pieces.finish(kind)
