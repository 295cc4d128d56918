"""A model's checkpoint against what the model restores from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfwire._base.errors import DecodeError
from tfwire._base.wording import listing
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape, dims
from tfwire.checkpoint import Checkpoint
from tfwire.checkpoint._reader import OBJECT_GRAPH
from tfwire.graph._model import node_of, output_index, parts, tags_of
from tfwire.graph._read import VARIABLES
from tfwire.ops._loading import bodies_run
from tfwire.ops._results import WARNING, Finding
from tfwire.ops._values import compatible
from tfwire.tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

__all__ = ["check_variables"]

_RESTORES = {"RestoreV2": "dtypes", "RestoreSlice": "dt", "Restore": "dt"}


class _Wanted(NamedTuple):
    """A tensor that a model asks of its checkpoint."""

    key: str
    dtype: str
    shape: Sequence[int] | None
    enforced: bool = True
    """Whether loading fails on another shape."""


def check_variables(model: Model, prefix: str) -> Iterator[Finding]:
    """Reads every tensor of a model's checkpoint, as a runtime would, and reports what fails."""
    try:
        checkpoint = Checkpoint(prefix)
    except DecodeError as error:
        yield Finding("bad-variables", str(error))
        return
    faults = {}
    for key, info in checkpoint.tensors.items():
        if info.dtype not in ("resource", "variant"):
            try:
                checkpoint[key]
            except DecodeError as error:
                faults[key] = str(error)
    if faults:
        # One lost file spoils every tensor in it.
        total = f" ({len(faults):,} of {len(checkpoint):,} tensors cannot be read)"
        yield Finding("bad-variables", next(iter(faults.values())) + total)
    objects = TrackableObjectGraph()
    entry = checkpoint.tensors.get(OBJECT_GRAPH)
    if entry and (entry.dtype, entry.shape) == ("string", ()) and OBJECT_GRAPH not in faults:
        try:
            objects = TrackableObjectGraph.FromString(checkpoint[OBJECT_GRAPH].item())
        except DecodeError as error:
            yield Finding(
                "bad-variables", f"{checkpoint.prefix}: {OBJECT_GRAPH} is damaged: {error}"
            )
    for meta, _ in parts(model):
        if meta is not None:
            wanted = [*_restored(meta), *_rebuilt(meta, objects)]
            for kind, fault in dict.fromkeys(_mismatches(wanted, checkpoint)):
                yield Finding(kind, fault, tags=tags_of(meta))


def _mismatches(wanted: list[_Wanted], checkpoint: Checkpoint) -> Iterator[tuple[str, str]]:
    prefix, tensors = checkpoint.prefix, checkpoint.tensors
    keys = dict.fromkeys(one.key for one in wanted)
    if missing := [key for key in keys if key not in tensors]:
        message = (
            f"{prefix} lacks {len(missing):,} of the {len(keys):,} tensors that the "
            f"model restores, and may belong to another model: {listing(missing)}"
        )
        yield "bad-variables", message
    for key, dtype, shape, enforced in wanted:
        if (stored := tensors.get(key)) is None:
            continue
        label = f"{prefix}: tensor {key!r}"
        if stored.dtype != dtype:
            yield "bad-variables", f"{label} is {stored.dtype} but is restored as {dtype}"
        if not compatible(stored.shape, shape):
            found, declared = describe_shape(stored.shape), describe_shape(shape)
            message = f"{label} has shape {found} but its variable has shape {declared}"
            yield "bad-variables" if enforced else WARNING, message


def _restored(meta: MetaGraphDef) -> Iterator[_Wanted]:
    """The tensors that the saver restores."""
    for scope in bodies_run(meta.graph_def, [meta.saver_def.restore_op_name]).values():
        targets = dict(_assignments(scope))
        for name, node in scope.items():
            if node.op not in _RESTORES or _RESTORES[node.op] not in node.attr:
                continue
            value = node.attr[_RESTORES[node.op]]
            types = [value.type] if value.HasField("type") else value.list.type
            keys, slices = (_strings(node, position, scope) for position in (1, 2))
            for index, (key, dtype) in enumerate(zip(keys, types, strict=False)):
                shape, enforced = targets.get((name, index), (None, False))
                # A slice spec lists the whole tensor's sizes and then the slice: "10 4 0,5:-".
                if index < len(slices) and slices[index]:
                    sizes = slices[index].split()[:-1]
                    readable = all(size.isdigit() and len(size) < 20 for size in sizes)
                    shape, enforced = tuple(map(int, sizes)) if readable else None, True
                text = key.decode(errors="surrogateescape")
                yield _Wanted(text, dtypes.name(dtype), shape, enforced)


def _strings(node: NodeDef, position: int, scope: Mapping[str, NodeDef]) -> Sequence[bytes]:
    """The values of an input, if it is a constant."""
    source = scope.get(node_of(node.input[position])) if position < len(node.input) else None
    if source is not None and source.op == "Const" and "value" in source.attr:
        return source.attr["value"].tensor.string_val
    return ()


def _assignments(
    scope: Mapping[str, NodeDef],
) -> Iterator[tuple[tuple[str, int | None], tuple[Sequence[int] | None, bool]]]:
    """For each tensor that is put in a variable: the variable's shape, and whether it must fit."""
    for node in scope.values():
        if node.op not in ("Assign", "AssignVariableOp") or len(node.input) < 2:
            continue
        variable, value = scope.get(node_of(node.input[0])), node.input[1]
        if variable is None or variable.op not in VARIABLES or "shape" not in variable.attr:
            continue
        source = scope.get(node_of(value))
        if source is not None and source.op == "Identity" and source.input:
            value = source.input[0]
        # A session gives a resource variable whatever shape is stored.
        enforced = node.op == "Assign"
        if not enforced or "validate_shape" not in node.attr or node.attr["validate_shape"].b:
            shape = dims(variable.attr["shape"].shape)
            yield (node_of(value), output_index(value)), (shape, enforced)


def _rebuilt(meta: MetaGraphDef, objects: TrackableObjectGraph) -> Iterator[_Wanted]:
    """The variables that Python rebuilds, which it finds by their path from the root object."""
    saved, stored = meta.object_graph_def.nodes, objects.nodes
    pairs = {0: 0} if saved and stored else {}  # from a saved object's number to a stored one's
    pending = list(pairs)
    children = [{child.local_name: child.node_id for child in one.children} for one in stored]

    def pair(ours: int, theirs: int) -> None:
        if ours not in pairs and 0 <= ours < len(saved) and 0 <= theirs < len(stored):
            pairs[ours] = theirs
            pending.append(ours)

    while pending:
        number = pending.pop()
        for child in saved[number].children:
            pair(child.node_id, children[pairs[number]].get(child.local_name, -1))
    slots = {
        (number, slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
        for number, optimizer in enumerate(stored)
        for slot in optimizer.slot_variables
    }
    for ours, theirs in list(pairs.items()):
        for slot in saved[ours].slot_variables:
            place = theirs, pairs.get(slot.original_variable_node_id, -1), slot.slot_name
            pair(slot.slot_variable_node_id, slots.get(place, -1))
    for ours, theirs in sorted(pairs.items()):
        if saved[ours].HasField("variable"):
            variable = saved[ours].variable
            for attribute in stored[theirs].attributes:
                if attribute.name == "VARIABLE_VALUE":
                    dtype = dtypes.name(variable.dtype)
                    yield _Wanted(attribute.checkpoint_key, dtype, dims(variable.shape))
