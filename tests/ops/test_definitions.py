import pytest

from tests.support.graphs import FLOAT, FLOAT_REF, INT32, neg, node
from tfwire import OpDef, ops

T = {"name": "T", "type": "type"}
N = {"name": "N", "type": "int", "has_minimum": True, "minimum": 1}
X = {"name": "x", "type": FLOAT}


def op(*attrs, inputs=(), outputs=(), name="Op"):
    return OpDef(name=name, attr=attrs, input_arg=inputs, output_arg=outputs)


def only(*dtypes):
    return {**T, "allowed_values": {"list": {"type": dtypes}}}


def default(attr, **value):
    return {**attr, "default_value": value}


@pytest.mark.parametrize(
    ("definition", "phrase"),
    [
        (op(name="lower"), "CamelCase"),
        (op(name="A>b"), "CamelCase"),
        (op({**T, "name": "x"}, inputs=[X]), "'x' is used 2 times"),
        (op({**T, "name": "half"}), "named like a dtype"),
        (op({**T, "type": "list(thing)"}), "unknown type"),
        (op({**T, "has_minimum": True}), "only ints and lists"),
        (op({**N, "has_minimum": False}), "has_minimum is not set"),
        (op({**N, "type": "list(int)", "minimum": -1}), "negative"),
        (op({**T, "allowed_values": {"list": {"s": [b"a"]}}}), "must be a list(type)"),
        (op(default(only(FLOAT), type=INT32)), "is int32 but must be one of float32"),
        (op(default(N, i=0)), "is 0 but must be at least 1"),
        (op(inputs=[{"name": "x"}]), "exactly one"),
        (op(outputs=[{**X, "type": FLOAT_REF}]), "is_ref"),
        (op(inputs=[{"name": "x", "type_attr": "T"}]), "does not exist"),
        (op(T, inputs=[{"name": "x", "type_list_attr": "T"}]), "list(type)"),
        (op({"name": "N", "type": "int"}, inputs=[{**X, "number_attr": "N"}]), "minimum"),
    ],
)
def test_an_invalid_definition(definition, phrase):
    (problem,) = ops.validate_op(definition)
    assert phrase in problem


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        (op(), op(name="Other"), "name changed"),
        (op(T), op(), "was removed"),
        (op(), op(T), "no default"),
        (op(T), op({**T, "type": "int"}), "changed type"),
        (op(T), op(only(FLOAT)), "fewer values"),
        (op(only(FLOAT, INT32)), op(only(FLOAT)), "fewer values"),
        (op(N), op({**N, "minimum": 2}), "higher minimum"),
        (op(default(N, i=1)), op(N), "lost its default"),
        (op(default(N, i=1)), op(default(N, i=2)), "from 1 to 2"),
        (op(), op(inputs=[X]), "input 'x' was added"),
        (op(inputs=[X]), op(inputs=[{**X, "type": INT32}]), "float32 to int32"),
        (op(inputs=[X]), op(inputs=[{**X, "is_ref": True}]), "became a reference"),
        (op(outputs=[{**X, "is_ref": True}]), op(outputs=[X]), "no longer a reference"),
        (op(outputs=[X]), op(outputs=[{**X, "name": "y"}]), "renamed"),
        (op(), op(default(N, i=2**62), inputs=[{**X, "number_attr": "N"}]), "was added"),
    ],
)
def test_an_incompatible_change(old, new, phrase):
    (problem,) = ops.incompatibilities(old, new)
    assert phrase in problem


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (op(only(FLOAT)), op(only(INT32, FLOAT))),
        (op(N), op(default(N, i=1))),
        (op(inputs=[X]), op(inputs=[{**X, "name": "renamed"}])),
        (op(inputs=[X]), op(default(T, type=FLOAT), inputs=[{"name": "x", "type_attr": "T"}])),
        (op(), op(default({**N, "minimum": 0}, i=0), inputs=[{**X, "number_attr": "N"}])),
    ],
)
def test_a_compatible_change(old, new):
    assert ops.incompatibilities(old, new) == []


def test_a_node_gets_all_its_problems_at_once():
    faulty = node("m", "MatMul", "^c", "a", transpose_a={"i": 1}, fast={"b": True}, _mine={"i": 1})
    assert ops.validate_node(faulty) == [
        "attr 'transpose_a' of MatMul is an int but must be a bool",
        "MatMul needs the attr 'T'",
        "MatMul has no attr 'fast'",
        "input 'a' must come before the control inputs",
        "MatMul takes 2 inputs but is given 1",
    ]


def test_a_node_against_a_given_definition():
    assert ops.validate_node(neg("y", "x")) == []
    assert ops.validate_node(node("y", "Op", "x"), op(inputs=[X])) == []
    assert "not 'Op'" in ops.validate_node(neg("y", "x"), op())[0]
    assert "not in the built-in registry" in ops.validate_node(node("y", "Op"))[0]
