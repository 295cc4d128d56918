import struct

import tfwire
from tests.support.graphs import FLOAT, frozen, function, graph, node, shape
from tfwire import ops


def attrs(node_def):
    return sorted(node_def.attr)


def test_stripping_reaches_functions_and_keeps_other_values():
    product = node("m", "MatMul", "x", "x", T=FLOAT, transpose_a={"b": True}, grad_a={"b": False})
    custom = node("c", "Custom", grad_a={"b": False})
    meta = tfwire.MetaGraphDef(
        graph_def=graph(custom, functions=[function("f", product, result="x")])
    )
    assert ops.strip_defaults(meta) == 1
    assert attrs(meta.graph_def.library.function[0].node_def[0]) == ["T", "transpose_a"]
    assert attrs(meta.graph_def.node[0]) == ["grad_a"]
    assert meta.meta_info_def.stripped_default_attrs
    assert ops.add_defaults(meta) == 3
    assert ops.add_defaults(meta) == 0
    assert not meta.meta_info_def.stripped_default_attrs
    assert meta.graph_def.library.function[0].node_def[0].attr["transpose_a"].b


def test_an_attr_with_no_value_gets_its_default():
    model = graph(node("p", "Placeholder", dtype=FLOAT, shape={}))
    assert ops.add_defaults(model) == 1
    assert model.node[0].attr["shape"].shape.unknown_rank


def test_stripping_for_an_older_runtime_removes_only_what_it_lacks():
    older = tfwire.OpList(op=[ops.registry()["MatMul"]])
    del older.op[0].attr[3:]
    model = frozen()
    assert ops.strip_defaults(model, keep=older) == 2
    assert attrs(model.node[2]) == ["T", "transpose_a"]


def test_a_meta_graph_supplies_the_defaults_of_its_custom_ops():
    custom = {"name": "Custom", "attr": [{"name": "n", "type": "int", "default_value": {"i": 4}}]}
    meta = tfwire.MetaGraphDef(
        graph_def=graph(node("c", "Custom")), meta_info_def={"stripped_op_list": {"op": [custom]}}
    )
    assert ops.add_defaults(meta) == 1
    assert meta.graph_def.node[0].attr["n"].i == 4


def test_tensor_defaults_are_compared_by_value():
    twos = {"dtype": FLOAT, "tensor_shape": shape(3)}
    attr = {"name": "t", "type": "tensor", "default_value": {"tensor": {**twos, "float_val": [2]}}}
    model = graph(
        node("same", "Op", t={"tensor": {**twos, "tensor_content": struct.pack("<3f", 2, 2, 2)}}),
        node("other", "Op", t={"tensor": {**twos, "float_val": [2, 3]}}),
    )
    ops.strip_defaults(model, tfwire.OpList(op=[{"name": "Op", "attr": [attr]}]))
    assert [attrs(item) for item in model.node] == [[], ["t"]]
