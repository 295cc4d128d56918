"""The table of points that `scalars` returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfwire._io import arrow as _arrow
from tfwire._tf.backend import events

__all__ = ["NUMBERS", "Scalars"]

NUMBERS = {"step": "int64", "wall_time": "float64", "value": "float64"}
_BATCH_ROWS = 1 << 16


class Scalars(_arrow.NodeStream):
    """A table of `run`, `tag`, `step`, `wall_time` and `value`, in the order of the files.

    It is an Arrow stream, for `pyarrow.table`, `polars.DataFrame` or DuckDB. With no Arrow library,
    `table["step"]` is a NumPy array and `to_pydict` gives lists.
    """

    def __init__(
        self,
        names: list[tuple[str, str]],
        series: NDArray[np.uint32],
        numbers: dict[str, NDArray[Any]],
    ) -> None:
        self._names = names
        self._words = {"run": [run for run, _ in names], "tag": [tag for _, tag in names]}
        self._series = series  # for each point, an index into the runs and tags
        self._numbers = numbers
        utf8 = [[word.encode() for word in words] for words in self._words.values()]
        sizes = [np.array(list(map(len, words)), np.int64) for words in utf8]

        def batch(start: int, stop: int) -> _arrow.Batch:
            rows = series[start:stop]
            text = (
                _arrow.node("utf8", events.spell(words, rows.tobytes()), lengths[rows])
                for words, lengths in zip(utf8, sizes, strict=True)
            )
            rest = (_arrow.node(NUMBERS[name], numbers[name][start:stop]) for name in NUMBERS)
            return len(rows), [*text, *rest]

        super().__init__(
            dict(zip([*self._words, *NUMBERS], batch(0, 0)[1], strict=True)),
            lambda: (batch(row, row + _BATCH_ROWS) for row in range(0, len(series), _BATCH_ROWS)),
        )

    def __len__(self) -> int:
        return len(self._series)

    def __contains__(self, column: object) -> bool:
        return column in self.column_names

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column in self._words:
            return np.array(self._words[column], object)[self._series]
        if column not in self._numbers:
            raise KeyError(f"{column!r} is not one of the columns {self.column_names}")
        return self._numbers[column]

    def to_pydict(self) -> dict[str, list[Any]]:
        """Each column as a list."""
        return {name: self[name].tolist() for name in self.column_names}

    def _take(self, rows: NDArray[np.intp]) -> "Scalars":
        numbers = {name: column[rows] for name, column in self._numbers.items()}
        return Scalars(self._names, self._series[rows], numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scalars, (self._names, self._series, self._numbers)

    def __repr__(self) -> str:
        return f"<Scalars: {len(self):,} rows of {', '.join(self.column_names)}>"
