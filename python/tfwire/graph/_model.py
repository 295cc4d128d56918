"""The three messages that hold graphs, and the references that tie a graph together."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias, cast

from tfwire._base.wording import did_you_mean

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
    from tfwire.tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    Model: TypeAlias = GraphDef | MetaGraphDef | SavedModel

__all__ = [
    "COLOCATION",
    "INIT_COLLECTIONS",
    "INIT_SIGNATURE",
    "NAME_RULE",
    "NODE_NAME",
    "ancestors",
    "attr_functions",
    "callees",
    "colocations",
    "instead_of",
    "node_of",
    "output_index",
    "parts",
    "tags_of",
]

COLOCATION = b"loc:@"

# Where a meta graph names the ops that a loader runs.
INIT_SIGNATURE = "__saved_model_init_op"
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")

NODE_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9._/>-]*")
NAME_RULE = "a node's name starts with a letter, digit or dot, and goes on with those or _ - / >"


def parts(model: Model) -> list[tuple[MetaGraphDef | None, GraphDef]]:
    """Each graph of a model, with the meta graph that holds it, if one does."""
    match getattr(getattr(model, "DESCRIPTOR", None), "full_name", None):
        case "tensorflow.GraphDef":
            return [(None, cast("GraphDef", model))]
        case "tensorflow.MetaGraphDef":
            meta = cast("MetaGraphDef", model)
            return [(meta, meta.graph_def)]
        case "tensorflow.SavedModel":
            return [(meta, meta.graph_def) for meta in cast("SavedModel", model).meta_graphs]
    raise TypeError(
        f"expected a GraphDef, MetaGraphDef or SavedModel, not {type(model).__name__}; "
        "tfwire.load(path) reads one from a file"
    )


def tags_of(meta: MetaGraphDef | None) -> tuple[str, ...]:
    """The tags of a meta graph; a bare graph has none."""
    return () if meta is None else tuple(meta.meta_info_def.tags)


def node_of(reference: str) -> str:
    """The node behind `node`, `node:1`, `^node` or, in a function, `node:output:1`."""
    return reference.removeprefix("^").partition(":")[0]


def output_index(reference: str) -> int | None:
    """The output that `node` or `node:1` names, or None if the reference has another form."""
    _, colon, index = reference.partition(":")
    if not colon:
        return 0
    return int(index) if index.isascii() and index.isdigit() and len(index) <= 10 else None


def colocations(node: NodeDef) -> list[str]:
    """The nodes that this one must share a device with."""
    if "_class" not in node.attr:
        return []
    return [
        entry.removeprefix(COLOCATION).decode(errors="replace")
        for entry in node.attr["_class"].list.s
        if entry.startswith(COLOCATION)
    ]


def attr_functions(value: AttrValue) -> Iterator[str]:
    """The names of the functions in an attr value, those in their own attrs included."""
    pending = [value]
    while pending:
        value = pending.pop()
        kind = value.WhichOneof("value")
        if kind in ("func", "list"):
            for function in [value.func] if kind == "func" else value.list.func:
                if function.name:
                    yield function.name
                pending += (function.attr[key] for key in sorted(function.attr))


def callees(nodes: Iterable[NodeDef]) -> Iterator[str]:
    """The names of the ops and functions that the nodes run."""
    for node in nodes:
        yield node.op
        for value in node.attr.values():
            yield from attr_functions(value)


def ancestors(roots: Iterable[str], sources: Callable[[str], Iterable[str]]) -> set[str]:
    """The roots, and every name that repeated use of `sources` leads to from them."""
    found = set(roots)
    pending = list(found)
    while pending:
        for source in sources(pending.pop()):
            if source not in found:
                found.add(source)
                pending.append(source)
    return found


def instead_of(name: str, model: Model, nodes: Collection[str]) -> str:
    """A hint to append to the error for an unknown node name, such as "; did you mean ..."."""
    if node_of(name) in nodes:
        return f"; name the node, {node_of(name)!r}, and its tensors follow"
    for meta, graph in parts(model):
        for key, signature in sorted(meta.signature_def.items()) if meta is not None else ():
            for tensors in signature.inputs, signature.outputs:
                if name in tensors and tensors[name].name:
                    return f"; in signature {key!r} it stands for {tensors[name].name!r}"
        for function in graph.library.function:
            if any(node.name == name for node in function.node_def):
                return f"; the one in function {function.signature.name!r} cannot be edited"
    return did_you_mean(name, nodes)
