"""Kinds of model that only real TensorFlow can make for us."""

import runpy
import shutil

import numpy as np
import pytest

import tfwire
from tests.support.command import document, output
from tests.support.small_models import EXAMPLE

pytestmark = pytest.mark.tensorflow


def test_the_example_is_what_its_script_makes_and_runs_after_a_trip_through_text(tf, tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "model")
    output("convert", folder, folder / "saved_model.pbtxt")
    (folder / "saved_model.pb").unlink()
    fresh = runpy.run_path(str(EXAMPLE.with_name("export_model.py")))["Classifier"]()
    features = tf.constant([[5.1, 3.5, 1.4, 0.2]])
    found = tf.saved_model.load(str(folder)).signatures["serving_default"](features)
    np.testing.assert_allclose(found["probabilities"], fresh.classify(features)["probabilities"])


def test_several_meta_graphs_with_composite_signatures(tf, tmp_path):
    v1 = tf.compat.v1
    builder = v1.saved_model.Builder(str(tmp_path / "model"))
    with tf.Graph().as_default(), v1.Session() as session:
        sparse = v1.sparse_placeholder(tf.float32, name="sparse")
        ragged = v1.ragged.placeholder(tf.int64, 1, [3], name="ragged")
        weight = v1.get_variable("weight", [2, 5], tf.bfloat16)
        session.run(weight.initializer)
        signature = v1.saved_model.predict_signature_def(
            {"sparse": sparse, "ragged": ragged}, {"out": tf.identity(weight, "out")}
        )
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(["serve", "gpu"], {"predict": signature})
    builder.save()

    summary = document("show", tmp_path / "model")
    assert [graph["tags"] for graph in summary["graphs"]] == [["train"], ["serve", "gpu"]]
    assert (summary["parameters"]["count"], summary["parameters"]["bytes"]) == (10, 20)
    found = summary["graphs"][1]["signatures"]["predict"]
    assert found["outputs"] == {"out": {"dtype": "bfloat16", "shape": [2, 5], "tensor": "out:0"}}
    assert found["inputs"]["sparse"] == {
        "dtype": "float32",
        "shape": None,
        "composite": "SparseTensor",
        "components": [sparse.indices.name, sparse.values.name, sparse.dense_shape.name],
    }
    assert found["inputs"]["ragged"] == {
        "dtype": "int64",
        "shape": [-1, -1, 3],
        "composite": "RaggedTensor",
        "components": [ragged.flat_values.name, ragged.row_splits.name],
    }
    assert "RaggedTensor(" in output("show", tmp_path / "model")


def test_real_handle_data(tf, tmp_path):
    from google.protobuf import text_format
    from tensorflow.python.ops import handle_data_util

    with tf.Graph().as_default():
        theirs = handle_data_util.get_resource_handle_data(tf.Variable(tf.ones([2, 3])).handle)
    (tmp_path / "handle").write_bytes(theirs.SerializeToString())
    ours = tfwire.load(tmp_path / "handle", tfwire.CppShapeInferenceResult.HandleData)
    assert [dim.size for dim in ours.shape_and_type[0].shape.dim] == [2, 3]
    assert ours.SerializeToString() == theirs.SerializeToString()
    name = "CppShapeInferenceResult.HandleData"
    printed = output("convert", tmp_path / "handle", "-", "--type", name)
    assert printed == text_format.MessageToString(theirs)
