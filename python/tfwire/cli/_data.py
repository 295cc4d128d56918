"""What the commands on TFRecord and event files share."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import click

from tfwire.cli._options import Command, limit_option
from tfwire.cli._progress import progress
from tfwire.records._blocks import DEFAULTS, Options

__all__ = ["inputs", "is_csv", "reading", "reading_options"]


def reading_options(command: Command) -> Command:
    """Adds the options that are passed on to the readers."""
    for option in (
        limit_option(
            "--max-decompressed-bytes",
            DEFAULTS["max_decompressed_bytes"],
            "The most that one compressed file may expand to.",
        ),
        limit_option("--max-record-bytes", DEFAULTS["max_record_bytes"], "The longest record."),
        click.option("--skip-bad", is_flag=True, help="Warn of damage and read what is sound."),
    ):
        command = option(command)
    return command


def inputs(paths: Sequence[str]) -> list[str | IO[bytes]]:
    """The paths, with standard input for `-`."""
    return [sys.stdin.buffer if path == "-" else path for path in paths]


@contextmanager
def reading(
    files: Iterable[str], options: Options, label: str = "Reading", *, quiet: bool = False
) -> Iterator[Options]:
    """Shows progress through `files`, and gives `options` with what reports it.

    `quiet` shows none, for work that prints to the terminal as it goes.
    """
    if quiet:
        yield options
        return
    total = sum(os.path.getsize(file) for file in files if os.path.isfile(file))
    with progress(label, total or None) as advance:
        yield options | {"progress": advance}


def is_csv(output: str) -> bool:
    """Whether a table goes to CSV. If not, it goes to Parquet."""
    if output.lower().endswith(".csv"):
        return True
    if not output.lower().endswith(".parquet"):
        raise click.ClickException(f"{output}: the name must end in .csv or .parquet")
    from tfwire._tables.parquet import need_pyarrow

    need_pyarrow()
    return False
