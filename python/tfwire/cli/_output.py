"""What the commands print.

Every printer here passes its text through `safe` and reads no markup, so names from a file can be
handed over as they are. Tables are laid out without rich, whose import alone takes about as long
as the rest of `tfwire show`, and no cell is ever cut or wrapped, so that `grep` finds it.
"""

import math
import os
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import cache

import click

__all__ = [
    "fields",
    "heading",
    "line",
    "note",
    "print_json",
    "safe",
    "section",
    "size",
    "table",
]


def safe(text: object) -> str:
    """The text on one line, with control and invisible characters written as escapes."""
    plain = str(text)
    if plain.isprintable():
        return plain
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in plain)


def line(text: object = "", *, colour: str | None = None) -> None:
    """Prints one line; `colour` is one of click's names, and shows on a terminal only."""
    print(_styled(safe(text), colour=colour))


def note(text: object) -> None:
    """Prints one line on standard error."""
    print(f"tfwire: {safe(text)}", file=sys.stderr)


def heading(text: object) -> None:
    """Starts a section."""
    print("\n" + _styled(safe(text), bold=True))


def fields(pairs: Iterable[tuple[str, object]]) -> None:
    """Prints labels and values in two columns, leaving out values that are None."""
    rows = [[safe(label), safe(value)] for label, value in pairs if value is not None]
    width = max((_width(label) for label, _ in rows), default=0)
    for label, value in rows:
        print(_styled(_pad(label, width, right=False), bold=True), value, sep="  ")


def table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Collection[str] = (),
    indent: int = 0,
) -> None:
    """Prints rows under column names. Columns named in `right` align right; None is blank."""
    cells = [["" if cell is None else safe(cell) for cell in row] for row in (columns, *rows)]
    # One very long cell overflows its column instead of widening every row.
    widths = [
        max((w for w in map(_width, column) if w <= 120), default=0)
        for column in zip(*cells, strict=True)
    ]
    for number, row in enumerate(cells):
        text = "  ".join(
            _pad(cell, width, right=name in right)
            for cell, width, name in zip(row, widths, columns, strict=True)
        ).rstrip()
        print(" " * indent + (text if number else _styled(text, colour="cyan")))


def section(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[object]], most: int | None
) -> None:
    """Prints a heading and the first `most` rows, or nothing if there are none."""
    if rows:
        heading(title)
        table(columns, rows[:most], right=["count", "values"], indent=2)
    if most and len(rows) > most:
        line(f"  and {len(rows) - most:,} more (--all lists them)")


def print_json(value: object, *, indent: int | None = 2) -> None:
    """Prints strict JSON in ASCII; NaN and the infinities become strings, as in protobuf's JSON."""
    import json

    print(json.dumps(_finite(value), indent=indent).replace("\x7f", "\\u007f"))


def size(byte_count: int) -> str:
    """`512 B`, `97.8 MiB`."""
    power = min(max(byte_count.bit_length() - 1, 0) // 10, 6)
    return f"{byte_count / 1024**power:.1f} {' KMGTPE'[power]}iB" if power else f"{byte_count} B"


def _styled(text: str, *, colour: str | None = None, bold: bool | None = None) -> str:
    is_wanted = (colour or bold) and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return click.style(text, fg=colour, bold=bold) if is_wanted and _takes_escapes() else text


@cache
def _takes_escapes() -> bool:
    """False in Windows' older console, which prints them as they are."""
    if sys.platform == "win32":
        from rich.console import detect_legacy_windows

        return not detect_legacy_windows()
    return True


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _pad(text: str, width: int, *, right: bool) -> str:
    gap = " " * (width - _width(text))
    return gap + text if right else text + gap


def _finite(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return value
