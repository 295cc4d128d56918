"""Writing and editing checkpoints, judged by TensorFlow where it is there."""

import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tfwire
from tests.support.command import document, error, output
from tests.support.small_models import EXAMPLE
from tfwire import checkpoint
from tfwire._tf.tensors import dtypes

with_tensorflow = pytest.mark.tensorflow


def every_dtype():
    arrays = {
        "text": np.array([[b"a", b"\0bc\0"], [b"", "é".encode() * 99]], object),
        "none": np.zeros((0, 3)),
    }
    too_new = {"int2", "uint2", "float4_e2m1fn"} - set(dir(ml_dtypes))
    for name, number in dtypes.NUMBERS.items():
        if dtypes.width(number) and name not in too_new:
            dtype = dtypes.numpy_dtype(number)
            arrays[name] = np.array([[0, 1, 1], [1, 0, 1]]).astype(dtype).T
    return arrays | {"scalar": np.array(2.5, np.float32)}


def assert_equal(actual, expected):
    assert (actual.dtype, actual.shape, actual.tolist()) == (
        expected.dtype,
        expected.shape,
        expected.tolist(),
    )


def test_every_dtype_and_many_blocks_read_back(tmp_path):
    arrays = every_dtype() | {f"layer/{n:0200}": np.array(n) for n in range(3000)}
    checkpoint.write(tmp_path / "new" / "c", arrays | {"swapped": np.array([1, 2], ">i4")})
    found = checkpoint.read(tmp_path / "new" / "c")
    assert found["swapped"].tolist() == [1, 2] and len(found) == len(arrays) + 1
    for key, array in arrays.items():
        assert_equal(found[key], array)


def test_a_string_tensor_is_as_the_format_says(tmp_path):
    checkpoint.write(tmp_path / "c", {"s": ["a", "bc"]})
    assert (tmp_path / "c.data-00000-of-00001").read_bytes().hex() == "0102bfdfdb7a616263"
    assert checkpoint.read(tmp_path / "c").tensors["s"].checksum == 2234967273


@with_tensorflow
def test_tensorflow_restores_what_is_written(tf, tmp_path):
    arrays = every_dtype() | {f"layer/{n:0200}": np.array(n) for n in range(3000)}
    checkpoint.write(tmp_path / "c", arrays)
    types = tf.train.load_checkpoint(str(tmp_path / "c")).get_variable_to_dtype_map()
    keys = [
        key
        for key in arrays
        if not key.startswith(("float4", "float8", "int2", "int4", "uint2", "uint4"))
    ]
    restored = tf.raw_ops.RestoreV2(
        prefix=str(tmp_path / "c"),
        tensor_names=keys,
        shape_and_slices=[""] * len(keys),
        dtypes=[types[key] for key in keys],
    )
    assert types.keys() == arrays.keys()
    for key, tensor in zip(keys, restored, strict=True):
        assert (
            np.ravel(tensor).tolist() == arrays[key].astype(np.ravel(tensor).dtype).ravel().tolist()
        )


def test_a_failed_write_loses_nothing(tmp_path):
    checkpoint.write(tmp_path / "c", {"a": 1})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arrays in ([("a", 2), ("b", [None])], [("a", 2), ("a", 3)], {"": 1}):
        with pytest.raises((TypeError, tfwire.Error)):
            checkpoint.write(tmp_path / "c", arrays)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"set": {"w": np.zeros(3, np.float32)}},
            r"is float32 \[2\], and its new value is float32 \[3\]",
        ),
        ({"set": {"w": np.zeros(2)}}, "its new value is float64"),
        ({"set": {"ww": 1}}, "no tensor is called 'ww'"),
        ({"rename": {"w": "b"}}, "two tensors would have the key"),
        ({"rename": {"w": "v"}, "drop": ["w"]}, "both dropped and changed"),
    ],
)
def test_a_wrong_edit_writes_nothing(changes, words, tmp_path):
    checkpoint.write(tmp_path / "c", {"w": np.zeros(2, np.float32), "b": 1})
    with pytest.raises(tfwire.Error, match=words):
        checkpoint.edit(tmp_path / "c", tmp_path / "new" / "d", **changes)
    assert not (tmp_path / "new").exists()


def test_a_saved_model_keeps_its_variables(tmp_path):
    key = list(checkpoint.read(EXAMPLE))[-1]
    with pytest.raises(tfwire.Error, match="would not load"):
        checkpoint.edit(EXAMPLE, tmp_path / "c", drop=[key])


