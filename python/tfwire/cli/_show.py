"""`tfwire show`: what a file is, what it takes and returns, and how large it is."""

from __future__ import annotations

import os
from typing import Any

import click

from tfwire._files._folders import model_file
from tfwire._files._load import RecordsError
from tfwire._shapes import describe_shape
from tfwire._stored import holds_checkpoint, open_stored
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
@click.option("--all", "everything", is_flag=True, help="List every op, input and output.")
@lenient_option
@out.json_option
def command(path: str, everything: bool, allow_unknown_field: bool, as_json: bool) -> None:
    """Say what a file or folder is and what it holds.

    PATH is a SavedModel, graph, meta graph, op list, checkpoint, TFRecord or event file.
    """
    if _is_log_folder(path):
        _show_records(path, as_json)
        return
    try:
        with progress(f"Reading {path}"):
            summary = summarise(open_stored(path, allow_unknown_field=allow_unknown_field))
    except RecordsError:
        _show_records(path, as_json)
        return
    if as_json:
        out.print_json(summary)
    else:
        _print(summary, None if everything else _BRIEF)


def _is_log_folder(path: str) -> bool:
    if not os.path.isdir(path) or model_file(path) or holds_checkpoint(path):
        return False
    return any("tfevents" in name for _, _, names in os.walk(path) for name in names)


def _show_records(path: str, as_json: bool) -> None:
    from tfwire.cli import _records

    (out.print_json if as_json else _records.print_summary)(_records.summarise(path))


def _print(summary: dict[str, Any], most: int | None) -> None:
    facts: list[tuple[str, object]] = [("Kind", summary["kind"])]
    if summary["kind"] == "OpList":
        facts += [("Ops", f"{summary['ops']:,}"), ("Deprecated", f"{summary['deprecated']:,}")]
    elif summary["kind"] == "CheckpointState":
        facts += [("Latest", summary["latest"]), ("Checkpoints", ", ".join(summary["checkpoints"]))]
    elif summary["kind"] == "Checkpoint":
        dtypes = ", ".join(f"{number:,} {dtype}" for dtype, number in summary["dtypes"].items())
        facts += [("Prefix", summary["prefix"]), ("Shards", summary["shards"]), ("Tensors", dtypes)]
    if found := summary.get("parameters"):
        amount = f"{found['count']:,} ({out.size(found['bytes'])})"
        where = f"{out.count(found['tensors'], 'tensor')}{_SOURCES[found['source']]}"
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
        nodes += f", and {graph['function_nodes']:,} in {out.count(graph['functions'], 'function')}"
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
