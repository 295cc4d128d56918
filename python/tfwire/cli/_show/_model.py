"""What `tfwire show` says about a model: the facts, then how they are printed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import tfwire
from tfwire._base.wording import count
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape, dims
from tfwire.cli import _output as out
from tfwire.cli._parameters import constants, declared_variables, open_variables, totals, variables
from tfwire.cli._show._size import print_size, size_of
from tfwire.graph._model import parts, tags_of
from tfwire.graph._read import signature_shape

if TYPE_CHECKING:
    from tfwire.checkpoint import Checkpoint
    from tfwire.ops._stored import Stored
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo

__all__ = ["print_summary", "summarise"]

_INTERNAL_SIGNATURES = ("__saved_model_init_op", "__saved_model_train_op")
_SOURCES = {
    "checkpoint": "",
    "declarations": ", declared in the graph; no checkpoint was read",
    "constants": ", as constants of the graph",
}


def summarise(stored: Stored) -> dict[str, Any]:
    """The document that `--json` prints."""
    message, kind = stored.message, stored.kind
    checkpoint = open_variables(stored, needed=False)
    if message is None and checkpoint is not None:
        return {
            "kind": kind,
            "prefix": checkpoint.prefix,
            "shards": checkpoint.shard_count,
            "dtypes": _tally(info.dtype for info in checkpoint.tensors.values()),
            "parameters": {"source": "checkpoint", **totals(variables(checkpoint))},
            **size_of(stored, checkpoint),
        }
    if kind == "OpList":
        deprecated = sum(op.HasField("deprecation") for op in message.op)
        return {"kind": kind, "ops": len(message.op), "deprecated": deprecated}
    if kind == "CheckpointState":
        listed = list(message.all_model_checkpoint_paths)
        return {"kind": kind, "latest": message.model_checkpoint_path, "checkpoints": listed}
    return {
        "kind": kind,
        "parameters": _parameters(message, checkpoint),
        "graphs": [_graph(meta, graph) for meta, graph in parts(message)],
        **size_of(stored, checkpoint),
    }


def _parameters(model: Any, checkpoint: Checkpoint | None) -> dict[str, Any]:
    if checkpoint and (found := totals(variables(checkpoint)))["tensors"]:
        return {"source": "checkpoint", **found}
    if weights := declared_variables(model):
        return {"source": "declarations", **totals(weights)}
    # The meta graphs of a model are variants of it, so only the largest is counted.
    each = [totals(weight for weight, _ in constants(graph)) for _, graph in parts(model)]
    return {
        "source": "constants",
        **max(each, key=lambda found: found["bytes"], default=totals([])),
    }


def _graph(meta: tfwire.MetaGraphDef | None, graph: tfwire.GraphDef) -> dict[str, Any]:
    signatures = {
        key: {
            "method": signature.method_name,
            "inputs": {name: _tensor(info) for name, info in sorted(signature.inputs.items())},
            "outputs": {name: _tensor(info) for name, info in sorted(signature.outputs.items())},
        }
        for key, signature in sorted(meta.signature_def.items() if meta else ())
        if key not in _INTERNAL_SIGNATURES
    }
    ops = _tally(node.op for _, node in tfwire.graph.walk(graph))
    summary: dict[str, Any] = {
        "tags": tags_of(meta),
        "tensorflow_version": (meta and meta.meta_info_def.tensorflow_version) or None,
        "graph_version": graph.versions.producer,
        "nodes": len(graph.node),
        "functions": len(graph.library.function),
        "function_nodes": sum(ops.values()) - len(graph.node),
        "signatures": signatures,
    }
    if not signatures:
        summary["inputs"] = {
            name: {"dtype": dtype, "shape": shape, "optional": optional}
            for name, dtype, shape, optional in tfwire.graph.inputs(graph)
        }
        summary["outputs"] = tfwire.graph.outputs(meta or graph)
    return summary | {"ops": ops}


def _tensor(info: TensorInfo) -> dict[str, Any]:
    dtype = info.dtype
    shape = signature_shape(info)
    described: dict[str, Any]
    if info.HasField("coo_sparse"):
        sparse = info.coo_sparse
        names = [
            sparse.indices_tensor_name,
            sparse.values_tensor_name,
            sparse.dense_shape_tensor_name,
        ]
        described = {"composite": "SparseTensor", "components": names}
    elif info.HasField("composite_tensor"):
        spec, components = info.composite_tensor.type_spec, info.composite_tensor.components
        described = {
            "composite": spec.type_spec_class_name.removesuffix("Spec") or _spec_name(spec),
            "components": [component.name for component in components],
        }
        # The spec of a ragged or sparse tensor starts with the shape and dtype of the whole.
        state = spec.type_state.tuple_value.values
        if len(state) > 1 and state[0].HasField("tensor_shape_value"):
            shape, dtype = dims(state[0].tensor_shape_value), state[1].tensor_dtype_value or dtype
    else:
        described = {"tensor": info.name}
    return {"dtype": dtypes.name(dtype), "shape": shape, **described}


def _spec_name(spec: Any) -> str:
    value = spec.TypeSpecClass.DESCRIPTOR.values_by_number.get(spec.type_spec_class)
    return value.name.removesuffix("_SPEC").title().replace("_", "") if value else "Unknown"


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])))


def print_summary(summary: dict[str, Any], most: int | None) -> None:
    """Prints the result of `summarise` for a person, with `most` rows of each long list."""
    facts: list[tuple[str, object]] = [("Kind", summary["kind"])]
    if summary["kind"] == "OpList":
        facts += [("Ops", f"{summary['ops']:,}"), ("Deprecated", f"{summary['deprecated']:,}")]
    elif summary["kind"] == "CheckpointState":
        facts += [("Latest", summary["latest"]), ("Checkpoints", ", ".join(summary["checkpoints"]))]
    elif summary["kind"] == "Checkpoint":
        types = ", ".join(f"{number:,} {dtype}" for dtype, number in summary["dtypes"].items())
        facts += [("Prefix", summary["prefix"]), ("Shards", summary["shards"]), ("Tensors", types)]
    if found := summary.get("parameters"):
        amount = f"{found['count']:,} ({out.size(found['bytes'])})"
        where = f"{count(found['tensors'], 'tensor')}{_SOURCES[found['source']]}"
        facts.append(("Parameters", f"{amount} in {where}" if found["tensors"] else "none"))

    graphs = summary.get("graphs", [])
    out.fields(facts + (_graph_facts(graphs[0]) if len(graphs) == 1 else []))
    for number, graph in enumerate(graphs, 1):
        if len(graphs) > 1:
            out.heading(f"Meta graph {number} of {len(graphs)}")
            out.fields(_graph_facts(graph))
        _print_graph(graph, most)
    if "bytes" in summary:
        print_size(summary, most)


def _graph_facts(graph: dict[str, Any]) -> list[tuple[str, object]]:
    nodes = f"{graph['nodes']:,}"
    if graph["functions"]:
        nodes += f", and {graph['function_nodes']:,} in {count(graph['functions'], 'function')}"
    return [
        ("Tags", ", ".join(graph["tags"]) or None),
        ("TensorFlow", graph["tensorflow_version"]),
        ("Graph version", graph["graph_version"] or None),
        ("Nodes", nodes),
    ]


def _print_graph(graph: dict[str, Any], most: int | None) -> None:
    for key, signature in graph["signatures"].items():
        out.heading(f"Signature {key}")
        rows = [
            (side, name, tensor["dtype"], describe_shape(tensor["shape"]), _source(tensor))
            for side in ("input", "output")
            for name, tensor in signature[f"{side}s"].items()
        ]
        out.table(["", "name", "dtype", "shape", "tensor"], rows, indent=2)
    inputs = [
        (name, tensor["dtype"], describe_shape(tensor["shape"]), "optional" * tensor["optional"])
        for name, tensor in graph.get("inputs", {}).items()
    ]
    out.section("Inputs", ["name", "dtype", "shape", ""], inputs, most)
    out.section("Likely outputs", ["name"], [(name,) for name in graph.get("outputs", ())], most)
    out.section("Ops", ["op", "count"], [(op, f"{n:,}") for op, n in graph["ops"].items()], most)


def _source(tensor: dict[str, Any]) -> str:
    if "composite" in tensor:
        return f"{tensor['composite']}({', '.join(tensor['components'])})"
    return str(tensor["tensor"])
