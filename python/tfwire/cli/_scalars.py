"""`tfwire scalars`: summarises and exports training logs."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import click
import numpy as np
from numpy.typing import NDArray

from tfwire import events
from tfwire._base.wording import count
from tfwire._io.arrow import to_pyarrow
from tfwire._io.csv_file import write_csv
from tfwire._io.own_input import refuse_own_input
from tfwire._tables.parquet import write_parquet
from tfwire.cli import _data
from tfwire.cli import _output as out
from tfwire.cli._options import json_option
from tfwire.cli._progress import progress
from tfwire.events._restarts import KEEPS, Keep, kept
from tfwire.events._runs import logs_of
from tfwire.records._blocks import Options

__all__ = ["command"]

_BARS = "▁▂▃▄▅▆▇█"
_PLOT_WIDTH = 24
_CSV_ROWS = 1 << 16


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--tag",
    "tags",
    metavar="GLOB",
    multiple=True,
    help="Keep tags that match, such as '*/loss'. May be repeated.",
)
@click.option(
    "--keep",
    type=click.Choice(KEEPS),
    help="After a restart, keep every point, the last of each step, or TensorBoard's curve.  "
    "[default: resumed for the summary, all for an export]",
)
@click.option("-o", "--output", metavar="FILE", help="Export to this .csv or .parquet file.")
@click.option("--follow", is_flag=True, help="Print each point, and wait for more until Ctrl-C.")
@_data.reading_options
@json_option
def command(
    paths: tuple[str, ...],
    tags: tuple[str, ...],
    keep: Keep | None,
    output: str | None,
    follow: bool,
    as_json: bool,
    **options: Unpack[Options],
) -> None:
    """Summarise or export the scalars of training logs.

    PATH is an event file, a glob, a tree of runs, or - for standard input.
    """
    if follow:
        if output or keep or len(paths) > 1 or paths[0] == "-":
            raise click.UsageError("--follow takes one file or folder, and no --keep or --output.")
        _print_points(events.follow(paths[0], tags or None, **options), as_json)
        return
    is_csv = output is not None and _data.is_csv(output)
    logs = logs_of(_data.inputs(paths), options["skip_bad"])
    refuse_own_input(output, (log.name for log in logs))
    with _data.reading((log.name for log in logs), options) as watched:
        table = events.scalars(logs, tags or None, keep=keep or "all", **watched)
    if tags and not len(table):
        raise click.ClickException(f"no scalar's tag matches {' or '.join(tags)}")
    if output:
        with progress(f"Writing {output}"):
            if is_csv:
                write_csv(output, table.column_names, _rows(table))
            else:
                write_parquet(*to_pyarrow(table), output)
    shown = table if keep else kept(table, "resumed")
    series = _series(shown)
    points = len(table if output else shown)
    if as_json:
        out.print_json({"points": points, "series": [facts for facts, _ in series]})
        return
    if series and not output:
        _print_table(series)
    names, runs = (count(len({facts[key] for facts, _ in series}), key) for key in ("tag", "run"))
    found = f"{count(points, 'point')} of {names} in {runs}"
    if points < len(table):
        found += f"; --keep all adds {len(table) - points:,} that TensorBoard would not draw"
    out.line(f"{found}, written to {output}" if output else found)


def _print_points(points: Iterable[events.Point], as_json: bool) -> None:
    for point in points:
        if as_json:
            out.print_json(point._asdict(), indent=None)
        else:
            out.line(f"{point.run}  {point.tag}  {point.step}  {point.value:.6g}")
        sys.stdout.flush()


def _rows(table: events.Scalars) -> Iterator[tuple[Any, ...]]:
    words = [np.array(each, object) for each in table._words.values()]
    for start in range(0, len(table), _CSV_ROWS):
        rows = slice(start, start + _CSV_ROWS)
        columns = [each[table._series[rows]] for each in words]
        columns += [numbers[rows] for numbers in table._numbers.values()]
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _series(table: events.Scalars) -> list[tuple[dict[str, Any], NDArray[np.float64]]]:
    """The facts and values of each run's tags, by step."""
    order = np.lexsort((table["step"], table._series))
    numbers, starts = np.unique(table._series[order], return_index=True)
    found = []
    for number, rows in zip(numbers, np.split(order, starts)[1:], strict=True):
        steps, values = table["step"][rows], table["value"][rows]
        facts = {
            "run": table._words["run"][number],
            "tag": table._words["tag"][number],
            "points": len(rows),
            "first_step": int(steps[0]),
            "last_step": int(steps[-1]),
            "last": float(values[-1]),
            "min": float(np.fmin.reduce(values)),
            "max": float(np.fmax.reduce(values)),
        }
        found.append((facts, values))
    return sorted(found, key=lambda each: (each[0]["run"], each[0]["tag"]))


def _print_table(series: list[tuple[dict[str, Any], NDArray[np.float64]]]) -> None:
    rows = [
        (
            facts["run"],
            facts["tag"],
            f"{facts['points']:,}",
            f"{facts['first_step']:,} to {facts['last_step']:,}",
            *(f"{facts[key]:.5g}" for key in ("last", "min", "max")),
            _plot(values),
        )
        for facts, values in series
    ]
    columns = ["run", "tag", "points", "steps", "last", "min", "max", "plot"]
    first = 0 if any(row[0] != "." for row in rows) else 1
    out.table(
        columns[first:], [row[first:] for row in rows], right=["points", "last", "min", "max"]
    )
    out.line()


def _plot(values: NDArray[np.float64]) -> str:
    """A bar for the mean of each stretch of points, or `!` if one of them is not finite."""
    stretches = np.array_split(values, min(len(values), _PLOT_WIDTH))
    with np.errstate(all="ignore"):
        # Scaled so that no sum or difference of finite values overflows.
        means = np.array([np.sum(each / (4 * len(each))) for each in stretches])
    finite = means[np.isfinite(means)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    flat = np.isclose(low, high, rtol=1e-12, atol=0)
    return "".join(
        _BARS[0 if flat else round((mean - low) / (high - low) * (len(_BARS) - 1))]
        if np.isfinite(mean)
        else "!"
        for mean in means
    )
