"""Checkpoints that real TensorFlow wrote give the values that it reads."""

import numpy as np
import pytest

import tfwire
from tests.support import corpus

pytestmark = pytest.mark.tensorflow


def assert_same(tf, path):
    ours = tfwire.checkpoint.read(path)
    theirs = tf.train.load_checkpoint(ours.prefix)
    shapes, dtypes = theirs.get_variable_to_shape_map(), theirs.get_variable_to_dtype_map()
    assert sorted(ours) == sorted(shapes)
    for key, info in ours.tensors.items():
        assert (info.dtype, list(info.shape)) == (dtypes[key].name, shapes[key])
        expected = theirs.get_tensor(key)
        expected = np.array(expected, object if info.dtype == "string" else None)
        np.testing.assert_array_equal(ours[key], expected, strict=True)
    return ours


def test_every_kind_of_variable(tf, tmp_path):
    names = ["bfloat16", "float16", "float64", "int8", "uint16", "uint64", "bool", "complex128"]
    variables = {
        name: tf.Variable(np.arange(6).reshape(2, 3).astype(name), name=f"own/{name}")
        for name in names
    }
    variables["words"] = tf.Variable([[b"", b"a\0"], [b"x" * 300, b"\xff"]])
    variables["no_words"] = tf.Variable(tf.constant([], tf.string))
    tf.train.CheckpointManager(tf.train.Checkpoint(**variables), tmp_path, 2).save()
    ours = assert_same(tf, tmp_path)
    assert ours.names["bfloat16/.ATTRIBUTES/VARIABLE_VALUE"] == "own/bfloat16"


@pytest.mark.parametrize("axis", [0, 1])
def test_partitioned_variables_on_two_devices(tf, tmp_path, axis):
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        split = v1.fixed_size_partitioner(3, axis)
        v1.get_variable("scope/table", [20_000, 5], partitioner=split)
        with tf.device("/cpu:1"):
            v1.get_variable("other", [7, 200], tf.bfloat16, partitioner=split)
        with v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session:
            session.run(v1.global_variables_initializer())
            v1.train.Saver(sharded=True).save(session, str(tmp_path / "model"))
    assert assert_same(tf, tmp_path / "model.meta").shard_count == 2


def test_tensors_split_by_shard_size(tf, tmp_path):
    policy = tf.train.experimental.MaxShardSizePolicy(1000)
    options = tf.train.CheckpointOptions(experimental_sharding_callback=policy)
    values = np.arange(1200, dtype=np.float32).reshape(3, 20, 20)
    tf.train.Checkpoint(v=tf.Variable(values)).write(str(tmp_path / "c"), options)
    ours = tfwire.checkpoint.read(tmp_path)
    assert ours.shard_count > 4
    np.testing.assert_array_equal(ours["v/.ATTRIBUTES/VARIABLE_VALUE"], values, strict=True)


def test_an_index_of_many_blocks(tf, tmp_path):
    names = [f"{number}/{'x' * 300}" for number in range(2000)]
    tensors = [tf.constant(number) for number in range(2000)]
    tf.raw_ops.SaveV2(
        prefix=str(tmp_path / "c"),
        tensor_names=names,
        shape_and_slices=[""] * 2000,
        tensors=tensors,
    )
    assert len(assert_same(tf, tmp_path)) == 2000


def test_the_single_file_format_is_named(tf, tmp_path):
    tf.raw_ops.Save(filename=str(tmp_path / "old.ckpt"), tensor_names=["a"], data=[tf.ones(2)])
    with pytest.raises(tfwire.DecodeError, match="single-file format"):
        tfwire.checkpoint.read(tmp_path / "old.ckpt")


def test_the_corpus(tf):
    indexes = sorted(corpus.path(".").rglob("*.index"))
    assert indexes
    for index in indexes:
        assert_same(tf, index)
