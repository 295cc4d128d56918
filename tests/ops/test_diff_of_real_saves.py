"""Models that real TensorFlow builds and saves twice."""

import numpy as np
import pytest

import tfwire
from tfwire import ops

pytestmark = pytest.mark.tensorflow


def save_module(tf, folder, *, weight=1.0, activation="relu"):
    module = tf.Module()
    module.w = tf.Variable(np.float32([[weight, 2], [3, 4]]), name="w")
    module.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2.0]), 0.0)
    module.counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)

    @tf.custom_gradient
    def clipped(x):
        return tf.identity(x), lambda slope: tf.clip_by_value(slope, -1, 1)

    @tf.function
    def layer(x):
        return getattr(tf.nn, activation)(clipped(x) @ module.w)

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def serve(x):
        _, x = tf.while_loop(lambda n, _: n < 3, lambda n, h: (n + 1, layer(h)), (0, x))
        x = tf.cond(x[0, 0] > 0, lambda: x + module.table.lookup(tf.constant(1)), lambda: -x)
        return x + tf.data.Dataset.range(3).map(lambda n: tf.cast(n, tf.float32)).reduce(
            0.0, tf.add
        )

    module.serve = serve
    module.scale = tf.function(lambda x, by: x * by)
    for by in 2.0, 3.0:
        module.scale.get_concrete_function(tf.TensorSpec([]), by)
    tf.saved_model.save(module, str(folder), serve)
    return folder


@pytest.fixture(scope="module")
def original(tf, tmp_path_factory):
    return save_module(tf, tmp_path_factory.mktemp("original"))


def test_two_saves_are_the_same(tf, original, tmp_path):
    again = save_module(tf, tmp_path)
    assert (again / "saved_model.pb").read_bytes() != (original / "saved_model.pb").read_bytes()
    assert ops.diff(original, again) == []
    assert ops.check(tfwire.load(again)) == []


def test_one_weight_and_one_op(tf, original, tmp_path):
    changed = save_module(tf, tmp_path, weight=1.25, activation="elu")
    found = ops.diff(original, changed)
    assert {(d.change, d.name) for d in found if d.kind == "node" and d.change != "changed"} == {
        ("removed", "Relu"),
        ("added", "Elu"),
    }
    assert all("layer" in d.function for d in found[:-1])
    assert (found[-1].name, found[-1].largest_change) == ("w/.ATTRIBUTES/VARIABLE_VALUE", 0.25)
    assert ops.diff(original / "variables", changed / "variables" / "variables") == found[-1:]


def test_two_exports_of_a_keras_model_are_the_same(tf, tmp_path):
    import keras

    model = keras.Sequential([keras.Input([4, 2]), keras.layers.LSTM(2), keras.layers.Dense(1)])
    for name in "ab":
        model.export(str(tmp_path / name), verbose=False)
    assert ops.diff(tmp_path / "a", tmp_path / "b") == []


def test_two_version_1_saves_are_the_same(tf, tmp_path):
    for name in "ab":
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            x = tf.compat.v1.placeholder(tf.float32)
            y = x * tf.compat.v1.get_variable("v", initializer=2.0)
            session.run(tf.compat.v1.global_variables_initializer())
            tf.compat.v1.saved_model.simple_save(session, str(tmp_path / name), {"x": x}, {"y": y})
    assert ops.diff(tmp_path / "a", tmp_path / "b") == []
