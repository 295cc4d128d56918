"""What a model keeps beside its graph and its parameters."""

import shutil

import numpy as np
import pytest

import tfwire
from tests.support.command import document, error, output
from tests.support.small_models import EXAMPLE


@pytest.mark.parametrize("source", ["", "saved_model.pb"])
@pytest.mark.parametrize(
    "name",
    [
        "variables/variables.index",
        "variables/variables.data-00000-of-00001",
        "fingerprint.pb",
        "assets/words/en.txt",
    ],
)
def test_convert_spares_the_other_files_of_its_model(tmp_path, source, name):
    model = shutil.copytree(EXAMPLE, tmp_path / "m[1]")
    (model / "assets/words").mkdir(parents=True)
    (model / "assets/words/en.txt").write_text("word")
    before = (model / name).read_bytes()
    assert "name another output" in error("convert", model / source, model / name)
    assert (model / name).read_bytes() == before
    for _ in range(2):
        assert output("convert", model / source, model / "copy.pbtxt") == ""


def test_convert_spares_the_checkpoint_of_a_meta_graph(tmp_path):
    tfwire.checkpoint.write(tmp_path / "c", {"w": np.ones(2, "f4")})
    tfwire.save(tfwire.load(EXAMPLE).meta_graphs[0], tmp_path / "c.meta")
    for name in "c.index", "c.data-00000-of-00001":
        assert "name another output" in error("convert", tmp_path / "c.meta", tmp_path / name)
    assert tfwire.checkpoint.read(tmp_path / "c")["w"].tolist() == [1, 1]


@pytest.mark.tensorflow
def test_the_count_of_saves_is_no_parameter(tmp_path):
    import tensorflow as tf

    prefix = tf.train.Checkpoint(w=tf.Variable(tf.ones([2, 3]))).save(str(tmp_path / "c"))
    found = document("weights", prefix)
    assert found["parameters"] == {"count": 6, "bytes": 24, "tensors": 1}
    assert "save_counter" in {each["path"] for each in found["tensors"]}


@pytest.mark.tensorflow
@pytest.mark.parametrize("scope", ["", "a", "opt", "train", "trains", "training", "a/long/scope/x"])
def test_slots_of_a_partitioned_variable_are_no_parameters(tmp_path, scope):
    import tensorflow as tf

    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        weight = v1.get_variable("net/w", [4, 3], partitioner=v1.fixed_size_partitioner(2))
        step = v1.train.get_or_create_global_step()
        with v1.variable_scope(scope):
            v1.train.AdamOptimizer().minimize(tf.reduce_sum(weight), step)
        session.run(v1.global_variables_initializer())
        prefix = v1.train.Saver().save(session, str(tmp_path / "c"))
        tfwire.checkpoint.edit(prefix, tmp_path / "d", set={"net/w": np.full((4, 3), 7, "f4")})
        v1.train.Saver().restore(session, str(tmp_path / "d"))
        assert (session.run(weight.as_tensor()) == 7).all()
    found = tfwire.checkpoint.read(prefix)
    assert found.keys() - found.optimizer_keys == {"net/w", "global_step"}
    assert document("weights", prefix)["parameters"]["count"] == 12
