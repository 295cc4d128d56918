"""Gets the payloads out of a file of length-delimited messages, of TFRecords, or of one message."""

import io
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias, get_args

from tfwire._base.errors import DecodeError
from tfwire._files import foreign
from tfwire._io.compression import Stream
from tfwire._io.framings import delimited
from tfwire._io.framings.tfrecord import starts_record
from tfwire._io.sources import Source
from tfwire._io.streams import Rewound
from tfwire.columns._arrow import PIECE_BYTES
from tfwire.columns._convert import gathered
from tfwire.records._blocks import DEFAULTS, Options, blocks
from tfwire.records._datasets import Shard

__all__ = ["Format", "Framing", "check_format", "payloads_in"]

Framing: TypeAlias = Literal["auto", "delimited", "tfrecord"]
Format: TypeAlias = Literal[Framing, "message"]
_HEAD = 1 << 16


def check_format(format: Format, allowed: Any = Format) -> None:
    *others, last = get_args(allowed)
    if format not in (*others, last):
        known = f"{', '.join(map(repr, others))} or {last!r}"
        raise ValueError(f"format is {format!r}; it must be {known}")


def payloads_in(source: Source, format: Format, options: Options) -> Iterator[Any]:
    """Batches of payloads. The content says whether the file is compressed."""
    options = DEFAULTS | options
    with source.open() as read:
        head = read(_HEAD)
        file = Rewound(head, read, source.name)
        probe = Stream(io.BytesIO(head).read, None, options["max_record_bytes"])
        start = probe.read(_HEAD)
        # A length and a tag can look like the header of zlib or Snappy, but not go on like one.
        is_cut = len(head) == _HEAD and "truncated" in (probe.fault or "")
        is_plain = (
            bool(probe.fault) and not is_cut and len(start) < 64 and probe.compression != "gzip"
        )
        is_records = starts_record(start) or (is_cut and probe.compression == "snappy")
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
        stream = Stream(file.read, options["progress"], 0, compression=None if is_plain else "auto")
        if format == "message":
            yield from gathered([_whole(source.name, stream, options)])
            return
        limits = options["max_record_bytes"], options["max_decompressed_bytes"]
        yield from delimited.batches(source.name, stream, PIECE_BYTES, *limits)


def _whole(name: str, stream: Stream, options: Options) -> bytes:
    limits = [(options["max_record_bytes"], "max_record_bytes")]
    if stream.compression:
        limits.append((options["max_decompressed_bytes"], "max_decompressed_bytes"))
    (most, option), whole = min(limits), io.BytesIO()
    while whole.write(stream.read(PIECE_BYTES)):
        if whole.tell() > most:
            raise DecodeError(f"{name}: the message passes {most:,} bytes; raise {option}", most)
    if stream.fault:
        raise DecodeError(f"{name}: {stream.fault}", whole.tell())
    return whole.getvalue()
