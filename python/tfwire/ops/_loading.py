"""What runs while a model loads, and which files that reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfwire.graph._model import INIT_COLLECTIONS, INIT_SIGNATURE, ancestors, callees, node_of

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

__all__ = ["bodies_run", "paths_read"]


# The ops that open a file, and the inputs that name it.
_READERS = {
    "GenerateVocabRemapping": slice(0, 2),
    "InitializeTableFromTextFile": slice(1, 2),
    "InitializeTableFromTextFileV2": slice(1, 2),
    "ReadFile": slice(0, 1),
}
_PASS_ON = ("Identity", "PlaceholderWithDefault", "ReadVariableOp")


def bodies_run(graph: GraphDef, roots: Iterable[str]) -> dict[str, dict[str, NodeDef]]:
    """The nodes that `roots` may run, by function ("" for the top level) and name."""
    nodes = {node.name: node for node in graph.node}
    bodies = {f.signature.name: f.node_def for f in graph.library.function if f.signature.name}
    names = ancestors(
        map(node_of, roots), lambda name: map(node_of, nodes[name].input if name in nodes else ())
    )
    run = {"": {name: node for name, node in nodes.items() if name in names}}
    called = ancestors(callees(run[""].values()), lambda name: callees(bodies.get(name, ())))
    return run | {
        f: {node.name: node for node in body} for f, body in bodies.items() if f in called
    }


def paths_read(meta: MetaGraphDef) -> set[str]:
    """The top-level nodes whose value the init op is sure to open as a file.

    A path is followed back from the op that opens it, through variables and plain calls.
    """
    arguments = {f.signature.name: f.signature.input_arg for f in meta.graph_def.library.function}
    sources = defaultdict[str, list[str]](list)  # each place is written `node:function`
    opened = []
    for function, scope in bodies_run(meta.graph_def, _init_ops(meta)).items():
        for name, node in scope.items():
            inputs = [f"{node_of(r)}:{function}" for r in node.input if not r.startswith("^")]
            callee = node.op
            if callee.endswith("PartitionedCall") and "f" in node.attr:
                callee = node.attr["f"].func.name
            if callee in arguments:
                for source, argument in zip(inputs, arguments[callee], strict=False):
                    sources[f"{argument.name}:{callee}"].append(source)
            elif node.op in _READERS:
                opened += inputs[_READERS[node.op]]
            elif node.op in _PASS_ON:
                sources[f"{name}:{function}"] += inputs
            elif node.op in ("Assign", "AssignVariableOp") and inputs:
                sources[inputs[0]] += inputs[1:]
    places = (place.partition(":") for place in ancestors(opened, sources.__getitem__))
    return {name for name, _, function in places if not function}


def _init_ops(meta: MetaGraphDef) -> Iterator[str]:
    """The init ops: from the init signature, or else the first of `INIT_COLLECTIONS` present."""
    if INIT_SIGNATURE in meta.signature_def:
        yield from (info.name for info in meta.signature_def[INIT_SIGNATURE].outputs.values())
        return
    for key in INIT_COLLECTIONS:
        if key in meta.collection_def:
            yield from meta.collection_def[key].node_list.value
            return
