"""What `read` and `read_numpy` return: batches that know how far they have come."""

import operator
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, TypeAlias

from tfwire._io import arrow as _arrow
from tfwire.examples._order import Order

__all__ = ["Batches", "Stream"]

_Batch: TypeAlias = dict[str, Any]


class Batches(Generator[_Batch, None, None]):
    """An iterator of batches, whose position can be saved and restored."""

    def __init__(
        self, order: Order, start_at: Callable[[int], Generator[tuple[int, _Batch], None, None]]
    ) -> None:
        self._order, self._start_at = order, start_at
        self._position = 0
        self._rest = start_at(0)

    def send(self, value: None) -> _Batch:
        rows, batch = next(self._rest)
        self._position += rows
        return batch

    def throw(self, error: Any, *_: Any) -> _Batch:
        return self._rest.throw(error)[1]

    def state_dict(self) -> dict[str, int]:
        """The position after the last batch given, as a few integers."""
        return self._order.state(self._position)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a position that a reader of the same files, order and shard saved."""
        self._position = self._order.position_in(state)
        self._rest = self._start_at(self._position)


class Stream(_arrow.NodeStream):
    """An Arrow stream whose position can be saved and restored."""

    def __init__(
        self,
        order: Order,
        empty: dict[str, _arrow.Node],
        start_at: Callable[[int], Iterator[_arrow.Batch]],
    ) -> None:
        self._order = order
        self._start = self._taken = 0

        def batches() -> Iterator[_arrow.Batch]:
            start, taken = self._start, 0
            for batch in start_at(start):
                taken += batch[0]
                if start == self._start:
                    self._taken = max(self._taken, taken)
                yield batch

        super().__init__(empty, batches)

    def state_dict(self, rows: int | None = None) -> dict[str, int]:
        """The position after the stream's first `rows` rows, counted from where it starts.

        Once reading has begun, only the caller knows that number: DuckDB, Polars and pyarrow's
        scanners take batches long before they hand them on.
        """
        if rows is None and self._taken:
            raise ValueError(
                "an Arrow library may have read ahead of you; pass the number of rows that you "
                "have used, as in state_dict(rows=1000)"
            )
        rows = operator.index(rows or 0)
        if not 0 <= rows <= self._taken:
            raise ValueError(f"rows is {rows:,}, but the stream has given {self._taken:,}")
        return self._order.state(self._start + rows)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes every later pass over the stream start at a saved position."""
        self._start, self._taken = self._order.position_in(state), 0
