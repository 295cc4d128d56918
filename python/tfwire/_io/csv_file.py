"""Writes CSV that a spreadsheet does not run, and reads it back to the same values.

Text is always quoted, a number never is, and a missing value is an empty cell. So `"1"`, `1`, `""`
and nothing stay four different values.
"""

import re
from collections import UserString
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._io.atomic import AtomicFile

__all__ = ["Bare", "Cell", "read_csv", "separator_of", "stream_csv", "write_csv"]

# A spreadsheet runs a cell such as =1+1, quoted or not, so that is written '=1+1. Text that already
# looks escaped gets one more apostrophe: ''=1+1. To undo it, drop the first character of a cell
# that starts with an apostrophe and matches this. Other text, such as 'tis, is unchanged.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_INSIDE = r'(?:[^"]++|"")*+'  # of a quoted cell
_BLOCK = 1 << 18  # characters for each write


class Bare(UserString):
    """A value that tfwire has spelt, such as `-3s` or `true`. Never text from a user's file."""


Cell = str | int | float | Bare | None


def write_csv(path: str, names: Sequence[str], rows: Iterable[Iterable[Cell]]) -> int:
    """Writes the header and the rows as UTF-8, atomically. Returns the number of rows."""
    with AtomicFile(path) as file:
        return stream_csv(file.write, names, rows)


def stream_csv(
    write: Callable[[bytes], object], names: Sequence[str], rows: Iterable[Iterable[Cell]]
) -> int:
    """Hands `write` the header and the rows, in blocks. Returns the number of rows."""
    repeated = lru_cache(4096)(_quoted)  # a log has the same few tags in millions of rows
    lines, size, count = [",".join(map(_quoted, names))], 0, 0
    for row in rows:
        if size > _BLOCK:
            write("\n".join(lines).encode() + b"\n")
            lines, size = [], 0
        cells = [
            (repeated(cell) if len(cell) < 256 else _quoted(cell))
            if isinstance(cell, str)
            else ("" if cell is None else f"{cell!s}")
            for cell in row
        ]
        # Most readers skip a blank line, which would lose a row of one missing value.
        lines.append(line := ",".join(cells) or '""')
        size += len(line)
        count += 1
    write("\n".join(lines).encode() + b"\n")
    return count


def separator_of(header: str) -> str:
    """The first comma, semicolon, tab or bar, none of which a field's name has."""
    return found[0] if (found := re.search(r"[,;\t|]", header)) else ","


def read_csv(
    lines: Iterable[str], separator: str, longest: int
) -> Iterator[tuple[int, list[str | None]]]:
    """Each row's first line number and its cells. An empty cell is None, and `""` is "".

    The module `csv` cannot tell those two apart before Python 3.13. Lines keep their ends.
    """
    mark = re.escape(separator)
    cell = re.compile(rf' *+"({_INSIDE})(?:(") *+({mark}|\r?\n?\Z)?)?|([^{mark}\r\n]*+)({mark}?)')
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        cells: list[str | None] = []
        at, end = 0, separator
        while end == separator and (found := cell.match(line, at)):
            text, closed, after, bare, bare_end = found.groups()
            if text is None:
                cells.append(_unescaped(bare) if bare else None)
                at, end = found.end(), bare_end
            elif after is not None:
                cells.append(_unescaped(text.replace('""', '"')))
                at, end = found.end(), after
            elif closed:
                raise DecodeError(
                    f"line {number}: text follows the closing quote of cell {len(cells) + 1}; "
                    'a quote inside a cell is written ""'
                )
            else:
                line, at = _through_quote(line[at:], numbered, number, longest), 0
        yield number, cells


def _through_quote(start: str, rest: Iterator[tuple[int, str]], number: int, longest: int) -> str:
    """Joins lines to the start of a quoted cell, up to the one that closes it."""
    parts, size = [start], len(start)
    for _, line in rest:
        parts.append(line)
        if not re.fullmatch(_INSIDE, line):
            return "".join(parts)
        if (size := size + len(line)) > longest:
            raise DecodeError(
                f"line {number}: a cell passes {longest:,} bytes"
                + advise("; raise {max_record_bytes}")
            )
    raise DecodeError(f"line {number}: a quote is never closed; the file may be truncated")


def _unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _quoted(text: str) -> str:
    return ("\"'" if _FORMULA.match(text) else '"') + text.replace('"', '""') + '"'
