"""`tfwire graph`: a model's structure, as an outline or a drawing."""

import re
from collections.abc import Iterator
from typing import Any

import click

from tfwire._base.wording import count, did_you_mean
from tfwire.cli import _output as out
from tfwire.cli._options import json_option, path_argument, unknown_field_option
from tfwire.cli._progress import progress
from tfwire.graph._model import parts
from tfwire.graph._outline import Outline, Scope
from tfwire.graph._read import signature_outputs
from tfwire.ops._stored import open_stored

__all__ = ["command"]

# A scope is summed up by its commonest ops. Generic ops say little about it, so they sort after the
# others, and those of rank 2 sort last.
_RANKS = dict.fromkeys(["Add", "AddV2", "Mul", "Reshape", "Rsqrt", "Sub"], 1)
_RANKS |= dict.fromkeys(["Cast", "Const", "Identity", "NoOp", "ReadVariableOp"], 2)
_BREAKS = {True: r"\n", False: "<br/>"}  # in Graphviz's labels, and in Mermaid's


@click.command(short_help="Outline or draw a model's graph.")
@path_argument("path")
@click.option(
    "--depth",
    type=click.IntRange(1),
    metavar="N",
    default=2,
    show_default=True,
    help="Levels to show.",
)
@click.option("--signature", metavar="KEY", help="Show what this signature runs.")
@click.option("--all", "everything", is_flag=True, help="Show every node, savers included.")
@click.option("--dot", is_flag=True, help="Print a drawing for Graphviz.")
@click.option("--mermaid", is_flag=True, help="Print a drawing for Mermaid.")
@unknown_field_option
@json_option
def command(
    path: str,
    depth: int,
    signature: str | None,
    everything: bool,
    dot: bool,
    mermaid: bool,
    allow_unknown_field: bool,
    as_json: bool,
) -> None:
    """Print a graph folded by name scope, with its calls followed.

    PATH is a SavedModel, a meta graph or a graph. Of a model with signatures it shows what
    serving_default runs, or else what any does.
    """
    if dot + mermaid + as_json > 1 or (signature and everything):
        raise click.UsageError(
            "Choose one of --dot, --mermaid and --json, and of --signature and --all."
        )
    with progress(f"Reading {path}"):
        graphs = parts(open_stored(path, allow_unknown_field=allow_unknown_field).model())
    wanted = signature or "serving_default"
    having = [each for each in graphs if each[0] and wanted in each[0].signature_def]
    if signature and not having:
        keys = [key for meta, _ in graphs if meta for key in meta.signature_def]
        raise click.ClickException(
            f"{path}: there is no signature {signature!r}{did_you_mean(signature, keys)}"
        )
    if not graphs:
        raise click.ClickException(f"{path}: the model has no meta graph")
    meta, graph = (having or graphs)[0]
    roots = [] if everything else signature_outputs(meta, wanted if having else None)
    outline = Outline(graph, roots or None, depth)
    outline.root.name = "all nodes" if not roots else wanted if having else "all signatures"
    if as_json:
        out.print_json(_document(outline.root))
    elif dot or mermaid:
        print(*_drawing(outline, dot), sep="\n")
    else:
        out.table(
            ["scope", "ops", "size", "main ops"],
            list(_rows(outline.root, 0)),
            right=["ops", "size"],
        )


def _document(scope: Scope) -> dict[str, Any]:
    facts = {"name": scope.name, "ops": dict(scope.ops.most_common()), "bytes": scope.nbytes}
    return facts | {"children": list(map(_document, scope.children))}


def _rows(scope: Scope, level: int) -> Iterator[tuple[str, str, str, str]]:
    ops = sorted(scope.ops.most_common(), key=lambda each: _RANKS.get(each[0], 0))[:3]
    mostly = ", ".join(f"{op} {number:,}" if number > 1 else op for op, number in ops)
    size = out.size(scope.nbytes) if scope.nbytes else ""
    yield "  " * level + scope.name, f"{scope.ops.total():,}", size, mostly
    for child in scope.children:
        yield from _rows(child, level + 1)


def _drawing(outline: Outline, is_dot: bool) -> Iterator[str]:
    """Names from the file appear only in labels, with every special character as an entity."""
    ids: dict[Scope, str] = {}

    def label(scope: Scope) -> str:
        entity = "&#{};" if is_dot else "#{};"
        name = re.sub(r"[^\w /.*()-]", lambda c: entity.format(ord(c[0])), out.safe(scope.name))
        size = f", {out.size(scope.nbytes)}" if scope.nbytes else ""
        what = (
            count(scope.ops.total(), "op")
            if scope.ops.total() != 1
            else re.sub(r"\W", "_", next(iter(scope.ops)))
        )
        return f'"{name}{_BREAKS[is_dot]}{what}{size}"'

    def draw(scope: Scope, indent: str) -> Iterator[str]:
        key = ids[scope] = f"n{len(ids)}"
        if not scope.children:
            yield (
                f"{indent}{key} [label={label(scope)}]"
                if is_dot
                else f"{indent}{key}[{label(scope)}]"
            )
            return
        yield indent + (
            f"subgraph cluster_{key} {{ label={label(scope)}"
            if is_dot
            else f"subgraph {key}[{label(scope)}]"
        )
        for child in scope.children:
            yield from draw(child, indent + "  ")
        yield indent + ("}" if is_dot else "end")

    yield "digraph model {\n  node [shape=box]" if is_dot else "flowchart TD"
    for child in outline.root.children:
        yield from draw(child, "  ")
    yield from (f"  {ids[a]} {'->' if is_dot else '-->'} {ids[b]}" for a, b in outline.edges())
    if is_dot:
        yield "}"
