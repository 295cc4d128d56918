import copy
import math

import numpy as np
import pytest

import tfwire
from tests.support.graphs import (
    BOOL,
    FLOAT,
    INT32,
    branch,
    call,
    chain,
    const,
    frozen,
    function,
    graph,
    neg,
    node,
    placeholder,
    shape,
    unary,
)
from tfwire import ops
from tfwire.tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph


def brief(a, b):
    return [(d.kind, d.change, d.name, d.detail) for d in ops.diff(a, b)]


def holding(array):
    return graph(node("w", "Const", value={"tensor": tfwire.to_tensor(np.asarray(array))}))


def traced(number, inner="Neg", argument="x"):
    """A model as TensorFlow might name it when its counter stands at `number`."""
    outer, leaf = f"__inference_serve_{number}", f"__inference_layer_{number + 1}"
    return graph(
        placeholder("x"),
        call("y", outer, "x"),
        functions=[
            function(outer, node("c", leaf, argument), result="c:result:0", argument=argument),
            unary(leaf, inner),
        ],
    )


def test_nodes_and_attrs():
    changed = frozen()
    changed.node[2].attr["transpose_b"].b = True
    changed.node[2].attr["_hint"].f = 0.1
    changed.node[2].device = "/cpu:0"
    changed.node[3].name = changed.node[4].input[1] = "bias"
    changed.node[4].op = "Sub"
    assert brief(frozen(), changed) == [
        ("node", "changed", "mm", "device: none -> /cpu:0"),
        ("attr", "added", "mm", "absent -> 0.1"),
        ("attr", "changed", "mm", "False -> True"),
        ("node", "removed", "b", "Const float32 [2]"),
        ("node", "changed", "y", "op: AddV2 -> Sub"),
        ("node", "changed", "y", "inputs: [mm, b] -> [mm, bias]"),
        ("node", "added", "bias", "Const float32 [2]"),
    ]


def test_how_a_graph_is_written_is_no_difference():
    a, b = frozen(), frozen()
    a.node[4].input.extend(["^x", "^w"])
    b.node[4].input[:] = ["mm:0", "b", "^w", "^x"]
    b.node[4].attr["_output_shapes"].list.shape.add()
    b.node[3].attr["value"].tensor.ClearField("tensor_content")
    b.node[3].attr["value"].tensor.float_val.append(0.5)
    ops.strip_defaults(b)
    b.node.reverse()
    before = b.SerializeToString()
    assert ops.diff(a, b) == []
    assert b.SerializeToString() == before


@pytest.mark.parametrize(
    ("a", "b", "detail", "largest"),
    [
        ([1.0, 2.0, 3.0], [1.5, 2.0, 1.0], "2 of 3 values differ", 2.0),
        (1.0, 4.0, "1.0 -> 4.0", 3.0),
        ([1.0, 2.0], [1.0], "float64 [2] -> float64 [1]", None),
        (
            np.float32([1, 2]),
            np.float16([1, 3]),
            "float32 [2] -> float16 [2], 1 of 2 values differ",
            1,
        ),
        ([math.nan, math.inf, 1], [math.nan, math.inf, 2], "1 of 3 values differ", 1.0),
        ([0.0, 1.0], [-0.0, 1.0], "only the signs of zeros or the bits of NaNs differ", 0.0),
        (np.uint8([0, 1]), np.uint8([255, 1]), "1 of 2 values differ", 255),
        (np.int8([-128, 1]), np.int8([127, 1]), "1 of 2 values differ", 255),
        ([2**62, 0], [2**62 + 1, 0], "1 of 2 values differ", 1),
        ([True, False], [True, True], "1 of 2 values differ", 1),
        ([0j, 1j], [3 + 4j, 1j], "1 of 2 values differ", 5),
        ([b"a", b"b"], [b"a", b"c"], "1 of 2 values differ", None),
    ],
)
def test_weights(a, b, detail, largest):
    (found,) = ops.diff(holding(a), holding(b))
    assert (found.kind, found.name, found.detail) == ("weight", "w", detail)
    assert found.largest_change == largest


def test_a_weight_that_became_nan_shows_as_nan():
    (found,) = ops.diff(holding([1.0, 2.0]), holding([math.nan, 9.0]))
    assert math.isnan(found.largest_change)


def test_a_tensor_that_cannot_be_decoded_is_still_a_difference():
    (found,) = ops.diff(graph(const("w", [1], [2])), graph(const("w", [2], [2])))
    assert "cannot be compared" in found.detail


def test_generated_names_are_no_difference():
    assert ops.diff(traced(9), traced(120, argument="dense_118")) == []


def test_the_numbers_in_the_names_of_table_initialisers_are_no_difference():
    def model(first, second):
        a, b = (f"key_value_init{number}/n" for number in (first, second))
        body = function("f", neg(a, "x"), neg(b, f"{a}:y:0"), result=f"{b}:y:0")
        return graph(functions=[body])

    assert ops.diff(model(7, 9), model(310, 312)) == []


def test_the_order_of_the_savers_object_graph_is_no_difference():
    def saver(*order):
        variable = {"attributes": [{"checkpoint_key": "v/.ATTRIBUTES/VARIABLE_VALUE"}]}
        root = {"children": [{"node_id": number} for number in order]}
        data = TrackableObjectGraph(nodes=[root, variable, variable]).SerializeToString()
        return graph(node("c", "Const", value={"tensor": tfwire.to_tensor(data)}))

    assert ops.diff(saver(1, 2), saver(2, 1)) == []


