"""Questions about a graph that need no op definitions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tfwire._base.advice import advise
from tfwire._base.errors import Error
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import dims
from tfwire.graph._model import INIT_SIGNATURE, node_of, parts
from tfwire.graph._references import references

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef, TensorInfo

__all__ = [
    "PLACEHOLDERS",
    "VARIABLES",
    "Input",
    "constants",
    "describe_input",
    "inputs",
    "outputs",
    "signature_outputs",
    "signature_shape",
    "walk",
]

PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"})
VARIABLES = frozenset({"VarHandleOp", "Variable", "VariableV2"})

# Ops that often have no consumer although they are not what the graph computes.
_HOUSEKEEPING = re.compile(
    r"Placeholder.*|Const|NoOp|ControlTrigger|Assert"
    r"|Variable(V2)?|VarHandleOp|ReadVariableOp|Assign.*|IsVariableInitialized|VarIsInitializedOp"
    r"|Save(V2|Slices)?|Restore(V2|Slice)?|MergeV2Checkpoints|.*Summary(V2)?"
    r"|HashTable(V2)?|InitializeTable.*|LookupTableImport.*|Queue(Close|Enqueue).*"
)
_COND_PIVOTS = ("/switch_t", "/switch_f", "/pred_id")  # tf.cond adds them, used or not

# Up to this GraphDef version, a placeholder's empty shape meant "unknown" and not "scalar".
_LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21


class Input(NamedTuple):
    """A placeholder of a graph."""

    name: str
    dtype: str
    """TensorFlow's name for the type, such as `float32` or `string`."""
    shape: tuple[int, ...] | None
    """-1 stands for an unknown size, and None for an unknown rank."""
    optional: bool
    """Whether it has a default value."""


def walk(model: Model) -> Iterator[tuple[str, NodeDef]]:
    """Yield `(function, node)` for every node of a GraphDef, MetaGraphDef or SavedModel.

    `function` is the name of the library function that holds the node, or "" at the top level.
    """
    for _, graph in parts(model):
        for node in graph.node:
            yield "", node
        for function in graph.library.function:
            name = function.signature.name
            for node in function.node_def:
                yield name, node


def inputs(model: Model) -> list[Input]:
    """The placeholders of a graph, in order, except the one for the saver's file name."""
    meta, graph = _only_part(model)
    file_name = None if meta is None else node_of(meta.saver_def.filename_tensor_name)
    nodes = (node for node in graph.node if node.op in PLACEHOLDERS and node.name != file_name)
    return [describe_input(node, graph) for node in nodes]


def outputs(model: Model) -> list[str]:
    """The names of a graph's likely outputs, which a bare graph does not record.

    They are the nodes that nothing consumes, less those that serve to initialise, save or log.
    """
    meta, graph = _only_part(model)
    nodes = graph.node
    consumed = {node_of(reference) for node in nodes for reference in node.input}
    if meta is not None:  # TensorFlow 2 saves and restores by plain calls
        saver = meta.saver_def
        consumed.update(map(node_of, (saver.save_tensor_name, saver.restore_op_name)))
    ends = (node for node in nodes if node.name not in consumed)
    ends = (node for node in ends if not node.name.endswith(_COND_PIVOTS))
    return [node.name for node in ends if not _HOUSEKEEPING.fullmatch(node.op)]


def constants(model: Model, *, functions: bool = False) -> dict[str, TensorProto]:
    """The value of each `Const` node of a graph, by name. Changing a value changes the graph.

    With `functions`, those in library functions are included too, named `node@function`.
    """
    _, graph = _only_part(model)
    nodes = walk(graph) if functions else (("", node) for node in graph.node)
    return {
        f"{node.name}@{function}" if function else node.name: node.attr["value"].tensor
        for function, node in nodes
        if node.op == "Const" and "value" in node.attr
    }


def signature_outputs(meta: MetaGraphDef | None, key: str | None = None) -> list[str]:
    """The output tensors of the signature `key`, or else of all signatures but the init op's."""
    keys = (
        [key]
        if key
        else [each for each in (meta.signature_def if meta else ()) if each != INIT_SIGNATURE]
    )
    outputs = [info for each in keys if meta for info in meta.signature_def[each].outputs.values()]
    return [name for info in outputs for name in references(info)]


def signature_shape(info: TensorInfo) -> tuple[int, ...] | None:
    """The shape of a signature's tensor. A missing shape, as in early releases, means unknown."""
    return dims(info.tensor_shape) if info.HasField("tensor_shape") else None


def describe_input(node: NodeDef, graph: GraphDef) -> Input:
    """What a placeholder of `graph` accepts."""
    attrs = node.attr
    shape = dims(attrs["shape"].shape) if "shape" in attrs else None
    legacy = graph.versions.producer <= _LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS
    if shape == () and legacy and node.op == "Placeholder":
        shape = None
    dtype = attrs["dtype"].type if "dtype" in attrs else 0
    return Input(node.name, dtypes.name(dtype), shape, node.op == "PlaceholderWithDefault")


def _only_part(model: Model) -> tuple[MetaGraphDef | None, GraphDef]:
    found = parts(model)
    if len(found) != 1:
        raise Error(
            f"the SavedModel has {len(found)} meta graphs" + advise("; pass one of its meta_graphs")
        )
    return found[0]
