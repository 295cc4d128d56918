"""Gathers batches into tables that are worth a Parquet row group.

A group costs some 200 bytes of the file for each column, so a wide table needs many rows in each.
Arrow gives a null as much room as a value, so here long runs of nulls share one array.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

__all__ = ["row_groups"]

_GROUP_BYTES = 1 << 26
_GROUP_ROWS = 1 << 20
_NULL_ROWS = 1 << 16
_CHUNK_BYTES = 400  # the objects behind one chunk
_SPARSE = 128  # rows to a value, from which two chunks for each value take less room


def row_groups(schema: Any, batches: Iterator[Any]) -> Iterator[Any]:
    """The rows of `batches`, as pyarrow's tables."""
    import pyarrow as pa

    nulls = {kind: pa.nulls(_NULL_ROWS, kind) for kind in set(schema.types)}
    columns = [_Column(nulls[kind]) for kind in schema.types]

    def take() -> Any:
        arrays = [pa.chunked_array(column.take(), column.nulls.type) for column in columns]
        return pa.Table.from_arrays(arrays, schema=schema)

    rows = size = 0
    for batch in batches:
        if size >= _GROUP_BYTES or rows + len(batch) > _GROUP_ROWS:
            yield take()
            rows = size = 0
        rows += len(batch)
        size += sum(map(_Column.add, columns, batch.columns))
    if rows:
        yield take()


class _Column:
    """The chunks of one column."""

    def __init__(self, nulls: Any) -> None:
        self.nulls = nulls
        self._chunks: list[Any] = []
        self._gap = 0  # the nulls that follow the chunks

    def add(self, array: Any) -> int:
        """Returns about how much memory it holds on to."""
        present = len(array) - array.null_count
        if not present:
            self._gap += len(array)
            return 0
        if present * _SPARSE > len(array):
            self._close_gap()
            self._chunks.append(array)
            return int(array.nbytes) + _CHUNK_BYTES
        rows = np.flatnonzero(array.is_valid().to_numpy(zero_copy_only=False))
        values = array.take(rows)
        done = 0
        for index, row in enumerate(rows.tolist()):
            self._gap += row - done
            self._close_gap()
            self._chunks.append(values.slice(index, 1))
            done = row + 1
        self._gap = len(array) - done
        return int(values.nbytes + (2 * present + 1) * _CHUNK_BYTES)

    def take(self) -> list[Any]:
        """The chunks so far, which it forgets."""
        self._close_gap()
        chunks, self._chunks = self._chunks, []
        return chunks

    def _close_gap(self) -> None:
        while self._gap:
            self._chunks.append(self.nulls.slice(0, min(self._gap, _NULL_ROWS)))
            self._gap -= len(self._chunks[-1])
