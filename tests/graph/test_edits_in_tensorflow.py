"""Edited models load in real TensorFlow and compute what they did before."""

import shutil

import numpy as np
import pytest

import tfwire
from tests.support import corpus
from tfwire import graph, ops

pytestmark = pytest.mark.tensorflow

X = np.float32([[1, 2, 3], [-4, 5, 0.5]])


@pytest.fixture(scope="module")
def version_1(tf, tmp_path_factory):
    """A SavedModel with variables, a table from an asset, old-style control flow and training."""
    v1 = tf.compat.v1
    folder = tmp_path_factory.mktemp("version_1")
    (folder / "words.txt").write_text("a\nb\n")
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None, 3], name="x")
            w = v1.get_variable("w", [3, 3], use_resource=False)
            b = v1.get_variable("b", [3], use_resource=True)
            _, looped = tf.while_loop(lambda n, _: n < 3, lambda n, h: (n + 1, h @ w), (0, x))
            chosen = tf.cond(x[0, 0] > 0, lambda: looped + b, lambda: looped - b)
            table = tf.lookup.StaticHashTable(
                tf.lookup.TextFileInitializer(
                    str(folder / "words.txt"), tf.string, -2, tf.int64, -1
                ),
                -1,
            )
            y = tf.add(chosen, tf.cast(table.lookup(tf.constant("b")), tf.float32), name="y")
            plain = tf.negative(x, name="plain")
            v1.train.AdamOptimizer().minimize(tf.reduce_sum(y))
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(
                session,
                str(folder / "model"),
                {"x": x},
                {"y": y, "plain": plain},
                legacy_init_op=v1.tables_initializer(),
            )
    finally:
        v1.enable_control_flow_v2()
    return folder / "model"


@pytest.fixture(scope="module")
def version_2(tf, tmp_path_factory):
    module = tf.Module()
    module.w = tf.Variable(np.arange(9, dtype=np.float32).reshape(3, 3))
    offset = tf.constant([1.0, 2.0, 3.0])
    spec = [tf.TensorSpec([None, 3], name="x")]
    signatures = {
        "serving_default": tf.function(lambda x: {"y": x @ module.w + offset}, spec),
        "other": tf.function(lambda x: {"z": -x}, spec),
    }
    folder = tmp_path_factory.mktemp("version_2")
    tf.saved_model.save(module, str(folder), signatures)
    return folder


def serve(tf, folder):
    """The default signature's results in a session, as TensorFlow Serving would get them."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        meta = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        signature = meta.signature_def["serving_default"]
        fetches = {key: info.name for key, info in signature.outputs.items()}
        results = session.run(fetches, {signature.inputs["x"].name: X})
    return {key: value.tolist() for key, value in results.items()}


def saved(model, source, tmp_path):
    assert ops.check(model) == []
    folder = shutil.copytree(source, tmp_path / "edited")
    tfwire.save(model, folder / "saved_model.pb")
    return folder


def rename_all(model):
    nodes = (node for where, node in graph.walk(model) if not where)
    graph.rename(model, {node.name: f"n{number}" for number, node in enumerate(nodes)})


@pytest.mark.parametrize("source", ["version_1", "version_2"])
def test_every_node_renamed(tf, source, request, tmp_path):
    source = request.getfixturevalue(source)
    model = tfwire.load(source)
    rename_all(model)
    folder = saved(model, source, tmp_path)
    expected = serve(tf, source)
    assert serve(tf, folder) == expected
    loaded = tf.saved_model.load(str(folder))
    assert (
        loaded.signatures["serving_default"](x=tf.constant(X))["y"].numpy().tolist()
        == expected["y"]
    )


@pytest.mark.parametrize("output", ["y", "plain"])
def test_a_training_graph_pruned(tf, version_1, output, tmp_path):
    model = tfwire.load(version_1)
    graph.prune(model, output)
    assert "ApplyAdam" not in ops.used(model)
    assert ("VariableV2" in ops.used(model)) == (output == "y")
    folder = saved(model, version_1, tmp_path)
    assert serve(tf, folder) == {output: serve(tf, version_1)[output]}


def test_a_signature_pruned_away(tf, version_2, tmp_path):
    model = tfwire.load(version_2)
    signatures = model.meta_graphs[0].signature_def
    graph.prune(model, signatures["serving_default"].outputs["y"].name)
    assert "other" not in signatures
    folder = saved(model, version_2, tmp_path)
    expected = serve(tf, version_2)
    assert serve(tf, folder) == expected
    loaded = tf.saved_model.load(str(folder))
    assert list(loaded.signatures) == ["serving_default"]
    assert (
        loaded.signatures["serving_default"](x=tf.constant(X))["y"].numpy().tolist()
        == expected["y"]
    )


def test_devices_cleared(tf, version_1, tmp_path):
    model = tfwire.load(version_1)
    for _, node in graph.walk(model):
        node.device = "/job:trainer/device:GPU:3"
    with pytest.raises(tf.errors.InvalidArgumentError, match="GPU:3"):
        serve(tf, saved(model, version_1, tmp_path / "placed"))
    graph.clear_devices(model)
    assert serve(tf, saved(model, version_1, tmp_path)) == serve(tf, version_1)


def test_a_bare_graph_keeps_the_nodes_that_tensorflow_keeps(tf, version_1):
    ours = tfwire.load(version_1).meta_graphs[0].graph_def
    whole = tfwire.cast(ours, tf.compat.v1.GraphDef)
    theirs = tf.compat.v1.graph_util.extract_sub_graph(whole, ["y"])
    graph.prune(ours, "y")
    assert list(ours.node) == list(tfwire.cast(theirs, tfwire.GraphDef).node)


def test_a_real_meta_graph_with_loops_imports_after_both_edits(tf):
    meta = tfwire.load(corpus.path("meta_graph/rcnn-while-loops/rcnn_untrained.meta"))
    rename_all(meta)
    graph.prune(meta, [node.name for node in meta.graph_def.node if node.op == "Exit"][:1])
    with tf.Graph().as_default() as imported:
        tf.compat.v1.train.import_meta_graph(tfwire.cast(meta, tf.compat.v1.MetaGraphDef))
    # The import adds a saver of its own.
    loaded = {op.name for op in imported.get_operations() if not op.name.startswith("save/")}
    assert loaded == {node.name for node in meta.graph_def.node}
    assert imported.get_collection("while_context")
