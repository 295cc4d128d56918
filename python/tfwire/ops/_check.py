"""Every reason why a runtime would refuse a model."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire.graph._model import parts, tags_of
from tfwire.graph._references import holders, references
from tfwire.ops._bodies import Body, FunctionBody, Runtime, Unresolved
from tfwire.ops._flags import check_flags, graphs_for
from tfwire.ops._registry import by_name, producer_ops, require
from tfwire.ops._release import GRAPH_VERSION
from tfwire.ops._results import Finding

if TYPE_CHECKING:
    from tfwire import GraphDef, MetaGraphDef, ModelFlags, OpList
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.function_pb2 import FunctionDef

__all__ = ["check"]


def check(
    model: Model | str | os.PathLike[str],
    ops: OpList | None = None,
    *,
    flags: ModelFlags | None = None,
    graph_version: int = GRAPH_VERSION,
    allow_unknown_field: bool = False,
) -> list[Finding]:
    """Every reason why a runtime would refuse a model; none if it is clean.

    The runtime has the ops in `ops` and reads GraphDef versions up to `graph_version`. `flags`, a
    converter's `ModelFlags`, is checked against the graph too. Shapes are not inferred, and nothing
    is known of the devices that a runtime has kernels for.

    `model` is a message or a path, which is read as by `tfwire.load`. Given a path, the variables
    that go with the model are read too, and a warning names each file that it lacks.
    """
    if flags is not None:
        require(flags, "ModelFlags")
    if not isinstance(model, str | os.PathLike):
        return _check_graphs(model, ops, flags, graph_version)

    from tfwire._stored import open_stored
    from tfwire.ops._folder import check_variables, warn_of_missing_files

    stored = open_stored(model, allow_unknown_field=allow_unknown_field)
    findings = _check_graphs(stored.model(), ops, flags, graph_version)
    if stored.prefix:
        findings += check_variables(stored.model(), stored.prefix)
    if stored.folder:
        warn_of_missing_files(stored.model(), stored.folder, has_checkpoint=bool(stored.prefix))
    return findings


def _check_graphs(
    model: Model, ops: OpList | None, flags: ModelFlags | None, graph_version: int
) -> list[Finding]:
    graphs = parts(model)
    if not graphs:
        return [Finding("no-graph", "the SavedModel has no meta graph")]
    available = by_name(ops)
    findings: list[Finding] = []
    flagged = [] if flags is None else graphs_for(flags, graphs, findings)
    for number, (meta, graph) in enumerate(graphs):
        runtime = Runtime(graph, available, producer_ops(meta))
        body = Body(graph.node, runtime)
        found = [*_check_version(graph, graph_version), *body.findings]
        found += _check_library(graph, runtime)
        if meta is not None:
            found += _check_holders(meta, body)
        if flags is not None and number in flagged:
            found += check_flags(flags, graph, body)
        findings += (finding._replace(tags=tags_of(meta)) for finding in found)
    return findings


def _check_version(graph: GraphDef, version: int) -> Iterator[Finding]:
    versions = graph.versions
    if versions.min_consumer > version:
        yield Finding(
            "version",
            f"the graph needs a runtime of GraphDef version {versions.min_consumer} or later, "
            f"and this one has version {version}",
        )
    if version in versions.bad_consumers:
        yield Finding("version", f"the graph rules out runtimes of GraphDef version {version}")
    if versions.producer < 0:
        yield Finding("version", f"the graph's version, {versions.producer}, is negative")


def _check_library(graph: GraphDef, runtime: Runtime) -> Iterator[Finding]:
    seen: dict[str, FunctionDef] = {}
    for function in graph.library.function:
        name = function.signature.name
        if name in runtime.ops:
            yield Finding("duplicate-name", "an op has this function's name", function=name)
        if name not in seen:
            seen[name] = function
            yield from FunctionBody(function, runtime).findings
        elif function != seen[name]:
            yield Finding("duplicate-name", "two different functions have this name", function=name)


def _check_holders(meta: MetaGraphDef, body: Body) -> Iterator[Finding]:
    for holder in holders(meta):
        if holder.message is None:
            continue
        kind = "bad-signature" if holder.kind == "signature" else "dangling-reference"
        names = dict.fromkeys(references(holder.message))
        if not names and holder.kind == "signature":
            yield Finding(kind, f"{holder.label} names no tensor")
        for name in names:
            if name in body.nodes:  # an op to run, which needs no output
                continue
            try:
                body.resolve(name)
            except Unresolved as reason:
                yield Finding(kind, f"{holder.label} refers to {name!r}, which {reason}")
