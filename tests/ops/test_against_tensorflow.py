"""The rules of tfwire.ops give the verdicts that real TensorFlow gives."""

import copy
import platform
import random

import pytest

import tfwire
from tests.ops.faults import FAULTS
from tests.ops.oracle import Oracle
from tests.support import corpus
from tests.support.graphs import FLOAT, const, graph, neg
from tfwire import AttrValue, NodeDef, ops
from tfwire.graph._model import parts

pytestmark = pytest.mark.tensorflow

TYPES = ["int", "type", "string", "bool", "list(type)", "list(int)", "list(string)", "list", "in"]
VALUES = [
    AttrValue(**fields)
    for fields in [
        {},
        *({"i": i} for i in (-1, 0, 1, 2, 3)),
        *({"type": t} for t in (0, 1, 3, 7, 9, 33, 77, 101)),
        {"s": b"SAME"},
        {"s": b""},
        {"b": True},
        {"f": 0.5},
        {"shape": {}},
        {"tensor": {"dtype": 1}},
        {"func": {"name": "f"}},
        {"placeholder": "T"},
        {"list": {}},
        *({"list": {"type": t}} for t in ([1], [1, 3], [0], [101])),
        {"list": {"i": [1, 1, 1, 1]}},
        {"list": {"s": [b"SAME"]}},
        {"list": {"i": [1], "type": [1]}},
    ]
]


@pytest.fixture(scope="module")
def oracle(tf):
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("the oracle knows one calling convention")
    return Oracle(tf)


def refusal(tf, graph_def, *, run=None):
    """Why TensorFlow does not import a graph or run its node `run`; None if it does."""
    try:
        with tf.Graph().as_default() as imported:
            tf.import_graph_def(tfwire.cast(graph_def, tf.compat.v1.GraphDef), name="")
            if run:
                with tf.compat.v1.Session(graph=imported) as session:
                    session.run(f"{run}:0")
    except (TypeError, ValueError, tf.errors.OpError) as error:
        return str(error)
    return None


def mutate(op, rng):
    """Makes one small change to a definition."""
    args = [*op.input_arg, *op.output_arg]
    names = ["", "N", "T", "x", "float", "half", "int32_ref", "float16", *(a.name for a in op.attr)]
    choice = rng.randrange(13)
    if choice == 0:
        op.name = rng.choice(["_x y", "a", "A>B", "A>b", "A>", "A-B", "A_1", ""])
    elif choice == 1:
        op.attr.add(name="New", type=rng.choice(TYPES), default_value=rng.choice([*VALUES, None]))
    elif choice == 2:
        op.attr.add(name="M", type="int", has_minimum=True, default_value={"i": rng.randrange(3)})
        if args and rng.random() < 0.5:
            rng.choice(args).number_attr = "M"
        else:
            op.input_arg.add(name="more", type=FLOAT, number_attr="M")
    elif choice == 3 and args:
        arg = rng.choice(args)
        op.attr.add(name="U", type="type", default_value={"type": arg.type or FLOAT})
        arg.type, arg.type_attr = 0, "U"
    elif choice in (4, 5, 6) and args:
        field = rng.choice(["name", "type", "type_attr", "number_attr", "type_list_attr", "is_ref"])
        values = {"type": [0, 1, 3, 101], "is_ref": [False, True]}.get(field, names)
        setattr(rng.choice(args), field, rng.choice(values))
    elif choice in (7, 8) and op.attr:
        field = rng.choice(["name", "type", "has_minimum", "minimum"])
        values = {"name": names, "type": TYPES, "minimum": [-1, 0, 1, 2]}.get(field, [False, True])
        setattr(rng.choice(op.attr), field, rng.choice(values))
    elif choice in (9, 10) and op.attr:
        field = rng.choice(["default_value", "allowed_values"])
        getattr(rng.choice(op.attr), field).CopyFrom(rng.choice(VALUES))
    elif choice == 11 and op.attr:
        rng.choice(op.attr).ClearField(rng.choice(["default_value", "allowed_values"]))
    elif group := rng.choice([op.attr, op.input_arg, op.output_arg]):
        del group[rng.randrange(len(group))]


