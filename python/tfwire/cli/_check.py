"""`tfwire check`."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import click

import tfwire
from tfwire._base.wording import count
from tfwire.cli._options import json_option, path_argument, unknown_field_option
from tfwire.cli._output import line, print_json
from tfwire.cli._progress import progress
from tfwire.ops import GRAPH_VERSION, TENSORFLOW_VERSION, Finding, check

__all__ = ["command"]

_PLACES_SHOWN = 5


@click.command(short_help="Say why a runtime would refuse a model.")
@path_argument("model")
@click.option("--ops", metavar="FILE", help="The OpList of the runtime to check against.")
@click.option(
    "--flags", metavar="FILE", help="A converter's ModelFlags to check against the graph."
)
@click.option(
    "--graph-version",
    type=click.IntRange(min=0),
    default=GRAPH_VERSION,
    show_default=True,
    metavar="N",
    help="The GraphDef version of the runtime.",
)
@unknown_field_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    model: str,
    ops: str | None,
    flags: str | None,
    graph_version: int,
    allow_unknown_field: bool,
    as_json: bool,
) -> None:
    """Give the reasons why a runtime would refuse MODEL.

    MODEL is a SavedModel, a meta graph or a graph. The exit status is 0 if it is clean, 1 with
    findings, and 2 if a file cannot be read.
    """
    load = functools.partial(tfwire.load, allow_unknown_field=allow_unknown_field)
    with progress("Checking"):
        findings = check(
            model,
            None if ops is None else load(ops, tfwire.OpList),
            flags=None if flags is None else load(flags, tfwire.ModelFlags),
            graph_version=graph_version,
            allow_unknown_field=allow_unknown_field,
        )
    runtime = f"TensorFlow {TENSORFLOW_VERSION}" if ops is None else ops
    if as_json:
        listed = [finding._asdict() for finding in findings]
        print_json({"model": model, "runtime": runtime, "ok": not findings, "findings": listed})
    else:
        _print_grouped(findings)
        total = count(len(findings), "finding") if findings else "no findings"
        line(f"{model}: {total} against {runtime}", colour="red" if findings else "green")
    context.exit(1 if findings else 0)


def _print_grouped(findings: Sequence[Finding]) -> None:
    """Prints each reason once, with the places that it applies to."""
    several_graphs = len({finding.tags for finding in findings}) > 1
    groups = defaultdict[str, list[str]](list)
    for finding in findings:
        place = [f"node {finding.node}"] if finding.node else []
        place += [f"function {finding.function}"] if finding.function else []
        place += [f"meta graph {', '.join(finding.tags)}"] if several_graphs else []
        groups[f"{finding.kind}: {finding.message}"] += [" in ".join(place)] if place else []
    for reason, places in groups.items():
        line(reason, colour="yellow")
        for text in places[:_PLACES_SHOWN]:
            line(f"    {text}")
        if len(places) > _PLACES_SHOWN:
            line(f"    and {len(places) - _PLACES_SHOWN:,} more (--json lists them all)")
