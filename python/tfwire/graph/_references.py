"""Where a meta graph names the nodes of its graph.

Renaming, pruning and checking all read these tables, so none can miss a place that another knows.
"""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable, Container, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tfwire._base.errors import DecodeError
from tfwire.graph._model import node_of

if TYPE_CHECKING:
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import CollectionDef, MetaGraphDef

__all__ = [
    "Entry",
    "Holder",
    "asset_names",
    "entries",
    "holders",
    "leaves_folder",
    "mention",
    "references",
    "rewrite",
]

# For each message, its fields that name a node or tensor, or hold messages that do.
_FIELDS = {
    "AssetFileDef": ["tensor_info"],
    "CondContextDef": ["pred_name", "pivot_name", "values_def", "nested_contexts"],
    "ControlFlowContextDef": ["cond_ctxt", "while_ctxt"],
    "CompositeTensor": ["components"],
    "CooSparse": ["values_tensor_name", "indices_tensor_name", "dense_shape_tensor_name"],
    "NodeList": ["value"],
    "QueueRunnerDef": ["queue_name", "enqueue_op_name", "close_op_name", "cancel_op_name"],
    "SavedConstant": ["operation"],
    "SaverDef": ["filename_tensor_name", "save_tensor_name", "restore_op_name"],
    "TensorInfo": ["name", "coo_sparse", "composite_tensor"],
    "ValuesDef": ["values", "external_values"],
    "VariableDef": ["variable_name", "initial_value_name", "initializer_name", "snapshot_name"],
    "WhileContextDef": [
        "pivot_name",
        "pivot_for_pred_name",
        "pivot_for_body_name",
        "loop_exit_names",
        "loop_enter_names",
        "maximum_iterations_name",
        "values_def",
        "nested_contexts",
    ],
}

# The module under tfwire.tensorflow.core of each message that collections hold in serialized form.
_MODULES = {
    "AssetFileDef": "protobuf.meta_graph_pb2",
    "CondContextDef": "protobuf.control_flow_pb2",
    "QueueRunnerDef": "protobuf.queue_runner_pb2",
    "SaverDef": "protobuf.saver_pb2",
    "TensorInfo": "protobuf.meta_graph_pb2",
    "VariableDef": "framework.variable_pb2",
    "WhileContextDef": "protobuf.control_flow_pb2",
}

# A list of bytes does not say what it holds: TensorFlow knows it by the collection's key.
_COLLECTIONS = {
    "cond_context": "CondContextDef",
    "global_step": "VariableDef",
    "local_variables": "VariableDef",
    "metric_variables": "VariableDef",
    "model_variables": "VariableDef",
    "moving_average_variables": "VariableDef",
    "queue_runners": "QueueRunnerDef",
    "savers": "SaverDef",
    "trainable_variables": "VariableDef",
    "variables": "VariableDef",
    "while_context": "WhileContextDef",
}


class Entry(NamedTuple):
    """One serialized item of a collection."""

    values: Any
    """The collection's list of bytes or of `Any`."""
    position: int
    data: bytes
    message: Any
    """A decoded copy, or None if the item's type is not known."""

    def store(self) -> None:
        """Write `message` back, if it was changed."""
        if self.message == type(self.message).FromString(self.data):
            return
        data = self.message.SerializeToString(deterministic=True)
        if isinstance(self.values[self.position], bytes):
            self.values[self.position] = data
        else:
            self.values[self.position].value = data


class Holder(NamedTuple):
    """A part of a meta graph that names nodes."""

    kind: str
    label: str
    message: Any
    """None for an entry of unknown type."""
    entry: Entry | None = None

    @property
    def is_asset(self) -> bool:
        return self.message is not None and self.message.DESCRIPTOR.name == "AssetFileDef"


