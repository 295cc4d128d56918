"""`tfwire audit`."""

import click

from tfwire._base.wording import count
from tfwire.cli._options import json_option, path_argument, unknown_field_option
from tfwire.cli._output import line, print_json
from tfwire.cli._progress import progress
from tfwire.ops import Risk, audit

__all__ = ["command"]

_WHEN = {"load": "on load", "signature": "from a signature", "request": "on request"}
_DOES = {
    "reads-files": "reads files",
    "writes-files": "writes files",
    "network": "uses the network",
    "python": "calls Python",
    "program": "runs an embedded program",
    "process": "can end or reconfigure the process",
    "unknown-op": "is not in stock TensorFlow",
}


@click.command(short_help="Say what a model can do beyond computing.")
@path_argument("path")
@unknown_field_option
@json_option
@click.pass_context
def command(context: click.Context, path: str, allow_unknown_field: bool, as_json: bool) -> None:
    """List what in a model uses files, the network, Python or other programs. Nothing is run.

    PATH is a SavedModel, a meta graph or a graph. The exit status is 1 if there are findings.
    """
    with progress(f"Reading {path}"):
        risks = audit(path, allow_unknown_field=allow_unknown_field)
    if as_json:
        print_json({"path": path, "findings": [risk._asdict() for risk in risks]})
    else:
        several_graphs = len({risk.tags for risk in risks} - {()}) > 1
        for risk in risks:
            tags = f" in meta graph {', '.join(risk.tags)}" * (several_graphs and bool(risk.tags))
            line(
                f"{_WHEN[risk.when]}: {_describe(risk)}{tags}",
                colour="yellow" if risk.when == "request" else "red",
            )
        line(
            count(len(risks), "finding") if risks else "no findings; that is no guarantee of safety"
        )
    context.exit(1 if risks else 0)


def _describe(risk: Risk) -> str:
    if risk.kind == "asset":
        return f"the asset {risk.path!r} lies outside the model's folder"
    if risk.kind == "lambda":
        return f"Keras would run the stored code of the Lambda layer {risk.node!r}"
    path = f" ({risk.path!r})" if risk.path else ""
    function = f" in function {risk.function}" if risk.function else ""
    return f"{risk.op} {_DOES[risk.kind]}{path}, at node {risk.node}{function}"
