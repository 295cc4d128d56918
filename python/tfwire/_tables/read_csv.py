"""Reads the rows of a CSV as messages, whichever program saved them."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError, Error
from tfwire._base.wording import count, listing
from tfwire._io.csv_file import read_csv, separator_of
from tfwire._io.streams import Readable
from tfwire._runtime.shared.json_forms import special_form
from tfwire._tables.cells import MISSING, Kind, kind_of, kind_of_type, value_of
from tfwire._tables.write_text import EMPTY
from tfwire.columns._confluent import COLUMNS
from tfwire.columns._paths import Path, fields_of, split
from tfwire.messages._fields import FILENAME, field_like
from tfwire.messages._json import NOT_UTF8, JsonReader
from tfwire.protobuf.message import Message
from tfwire.records._blocks import DamageWarning

__all__ = ["CsvReader", "is_header"]

_PROVENANCE = (FILENAME, *COLUMNS)
_INDEXES = ("", "Unnamed: 0", "column0", "column00")  # what a data frame's index gets called
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


def is_header(line: str, root: Any) -> bool:
    """Whether a line is only names, with a field of `root` among them."""
    names = [name.strip().strip('"') for name in line.split(separator_of(line))]
    is_plain = all(name in _INDEXES or re.fullmatch(r"[\w.\[\] ]+", name) for name in names)
    return is_plain and any(_column(root, name) for name in names)


class _Raw(io.RawIOBase):
    def __init__(self, file: Readable) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class CsvReader:
    """Gives the payloads of one file. `lenient` skips what the schema lacks."""

    def __init__(
        self, name: str, cls: Any, *, lenient: bool, skip_bad: bool, max_depth: int, longest: int
    ) -> None:
        self._name, self._root = name, cls.DESCRIPTOR
        self._lenient, self._skip_bad = lenient, skip_bad
        self._json, self._longest = JsonReader(cls, lenient, max_depth), longest

    def payloads(self, file: Readable) -> Iterator[bytes]:
        lines, start = self._lines(file), []
        for line in lines:
            start.append(line)
            if line.strip(",;\t\r\n ") and not re.fullmatch(r"sep=.\s*", line):
                break
        else:
            raise DecodeError("the file is empty; a CSV starts with the names of its columns")
        rows = read_csv(chain(start, lines), separator_of(start[-1]), self._longest)
        header = next(cells for number, cells in rows if number >= len(start))
        names = [(name or "").strip() for name in header]
        columns = self._columns(names, len(start))
        marks = names.index(EMPTY) if EMPTY in names and not _column(self._root, EMPTY) else None
        # A row of empty cells is an empty message, unless that would have had a 0 or a [] in it.
        has_zeros = any(
            len(path) == 1 and kind is not Kind.TEXT and not field.has_presence
            for _, path, kind, field in columns
            if field and not field.is_extension
        )
        taken = {place for place, *_ in columns}
        unread = [
            place
            for place, name in enumerate(names)
            if place not in taken and (name == "_unknown" or (place and not name))
        ]

        def message(cells: list[str | None]) -> Any:
            if len(cells) != len(names):
                raise DecodeError(
                    f"it has {count(len(cells), 'cell')}, and the header has {len(names)}"
                )
            for place in () if self._lenient else unread:
                if cells[place]:
                    what = "fields that the schema lacks" if names[place] else "no name"
                    raise DecodeError(f"column {place + 1} has {what}{_skip()}")
            document: Any = {}
            for place, path, kind, _ in columns:
                text = cells[place]
                try:
                    value = value_of(text, kind)
                except ValueError as error:
                    raise DecodeError(f"{names[place]}: {str(text)[:60]!r} is {error}") from None
                if value is not MISSING and path:
                    _level(document, path[:-1])[path[-1]] = value
                elif value is not MISSING:
                    document = value
            for name in (cells[marks] or "").split() if marks is not None else ():
                _level(document, split(name))
            return self._json.message(document)

        if len(names) > 1:
            rows = (row for row in rows if not _is_blank(row[1], has_zeros))
        yield from self._payloads(rows, message)

    def _columns(self, names: list[str], line: int) -> list[tuple[int, Path, Kind, Any]]:
        """The place, path, kind and field of each column that is read."""
        found = {place: _column(self._root, name) for place, name in enumerate(names)}
        columns = [(place, *column) for place, column in found.items() if column]
        known = f"{self._root.full_name}, which has {listing(list(fields_of(self._root)))}"
        if not columns:
            raise DecodeError(
                f"line {line} must be the header, but {names[0][:60]!r} is no field of {known}"
            )
        for place, name in enumerate(names):
            is_spare = name in ("", "_unknown", EMPTY, *_PROVENANCE) or (
                not place and name in _INDEXES
            )
            if not (found[place] or is_spare or self._lenient):
                raise DecodeError(f"the column {name[:60]!r} is no field of {known}{_skip()}")
        paths = sorted(path for _, path, _, _ in columns)
        for first, second in pairwise(paths):
            if second[: len(first)] == first:
                raise DecodeError(f"two columns hold {'.'.join(second)}; remove one")
        return columns

    def _lines(self, file: Readable) -> Iterator[str]:
        text = io.TextIOWrapper(
            io.BufferedReader(_Raw(file), 1 << 18), "utf-8-sig", "surrogateescape", ""
        )
        for number, line in enumerate(iter(lambda: text.readline(self._longest + 1), ""), 1):
            if len(line) > self._longest:
                raise DecodeError(
                    f"line {number} passes {self._longest:,} bytes"
                    + advise("; raise {max_record_bytes}")
                )
            is_wide = number == 1 and "\0" in line[:2]  # UTF-16 with no mark
            if is_wide or (not line.isascii() and _STRAY_BYTE.search(line)):
                raise DecodeError(f"line {number} {NOT_UTF8}")
            yield line

    def _payloads(
        self, rows: Iterable[tuple[int, Any]], parse: Callable[[Any], Any]
    ) -> Iterator[bytes]:
        for number, row in rows:
            try:
                yield Message.SerializeToString(parse(row), deterministic=True)
            except Error as error:
                problem = f"line {number}: {error}"
                if not self._skip_bad:
                    raise DecodeError(problem) from error
                problem = f"{self._name}: {problem}; it was skipped"
                warnings.warn(problem, DamageWarning, stacklevel=1)


def _column(root: Any, name: str) -> tuple[Path, Kind, Any] | None:
    """The path, kind and field that a column's name stands for."""
    if special_form(root) or not fields_of(root):
        return ((), kind_of_type(root), None) if name == "value" else None
    message, path = root, []
    for part in split(name):
        if not message or special_form(message) or not (field := field_like(message, part)):
            return None
        path.append(part if field.is_extension else field.name)
        message = None if field.is_repeated else field.message_type
    return tuple(path), kind_of(field), field


def _skip() -> str:
    return advise("; pass {allow_unknown_field=True} to skip it")


def _is_blank(cells: list[str | None], has_zeros: bool) -> bool:
    return not (cells[0] or "").strip() if len(cells) == 1 else has_zeros and not any(cells)


def _level(document: Any, path: Path) -> Any:
    for name in path:
        if not isinstance(document := document.setdefault(name, {}), dict):
            raise DecodeError(f"{EMPTY} names {'.'.join(path)}, which is no message")
    return document
