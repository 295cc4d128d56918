"""Reads the rows of CSV and JSON lines as messages, whichever program saved them."""

import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError, Error
from tfwire._base.wording import count, listing
from tfwire._files.builtin import find_message
from tfwire._io.csv_file import read_csv, separator_of
from tfwire._io.streams import Readable
from tfwire._runtime.shared.json_forms import special_form
from tfwire._tables.cells import (
    MISSING,
    ROUNDED,
    Kind,
    kind_of,
    kind_of_type,
    loads,
    time_of,
    value_of,
)
from tfwire._tables.write_text import EMPTY, FILENAME
from tfwire.columns._confluent import COLUMNS
from tfwire.columns._paths import Path, fields_of, is_map, message_of, split
from tfwire.protobuf import json_format
from tfwire.protobuf.message import Message
from tfwire.records._blocks import DamageWarning

__all__ = ["TextReader", "is_header"]

_PROVENANCE = (FILENAME, *COLUMNS)
_INDEXES = ("", "Unnamed: 0", "column0", "column00")  # what a data frame's index gets called
_TYPE_URL = re.compile(r'"@type"\s*:\s*"[^"]*/([\w.]+)"')
_LARGE_FLOAT = re.compile(r"[0-9](?:[eE]\+?1[5-9]|\.0(?<=[0-9]{16}\.0))")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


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


class TextReader:
    """Gives the payloads of one file. `lenient` skips what the schema lacks."""

    def __init__(
        self, name: str, cls: Any, *, lenient: bool, skip_bad: bool, max_depth: int, longest: int
    ) -> None:
        self._name, self._cls, self._root = name, cls, cls.DESCRIPTOR
        self._lenient, self._skip_bad = lenient, skip_bad
        self._depth, self._longest = max_depth + 1, longest

    def json_lines(self, file: Readable) -> Iterator[bytes]:
        lines = (each for each in enumerate(self._lines(file), 1) if not each[1].isspace())
        return self._payloads(lines, self._from_line)

    def csv(self, file: Readable) -> Iterator[bytes]:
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
            return self._parsed(json.dumps(document))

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
            if is_wide or (not line.isascii() and _NOT_UTF8.search(line)):
                raise DecodeError(f"line {number} is not UTF-8; save the file as UTF-8")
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

    def _from_line(self, line: str) -> Any:
        line = line.removeprefix("\ufeff")  # of a file that was joined on
        if not _LARGE_FLOAT.search(line):
            with suppress(DecodeError):
                return self._parsed(line, strict=True)
        try:
            document = loads(line)
        except ValueError as error:
            why = str(error)
            if isinstance(error, json.JSONDecodeError):
                why = f"{error.msg}: column {error.colno}"
            raise DecodeError(f"it is not one whole JSON value ({why})") from None
        if isinstance(document, dict) and (extras := document.keys() & _PROVENANCE):
            for name in extras - fields_of(self._root).keys():
                del document[name]
            if special_form(self._root) and list(document) == ["value"]:
                document = document["value"]
        return self._parsed(json.dumps(_from_frame(document, self._root, self._depth)))

    def _parsed(self, text: str, *, strict: bool = False) -> Any:
        pool, lenient = self._root.file.pool, self._lenient and not strict
        for name in _TYPE_URL.findall(text) if "@type" in text else ():
            find_message(pool, name)
        try:
            return json_format.Parse(text, self._cls(), lenient, pool, self._depth)
        except json_format.Error as error:
            problem = re.sub(r" at line \d+,? column \d+|line \d+,? column \d+: ", "", str(error))
            raise DecodeError(problem) from error


def _field(message: Any, name: str) -> Any:
    """By its name or its name in JSON, in any case if that leaves no doubt."""
    found = message.fields_by_name.get(name) or fields_of(message).get(name)
    if found:
        return found
    alike = [each for each in message.fields if each.json_name == name] or [
        each
        for each in message.fields
        if name.lower() in (each.name.lower(), each.json_name.lower())
    ]
    return alike[0] if len(alike) == 1 else None


def _column(root: Any, name: str) -> tuple[Path, Kind, Any] | None:
    """The path, kind and field that a column's name stands for."""
    if special_form(root) or not fields_of(root):
        return ((), kind_of_type(root), None) if name == "value" else None
    message, path = root, []
    for part in split(name):
        if not message or special_form(message) or not (field := _field(message, part)):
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


def _from_frame(value: Any, message: Any, depth: int) -> Any:
    """Protobuf's JSON, for that of a data frame, which spells times in its own way."""
    if special_form(message) == "Timestamp" and isinstance(value, str):
        try:
            return time_of(value)
        except ValueError:
            return value
    if special_form(message) or not isinstance(value, dict) or not depth:
        return value
    if value.get("_unknown", MISSING) is None:
        del value["_unknown"]
    for name, inner in value.items():
        if not (field := _field(message, name)):
            continue
        if type(inner) is float and abs(inner) >= 2**53 and kind_of(field) is Kind.INTEGER:
            raise DecodeError(f"{name}: {inner} is {ROUNDED}")
        if not (of := message_of(field)):
            continue
        if is_map(field) and isinstance(inner, dict):
            value[name] = {key: _from_frame(item, of, depth - 1) for key, item in inner.items()}
        elif field.is_repeated and isinstance(inner, list):
            value[name] = [_from_frame(item, of, depth - 1) for item in inner]
        else:
            value[name] = _from_frame(inner, of, depth - 1)
    return value
