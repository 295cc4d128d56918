"""Writes CSV that a spreadsheet does not run, and that can be read back to the same values.

Text is always quoted, a number never is, and a missing value is an empty cell. So `"1"`, `1`, `""`
and nothing stay four different values.
"""

import re
from collections import UserString
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tfwire._io.atomic import AtomicFile

__all__ = ["Bare", "Cell", "write_csv"]

# A spreadsheet runs a cell such as =1+1, quoted or not, so that is written '=1+1. Text that already
# looks escaped gets one more apostrophe: ''=1+1. To undo it, drop the first character of a cell
# that starts with an apostrophe and matches this. Other text, such as 'tis, is unchanged.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_BLOCK = 1 << 18  # characters for each write


class Bare(UserString):
    """A value that tfwire has spelt, such as `-3s` or `true`. Never text from a user's file."""


Cell = str | int | float | Bare | None


def write_csv(path: str, names: Sequence[str], rows: Iterable[Iterable[Cell]]) -> int:
    """Writes the header and the rows as UTF-8, atomically. Returns the number of rows."""
    repeated = lru_cache(4096)(_quoted)  # a log has the same few tags in millions of rows
    lines, size, count = [",".join(map(_quoted, names))], 0, 0
    with AtomicFile(path) as file:
        for row in rows:
            if size > _BLOCK:
                file.write("\n".join(lines).encode() + b"\n")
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
        file.write("\n".join(lines).encode() + b"\n")
    return count


def _quoted(text: str) -> str:
    return ("\"'" if _FORMULA.match(text) else '"') + text.replace('"', '""') + '"'
