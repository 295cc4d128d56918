"""`tfwire diff`."""

from contextlib import ExitStack
from typing import Any, get_args

import click

from tfwire._base.difference import Difference
from tfwire._base.wording import count
from tfwire.cli._options import json_option, path_argument, unknown_field_option
from tfwire.cli._output import line, print_json
from tfwire.cli._progress import progress
from tfwire.cli._types import is_model, type_options
from tfwire.messages._formats import Format

__all__ = ["command"]

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


@click.command(short_help="Say what changed between two models or files.")
@path_argument("a")
@path_argument("b")
@type_options
@click.option(
    "--from",
    "format",
    type=click.Choice(get_args(Format)),
    default="auto",
    help="The framing of both files, if their content does not tell it. Needs --type.",
)
@unknown_field_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    a: str,
    b: str,
    cls: Any,
    format: str,
    allow_unknown_field: bool,
    as_json: bool,
) -> None:
    """Say what changed from A to B: signatures, nodes, attrs, weights and assets.

    Each is a SavedModel, a meta graph, a graph or a checkpoint. With --type, each is any message
    or a file of many, and fields are compared; items of a list go by their name or id, or else by
    content. The exit status is 0 if they are the same, 1 if they differ, and 2 if a file cannot be
    read.
    """
    if format != "auto" and not cls:
        raise click.UsageError("--from needs --type.")
    if a == b == "-":
        raise click.UsageError("Only one of A and B can be standard input.")
    with progress("Comparing"):
        if cls and (format != "auto" or not is_model(cls)):
            differences = _by_field(a, b, cls, format, allow_unknown_field)
        else:
            from tfwire.ops import diff

            differences = diff(a, b, allow_unknown_field=allow_unknown_field)
    paths = (
        _paths(a, b, allow_unknown_field) if any(d.kind == "weight" for d in differences) else {}
    )
    if as_json:
        listed = [
            item._asdict()
            | ({"path": paths.get(item.name, item.name)} if item.kind == "weight" else {})
            for item in differences
        ]
        print_json({"a": a, "b": b, "differences": listed})
    else:
        several_graphs = len({item.tags for item in differences} - {()}) > 1
        for item in differences:
            if item.kind == "weight" and not item.name.startswith(path := paths.get(item.name, "")):
                item = item._replace(name=f"{path} ({item.name})")
            mark, colour = _MARKS[item.change]
            line(f"{mark} {_describe(item, several_graphs)}", colour=colour)
        line(count(len(differences), "difference") if differences else "no differences")
    context.exit(1 if differences else 0)


def _paths(a: str, b: str, allow_unknown_field: bool) -> dict[str, str]:
    """The authors' name for each key of either checkpoint."""
    from tfwire.checkpoint import Checkpoint
    from tfwire.cli._parameters import labels
    from tfwire.ops._stored import open_stored

    paths: dict[str, str] = {}
    for path in (b, a):
        if prefix := open_stored(path, allow_unknown_field=allow_unknown_field).latest().prefix:
            paths |= labels(Checkpoint(prefix)).paths
    return paths


def _by_field(a: str, b: str, cls: Any, format: str, allow_unknown_field: bool) -> list[Difference]:
    from tfwire._compare.fields import changes
    from tfwire._compare.streams import stream_changes
    from tfwire.cli._sides import one_or_many

    with ExitStack() as stack:
        old, new = (one_or_many(stack, path, cls, format, allow_unknown_field) for path in (a, b))
        if isinstance(old, cls) and isinstance(new, cls):
            return list(changes(old, new))
        old, new = ([side] if isinstance(side, cls) else side for side in (old, new))
        return list(stream_changes(old, new, cls))


def _describe(item: Difference, with_tags: bool) -> str:
    text = f"{'node' if item.kind == 'attr' else item.kind} {item.name}"
    if item.function:
        text += f" in function {item.function}"
    if with_tags and item.tags and item.kind != "meta-graph":
        text += f" in meta graph {', '.join(item.tags)}"
    if item.attr:
        text += f": attr {item.attr}"
    if item.detail:
        text += f": {item.detail}"
    if item.largest_change is not None:
        text += f" (largest change {item.largest_change:.6g})"
    return text
