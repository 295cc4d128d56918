"""Runs the extension's decoder and encoder over many rows, on threads."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.wording import count
from tfwire._io.parallel import ordered_map, thread_count
from tfwire.columns._arrow import PIECE_BYTES, PIECE_ROWS, Piece, native, pieces
from tfwire.columns._confluent import expected_indexes, other_type
from tfwire.columns._fit import Screen
from tfwire.columns._options import Decoding, checked
from tfwire.columns._plan import Planner
from tfwire.columns._rows import Layout
from tfwire.messages._types import finder, own_descriptor
from tfwire.records._blocks import DamageWarning

__all__ = ["Decoder", "gathered"]

_UNKNOWN, _FILENAME = "_unknown", "_filename"


def gathered(payloads: Iterable[Any]) -> Iterator[Any]:
    """Batches of payloads, from an iterable of bytes."""
    items, rows = iter(payloads), 0
    while batch := native().gather(items, rows, PIECE_BYTES, PIECE_ROWS):
        yield batch
        rows += len(batch)


class Decoder:
    """`portable` is as for `Planner`. `filename` adds a column that names each row's file."""

    def __init__(
        self, cls: Any, options: Decoding, *, portable: bool = False, filename: bool = False
    ) -> None:
        options, root = checked(options), own_descriptor(cls)
        self._root, self._threads = root, thread_count(options["threads"])
        self.is_tolerant = options["on_error"] == "null"
        self.max_depth = options["max_depth"]
        self._indexes = expected_indexes(root, options["confluent"])
        self.cls, self.is_confluent = cls, self._indexes is not None
        self._has_headers = options["headers"]
        self._layout, self._has_filename = Layout(root, options), filename
        if filename and _FILENAME in self._layout.names:
            raise ValueError(
                f"a field is named {_FILENAME}" + advise("; leave it out, or {filename=True}")
            )
        unknown = options["unknown"]
        self._cure = advise(
            '; pass {unknown="keep"} or "drop"', shell="; pass {drop_unknown=True} to leave it out"
        )
        if options["fields"] is not None or self._layout.rows:
            unknown = "drop"
        elif unknown == "keep" and _UNKNOWN in self._layout.names:
            unknown = "raise"
            self._cure = f"; a field has taken the name {_UNKNOWN}" + advise(
                ', so pass {unknown="drop"}', shell=", so pass {drop_unknown=True}"
            )
        self._native = native().Decoder(
            root._concrete_class,
            Planner(self._layout, options, portable).plan(root),
            min(options["max_depth"], 2**31),
            self._indexes,
            self.is_tolerant,
            unknown,
            finder(cls),
        )
        self.empty, _ = next(self._shaped(self._decode(native().no_payloads(), 0, 0)[0], ""))

    def _decode(self, source: Any, start: int, end: int) -> tuple[Any, Any]:
        batch, faults = self._native.decode(source, start, end)
        if self._has_headers:
            batch = native().headers(source, start, start + len(batch), batch)
        return batch, faults

    def _shaped(self, batch: Any, file: str) -> Iterator[tuple[Any, Any]]:
        text = file.encode(errors="backslashreplace").decode()  # a name need not be UTF-8
        for part, places in self._layout.flattened(batch) if self._layout.rows else [(batch, None)]:
            if self._has_filename:
                part = native().with_text(part, len(self._layout.names), _FILENAME, text)
            yield part, places

    def _decoded(self, payloads: Iterable[Any], threads: int) -> Iterator[tuple[Any, Any, Piece]]:
        """Each batch of columns, its faults, and the rows that it was asked for.

        A wide type fills a batch before its piece ends. The rest is decoded here, and later pieces
        are made smaller, so that threads hold a few batches whatever the type.
        """
        most_rows = PIECE_ROWS

        def work(piece: Piece) -> tuple[Any, Any, Piece]:
            batch, faults = self._decode(*piece[:3])
            return batch, faults, piece

        cut = pieces(payloads, lambda: most_rows)
        for done in ordered_map(work, cut, threads):
            yield done
            source, start, end, before = done[2]
            while (start := start + len(done[0])) < min(end, len(source)):
                most_rows = len(done[0]) * 3 // 4 + 1
                yield (done := work((source, start, end, before)))
            if len(done[0]) >= most_rows:
                most_rows += most_rows // 8 + 1

    def batches(
        self, payloads: Iterable[Any], file: str = "", part: str = "", *, alone: bool = False
    ) -> Iterator[Any]:
        """Batches of columns for batches of payloads, which may be those of a named file.

        If they are of only a part of it, `part` names that for complaints. `alone` uses no threads.
        """
        return (batch for batch, _, _ in self.traced(payloads, file, part, alone=alone))

    def traced(
        self, payloads: Iterable[Any], file: str = "", part: str = "", *, alone: bool = False
    ) -> Iterator[tuple[Any, int, Any]]:
        """Each batch with where its rows come from: the number of a payload and, with `rows`, an
        array of how far past that each row's payload is.
        """
        where, bad = file and f"{part or file}: ", 0
        screen = Screen(self._root, self._indexes, self.is_tolerant)
        threads = 1 if alone else self._threads
        for batch, faults, piece in self._decoded(screen.batches(payloads, where), threads):
            for shaped, places in self._shaped(batch, file):
                if len(shaped):
                    yield shaped, piece[3] + piece[1], places
            if faults:
                error = self._error(where, piece, *faults[1])
                if not self.is_tolerant:
                    raise error
                if not bad:
                    fate = "it gives no rows" if self._layout.rows else "the row is null"
                    warnings.warn(f"{error}; {fate}", DamageWarning, stacklevel=4)
                bad += faults[0]
        if bad > 1:
            fate = "gave no rows" if self._layout.rows else "became null"
            more = f"{where}{count(bad - 1, 'more row')} could not be read and {fate}"
            warnings.warn(more, DamageWarning, stacklevel=4)

    def _error(
        self, where: str, piece: Piece, row: int, at: int, path: str, why: str, cause: str
    ) -> DecodeError:
        batch, start, _, before = piece
        (payload,) = batch._payloads(start + row, 1)
        if cause == "OtherType" and self._indexes:
            why = other_type(self._root, self._indexes, payload)
        if not (at or self._indexes) and native().header(payload):
            why += advise("; for a value from Kafka with Confluent's header, pass {confluent=True}")
        if cause == "Unknown":
            why += self._cure
        elif cause == "TooDeep":
            why += advise("; pass a higher {max_depth} to allow it")
        elif cause == "FarTime":
            why += advise('; pass {time_unit="us"}')
        elif cause == "OddTime":
            why += advise("; select its parts with {fields}")
        row += before + start
        error = DecodeError(f"{where}row {row} ({self._root.full_name}): {why}", at, path)
        error.row = row
        return error
