import subprocess
import sys

import pytest

import tfwire
from tests.support.graphs import BOOL, branch, graph, node, placeholder, unary
from tfwire import ops


def test_it_holds_the_ops_of_tensorflow_2_22():
    registry = ops.registry()
    assert (ops.TENSORFLOW_VERSION, ops.GRAPH_VERSION) == ("2.22.0", 2474)
    assert len(registry) == 1909
    assert sum(op.HasField("deprecation") for op in registry.values()) == 63
    assert [arg.name for arg in registry["MatMul"].input_arg] == ["a", "b"]
    assert "Sparkle" not in registry


def test_every_op_is_valid_and_without_prose():
    for op in ops.registry().values():
        assert ops.validate_op(op) == []
        assert ops.incompatibilities(op, op) == []
        assert not op.summary
        assert not any(part.description for part in (op, *op.attr, *op.input_arg, *op.output_arg))


def test_changing_a_definition_leaves_the_registry_alone():
    ops.registry()["Neg"].ClearField("attr")
    assert ops.registry()["Neg"].attr[0].name == "T"


def test_importing_loads_no_schema_and_no_numpy():
    code = "import sys, tfwire.ops; print([m for m in sys.modules if 'pb2' in m or m == 'numpy'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_used_ops_include_branches_and_leave_out_calls():
    model = graph(
        placeholder("x"),
        placeholder("c", BOOL),
        branch("y", "c", "x", "f", "g"),
        node("z", "f", "y"),
        functions=[unary("f", "Neg"), unary("g", "Custom")],
    )
    expected = {"Custom": 1, "Neg": 1, "Placeholder": 2, "StatelessIf": 1}
    assert ops.used(model) == expected
    assert ops.used(tfwire.SavedModel(meta_graphs=[{"graph_def": model}])) == expected


def test_a_path_is_not_a_model():
    with pytest.raises(TypeError, match=r"tfwire\.load"):
        ops.used("model.pb")


@pytest.mark.parametrize(
    ("call", "wanted"),
    [
        (lambda: ops.check(graph(), "ops.pbtxt"), "OpList"),
        (lambda: ops.check(graph(), flags=graph()), "ModelFlags"),
        (lambda: ops.strip_defaults(graph(), keep=ops.registry()), "OpList"),
        (lambda: ops.validate_op("Add"), "OpDef"),
        (lambda: ops.validate_node(graph()), "NodeDef"),
        (lambda: ops.validate_node(placeholder("x"), "Placeholder"), "OpDef"),
        (lambda: ops.incompatibilities(ops.registry()["Add"], "AddV2"), "OpDef"),
    ],
)
def test_a_wrong_argument_says_what_to_pass(call, wanted):
    with pytest.raises(TypeError, match=f"expected tfwire.{wanted}, such as"):
        call()
