"""A converter's `ModelFlags` against the graph that they describe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape, dims
from tfwire.graph._model import ancestors, node_of
from tfwire.graph._read import PLACEHOLDERS, describe_input
from tfwire.ops._bodies import Body, Unresolved
from tfwire.ops._results import Finding
from tfwire.ops._values import compatible

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
    from tfwire.tensorflow.lite.toco.model_flags_pb2 import InputArray, ModelFlags

__all__ = ["check_flags", "graphs_for"]

# IODataType's names are tfwire's dtype names in capitals, but for this and the QUANTIZED_ ones.
_IO_TYPES = {"float": "float32"}


def graphs_for(
    flags: ModelFlags, graphs: list[tuple[MetaGraphDef | None, GraphDef]], findings: list[Finding]
) -> list[int]:
    """The positions of the graphs that the flags are for. If there is none, that is a finding."""
    wanted = set(flags.saved_model_tags)
    chosen = [
        number
        for number, (meta, _) in enumerate(graphs)
        if not wanted or meta is None or wanted == set(meta.meta_info_def.tags)
    ]
    if not chosen:
        findings.append(
            Finding("flags-tags", f"no meta graph has the tags {sorted(wanted, key=str)}")
        )
    return chosen


def check_flags(flags: ModelFlags, graph: GraphDef, body: Body) -> Iterator[Finding]:
    """Every way in which the flags and the graph disagree."""
    fed = [array.name for array in flags.input_arrays]
    names: list[str | bytes] = [*fed, *flags.output_arrays, *flags.control_output_arrays]
    names += (n for s in flags.rnn_states for n in (s.state_array, s.back_edge_source_array))
    # A proto2 string that is not UTF-8 reads as bytes.
    if raw := [name for name in names if isinstance(name, bytes)]:
        yield from (Finding("flags-name", f"the array name {name!r} is not UTF-8") for name in raw)
        return
    arrays = [("input array", name) for name in fed]
    arrays += (("output array", name) for name in flags.output_arrays)
    for (role, name), count in Counter(arrays).items():
        if count > 1 and role == "input array":
            yield Finding("flags-name", f"{role} {name!r} is listed {count} times")
        if not flags.allow_nonascii_arrays and not (name.isascii() and name.isprintable()):
            yield Finding(
                "flags-name",
                f"{role} {name!a} has a character that is not printable ASCII; "
                "set allow_nonascii_arrays if that is meant",
            )
    if not flags.allow_nonexistent_arrays:
        for state in flags.rnn_states:
            if not state.discardable:
                arrays.append(("RNN state array", state.state_array))
                arrays.append(("RNN back edge source array", state.back_edge_source_array))
        yield from _check_existence(flags, arrays, body)
        if fed:
            yield from _check_fed(flags, body)
    for array in flags.input_arrays:
        yield from _check_input(array, graph, body)


def _check_existence(
    flags: ModelFlags, arrays: list[tuple[str, str]], body: Body
) -> Iterator[Finding]:
    for role, name in dict.fromkeys(arrays):
        try:
            body.resolve(name)
        except Unresolved as reason:
            yield Finding("flags-array", f"{role} {name!r} {reason}")
    for name in flags.control_output_arrays:
        if name.removeprefix("^") not in body.nodes:
            yield Finding("flags-array", f"control output array {name!r} names no node")


def _check_fed(flags: ModelFlags, body: Body) -> Iterator[Finding]:
    """Reports placeholders that the outputs need and that no input array or RNN state feeds."""
    fed = {node_of(array.name) for array in flags.input_arrays}
    fed.update(node_of(state.state_array) for state in flags.rnn_states)

    def sources(name: str) -> Iterator[str]:
        if name in body.nodes and name not in fed:
            yield from map(node_of, body.nodes[name].input)

    roots = map(node_of, [*flags.output_arrays, *flags.control_output_arrays])
    for name in sorted((ancestors(roots, sources) - fed) & body.nodes.keys()):
        op = body.nodes[name].op
        if op in PLACEHOLDERS and op != "PlaceholderWithDefault":
            message = "the outputs need this placeholder, which is not among the input arrays"
            yield Finding("flags-array", message, name, op=op)


def _check_input(array: InputArray, graph: GraphDef, body: Body) -> Iterator[Finding]:
    try:
        tensor = body.resolve(array.name)
    except Unresolved:
        return
    node = body.nodes[node_of(array.name)]
    label = f"input array {array.name!r}"
    if array.data_type and tensor is not None and (dtype := dtypes.base(tensor.dtypes[0])):
        enum = array.DESCRIPTOR.fields_by_name["data_type"].enum_type
        assert enum is not None
        stated = enum.values_by_number[array.data_type].name
        if dtypes.name(dtype) not in _fitting_dtypes(stated, array):
            message = f"{label} is {stated} in the flags but {dtypes.name(dtype)} in the graph"
            yield Finding("flags-type", message, node.name, op=node.op)
    actual = None
    if node.op in PLACEHOLDERS:
        actual = describe_input(node, graph).shape
    elif "_output_shapes" in node.attr and len(node.attr["_output_shapes"].list.shape) == 1:
        actual = dims(node.attr["_output_shapes"].list.shape[0])
    if array.HasField("shape") and not array.shape.unknown_rank and actual is not None:
        sizes = array.shape.dims
        if not compatible(sizes, actual):
            message = (
                f"{label} has shape {describe_shape(sizes)} in the flags "
                f"but {describe_shape(actual)} in the graph"
            )
            yield Finding("flags-shape", message, node.name, op=node.op)


def _fitting_dtypes(stated: str, array: InputArray) -> set[str]:
    plain = stated.removeprefix("QUANTIZED_").lower()
    if not stated.startswith("QUANTIZED_"):
        return {_IO_TYPES.get(plain, plain)}
    # A mean or a deviation says how to turn the integers into the floats that the graph takes.
    scaled = array.HasField("mean_value") or array.HasField("std_value")
    return {plain, f"q{plain}", *["float32"] * scaled}
