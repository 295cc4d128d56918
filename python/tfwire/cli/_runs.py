"""`tfwire runs`: compares training runs."""

from __future__ import annotations

import posixpath
import re
import warnings
from typing import Any, Unpack

import click

from tfwire import events
from tfwire._base.wording import count, did_you_mean, listing
from tfwire._io.arrow import to_pyarrow
from tfwire._io.csv_file import write_csv
from tfwire._io.own_input import refuse_own_input
from tfwire._tables.parquet import write_parquet
from tfwire.cli import _data
from tfwire.cli import _output as out
from tfwire.cli._options import json_option
from tfwire.events._rows import free_name, table_of
from tfwire.events._runs import logs_of, runs_of
from tfwire.events._summaries import hparams_by_run
from tfwire.records._blocks import DamageWarning, Options

__all__ = ["command"]

_Values = dict[str, dict[str, Any]]  # by run and then by name, or the other way round
# PyTorch and tensorboardX log hyperparameters in a sub-run that is named after the time.
_TIME = re.compile(r"[0-9]{10}\.[0-9]+")


@click.command()
@click.argument("paths", metavar="LOGDIR...", nargs=-1, required=True)
@click.option(
    "--sort", metavar="NAME", help="Order by this metric or hyperparameter, lowest first."
)
@click.option("--reverse", is_flag=True, help="Put the highest first.")
@click.option(
    "--tag", "tags", metavar="GLOB", multiple=True, help="Keep metrics that match. May be repeated."
)
@click.option("-o", "--output", metavar="FILE", help="Export to this .csv or .parquet file.")
@_data.reading_options
@json_option
def command(
    paths: tuple[str, ...],
    sort: str | None,
    reverse: bool,
    tags: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **options: Unpack[Options],
) -> None:
    """Compare runs by their hyperparameters and last metrics."""
    is_csv = output is not None and _data.is_csv(output)
    logs = logs_of(paths, options["skip_bad"])
    refuse_own_input(output, (log.name for log in logs))
    with _data.reading([log.name for log in logs] * 2, options) as watched:
        points = events.scalars(logs, tags or None, keep="resumed", **watched)
        with warnings.catch_warnings(action="ignore", category=DamageWarning):  # given just now
            settings = hparams_by_run(logs, watched)
    metrics: _Values = {run: {} for run in runs_of(logs).values()}
    last = dict(zip(points._series.tolist(), points["value"].tolist(), strict=True))
    for series, value in last.items():
        run, tag = points._names[series]
        metrics[run][tag] = value
    settings, metrics = _by_experiment(settings, metrics)
    columns = _columns(settings, metrics)
    runs = _order(columns, sort, reverse)
    if is_csv and output:
        write_csv(output, list(columns), _table(columns, runs)._rows)
    elif output:
        write_parquet(*to_pyarrow(_table(columns, runs)), output)
    if as_json:
        rows = [{"run": run, "hparams": settings[run], "metrics": metrics[run]} for run in runs]
        out.print_json({"runs": rows})
    elif output:
        out.line(f"{count(len(runs), 'run')}, written to {output}")
    else:
        table = _table(columns, runs)
        numbers = {name for name, kind in table._kinds.items() if kind in ("int64", "float64")}
        cells = ([_cell(value) for value in row] for row in table._rows)
        out.table(table.column_names, cells, right=numbers)


def _by_experiment(settings: _Values, metrics: _Values) -> tuple[_Values, _Values]:
    """Joins a run to its only timed sub-run, and passes settings down, as to Keras's `train`."""
    timed: dict[str, list[str]] = {}
    for run in settings:
        if _TIME.fullmatch(posixpath.basename(run)):
            timed.setdefault(_parent(run), []).append(run)
    for parent, (run, *others) in timed.items():
        if not others and run in settings and run not in timed:
            settings[parent] = settings.get(parent, {}) | settings.pop(run)
            metrics[parent] = metrics.get(parent, {}) | metrics.pop(run)
    inherited, owners = {}, set()
    for run in metrics:
        owner = run
        while owner not in settings and _parent(owner) != owner:
            owner = _parent(owner)
        inherited[run] = settings.get(owner, {})
        owners |= {owner} - {run}
    return inherited, {run: each for run, each in metrics.items() if each or run not in owners}


def _parent(run: str) -> str:
    return posixpath.dirname(run) or "."


def _columns(settings: _Values, metrics: _Values) -> _Values:
    """Each column's values by run, with no gaps. Where names clash, a metric keeps its own."""
    taken, groups = {"run"}, []
    for prefix, values in (("metrics", metrics), ("hparams", settings)):
        by_name: _Values = {}
        for run in metrics:
            for name, value in values[run].items():
                by_name.setdefault(name, {})[run] = value
        groups.append(group := _Values())
        for name in sorted(by_name):
            column = free_name(name, taken, prefix)
            taken.add(column)
            group[column] = by_name[name]
    return {"run": {run: run for run in metrics}} | groups[1] | groups[0]


def _order(columns: _Values, name: str | None, reverse: bool) -> list[str]:
    """The runs. Those that lack the value, or have NaN, come last."""
    if (keys := columns.get(name or "run")) is None:
        advice = did_you_mean(name or "", columns) or f"; there are {listing(list(columns), 20)}"
        raise click.ClickException(f"no run has {name!r}{advice}")
    known = sorted(run for run, key in keys.items() if key is not None and key == key)
    known.sort(key=lambda run: (isinstance(keys[run], str), keys[run]), reverse=reverse)
    return [*known, *sorted(columns["run"].keys() - known)]


def _table(columns: _Values, runs: list[str]) -> events.Table:
    """A cell for each run and column: far more than was logged, if runs share few names."""
    return table_of({name: list(map(values.get, runs)) for name, values in columns.items()})


def _cell(value: object) -> object:
    return f"{value:.5g}" if isinstance(value, float) else value