def mutants(count):
    rng = random.Random(7)
    registry = ops.registry()
    for name in rng.choices(list(registry), k=count):
        changed = registry[name]
        for _ in range(rng.choice([1, 1, 2])):
            mutate(changed, rng)
        yield registry[name], changed


def test_the_registry_is_tensorflows(tf):
    from tensorflow.python.framework import op_def_registry

    assert ops.GRAPH_VERSION == tf.version.GRAPH_DEF_VERSION
    for name, op in ops.registry().items():
        theirs = tfwire.cast(op_def_registry.get(name), tfwire.OpDef)
        theirs.ClearField("summary")
        for part in (theirs, *theirs.attr, *theirs.input_arg, *theirs.output_arg):
            part.ClearField("description")
        assert op == theirs


def test_definitions_and_their_compatibility(oracle):
    verdicts = set()
    for old, new in mutants(3000):
        valid = oracle.valid_op(new)
        assert (not ops.validate_op(new)) == valid, (new, ops.validate_op(new))
        for a, b in [(old, new), (new, old)] if valid else []:
            compatible = oracle.compatible(a, b)
            assert (not ops.incompatibilities(a, b)) == compatible, (a, b)
            verdicts.add(compatible)
    assert verdicts == {True, False}


def test_nodes(oracle):
    rng = random.Random(7)
    small = [op for op in ops.registry().values() if len(op.attr) <= 3]
    valid = 0
    for op in rng.choices(small, k=4000):
        count = len(op.input_arg) + rng.choice([0, 0, 0, 0, 1, -1])
        node = NodeDef(name="n", op=op.name, input=["x"] * count)
        node.input.extend(rng.choice([[], [], [], ["^c"], ["^c:0"], ["^c", "x"]]))
        for attr in op.attr:
            # Python gives an attr with no value its default before C++ sees it, and so does tfwire.
            values = VALUES[1:] if attr.HasField("default_value") else VALUES
            if attr.type in ("int", "type", "list(type)"):  # C++ needs these to count the inputs
                values = [value for value in values if not value.placeholder]
            likely = [value for value in values if value.WhichOneof("value") == attr.type]
            if rng.random() < 0.8:
                node.attr[attr.name].CopyFrom(rng.choice(likely or values))
        expected = oracle.valid_node(node, op)
        assert (not ops.validate_node(node)) == expected, (node, ops.validate_node(node))
        valid += expected
    assert 200 < valid < 3800


@pytest.mark.parametrize("case", FAULTS)
def test_tensorflow_refuses_exactly_the_graphs_with_findings(tf, case):
    graph_def, kinds = FAULTS[case]
    has_y = any(node.name == "y" for node in graph_def.node)
    reason = refusal(tf, graph_def, run="y" if has_y else None)
    assert (reason is not None) == bool(kinds), reason


@corpus.each("saved_model", "meta_graph", "graph")
def test_tensorflow_refuses_exactly_the_real_models_with_findings(tf, entry):
    model = tfwire.load(corpus.path(entry["path"]))
    [(_, graph_def)] = parts(model)
    reason = refusal(tf, graph_def)
    assert (reason is not None) == bool(ops.check(model)), reason


def test_an_unknown_attr_is_reported_although_this_release_ignores_it(tf):
    graph_def = graph(const("x", [1]), neg("y", "x", fast={"b": True}))
    assert refusal(tf, graph_def, run="y") is None
    assert [finding.kind for finding in ops.check(graph_def)] == ["unknown-attr"]


def test_defaults_are_stripped_as_tensorflow_strips_them(tf):
    from tensorflow.python.framework import meta_graph

    @tf.function
    def model(x):
        return tf.cond(x[0, 0] > 0, lambda: tf.matmul(x, x, transpose_a=True), lambda: x @ x)

    traced = model.get_concrete_function(tf.TensorSpec([2, 2])).graph.as_graph_def()
    theirs = tf.compat.v1.MetaGraphDef(graph_def=traced)
    ours = tfwire.cast(theirs, tfwire.MetaGraphDef)
    whole = copy.deepcopy(ours)
    meta_graph.strip_graph_default_valued_attrs(theirs)
    removed = ops.strip_defaults(ours)
    assert ours == tfwire.cast(theirs, tfwire.MetaGraphDef)
    assert ops.add_defaults(ours) == removed > 0
    assert ours.graph_def == whole.graph_def
