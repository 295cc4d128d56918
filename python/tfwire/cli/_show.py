"""`tfwire show`: what a file is, what it takes and returns, and how large it is."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

import click

import tfwire
from tfwire._files.folders import model_file
from tfwire._files.load import RecordsError
from tfwire._stored import holds_checkpoint, open_stored
from tfwire._tensors.shapes import describe_shape
from tfwire._wording import count
from tfwire.cli import _output as out
from tfwire.cli._options import lenient_option
from tfwire.cli._progress import progress
from tfwire.cli._summary import summarise

__all__ = ["command"]

_BRIEF = 15  # rows of a long list that are shown without --all
_SOURCES = {
    "checkpoint": "",
    "declarations": ", declared in the graph; no checkpoint was read",
    "constants": ", as constants of the graph",
}


@click.command()
@click.argument("path")
@click.option("--all", "everything", is_flag=True, help="List every op, input, output and tag.")
@lenient_option
@out.json_option
def command(path: str, everything: bool, allow_unknown_field: bool, as_json: bool) -> None:
    """Say what a file or folder is and what it holds.

    PATH is a SavedModel, graph, meta graph, op list, checkpoint, TFRecord or event file.
    """
    most = None if everything else _BRIEF
    if os.path.isdir(path) and not (model_file(path) or holds_checkpoint(path)):
        if any("tfevents" in name for _, _, names in os.walk(path) for name in names):
            _show_log(path, most, as_json)
            return
        if _holds_shards(path):
            _show_records(path, most, as_json)
            return
    try:
        with progress(f"Reading {path}"):
            summary = summarise(open_stored(path, allow_unknown_field=allow_unknown_field))
    except RecordsError:
        _show_records(path, most, as_json)
        return
    if as_json:
        out.print_json(summary)
    else:
        _print(summary, most)


def _holds_shards(folder: str) -> bool:
    from tfwire.records._sources import files_in_folder

    for path in filter(os.path.isfile, files_in_folder(folder)):
        with contextlib.suppress(tfwire.DecodeError):
            if next(tfwire.records.read(path), None) is not None:
                return True
    return False


def _show_records(path: str, most: int | None, as_json: bool) -> None:
    from tfwire.cli import _records
    from tfwire.records._sources import resolve

    with _options_of("records"):
        is_log = _records.is_log(resolve(path))
        summary = {} if is_log else _records.summarise(resolve(path), {})
    if is_log:
        _show_log(path, most, as_json)
    else:
        (out.print_json if as_json else _records.print_summary)(summary)


def _show_log(path: str, most: int | None, as_json: bool) -> None:
    from tfwire.cli import _scalars

    with _options_of("scalars"):
        summary = _scalars.summarise(path)
    if as_json:
        out.print_json(summary)
    else:
        _scalars.print_summary(summary, most)


@contextlib.contextmanager
def _options_of(other: str) -> Iterator[None]:
    """Turns the library's advice into that of the command that has the option."""

    def advise(found: re.Match[str]) -> str:
        return f"run `tfwire {other}` and {found[1]} --{found[2].replace('_', '-')}"

    try:
        yield
    except tfwire.DecodeError as error:
        advice = re.sub(r"\b(pass|raise) (skip_bad|max_\w+)(=True)?", advise, str(error))
        raise click.ClickException(advice) from error


def _print(summary: dict[str, Any], most: int | None) -> None:
    facts: list[tuple[str, object]] = [("Kind", summary["kind"])]
    if summary["kind"] == "OpList":
        facts += [("Ops", f"{summary['ops']:,}"), ("Deprecated", f"{summary['deprecated']:,}")]
    elif summary["kind"] == "CheckpointState":
        facts += [("Latest", summary["latest"]), ("Checkpoints", ", ".join(summary["checkpoints"]))]
    elif summary["kind"] == "Checkpoint":
        types = ", ".join(f"{number:,} {dtype}" for dtype, number in summary["dtypes"].items())
        facts += [("Prefix", summary["prefix"]), ("Shards", summary["shards"]), ("Tensors", types)]
    if found := summary.get("parameters"):
        amount = f"{found['count']:,} ({out.size(found['bytes'])})"
        where = f"{count(found['tensors'], 'tensor')}{_SOURCES[found['source']]}"
        facts.append(("Parameters", f"{amount} in {where}" if found["tensors"] else "none"))

    graphs = summary.get("graphs", [])
    out.fields(facts + (_graph_facts(graphs[0]) if len(graphs) == 1 else []))
    for number, graph in enumerate(graphs, 1):
        if len(graphs) > 1:
            out.heading(f"Meta graph {number} of {len(graphs)}")
            out.fields(_graph_facts(graph))
        _print_graph(graph, most)


def _graph_facts(graph: dict[str, Any]) -> list[tuple[str, object]]:
    nodes = f"{graph['nodes']:,}"
    if graph["functions"]:
        nodes += f", and {graph['function_nodes']:,} in {count(graph['functions'], 'function')}"
    return [
        ("Tags", ", ".join(graph["tags"]) or None),
        ("TensorFlow", graph["tensorflow_version"]),
        ("Graph version", graph["graph_version"] or None),
        ("Nodes", nodes),
    ]


def _print_graph(graph: dict[str, Any], most: int | None) -> None:
    for key, signature in graph["signatures"].items():
        out.heading(f"Signature {key}")
        rows = [
            (side, name, tensor["dtype"], describe_shape(tensor["shape"]), _source(tensor))
            for side in ("input", "output")
            for name, tensor in signature[f"{side}s"].items()
        ]
        out.table(["", "name", "dtype", "shape", "tensor"], rows, indent=2)
    inputs = [
        (name, tensor["dtype"], describe_shape(tensor["shape"]), "optional" * tensor["optional"])
        for name, tensor in graph.get("inputs", {}).items()
    ]
    _section("Inputs", ["name", "dtype", "shape", ""], inputs, most)
    _section("Likely outputs", ["name"], [(name,) for name in graph.get("outputs", ())], most)
    _section("Ops", ["op", "count"], [(op, f"{n:,}") for op, n in graph["ops"].items()], most)


def _source(tensor: dict[str, Any]) -> str:
    if "composite" in tensor:
        return f"{tensor['composite']}({', '.join(tensor['components'])})"
    return str(tensor["tensor"])


def _section(title: str, columns: list[str], rows: list[Any], most: int | None) -> None:
    if rows:
        out.heading(title)
        out.table(columns, rows[:most], right=["count"], indent=2)
    if most and len(rows) > most:
        out.line(f"  and {len(rows) - most:,} more (--all lists them)")
