import pytest

import tfwire
from tests.support.graphs import frozen, graph, placeholder
from tfwire import ModelFlags, ops


def kinds(model=None, *, x=None, **fields):
    fields = {"input_arrays": [{"name": "x", **(x or {})}], "output_arrays": ["y"], **fields}
    found = ops.check(frozen() if model is None else model, flags=ModelFlags(**fields))
    return [finding.kind for finding in found]


def state(**fields):
    return [{"state_array": "b", "back_edge_source_array": "y", **fields}]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, []),
        ({"x": {"name": "x:0", "shape": {"dims": [8, 3]}, "data_type": "FLOAT"}}, []),
        ({"x": {"shape": {"dims": [-1, -1]}}}, []),
        ({"x": {"shape": {"unknown_rank": True}}}, []),
        ({"x": {"shape": {"dims": [8, 4]}}}, ["flags-shape"]),
        ({"x": {"shape": {"dims": [3]}}}, ["flags-shape"]),
        ({"x": {"shape": {}}}, ["flags-shape"]),
        ({"x": {"data_type": "INT32"}}, ["flags-type"]),
        ({"x": {"data_type": "QUANTIZED_UINT8"}}, ["flags-type"]),
        ({"x": {"data_type": "QUANTIZED_UINT8", "mean_value": 127, "std_value": 128}}, []),
        ({"x": {"name": "mm", "data_type": "FLOAT"}}, []),
        ({"x": {"name": "mm", "data_type": "BOOL"}}, ["flags-type"]),
        ({"x": {"name": "b"}}, ["flags-array"]),
        ({"x": {"name": "image"}}, ["flags-array", "flags-array"]),
        ({"input_arrays": [{"name": "x"}, {"name": "x"}]}, ["flags-name"]),
        ({"output_arrays": ["z"]}, ["flags-array"]),
        ({"output_arrays": ["y:1"]}, ["flags-array"]),
        ({"control_output_arrays": ["mm"]}, []),
        ({"control_output_arrays": ["z"]}, ["flags-array"]),
        ({"rnn_states": state()}, []),
        ({"rnn_states": state(state_array="h")}, ["flags-array"]),
        ({"rnn_states": state(back_edge_source_array="h")}, ["flags-array"]),
        ({"rnn_states": state(state_array="h", discardable=True)}, []),
    ],
)
def test_flags_against_a_graph(fields, expected):
    assert kinds(**fields) == expected
    allowed = [kind for kind in expected if kind != "flags-array"]
    assert kinds(**fields, allow_nonexistent_arrays=True) == allowed


def test_names_outside_printable_ascii():
    fields = {"output_arrays": ["y\N{ZERO WIDTH SPACE}"], "allow_nonexistent_arrays": True}
    (finding,) = ops.check(frozen(), flags=ModelFlags(**fields))
    assert r"'y\u200b'" in finding.message
    assert kinds(**fields, allow_nonascii_arrays=True) == []


def test_an_empty_shape_in_an_old_graph_means_unknown():
    fields = {"x": {"shape": {"dims": [2]}}, "output_arrays": ["x"]}
    assert kinds(graph(placeholder("x", sizes=[]), producer=21), **fields) == []
    assert kinds(graph(placeholder("x", sizes=[]), producer=22), **fields) == ["flags-shape"]


def test_tags_choose_the_meta_graph():
    model = tfwire.SavedModel()
    model.meta_graphs.add(graph_def=frozen(), meta_info_def={"tags": ["serve"]})
    model.meta_graphs.add(graph_def=graph(placeholder("x")), meta_info_def={"tags": ["train"]})
    assert kinds(model, saved_model_tags=["serve"]) == []
    assert kinds(model, saved_model_tags=["train"]) == ["flags-array"]
    assert kinds(model, saved_model_tags=["gpu"]) == ["flags-tags"]


def test_a_name_that_is_not_utf8_is_a_finding():
    latin_1 = tfwire.ModelFlags.FromString(b"\x0a\x04\x0a\x02x\xe9\x12\x02y\xe9")
    assert [(f.kind, f.message) for f in ops.check(frozen(), flags=latin_1)] == [
        ("flags-name", "the array name b'x\\xe9' is not UTF-8"),
        ("flags-name", "the array name b'y\\xe9' is not UTF-8"),
    ]
