"""Small graphs, written briefly."""

import struct

from tfwire import AttrValue, GraphDef, NodeDef
from tfwire.tensorflow.core.framework.function_pb2 import FunctionDef

FLOAT, INT32, STRING, BOOL, FLOAT_REF = 1, 3, 7, 10, 101


def shape(*sizes):
    return {"dim": [{"size": size} for size in sizes]}


def node(name, op, *inputs, device="", **attrs):
    """Each attr is the fields of an AttrValue, or a bare number for a dtype."""
    values = {k: AttrValue(**({"type": v} if isinstance(v, int) else v)) for k, v in attrs.items()}
    return NodeDef(name=name, op=op, input=inputs, device=device, attr=values)


def placeholder(name, dtype=FLOAT, sizes=None):
    extra = {} if sizes is None else {"shape": {"shape": shape(*sizes)}}
    return node(name, "Placeholder", dtype=dtype, **extra)


def const(name, values, sizes=None):
    content = struct.pack(f"<{len(values)}f", *values)
    sizes = [len(values)] if sizes is None else sizes
    tensor = {"dtype": FLOAT, "tensor_shape": shape(*sizes), "tensor_content": content}
    return node(name, "Const", dtype=FLOAT, value={"tensor": tensor})


def neg(name, *inputs, **attrs):
    return node(name, "Neg", *inputs, **{"T": FLOAT, **attrs})


def beside(*names):
    """The value of a `_class` attr."""
    return {"list": {"s": [f"loc:@{name}".encode() for name in names]}}


def call(name, callee, source):
    floats = {"list": {"type": [FLOAT]}}
    return node(
        name, "PartitionedCall", source, Tin=floats, Tout=floats, f={"func": {"name": callee}}
    )


def branch(name, condition, source, then, otherwise):
    floats = {"list": {"type": [FLOAT]}}
    arms = {"then_branch": {"func": {"name": then}}, "else_branch": {"func": {"name": otherwise}}}
    return node(name, "StatelessIf", condition, source, Tcond=BOOL, Tin=floats, Tout=floats, **arms)


def function(name, *nodes, result, argument="x"):
    """A function from one float to one float."""
    signature = {
        "name": name,
        "input_arg": [{"name": argument, "type": FLOAT}],
        "output_arg": [{"name": "result", "type": FLOAT}],
    }
    return FunctionDef(signature=signature, node_def=nodes, ret={"result": result})


def unary(name, op="Neg", argument="x"):
    """A function that applies one op, whose output is called y."""
    return function(name, node("n", op, argument, T=FLOAT), result="n:y:0", argument=argument)


def graph(*nodes, functions=(), producer=27, **versions):
    result = GraphDef(node=nodes, versions={"producer": producer, **versions})
    if functions:
        result.library.function.extend(functions)
    return result


def frozen():
    """y = x @ w + b."""
    unset = {"b": False}
    return graph(
        placeholder("x", sizes=[-1, 3]),
        const("w", [1, 2, 3, 4, 5, 6], [3, 2]),
        node("mm", "MatMul", "x", "w", T=FLOAT, transpose_a=unset, grad_a=unset, grad_b=unset),
        const("b", [0.5, 0.5]),
        node("y", "AddV2", "mm", "b", T=FLOAT),
    )


def chain(length):
    """n0 -> n1 -> ..., listed last first so that no tool can lean on the order."""
    result = graph()
    for n in range(length - 1, 0, -1):
        result.node.add(name=f"n{n}", op="NoOp", input=[f"^n{n - 1}"])
    result.node.add(name="n0", op="NoOp")
    return result


def names(graph_def):
    return [item.name for item in graph_def.node]