def test_a_change_deep_in_a_function_is_reported_once():
    (found,) = ops.diff(traced(9), traced(120, inner="Abs"))
    assert (found.name, found.function, found.detail) == (
        "n",
        "__inference_layer_10",
        "op: Neg -> Abs",
    )


def test_swapped_branches_differ():
    def model(*arms):
        nodes = placeholder("x"), placeholder("c", BOOL), branch("y", "c", "x", *arms)
        return graph(*nodes, functions=[unary("arm_1", "Neg"), unary("arm_2", "Abs")])

    found = ops.diff(model("arm_1", "arm_2"), model("arm_2", "arm_1"))
    assert {d.detail for d in found} == {"op: Neg -> Abs", "op: Abs -> Neg"}


def test_a_call_turned_to_another_function_differs():
    def model(last):
        calls = call("a", "f", "x"), call("b", "g", "x"), call("c", last, "x")
        return graph(placeholder("x"), *calls, functions=[unary("f"), unary("g", "Abs")])

    assert brief(model("f"), model("g")) == [("attr", "changed", "c", "f() -> g()")]


def test_uncalled_functions_are_paired_by_content_and_then_by_name():
    a = graph(
        functions=[unary("f_1"), unary("f_2", "Abs"), unary("g_3", "Exp"), unary("old", "Sin")]
    )
    b = graph(
        functions=[unary("f_7", "Abs"), unary("f_8"), unary("g_9", "Log"), unary("new", "Cos")]
    )
    assert brief(a, b) == [
        ("node", "changed", "n", "op: Exp -> Log"),
        ("function", "removed", "old", ""),
        ("function", "added", "new", ""),
    ]


def test_a_function_that_returns_something_else():
    a, b = (graph(functions=[function("f", neg("n", "x"), result=r)]) for r in ("n:y:0", "x"))
    assert brief(a, b) == [("function", "changed", "f", "results: ['n:y:0'] -> ['argument 0']")]


def test_deep_and_recursive_calls():
    def model(prefix):
        names = [f"{prefix}_{n}" for n in range(2000)]
        pairs = zip(names, [*names[1:], names[0]], strict=True)
        return graph(functions=[function(f, node("c", g, "x"), result="x") for f, g in pairs])

    assert ops.diff(model("f"), model("g")) == []


def test_signatures():
    x = {"name": "x:0", "dtype": FLOAT, "tensor_shape": shape(-1, 3)}
    a = tfwire.MetaGraphDef(signature_def={"serve": {"inputs": {"x": x}}, "old": {}})
    b = tfwire.MetaGraphDef(
        signature_def={"serve": {"inputs": {"x": {**x, "dtype": INT32}}, "outputs": {"y": x}}}
    )
    assert brief(a, b) == [
        ("signature", "removed", "old", ""),
        (
            "signature",
            "changed",
            "serve",
            "input 'x': float32 [?, 3] at x:0 -> int32 [?, 3] at x:0",
        ),
        ("signature", "changed", "serve", "output 'y': absent -> float32 [?, 3] at x:0"),
    ]


def test_meta_graphs_are_matched_by_their_tags():
    def model(*tags):
        metas = [{"meta_info_def": {"tags": [t]}, "graph_def": graph(placeholder(t))} for t in tags]
        return tfwire.SavedModel(meta_graphs=metas)

    assert ops.diff(model("a", "b"), model("b", "a")) == []
    assert brief(model("a", "b"), model("b")) == [("meta-graph", "removed", "a", "")]
    assert brief(model("a"), model("b"))[0] == ("meta-graph", "changed", "a", "tags: a -> b")
    assert ops.diff(model("a"), graph(placeholder("a"))) == []


def test_what_a_loader_runs():
    old = tfwire.MetaGraphDef(graph_def=frozen(), saver_def={"restore_op_name": "y"})
    new = tfwire.MetaGraphDef(graph_def=frozen(), saver_def={"restore_op_name": "mm"})
    old.collection_def["legacy_init_op"].node_list.value.append("b")
    old.collection_def["train_op"].node_list.value.extend(["w:0", "x"])
    new.collection_def["train_op"].node_list.value.extend(["x", "w"])
    assert [(item.kind, item.detail) for item in ops.diff(old, new)] == [
        ("meta-graph", "the saver no longer names y; it now names mm"),
        ("meta-graph", "collection 'legacy_init_op' no longer names b"),
    ]


def test_assets(tmp_path):
    for name, words in ("a", "one"), ("b", "two"):
        (tmp_path / name / "assets").mkdir(parents=True)
        (tmp_path / name / "assets" / "words.txt").write_text(words)
        model = tfwire.SavedModel(
            saved_model_schema_version=1, meta_graphs=[{"graph_def": frozen()}]
        )
        tfwire.save(model, tmp_path / name / "saved_model.pb")
    expected = [("asset", "changed", "assets/words.txt", "")]
    assert brief(tmp_path / "a", tmp_path / "b" / "saved_model.pb") == expected


def test_a_chain_of_100_000_nodes():
    a = chain(100_000)
    b = copy.deepcopy(a)
    b.node[50_000].op = "Other"
    assert brief(a, b) == [("node", "changed", "n49999", "op: NoOp -> Other")]


def test_two_messages_do_not_vouch_for_their_variables():
    graph = tfwire.GraphDef(node=[{"name": "w", "op": "VarHandleOp"}])
    with pytest.warns(UserWarning, match="pass two paths"):
        assert ops.diff(graph, copy.deepcopy(graph)) == []
