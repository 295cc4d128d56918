"""The benchmarks' inputs: real models from $TFWIRE_CORPUS, or made-up ones of the same shape."""

import os
import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import tfwire

CORPUS = Path(os.environ["TFWIRE_CORPUS"]) if os.environ.get("TFWIRE_CORPUS") else None
ORIGIN = "the corpus" if CORPUS else "made up, since TFWIRE_CORPUS is not set"

_OPS = ["Const", "Identity", "Conv2D", "Relu", "AddV2", "ReadVariableOp", "Mul", "Reshape"]


class Model(NamedTuple):
    label: str
    cls: Any
    data: bytes


def node_lists(message: Any) -> Iterator[Any]:
    """The nodes of each graph and function in a SavedModel or a MetaGraphDef, in any runtime."""
    for meta_graph in getattr(message, "meta_graphs", [message]):
        yield meta_graph.graph_def.node
        library = meta_graph.graph_def.library
        for function in library.function if library else ():
            yield function.node_def


def fill_nodes(nodes: Any, count: int, seed: int, *, repeats: bool = True) -> None:
    """Adds nodes like a network's. Without `repeats`, no two strings are the same."""
    rng = random.Random(seed)

    def word(usual: str) -> str:
        return usual if repeats else f"{rng.getrandbits(64):x}{usual}"[: max(len(usual), 10)]

    names = ["input"]
    for index in range(count):
        op = rng.choice(_OPS)
        names.append(f"model/block_{index // 40}/layer_{index // 8}/{op}_{index}")
        inputs = [word(name) for name in rng.choices(names[-9:-1], k=rng.randrange(4))]
        node = nodes.add(name=word(names[-1]), op=word(op), input=inputs)
        node.attr[word("T")].type = 1
        shape = node.attr[word("_output_shapes")].list.shape.add()
        for _ in range(rng.randrange(5)):
            shape.dim.add(size=rng.choice([-1, 1, 3, 64, 192, 2048]))
        if op == "Conv2D":
            node.attr[word("strides")].list.i.extend([1, 2, 2, 1])
            node.attr[word("padding")].s = b"SAME"


@cache
def graphs() -> list[Model]:
    if CORPUS:
        paths = [
            (tfwire.MetaGraphDef, "meta_graph/inception-v3/InceptionV3.meta"),
            (tfwire.SavedModel, "saved_model/tf-text-regression/saved_model.pb"),
            (tfwire.SavedModel, "saved_model/basic-pitch/saved_model.pb"),
        ]
        return [Model(path.split("/")[1], cls, (CORPUS / path).read_bytes()) for cls, path in paths]
    flat = tfwire.MetaGraphDef()
    fill_nodes(flat.graph_def.node, 11_040, seed=0)
    models = [Model("flat graph", tfwire.MetaGraphDef, flat.SerializeToString())]
    for functions in (156, 104):
        saved = tfwire.SavedModel()
        graph = saved.meta_graphs.add().graph_def
        fill_nodes(graph.node, 100, seed=functions)
        for seed in range(functions):
            fill_nodes(graph.library.function.add().node_def, 37, seed)
        models.append(Model(f"{functions} functions", tfwire.SavedModel, saved.SerializeToString()))
    return models


@cache
def models() -> list[Model]:
    """The three graphs and an op list."""
    from tfwire.protobuf import text_format

    ops = tfwire.OpList()
    if CORPUS:
        text_format.Parse((CORPUS / "op_list/tf2.21-text/ops.pbtxt").read_text("utf-8"), ops)
    else:
        for index in range(1900):
            op = ops.op.add(name=f"{_OPS[index % 8]}V{index}")
            for name in ("x", "y", "axis"):
                op.input_arg.add(name=name, type_attr="T")
            op.output_arg.add(name="output", type_attr="T")
            op.attr.add(name="T", type="type").allowed_values.list.type.extend([1, 2, 3, 9, 19])
    return [*graphs(), Model("op list", tfwire.OpList, ops.SerializeToString())]


def frozen_graph(megabytes: int = 100) -> bytes:
    """A network of 100 layers whose weights are constants."""
    graph, rng = tfwire.GraphDef(), random.Random(0)
    for layer in range(100):
        tensor = graph.node.add(name=f"layer_{layer}/kernel", op="Const").attr["value"].tensor
        tensor.dtype = 1  # type: ignore[assignment]
        tensor.tensor_shape.dim.add(size=megabytes * 2500)
        tensor.tensor_content = rng.randbytes(megabytes * 10_000)
        fill_nodes(graph.node, 6, seed=layer)
    return graph.SerializeToString()


def small_node() -> bytes:
    """A NodeDef of 200 bytes."""
    node = tfwire.NodeDef(op="Conv2D", input=["block_3/relu/Relu", "block_4/conv/kernel/read"])
    node.attr["T"].type = 1  # type: ignore[assignment]
    node.attr["strides"].list.i.extend([1, 2, 2, 1])
    node.attr["padding"].s = b"SAME"
    node.attr["data_format"].s = b"NHWC"
    shape = node.attr["_output_shapes"].list.shape.add()
    for size in (1, 56, 56, 64):
        shape.dim.add(size=size)
    node.name = "block_4/conv/Conv2D".rjust(198 - node.ByteSize(), "_")
    return node.SerializeToString()


def mixed_integers(count: int = 1_000_000) -> Any:
    """Numbers whose varints are equally likely to have each length from one to ten bytes."""
    import numpy

    rng = numpy.random.default_rng(0)
    bits = rng.integers(2**63, 2**64, count, dtype="uint64")
    shifts = numpy.maximum(64 - 7 * rng.integers(1, 11, count), 0).astype("uint64")
    return (bits >> shifts).view("int64")
