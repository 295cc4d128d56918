"""Small models for the tests of files and commands."""

from pathlib import Path

import numpy as np

import tfwire

EXAMPLE = Path(__file__).parents[2] / "examples" / "model"

W = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
B = np.array([0.5, 0.5], np.float32)


def add_constant(graph, name, tensor):
    node = graph.node.add(name=name, op="Const")
    node.attr["dtype"].type = tensor.dtype
    node.attr["value"].tensor.CopyFrom(tensor)


def frozen_graph():
    """y = x @ w + b."""
    graph = tfwire.GraphDef(versions={"producer": 2474})
    x = graph.node.add(name="x", op="Placeholder")
    x.attr["dtype"].type = 1
    x.attr["shape"].shape.dim.add(size=-1)
    x.attr["shape"].shape.dim.add(size=3)
    add_constant(graph, "w", tfwire.to_tensor(W))
    graph.node.add(name="mm", op="MatMul", input=["x", "w"]).attr["T"].type = 1
    add_constant(graph, "b", tfwire.to_tensor(B))
    graph.node.add(name="y", op="AddV2", input=["mm", "b"]).attr["T"].type = 1
    return graph


def meta_graph(*tags):
    info = {"tags": tags or ["serve"], "tensorflow_version": "2.22.0"}
    return tfwire.MetaGraphDef(meta_info_def=info, graph_def=frozen_graph())


def saved_model():
    return tfwire.SavedModel(saved_model_schema_version=1, meta_graphs=[meta_graph()])


def tensor(dtype, shape, **values):
    dims = [{"size": size} for size in shape]
    return tfwire.TensorProto(dtype=dtype, tensor_shape={"dim": dims}, **values)
