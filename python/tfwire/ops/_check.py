"""The reasons why a runtime would refuse a model."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire._base.wording import listing
from tfwire.graph._model import parts, tags_of
from tfwire.graph._references import holders, references
from tfwire.ops._bodies import Body, Runtime, Unresolved
from tfwire.ops._flags import check_flags, graphs_for
from tfwire.ops._functions import check_library
from tfwire.ops._registry import by_name, require
from tfwire.ops._release import GRAPH_VERSION
from tfwire.ops._results import WARNING, Finding

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.op_def_pb2 import OpList
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
    from tfwire.tensorflow.lite.toco.model_flags_pb2 import ModelFlags

__all__ = ["check"]


def check(
    model: Model | str | os.PathLike[str],
    ops: OpList | None = None,
    *,
    flags: ModelFlags | None = None,
    graph_version: int = GRAPH_VERSION,
    allow_unknown_field: bool = False,
) -> list[Finding]:
    """The reasons why a runtime would refuse a model; none if it is clean.

    The runtime has the ops in `ops` and reads GraphDef versions up to `graph_version`. `flags`, a
    converter's `ModelFlags`, is checked against the graph too. Shapes are not inferred, and nothing
    is known of the devices that a runtime has kernels for.

    `model` is a message or a path, which is read as by `tfwire.load`. Given a path, the variables
    and other files that go with the model are read too. What only some runtimes refuse, or refuse
    only when it is used, is given as a warning.

    What `flags` must satisfy, by the kind of finding:

    - `flags-array`: its input, output, control output and RNN state arrays exist, and the outputs
      need no other placeholder. `allow_nonexistent_arrays` and a state's `discardable` waive this.
    - `flags-name`: names are valid UTF-8, and printable ASCII unless `allow_nonascii_arrays`. No
      input is listed twice.
    - `flags-shape`: an input's shape agrees with the graph's, in every known size.
    - `flags-type`: an input's `data_type` is the tensor's. With `mean_value` or `std_value`, a
      quantised input may feed `float32`.
    - `flags-tags`: `saved_model_tags`, if set, are those of a meta graph.
    """
    if flags is not None:
        require(flags, "ModelFlags")
    if isinstance(model, str | os.PathLike):
        from tfwire.ops._folder import check_folder
        from tfwire.ops._stored import open_stored
        from tfwire.ops._variables import check_variables

        stored = open_stored(model, allow_unknown_field=allow_unknown_field)
        found = _check_graphs(stored.model(), ops, flags, graph_version)
        if stored.prefix:
            found += check_variables(stored.model(), stored.prefix)
        if stored.folder:
            found += check_folder(stored.model(), stored.folder, has_checkpoint=bool(stored.prefix))
    else:
        found = _check_graphs(model, ops, flags, graph_version)
    for message in _warnings(found):
        warnings.warn(message, stacklevel=2)
    return [finding for finding in found if finding.kind != WARNING]


def _warnings(found: list[Finding]) -> Iterator[str]:
    """Each warning once, with the nodes that it applies to."""
    places: dict[str, dict[str, None]] = {}
    for finding in found:
        if finding.kind == WARNING:
            nodes = places.setdefault(finding.message, {})
            if finding.node:
                inside = f" in function {finding.function!r}" if finding.function else ""
                nodes[f"node {finding.node!r}{inside}"] = None
    for message, nodes in places.items():
        yield f"{message} ({listing(list(nodes))})" if nodes else message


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
        runtime = Runtime(meta, graph, available)
        body = Body(graph.node, runtime)
        found = [*_check_version(graph, graph_version), *body.findings]
        found += check_library(graph, runtime)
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
