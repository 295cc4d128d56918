"""Gets the payloads out of a file of length-delimited messages or of TFRecords."""

import io
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

from tfwire._base.errors import DecodeError
from tfwire._files import foreign
from tfwire._io.compression import HEADER, Stream
from tfwire._io.sources import Source
from tfwire.columns._arrow import PIECE_BYTES, native
from tfwire.columns._convert import gathered
from tfwire.records._blocks import DEFAULTS, Options, blocks
from tfwire.records._datasets import Shard

__all__ = ["Format", "check_format", "payloads_in"]

Format: TypeAlias = Literal["auto", "delimited", "tfrecord"]
_HEAD = 1 << 16


def check_format(format: Format) -> None:
    if format not in ("auto", "delimited", "tfrecord"):
        raise ValueError(f"format is {format!r}; it must be 'auto', 'delimited' or 'tfrecord'")


class _Rewound:
    """A file with its start put back, since a pipe cannot be opened twice."""

    def __init__(self, name: str, head: bytes, read: Callable[[int], bytes]) -> None:
        self.name, self._head, self._read = name, io.BytesIO(head), read

    def read(self, size: int) -> bytes:
        start = self._head.read(size)
        return start + self._read(size - len(start))


def payloads_in(source: Source, format: Format, options: Options) -> Iterator[Any]:
    """Batches of payloads. The content says whether the file is compressed."""
    options = DEFAULTS | options
    with source.open() as read:
        head = read(_HEAD)
        file = _Rewound(source.name, head, read)
        probe = Stream(io.BytesIO(head).read, None, options["max_record_bytes"])
        start = probe.read(_HEAD)
        # A length and a tag can look like the header of zlib or Snappy, but not go on like one.
        is_cut = len(head) == _HEAD and "truncated" in (probe.fault or "")
        is_plain = (
            bool(probe.fault) and not is_cut and len(start) < 64 and probe.compression != "gzip"
        )
        is_records = foreign.starts_record(start[:HEADER]) or (
            is_cut and probe.compression == "snappy"
        )
        if format == "tfrecord" or (format == "auto" and (is_records or isinstance(source, Shard))):
            again = (
                Shard(Source(file), source.length) if isinstance(source, Shard) else Source(file)
            )
            found = blocks([again], options | {"split": None})
            yield from gathered(payload for block in found for payload in block.payloads())
            return
        if format == "auto" and (kind := foreign.identify(head if is_plain else start)):
            problem = f"the file is {kind}; if it only starts like one, pass format='delimited'"
            raise DecodeError(f"{source.name}: {problem}", 0)
        if options["shard"]:
            raise ValueError("shard applies to TFRecord files only")
        stream = Stream(file.read, options["progress"], 0, is_plain=is_plain)
        yield from _delimited(source.name, stream, options)


def _delimited(name: str, stream: Stream, options: Options) -> Iterator[Any]:
    longest, most = min(options["max_record_bytes"], 1 << 62), options["max_decompressed_bytes"]
    held, offset, row, claimed = [b""], 0, 0, 0
    size = 0  # of what is held

    def fail(problem: str) -> DecodeError:
        error = DecodeError(f"{name}: row {row} at byte {offset}: {problem}", offset)
        error.row = row
        return error

    while True:
        piece = stream.read(PIECE_BYTES)
        held.append(piece)
        size += len(piece)
        if stream.compression and offset + size > most:
            raise fail(f"the file expands past {most:,} bytes; raise max_decompressed_bytes")
        if piece and size < claimed:
            continue
        data = b"".join(held)
        batch, end, claimed = native().split(data, longest)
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
