import pytest

import tfwire
from tests.support.graphs import (
    const,
    frozen,
    function,
    graph,
    neg,
    node,
    placeholder,
    unary,
)
from tests.support.small_models import EXAMPLE
from tfwire.graph import Input, constants, inputs, outputs, walk


def test_inputs_outputs_and_constants_of_a_frozen_graph():
    model = frozen()
    assert inputs(model) == [Input("x", "float32", (-1, 3), optional=False)]
    assert outputs(model) == ["y"]
    weights = {name: tfwire.to_numpy(value).tolist() for name, value in constants(model).items()}
    assert weights == {"w": [[1, 2], [3, 4], [5, 6]], "b": [0.5, 0.5]}
    assert model == frozen()


def test_walking_reaches_every_function_of_every_meta_graph():
    first, second = graph(placeholder("x"), functions=[unary("f")]), graph(placeholder("z"))
    model = tfwire.SavedModel(meta_graphs=[{"graph_def": first}, {"graph_def": second}])
    assert [(where, item.name) for where, item in walk(model)] == [("", "x"), ("f", "n"), ("", "z")]
    with pytest.raises(tfwire.Error, match="2 meta graphs"):
        inputs(model)


def test_shapes_of_inputs():
    nodes = placeholder("a"), placeholder("b", sizes=[]), node("c", "PlaceholderWithDefault", "a")
    found = [(item.shape, item.optional) for item in inputs(graph(*nodes))]
    assert found == [(None, False), ((), False), (None, True)]
    assert inputs(graph(*nodes, producer=21))[1].shape is None


def test_housekeeping_is_no_output():
    others = (
        node("init", "NoOp"),
        node("log", "ScalarSummary"),
        node("set", "Assign"),
        const("c", []),
    )
    assert outputs(graph(placeholder("x"), neg("y", "x:0"), *others)) == ["y"]


def test_constants_in_functions():
    model = graph(const("a", [1]), functions=[function("f", const("a", [2]), result="x")])
    assert list(constants(model)) == ["a"]
    assert list(constants(model, functions=True)) == ["a", "a@f"]


def test_the_calls_of_a_saver_are_no_outputs():
    model = tfwire.load(EXAMPLE)
    label = model.meta_graphs[0].signature_def["serving_default"].outputs["label"]
    assert tfwire.graph.outputs(model) == [label.name.partition(":")[0]]


def test_the_unused_pivots_of_a_cond_are_no_outputs():
    ends = (node(name, "Identity", "x") for name in ("cond/switch_t", "cond/pred_id", "y"))
    assert tfwire.graph.outputs(graph(placeholder("x"), *ends)) == ["y"]


def test_the_saver_s_file_name_is_no_input():
    model = tfwire.load(EXAMPLE)
    [signature_input] = model.meta_graphs[0].signature_def["serving_default"].inputs.values()
    assert [f"{each.name}:0" for each in inputs(model)] == [signature_input.name]
