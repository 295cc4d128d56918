"""Hands columns to any Arrow library through the PyCapsule interface."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from tfwire._base.errors import Error
from tfwire._runtime import backend
from tfwire._runtime.shared.arrow_nodes import Node, from_nodes

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Batch", "Node", "NodeStream", "Stream", "node", "offsets_of", "to_pyarrow"]

Batch: TypeAlias = tuple[int, list[Node]]  # the number of rows, and the columns


def offsets_of(lengths: NDArray[Any]) -> NDArray[Any]:
    """The int64 offsets of runs of these lengths: [2, 3] gives [0, 2, 5]."""
    import numpy as np  # here, since `tfwire.columns` does without it

    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def node(
    kind: str,
    values: NDArray[Any] | bytes | Node,
    lengths: NDArray[Any] | None = None,
    valid: NDArray[Any] | None = None,
) -> Node:
    """An array of numbers, or with `lengths` one of byte strings or of lists."""
    import numpy as np

    offsets = None
    if lengths is not None:
        wide = offsets_of(lengths)
        if wide[-1] >> 31:
            raise Error("a column of one Arrow batch would reach 2 GiB; lower batch_size")
        offsets = wide.astype(np.int32)
    return kind, None if valid is None else np.packbits(valid, bitorder="little"), offsets, values


class Stream:
    """Rows for `pyarrow.table`, `polars.DataFrame`, DuckDB and any other reader of Arrow streams.

    Each reader gets the rows from the start, a batch at a time.
    """

    def __init__(self, empty: Any, batches: Callable[[], Iterable[Any]]) -> None:
        """`empty` is a batch with no rows, which gives the type of all the others."""
        self._empty = empty
        self._batches = batches

    def _array(self, batch: Any) -> Any:
        """A batch as the back end's own array."""
        return batch

    def _record_batch(self, batch: Any) -> Any:
        import pyarrow as pa

        return pa.record_batch(batch)

    def __arrow_c_schema__(self) -> object:
        return self._array(self._empty).__arrow_c_array__()[0]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        arrays = map(self._array, self._batches())
        return backend.arrow.export_stream(self._array(self._empty), arrays)


class NodeStream(Stream):
    """A stream whose batches are NumPy's buffers until a reader asks for them."""

    def __init__(self, empty: dict[str, Node], batches: Callable[[], Iterator[Batch]]) -> None:
        for name in empty:
            if "\0" in name:
                raise Error(f"the name {name!r} holds a NUL, which an Arrow stream cannot carry")
        self._columns = empty
        super().__init__((0, list(empty.values())), batches)

    @property
    def column_names(self) -> list[str]:
        return list(self._columns)

    def _array(self, batch: Batch) -> Any:
        return backend.arrow.from_nodes(self.column_names, *batch)

    def _record_batch(self, batch: Batch) -> Any:
        return from_nodes(self.column_names, *batch)  # the extension would copy the buffers

    def __repr__(self) -> str:
        columns = ", ".join(f"{name!r}: {_type(array)}" for name, array in self._columns.items())
        return f"<Arrow stream of {{{columns}}}>"


def to_pyarrow(stream: Stream) -> tuple[Any, Iterator[Any]]:
    """pyarrow's schema and batches. Exceptions keep their class, which the C interface drops."""
    batches = (stream._record_batch(batch) for batch in stream._batches())
    return stream._record_batch(stream._empty).schema, batches


def _type(array: Node) -> str:
    return f"list<{_type(array[3])}>" if array[0] == "list" else array[0]