@with_tensorflow
def test_an_edited_object_checkpoint_restores(tf, tmp_path):
    def objects(**values):
        iterator = iter(tf.data.Dataset.range(9))  # its state is a variant
        return tf.train.Checkpoint(
            iterator=iterator, **{k: tf.Variable(v) for k, v in values.items()}
        )

    old = objects(a=1.0, b=2.0, c=3.0)
    next(old.iterator)
    old.write(str(tmp_path / "c"))
    checkpoint.edit(
        tmp_path / "c", tmp_path / "c", set={"a": np.float32(7)}, drop=["b"], rename={"c": "other"}
    )
    assert "other/.ATTRIBUTES/VARIABLE_VALUE" in checkpoint.read(tmp_path / "c")
    new = objects(a=0.0, b=0.0, other=0.0)
    new.read(str(tmp_path / "c"))
    assert [float(new.a), float(new.b), float(new.other), int(next(new.iterator))] == [7, 0, 3, 1]


@with_tensorflow
def test_partitions_follow_their_tensor(tf, tmp_path):
    tf.raw_ops.SaveV2(
        prefix=str(tmp_path / "c"),
        tensor_names=["v", "v"],
        shape_and_slices=["4 0,1", "4 1,3"],
        tensors=[tf.constant([1]), tf.constant([2, 3, 4])],
    )
    checkpoint.edit(tmp_path / "c", tmp_path / "d", rename={"v": "w"})
    assert tf.train.load_variable(str(tmp_path / "d"), "w").tolist() == [1, 2, 3, 4]


def test_set_makes_a_new_model(tmp_path):
    output("weights", EXAMPLE, "--own-names", "-o", tmp_path / "w.safetensors")
    output("weights", EXAMPLE, "--set", tmp_path / "w.safetensors", "-o", tmp_path / "same")
    assert "no differences" in output("diff", EXAMPLE, tmp_path / "same")
    assert "exists" in error(
        "weights", EXAMPLE, "--set", tmp_path / "w.safetensors", "-o", tmp_path / "same"
    )
    np.savez(tmp_path / "bad.npz", nope=1)
    assert "'nope'" in error(
        "weights", EXAMPLE, "--set", tmp_path / "bad.npz", "-o", tmp_path / "new"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.npz", "same", "w.safetensors"]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(3, marks=with_tensorflow),
        pytest.param(2, marks=pytest.mark.old_packages),
    ],
)
def keras_models(request, tmp_path_factory):
    import os

    folder = tmp_path_factory.mktemp("keras")
    python = sys.executable if request.param == 3 else os.environ["TFWIRE_OLD_PYTHON"]
    subprocess.run(
        [python, Path(__file__).with_name("programs") / "train.py", folder],
        check=True,
        capture_output=True,
    )
    return folder


def test_weights_have_their_authors_names(keras_models):
    found = checkpoint.read(keras_models / "net-saved")
    weights = {path for key, path in found.paths.items() if key not in found.optimizer_keys}
    norm = [f"blocks/1/{name}" for name in ("gamma", "beta", "moving_mean", "moving_variance")]
    expected = {"blocks/0/kernel", "blocks/0/bias", "head/kernel", "head/bias", *norm}
    assert {path for path in weights if not path.startswith("_CHECK")} == expected
    for kind in ("saved", "exported", "checkpoint"):
        listed = document("weights", keras_models / f"stack-{kind}", "--no-optimizer")["tensors"]
        sizes = {each["path"].removeprefix("sequential/"): each["bytes"] for each in listed}
        assert (
            sum(
                sizes[f"{layer}/{name}"]
                for layer in ("body", "head")
                for name in ("kernel", "bias")
            )
            == 4 * 13
        )
        assert not any("adam" in path.lower() for path in sizes)


@with_tensorflow
def test_tensorflow_computes_with_the_new_weights(tf, tmp_path):
    model = tf.Module()
    model.head = tf.Module()
    model.head.bias = tf.Variable([1.0, 2.0])
    model.f = tf.function(lambda x: x + model.head.bias, [tf.TensorSpec([2])])
    tf.saved_model.save(model, str(tmp_path / "old"))
    np.savez(tmp_path / "w.npz", **{"head/bias": np.array([10, 20], np.float32)})
    output("weights", tmp_path / "old", "--set", tmp_path / "w.npz", "-o", tmp_path / "new")
    assert tf.saved_model.load(str(tmp_path / "new")).f([1.0, 1.0]).numpy().tolist() == [11, 21]