def holders(meta: MetaGraphDef) -> Iterator[Holder]:
    """Every part of a meta graph, outside the graph itself, that names nodes or may do so."""
    for key, signature in sorted(meta.signature_def.items()):
        for side, tensors in ("input", signature.inputs), ("output", signature.outputs):
            for name in sorted(tensors):
                yield Holder("signature", f"{side} {name!r} of signature {key!r}", tensors[name])
    if meta.HasField("saver_def"):
        yield Holder("saver", "the saver", meta.saver_def)
    for asset in meta.asset_file_def:
        yield Holder("asset", f"asset {asset.filename!r}", asset)
    for saved in meta.object_graph_def.nodes:
        if saved.HasField("constant"):
            yield Holder("object", "a constant of the object graph", saved.constant)
    for key, collection in sorted(meta.collection_def.items()):
        label = f"collection {key!r}"
        if collection.HasField("node_list"):
            yield Holder("collection", label, collection.node_list)
        for entry in entries(key, collection):
            yield Holder("collection", label, entry.message, entry)


def asset_names(meta: MetaGraphDef | None) -> dict[str, str]:
    """The name of each asset's file, by the tensor that a loader feeds with its path."""
    assets = [each.message for each in holders(meta) if each.is_asset] if meta else []
    return {each.tensor_info.name: each.filename for each in assets}


def leaves_folder(name: str) -> bool:
    """Whether a name that is joined to a folder leads out of it, on any system."""
    return bool(re.search(r"\A([/\\]|\w+:)|(\A|[/\\])\.\.([/\\]|\Z)|\0", name))


def entries(key: str, collection: CollectionDef) -> list[Entry]:
    """The items of a collection that holds bytes or `Any` messages."""
    if collection.HasField("any_list"):
        packed = collection.any_list.value
        names = [item.type_url.rpartition("/")[2].removeprefix("tensorflow.") for item in packed]
        return [
            Entry(packed, n, item.value, _decode(names[n], item.value))
            for n, item in enumerate(packed)
        ]
    values = collection.bytes_list.value
    name = _COLLECTIONS.get(key, "")
    return [Entry(values, n, data, _decode(name, data)) for n, data in enumerate(values)]


def references(message: Any, *, listed: bool = True) -> Iterator[str]:
    """The node and tensor names in a holder's message. `listed=False` skips lists of names."""
    for owner, field, value in _slots(message):
        if isinstance(value, str):
            yield value
        elif listed:
            yield from value
            if field == "external_values":
                yield from owner.external_values.values()


def rewrite(message: Any, change: Callable[[str], str | None]) -> None:
    """Replace each name in a holder's message. A name changed to None leaves its list."""
    for owner, field, value in _slots(message):
        if isinstance(value, str):
            setattr(owner, field, change(value) or value)
        elif field == "external_values":
            pairs = [(change(outer), change(inner)) for outer, inner in value.items()]
            value.clear()
            value.update({outer: inner for outer, inner in pairs if outer and inner})
        else:
            value[:] = [name for name in map(change, value) if name is not None]


def mention(data: bytes, nodes: Container[str]) -> str | None:
    """The first of `nodes` that `data`, of unknown type, equals or has as a string field."""
    for start in range(len(data)):
        size = data[start - 1] if start else len(data)
        if start > 1 and data[start - 2] & 0x80 and size < 8:  # a two-byte length
            size = size << 7 | data[start - 2] & 0x7F
        if start + size <= len(data):
            name = node_of(data[start : start + size].decode(errors="replace"))
            if name in nodes:
                return name
    return None


def _slots(message: Any) -> Iterator[tuple[Any, str, Any]]:
    """Each non-empty name, list of names or map of names, as (message, field, value)."""
    pending = [message]
    while pending:
        owner = pending.pop()
        wanted = _FIELDS[owner.DESCRIPTOR.name]
        for field, value in owner.ListFields():
            if field.name not in wanted:
                continue
            if field.message_type is None or field.name == "external_values":
                yield owner, field.name, value
            else:
                pending += value if field.is_repeated else [value]


def _decode(name: str, data: bytes) -> Any:
    if name not in _MODULES:
        return None
    module = importlib.import_module(f"tfwire.tensorflow.core.{_MODULES[name]}")
    try:
        return getattr(module, name).FromString(data)
    except DecodeError:
        return None
