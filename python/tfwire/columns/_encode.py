"""Runs the extension's encoder over many rows, on threads."""

from collections.abc import Iterable, Iterator
from typing import Any

from tfwire._base.errors import EncodeError
from tfwire._io.parallel import ordered_map, thread_count
from tfwire.columns._arrow import Piece, batches_of, native, pieces
from tfwire.columns._confluent import Written, prefix
from tfwire.columns._pandas import from_pandas
from tfwire.messages._types import finder, own_descriptor
from tfwire.protobuf._formats.transcoding import printable
from tfwire.protobuf.descriptor import Descriptor

__all__ = ["encoded"]

_NO_ROW = 2**32 - 1  # or more: the fault is in a column's name


def encoded(table: Any, cls: Any, threads: int | None, confluent: Written = None) -> Iterator[Any]:
    """Batches of payloads for a table, or for an iterable of tables or batches."""
    root = own_descriptor(cls)
    own, header, resolve = root._concrete_class, prefix(root, confluent), finder(cls)

    def work(piece: Piece) -> list[Any]:
        batches, fault = native().encode(own, *piece[:3], header, resolve)
        if fault is None:
            return batches  # type: ignore[no-any-return]
        row, _, path, why, _ = fault
        row = row + piece[3] if row < _NO_ROW else None
        place = [f"column {printable(path, 200)}"] * bool(path) + [f"row {row}"] * (row is not None)
        error = EncodeError(f"{', '.join(place)}: {printable(why, 400)}".removeprefix(": "))
        error.row, error.path = row, path
        raise error

    done = ordered_map(work, pieces(_tables(table, root)), thread_count(threads))
    return (batch for batches in done for batch in batches)


def _tables(given: Any, root: Descriptor) -> Iterator[Any]:
    if (batches := batches_of(from_pandas(given, root))) is not None:
        yield from batches
        return
    for item in given if isinstance(given, Iterable) else [given]:
        if (batches := batches_of(from_pandas(item, root))) is None:
            raise TypeError(
                f"expected a table with Arrow's interface, not {type(given).__name__}; "
                "pyarrow.table makes one from a dict"
            )
        yield from batches
