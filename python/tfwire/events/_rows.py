"""A small table of Python values, which Arrow libraries take."""

from collections.abc import Container, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfwire._io import arrow as _arrow

__all__ = ["Table", "free_name", "table_of"]

_BATCH_ROWS = 256  # few, since a row may be a large image


class Table(_arrow.NodeStream):
    """Columns as an Arrow stream, for `pyarrow.table`, `polars.DataFrame` or DuckDB.

    With no Arrow library, `table["step"]` is a NumPy array, and `to_pydict` and `to_pylist` give
    columns and rows.
    """

    def __init__(self, kinds: dict[str, str], rows: Sequence[Sequence[Any]]) -> None:
        self._kinds, self._rows = kinds, rows

        def batch(part: Sequence[Sequence[Any]]) -> _arrow.Batch:
            columns = enumerate(kinds.values())
            return len(part), [_node(kind, [row[at] for row in part]) for at, kind in columns]

        def batches() -> Iterator[_arrow.Batch]:
            return (batch(rows[at : at + _BATCH_ROWS]) for at in range(0, len(rows), _BATCH_ROWS))

        super().__init__(dict(zip(kinds, batch([])[1], strict=True)), batches)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, column: object) -> bool:
        return column in self._kinds

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._kinds:
            raise KeyError(f"{column!r} is not one of the columns {self.column_names}")
        at, kind = self.column_names.index(column), self._kinds[column]
        values = [row[at] for row in self._rows]
        is_plain = kind in ("int64", "float64", "bool") and None not in values
        return np.fromiter(values, kind if is_plain else object, len(values))

    def to_pydict(self) -> dict[str, list[Any]]:
        """Each column as a list."""
        return {name: [row[at] for row in self._rows] for at, name in enumerate(self._kinds)}

    def to_pylist(self) -> list[dict[str, Any]]:
        """Each row as a dict."""
        return [dict(zip(self._kinds, row, strict=True)) for row in self._rows]

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._kinds, self._rows)

    def __repr__(self) -> str:
        return f"<Table: {len(self):,} rows of {', '.join(self._kinds)}>"


def free_name(name: str, taken: Container[str], prefix: str) -> str:
    """The name for a column, with `PREFIX.` before it as often as it takes to be unique."""
    while name in taken:
        name = f"{prefix}.{name}"
    return name


def table_of(columns: dict[str, list[Any]]) -> Table:
    """A table whose column types are inferred: int, bool, float, or text for any other mix."""
    kinds, typed = {}, []
    for name, values in columns.items():
        types = set(map(type, values)) - {type(None)}
        convert: type = next((each for each in (int, bool) if types == {each}), str)
        convert = float if float in types and types <= {int, float} else convert
        kinds[name] = {int: "int64", bool: "bool", float: "float64", str: "utf8"}[convert]
        typed.append([None if value is None else convert(value) for value in values])
    return Table(kinds, list(zip(*typed, strict=True)))


def _node(kind: str, values: list[Any]) -> _arrow.Node:
    """`values` as an Arrow column of type `kind`. The kind "list" means lists of float64."""
    valid = np.array([value is not None for value in values], bool)
    if kind in ("int64", "float64", "bool"):
        numbers = [0 if value is None else value for value in values]
        return _arrow.node(
            kind, np.array(numbers, "uint8" if kind == "bool" else kind), None, valid
        )
    if kind == "utf8":
        values = [(value or "").encode() for value in values]
    lengths = np.array(list(map(len, values)), np.int64)
    items = _node("float64", list(chain(*values))) if kind == "list" else b"".join(values)
    return _arrow.node(kind, items, lengths, valid)
