"""Writes columns as Examples."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tfwire._base.errors import EncodeError
from tfwire._io import arrow as _arrow
from tfwire._io.framings.tfrecord import OVERHEAD
from tfwire._io.parallel import ordered_map, thread_count
from tfwire._tf.backend import examples
from tfwire.examples._flatten import Flat, as_arrow, flatten
from tfwire.examples._specs import KIND_NAMES, NO_KIND
from tfwire.records._writer import Compression, Target, output_for

__all__ = ["write"]

_PIECE_BYTES = 1 << 21
_RUN_ROWS = 1 << 20
_ENTRY_BYTES = 10  # the keys and lengths around a feature's name and values
_Piece = tuple[dict[bytes, Flat], int, int]


@dataclass
class _Seen:
    """What a column has held in the batches so far. The last two are as in `Flat`."""

    kind: str
    has_fraction: bool = False
    changed: int | None = None


def write(
    path: Target, data: Any, *, compression: Compression = "auto", threads: int | None = None
) -> int:
    """Writes a record for each row of `data`, and returns their number.

    `data` is a mapping from name to column, an Arrow table or stream (which needs pyarrow), or an
    iterable of those. A column is an array, whose rows are flattened; a list of values or of lists;
    or a `Ragged`. Integers and booleans become int64, floats float32, and strings UTF-8 bytes. None
    leaves the feature out. A column of lists of lists is a feature list, and makes the records
    SequenceExamples. Floats that are all whole numbers, such as ids, are refused if float32 would
    change one. The file appears only when it is complete.
    """
    workers = thread_count(threads)
    output = output_for(path, compression)
    total = 0
    with output.guard():
        for rows, framed in ordered_map(_encode, _pieces(data), workers):
            output.write(framed)
            total += rows
    output.commit()
    return total


def _encode(piece: _Piece) -> tuple[int, bytes]:
    columns, start, stop = piece
    try:
        buffers = [
            ((name, flat.is_sequence), flat.kind, flat.buffers(start, stop))
            for name, flat in columns.items()
        ]
        return stop - start, examples.encode(stop - start, buffers)
    except OverflowError:
        raise EncodeError("a row takes 2 GiB or more, which is too much for an Example") from None


def _pieces(data: Any) -> Iterator[_Piece]:
    """Ranges of rows that encode to a few megabytes."""
    seen: dict[str, _Seen] = {}
    for columns, rows in (run for batch in _batches(data) for run in _runs(*batch, seen)):
        named = {name.encode(): columns[name] for name in sorted(columns)}
        each, before = OVERHEAD, np.zeros(1, np.int64)
        for name, flat in named.items():
            weights = flat.weights()
            each += len(name) + _ENTRY_BYTES + (weights if isinstance(weights, int) else 0)
            before = before if isinstance(weights, int) else before + weights
        ends = (before + np.arange(rows + 1, dtype=np.int64) * each) // _PIECE_BYTES
        cuts = [0, *(np.flatnonzero(np.diff(ends[:-1])) + 1).tolist(), rows] if rows else []
        yield from ((named, start, stop) for start, stop in pairwise(cuts))
    # Check after the last batch: in a column of fractions, one batch may be all whole numbers.
    for feature, column in seen.items():
        if column.changed is not None and not column.has_fraction:
            raise EncodeError(
                f"the column {feature!r} holds whole numbers as floats, and an Example's 32-bit "
                f"floats would turn {column.changed} into {int(np.float32(column.changed))}; "
                "convert it to int64 to keep them, or to float32 to have them rounded"
            )


def _runs(
    batch: Mapping[str, Any], rows: int, seen: dict[str, _Seen]
) -> Iterator[tuple[dict[str, Flat], int]]:
    """A batch's columns in runs of rows. Chunks are not joined, as that may pass Arrow's 2 GiB."""
    batch = {name: as_arrow(column) for name, column in batch.items()}
    chunked = {name: each for name, each in batch.items() if getattr(each, "num_chunks", 0) > 1}
    whole = {name: _column(name, batch[name], seen) for name in batch if name not in chunked}
    lengths = {len(column): name for name, column in (batch | whole).items()}
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {rows:,}" for rows, name in lengths.items())
        raise EncodeError(f"the columns differ in their number of rows: {found}")
    if not chunked:
        rows = max(lengths, default=rows)
        for start in range(0, rows, _RUN_ROWS):
            stop = min(start + _RUN_ROWS, rows)
            yield {name: flat[start:stop] for name, flat in whole.items()}, stop - start
        return
    import pyarrow as pa

    stop = 0
    for run in pa.table([*chunked.values()], [*map(str, chunked)]).to_batches():
        start, stop = stop, stop + len(run)
        columns = {name: flat[start:stop] for name, flat in whole.items()}
        for name, chunk in zip(chunked, run.columns, strict=True):
            columns[name] = _column(name, chunk, seen)
        yield columns, len(run)


def _column(name: object, column: Any, seen: dict[str, _Seen]) -> Flat:
    """Flattens a column, and checks that it has the kind that it had in earlier batches."""
    if not isinstance(name, str):
        raise TypeError(f"a feature's name is a str, not {name!r}")
    try:
        flat = flatten(column)
    except (EncodeError, UnicodeEncodeError) as error:
        raise EncodeError(f"the column {name!r} {error}") from None
    if flat.kind != NO_KIND:
        kind = f"{'a feature list of ' if flat.is_sequence else ''}{KIND_NAMES[flat.kind]}"
        known = seen.setdefault(name, _Seen(kind))
        if known.kind != kind:
            raise EncodeError(f"the column {name!r} is {known.kind}, and in a later batch {kind}")
        known.has_fraction |= flat.has_fraction
        known.changed = known.changed or flat.changed
    return flat


def _open_arrow(data: Any) -> tuple[Any, Any]:
    """The schema and batches. Arrow's C interface is a last resort: it loses exception types."""
    try:
        import pyarrow as pa
    except ImportError:
        raise ImportError("Arrow input needs a package: pip install pyarrow") from None
    if isinstance(data, _arrow.Stream):
        return _arrow.to_pyarrow(data)
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        # pandas' own export keeps or drops an index by its values, not by its name.
        # pyarrow's pool of threads takes no work once the main thread has ended.
        data = pa.Table.from_pandas(data, preserve_index=any(data.index.names), nthreads=1)
    if not isinstance(data, pa.RecordBatchReader):
        data = pa.RecordBatchReader.from_stream(data)
    return data.schema, data


def _batches(data: Any, outermost: bool = True) -> Iterator[tuple[Mapping[str, Any], int]]:
    """Each batch's columns and its row count, which matters only if it has no columns."""
    if isinstance(data, Mapping):
        yield data, 0
    elif hasattr(data, "__arrow_c_stream__"):
        schema, batches = _open_arrow(data)
        names = schema.names
        if len(set(names)) < len(names):
            raise EncodeError(f"two columns are named {Counter(names).most_common(1)[0][0]!r}")
        with closing(batches):
            for batch in batches:
                yield dict(zip(names, batch.columns, strict=True)), batch.num_rows
    elif outermost and isinstance(data, Iterable):
        for batch in data:
            yield from _batches(batch, False)
    else:
        raise TypeError(f"expected a mapping of columns or a table, not {type(data).__name__}")
