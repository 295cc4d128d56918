"""The results of this package, which any library with Arrow's PyCapsule interface takes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from tfwire._io.arrow import Stream
from tfwire._runtime.backend import native_only

__all__ = [
    "PIECE_BYTES",
    "PIECE_ROWS",
    "Payloads",
    "Piece",
    "Schema",
    "Table",
    "batches_of",
    "native",
    "pieces",
]

# Large enough to hide the cost of a call, and small enough for threads and caches.
PIECE_BYTES = 4 << 20
PIECE_ROWS = 1 << 16
# A batch, the start and end of some rows in it, and how many rows came before the batch.
Piece: TypeAlias = tuple[Any, int, int, int]


def native() -> Any:
    return native_only("columns", "tfwire.columns")


class Schema:
    """The names and types of columns. `pyarrow.schema` takes it."""

    def __init__(self, empty: Any) -> None:
        self._empty = empty

    def __arrow_c_schema__(self) -> object:
        return self._empty.__arrow_c_schema__()


class Table(Stream):
    """Rows of columns, for `pyarrow.table`, `polars.DataFrame` or DuckDB. Each use starts afresh.

    Iterating gives its batches, which `pyarrow.record_batch` takes.
    """

    def __iter__(self) -> Iterator[Any]:
        return iter(self._batches())


class Payloads(Stream):
    """Serialized messages, for `pyarrow.chunked_array` or `polars.Series`.

    Iterating gives each as `bytes`, or None.
    """

    def __iter__(self) -> Iterator[bytes | None]:
        return (payload for batch in self._batches() for payload in batch._payloads())

    def __len__(self) -> int:
        return sum(map(len, self._batches()))


def batches_of(given: Any) -> Iterator[Any] | None:
    """The batches of anything with Arrow's interface, of which there is at least one."""
    if isinstance(given, Stream):  # directly, so that its errors keep their class
        return map(given._array, _after(given._empty, given._batches()))
    if hasattr(given, "__arrow_c_array__"):  # a batch has both, and this costs less
        return iter([native().import_array(*given.__arrow_c_array__())])
    if hasattr(given, "__arrow_c_stream__"):
        stream = native().import_stream(given.__arrow_c_stream__())
        return _after(stream.empty(), stream)
    return None


def _after(first: Any, rest: Iterable[Any]) -> Iterator[Any]:
    yield first
    yield from rest


def pieces(
    batches: Iterable[Any], most_rows: Callable[[], int] = lambda: PIECE_ROWS
) -> Iterator[Piece]:
    """Cuts batches into pieces of a few megabytes. `most_rows` is asked anew for each."""
    before = 0
    for batch in batches:
        rows, end = len(batch), 0
        step = min(max(rows * PIECE_BYTES // (batch._size() + 1), 256), PIECE_ROWS)
        while end < (rows or 1):
            start, end = end, end + min(step, most_rows())
            yield batch, start, end, before
        before += rows
