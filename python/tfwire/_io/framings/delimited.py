"""Length-delimited messages: each payload follows its length, which is a varint."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import DecodeError
from tfwire._runtime.backend import native_only

if TYPE_CHECKING:
    from tfwire._io.compression import Stream

__all__ = ["batches"]


def batches(
    name: str, stream: "Stream", piece_bytes: int, longest: int, most: int
) -> Iterator[Any]:
    """Batches of payloads. `longest` limits one payload, and `most` what decompression yields."""
    split = native_only("columns", "Reading delimited messages").split
    longest = min(longest, 1 << 62)
    held, offset, row, claimed = [b""], 0, 0, 0
    size = 0  # of what is held

    def fail(problem: str) -> DecodeError:
        error = DecodeError(f"{name}: row {row} at byte {offset}: {problem}", offset)
        error.row = row
        return error

    while True:
        piece = stream.read(piece_bytes)
        held.append(piece)
        size += len(piece)
        if stream.compression and offset + size > most:
            raise fail(f"the file expands past {most:,} bytes; raise max_decompressed_bytes")
        if piece and size < claimed:
            continue
        data = b"".join(held)
        batch, end, claimed = split(data, longest)
        yield batch
        held, size, offset, row = [data[end:]], size - end, offset + end, row + len(batch)
        if claimed is None:
            raise fail("no length is here; the file is damaged, or not of delimited messages")
        if claimed > longest:
            raise fail(f"it claims {claimed:,} bytes; raise max_record_bytes if that is right")
        if not piece:
            break
    if stream.fault or size:
        raise fail(stream.fault or "the file is truncated, or not of length-delimited messages")
