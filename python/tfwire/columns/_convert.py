"""Runs the extension's decoder and encoder over many rows, on threads."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeAlias

from tfwire._base.errors import DecodeError, EncodeError
from tfwire._base.wording import count
from tfwire._io.parallel import ordered_map, thread_count
from tfwire.columns._arrow import PIECE_BYTES, PIECE_ROWS, Piece, batches_of, native, pieces
from tfwire.columns._plan import Planner, own_descriptor
from tfwire.protobuf._formats.transcoding import class_finder, printable
from tfwire.records._blocks import DamageWarning

__all__ = ["Decoder", "OnError", "Unknown", "encoded", "gathered"]

OnError: TypeAlias = Literal["raise", "null"]
Unknown: TypeAlias = Literal["keep", "drop", "raise"]
_NO_ROW = 2**32 - 1  # or more: the fault is in a column's name


def gathered(payloads: Iterable[Any]) -> Iterator[Any]:
    """Batches of payloads, from an iterable of bytes."""
    items, rows = iter(payloads), 0
    while batch := native().gather(items, rows, PIECE_BYTES, PIECE_ROWS):
        yield batch
        rows += len(batch)


class Decoder:
    def __init__(
        self,
        cls: Any,
        planner: Planner,
        fields: Iterable[str] | None,
        *,
        on_error: OnError = "raise",
        unknown: Unknown = "keep",
        confluent: bool = False,
        max_depth: int = 100,
        threads: int | None = None,
    ) -> None:
        if on_error not in ("raise", "null"):
            raise ValueError(f"on_error is {on_error!r}; it must be 'raise' or 'null'")
        if unknown not in ("keep", "drop", "raise"):
            raise ValueError(f"unknown is {unknown!r}; it must be 'keep', 'drop' or 'raise'")
        if max_depth < 0:
            raise ValueError("max_depth must not be negative")
        root = own_descriptor(cls)
        self._type, self._threads = root.full_name, thread_count(threads)
        self._is_tolerant, self._is_confluent = on_error == "null", bool(confluent)
        plan = planner.plan(root, fields)
        self._native = native().Decoder(
            root._concrete_class,
            plan,
            min(max_depth, 2**31),
            [0] if confluent else None,
            self._is_tolerant,
            unknown if fields is None else "drop",
            class_finder(root.file.pool),
        )
        self.empty = self._native.decode(native().no_payloads(), 0, 0)[0]

    def _decoded(self, payloads: Iterable[Any]) -> Iterator[tuple[Any, Any, Piece]]:
        """Each batch of columns, its faults, and the rows that it was asked for.

        A wide type fills a batch before its piece ends. The rest is decoded here, and later pieces
        are made smaller, so that threads hold a few batches whatever the type.
        """
        most_rows = PIECE_ROWS

        def work(piece: Piece) -> tuple[Any, Any, Piece]:
            return *self._native.decode(*piece[:3]), piece

        for done in ordered_map(work, pieces(payloads, lambda: most_rows), self._threads):
            yield done
            source, start, end, before = done[2]
            while (start := start + len(done[0])) < min(end, len(source)):
                most_rows = len(done[0]) * 3 // 4 + 1
                yield (done := work((source, start, end, before)))
            if len(done[0]) >= most_rows:
                most_rows += most_rows // 8 + 1

    def batches(self, payloads: Iterable[Any], where: str = "") -> Iterator[Any]:
        """Batches of columns for batches of payloads. `where` goes before each complaint."""
        bad = 0
        for batch, faults, piece in self._decoded(payloads):
            if faults:
                error = self._error(where, piece, *faults[1])
                if not self._is_tolerant:
                    yield from filter(len, [batch])
                    raise error
                if not bad:
                    warnings.warn(f"{error}; the row is null", DamageWarning, stacklevel=3)
                bad += faults[0]
            yield from filter(len, [batch])
        if bad > 1:
            more = f"{where}{count(bad - 1, 'more row')} could not be read and became null"
            warnings.warn(more, DamageWarning, stacklevel=3)

    def _error(
        self, where: str, piece: Piece, row: int, at: int, path: str, why: str, cause: str
    ) -> DecodeError:
        batch, start, _, before = piece
        if not (at or self._is_confluent) and batch._payloads(start + row, 1)[0][:1] == b"\0":
            why += "; for a value from Kafka with Confluent's header, pass confluent=True"
        if cause == "Unknown":
            why += '; pass unknown="keep" or "drop"'
        row += before + start
        error = DecodeError(f"{where}row {row} ({self._type}): {why}", at, path)
        error.row = row
        return error


def encoded(table: Any, cls: Any, threads: int | None) -> Iterator[Any]:
    """Batches of payloads for a table, or for an iterable of tables or batches."""
    own = own_descriptor(cls)._concrete_class

    def work(piece: Piece) -> list[Any]:
        batches, fault = native().encode(own, *piece[:3])
        if fault is None:
            return batches  # type: ignore[no-any-return]
        row, _, path, why, _ = fault
        row = row + piece[3] if row < _NO_ROW else None
        place = [f"column {printable(path, 200)}"] * bool(path) + [f"row {row}"] * (row is not None)
        error = EncodeError(f"{', '.join(place)}: {printable(why, 400)}".removeprefix(": "))
        error.row, error.path = row, path
        raise error

    done = ordered_map(work, pieces(_tables(table)), thread_count(threads))
    return (batch for batches in done for batch in batches)


def _tables(given: Any) -> Iterator[Any]:
    if (batches := batches_of(given)) is not None:
        yield from batches
        return
    for item in given if isinstance(given, Iterable) else [given]:
        if (batches := batches_of(item)) is None:
            raise TypeError(
                f"expected a table with Arrow's interface, not {type(given).__name__}; "
                "pyarrow.table makes one from a dict"
            )
        yield from batches
