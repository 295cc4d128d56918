"""Writes rows as CSV or JSON lines."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from tfwire._io.csv_file import Cell, stream_csv
from tfwire._runtime.shared.json_forms import special_form
from tfwire._tables.cells import MISSING, Kind, cell_of, kind_of, kind_of_type
from tfwire._tables.documents import Documents
from tfwire.columns._confluent import COLUMNS
from tfwire.columns._paths import Choice, Path, fields_along, fields_of, is_within
from tfwire.messages._fields import FILENAME
from tfwire.messages._json import line_of

__all__ = ["EMPTY", "Row", "write_csv_rows", "write_json_lines"]

# A message that is set but empty has the same cells as one that is absent. This last column lists
# the paths of such messages, with spaces between.
EMPTY = "_empty"
# The columns that are no fields of a row's message, by name, and the message's JSON.
Row: TypeAlias = tuple[dict[str, Any], Any]
_Write: TypeAlias = Callable[[bytes], object]

_BLOCK = 1 << 18
_MAX_LEVELS = 50


def write_json_lines(
    write: _Write, rows: Iterable[Row], documents: Documents, extras: list[str]
) -> tuple[int, list[str]]:
    """`extras` names the columns that are no fields. Returns the count of rows, and the columns."""
    is_whole = special_form(documents.row_type)
    before = [name for name in extras if name != FILENAME]
    lines, size, count = [], 0, 0
    for around, document in rows:
        if extras:
            own = {"value": document} if is_whole else document
            document = {name: around[name] for name in before if name in around} | own | around
        lines.append(line := line_of(document))
        count += 1
        if (size := size + len(line)) > _BLOCK:
            write(b"".join(lines))
            lines, size = [], 0
    write(b"".join(lines))
    names = ["value"] if is_whole else list(documents.wanted or fields_of(documents.row_type))
    return count, [*before, *names, *extras[len(before) :]]


def write_csv_rows(
    write: _Write, rows: Iterable[Row], documents: Documents, extras: list[str], root: Any
) -> tuple[int, list[str]]:
    """As `write_json_lines`, with a column for each singular field at any depth."""
    own = _Columns(documents.json, documents.rows)
    own.add(documents.row_type, documents.wanted, (), ())
    before = [column for name in extras for column in _extra(name, documents, root)]
    after = [before.pop()] if FILENAME in extras else []
    names = [".".join(path) for path, _ in before]
    names += [".".join(path) or "value" for path, _ in own.columns] + [FILENAME] * len(after)
    # In a table of one column, a missing value is written "", as an empty string is.
    is_lone = len(names) == 1 and own.has_optional_text
    has_marks = is_lone or (own.hideable and documents.wanted is None)
    if has_marks and EMPTY in fields_of(documents.row_type):
        raise ValueError(f"a field is named {EMPTY}, which CSV needs; write Parquet or JSON lines")

    def cells(around: dict[str, Any], document: Any) -> list[Cell]:
        found = [cell_of(_at(around, path), kind) for path, kind in before]
        found += [cell_of(_at(document, path), kind) for path, kind in own.columns]
        if after:
            found.append(around[FILENAME])
        if has_marks:
            empty = [".".join(path) for path in own.hideable if _at(document, path) == {}]
            found.append(" ".join(empty) or None)
        return found

    names += [EMPTY] * bool(has_marks)
    return stream_csv(write, names, (cells(*row) for row in rows)), names


class _Columns:
    """The columns of one message, which lies at `start` in the root.

    `hideable` has the paths of the messages in it that can be set and yet fill no cell.
    """

    def __init__(self, whole: set[Path], start: Path) -> None:
        self._whole, self._start = whole, start
        self.columns: list[tuple[Path, Kind]] = []
        self.hideable: list[Path] = []
        self.has_optional_text = False

    def add(self, message: Any, wanted: Choice, path: Path, outer: tuple[Any, ...]) -> None:
        fields = fields_of(message)
        is_cut = (message in outer and not wanted) or len(outer) > _MAX_LEVELS
        if special_form(message) or is_cut or not fields or self._start + path in self._whole:
            self.columns.append((path, kind := kind_of_type(message)))
            self.has_optional_text |= kind is Kind.TEXT and bool(path)
            return
        wanted = wanted or dict.fromkeys(fields)
        if path and all(fields[name].has_presence or fields[name].is_extension for name in wanted):
            self.hideable.append(path)
        for name, inner in wanted.items():
            field = fields[name]
            if field.message_type and not field.is_repeated:
                self.add(field.message_type, inner, (*path, name), (*outer, message))
            else:
                self.columns.append(((*path, name), kind := kind_of(field)))
                self.has_optional_text |= kind is Kind.TEXT and (field.has_presence or bool(path))


def _extra(name: str, documents: Documents, root: Any) -> Iterator[tuple[Path, Kind]]:
    if name not in documents.parents:
        yield (name,), Kind.JSON if name == COLUMNS[-1] else Kind.TEXT
        return
    path = documents.parents[name]
    field: Any = fields_along(root, path)[-1]
    if is_within(documents.rows, path):  # the keys of a map that holds the rows
        yield (name,), kind_of(field.message_type.fields_by_number[1])
    elif field.message_type and not field.is_repeated:
        inside = _Columns(documents.json, path)
        inside.add(field.message_type, None, (), ())
        yield from (((name, *below), kind) for below, kind in inside.columns)
    else:
        yield (name,), kind_of(field)


def _at(value: Any, path: Path) -> Any:
    for name in path:
        if (value := value.get(name, MISSING)) is MISSING:
            break
    return value
