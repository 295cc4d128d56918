"""Files of many messages, in any common framing, as plain iterators.

    for trade in tfwire.messages.read("trades/*.pb.zst", Trade): ...
    tfwire.messages.write("trades.jsonl", trades)

A class may be tfwire's or google's.
"""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar, Unpack

from tfwire._base.errors import DecodeError
from tfwire._io.sources import Source, Sources, resolve
from tfwire._io.streams import CHUNK
from tfwire.messages._formats import Format, check_format
from tfwire.messages._open import check_options, opened
from tfwire.messages._types import own_descriptor
from tfwire.messages._write import format_for, write_batches
from tfwire.records._blocks import DamageWarning, Options
from tfwire.records._datasets import of_split
from tfwire.records._writer import Compression, Target

__all__ = ["Format", "payloads", "read", "write"]

_M = TypeVar("_M")
_MAX_WARNINGS = 10  # for one file


def read(
    paths: Sources, cls: type[_M], *, format: Format = "auto", **options: Unpack[Options]
) -> Iterator[_M]:
    """Every message, in order, with a few megabytes in memory at a time.

    The content of each file tells its framing and compression. If two framings fit, the error names
    both, and `format` chooses. `paths` and the other options are as for `tfwire.records.read`.
    """
    if not (isinstance(cls, type) and hasattr(cls, "FromString")):
        raise TypeError(f"expected a message class, not {type(cls).__name__}")
    sources = _sources(paths, cls, format, options)
    return chain.from_iterable(_parsed(source, cls, format, options) for source in sources)


def payloads(
    paths: Sources, cls: Any = None, *, format: Format = "auto", **options: Unpack[Options]
) -> Iterator[bytes]:
    """As `read`, but each message stays bytes. `cls` helps to tell the framing; JSON needs it."""
    sources = _sources(paths, cls, format, options)
    return chain.from_iterable(
        batch for source in sources for batch in _batches(source, cls, format, options)
    )


def write(
    path: Target,
    items: Iterable[Any],
    *,
    format: Format = "auto",
    compression: Compression = "auto",
) -> int:
    """Writes messages, or their bytes, and returns how many. After a failure, a path is as it was.

    Unless `format` is given, a name with ".tfrec" in it gets TFRecords, one that ends in `.jsonl`
    JSON lines, and any other varint lengths. A further `.gz`, `.zlib` or `.zst` compresses.
    """
    if isinstance(items, bytes | bytearray | memoryview | str) or hasattr(items, "DESCRIPTOR"):
        raise TypeError("this function takes many messages; put this one in a list")
    format, rest = format_for(path, format), iter(items)
    first = list(islice(rest, 1))
    cls = next((type(item) for item in first if hasattr(item, "DESCRIPTOR")), None)
    batches = _serialized(chain(first, rest), cls if format == "jsonl" else None)
    return write_batches(path, batches, cls, format=format, compression=compression)


def _sources(paths: Sources, cls: Any, format: Format, options: Options) -> list[Source]:
    check_format(format)
    check_options(options)
    if cls is not None:
        own_descriptor(cls)
    return of_split(resolve(paths), options.get("split"))


def _batches(source: Source, cls: Any, format: Format, options: Options) -> Iterator[list[bytes]]:
    with opened(source, cls, format, options) as file:
        yield from file.batches()


def _parsed(source: Source, cls: Any, format: Format, options: Options) -> Iterator[Any]:
    parse, faults = cls.FromString, 0
    for row, payload in enumerate(chain.from_iterable(_batches(source, cls, format, options))):
        try:
            message = parse(payload)
        except Exception:
            fault = _fault(cls, payload)  # google's parser does not say where
            if fault is None:
                raise
            error = DecodeError(f"{source.name}: row {row}: {fault}", fault.offset, fault.path)
            error.row = row
            if not options.get("skip_bad"):
                raise error from None
            if (faults := faults + 1) <= _MAX_WARNINGS:
                warnings.warn(f"{error}; it was skipped", DamageWarning, stacklevel=2)
        else:
            yield message
    if faults > _MAX_WARNINGS:
        more = f"{source.name}: {faults - _MAX_WARNINGS:,} more bad rows were skipped"
        warnings.warn(more, DamageWarning, stacklevel=2)


def _fault(cls: Any, payload: bytes) -> DecodeError | None:
    try:
        own_descriptor(cls)._concrete_class.FromString(payload)
    except DecodeError as fault:
        return fault
    return None


def _serialized(items: Iterable[Any], only: Any) -> Iterator[list[bytes]]:
    """Batches of payloads. If `only` is a class, each message must be of its type."""
    batch: list[bytes] = []
    size = 0
    for item in items:
        if isinstance(item, bytes | bytearray | memoryview):
            payload = bytes(item)
        elif not hasattr(item, "SerializeToString"):
            raise TypeError(f"an item is a message or bytes, not {type(item).__name__}")
        elif only and type(item).DESCRIPTOR.full_name != only.DESCRIPTOR.full_name:
            raise TypeError(f"JSON lines hold one type, but a {type(item).__name__} follows")
        else:
            payload = item.SerializeToString()
        batch.append(payload)
        if (size := size + len(payload) + 16) >= CHUNK:
            yield batch
            batch, size = [], 0
    yield batch
