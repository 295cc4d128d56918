"""`examples.read_numpy`."""

import io
import pickle

import numpy as np
import pytest

from tests.support.records import FRAMES, UNEVEN, example, flip, framed, save, sequence
from tfwire import DecodeError, examples
from tfwire.examples import FeatureList, FixedLen, FixedLenSequence, VarLen


def batches(records, features, **options):
    return list(examples.read_numpy(io.BytesIO(framed(*records)), features, **options))


def column(records, spec, name="a"):
    [batch] = batches(records, {name: spec})
    return batch[name]


def test_types_and_shapes():
    record = example(n=[-(2**63)], x=[1.0, 2.0, 3.0, 4.0], s=[b"a\0"], t=["é".encode()])
    features = {"n": "int64", "x": FixedLen("float32", [2, 2]), "s": "bytes", "t": "utf8"}
    [batch] = batches([record] * 2, features)
    assert {name: (array.dtype.name, array.tolist()) for name, array in batch.items()} == {
        "n": ("int64", [-(2**63)] * 2),
        "x": ("float32", [[[1, 2], [3, 4]]] * 2),
        "s": ("object", [b"a\0"] * 2),
        "t": ("object", ["é"] * 2),
    }
    assert all(array.flags.writeable and array.flags.aligned for array in batch.values())


def test_integers_of_every_width():
    values = [sign * (2**bits - 1) for bits in range(64) for sign in (1, -1)]
    assert column([example(a=[value]) for value in values], "int64").tolist() == values
    assert column([example(a=values)], VarLen("int64")).tolist() == [values]


def test_a_default_fills_an_absent_or_kindless_feature():
    records = example(), example(a=None), example(a=[1, 2])
    assert column(records, FixedLen("int64", [2], [7, 8])).tolist() == [[7, 8], [7, 8], [1, 2]]
    assert column(records, VarLen("int64")).tolist() == [[], [], [1, 2]]


def test_padding_is_to_each_batchs_longest():
    found = batches(UNEVEN, {"box": FixedLenSequence("float32", default=-1)}, batch_size=2)
    assert [batch["box"].tolist() for batch in found] == [[[0.5, 1.5], [-1, -1]], [[2.5]]]
    assert column(UNEVEN, FixedLenSequence("bytes"), "tag").tolist() == [[b"cat"], [b""], [b""]]


def test_feature_lists():
    records = FRAMES, sequence({}), sequence({}, frames=[[3.0]])
    found = batches(records, {"frames": FeatureList("float32")}, batch_size=2)
    assert [batch["frames"].tolist() for batch in found] == [[[[1, -1], [2, -2]], []], [[[3]]]]


def test_a_missing_feature_names_the_record_and_what_it_has(tmp_path):
    path = save(tmp_path / "uneven.tfrecord", *UNEVEN)
    expected = r"uneven\.tfrecord: record 1 at byte \d+ lacks 'tag'; its features are 'box', 'id'"
    with pytest.raises(DecodeError, match=expected):
        list(examples.read_numpy(path, {"tag": "bytes"}))


@pytest.mark.parametrize(
    ("record", "spec", "problem"),
    [
        (example(a=[1.0], b=[1]), "int64", "'a' as float_list, not int64_list.* 'a', 'b'"),
        (example(a=float), VarLen("int64"), "'a' as float_list, not int64_list"),
        (example(a=int), FixedLen("int64", default=0), "0 values in 'a', not 1"),
        (example(a=[1, 2]), "int64", "2 values in 'a', not 1"),
        (example(a=[1, 2, 3]), FixedLenSequence("int64", [2]), "no multiple of 2"),
        (sequence({}, a=[[1]]), "int64", r"FeatureList\('int64'\)"),
        (sequence({}, a=[[1], [1.0]]), FeatureList("int64"), "'a' as mixed"),
        (b"\x0a\x08\x0a\x06\x0a\x01a\x12\x01\x1a", "int64", "malformed 'a'"),
        (b"\xff", "int64", "not an Example"),
    ],
)
def test_a_feature_that_does_not_fit(record, spec, problem):
    with pytest.raises(DecodeError, match=f"record 0 at byte 0 .*{problem}"):
        column([record], spec)


def test_the_last_of_a_repeated_key_wins():
    joined = example(a=[1.0]).SerializeToString() + example(a=[2]).SerializeToString()
    assert column([joined], "int64").tolist() == [2]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("drop_remainder", [False, True])
def test_batches_span_files_and_tasks_in_order(threads, drop_remainder, tmp_path, monkeypatch):
    monkeypatch.setattr(examples._read, "_TASK_BYTES", 300)
    for file in range(10):
        save(tmp_path / str(file), *(example(a=[10 * file + n]) for n in range(10)))
    found = examples.read_numpy(
        tmp_path, {"a": "int64"}, batch_size=7, drop_remainder=drop_remainder, threads=threads
    )
    expected = np.split(np.arange(100), range(7, 100, 7))[: 14 if drop_remainder else 15]
    assert [batch["a"].tolist() for batch in found] == [each.tolist() for each in expected]


def test_whole_batches_before_damage_are_given():
    data = flip(framed(*(example(a=[n]) for n in range(6))), 170)
    given = []
    with pytest.raises(DecodeError, match="record 5"):
        given.extend(examples.read_numpy(io.BytesIO(data), {"a": "int64"}, batch_size=2))
    assert [batch["a"].tolist() for batch in given] == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: FixedLen("int32"), "dtype is 'int32'"),
        (lambda: FixedLen("int64", [-1]), "use VarLen"),
        (lambda: FixedLen("int64", default=1.5), "not int64"),
        (lambda: FixedLen("int64", [3], default=[1, 2]), "2 values"),
        (lambda: batches([], ["a"]), "map each name to a type"),
        (lambda: batches([], {"a": "int64"}, batch_size=0), "at least 1"),
        (lambda: batches([], {"a": "int64"}, threads=0), "at least 1"),
    ],
)
def test_wrong_arguments(make, problem):
    with pytest.raises((TypeError, ValueError), match=problem):
        make()


def test_a_feature_list_read_as_a_feature_or_the_reverse_warns():
    with pytest.warns(UserWarning, match="'frames' reads as absent.*FeatureList"):
        next(examples.read_numpy(io.BytesIO(framed(FRAMES)), {"frames": VarLen("float32")}))
    with pytest.warns(UserWarning, match="'id' reads as absent.*VarLen"):
        next(examples.read_numpy(io.BytesIO(framed(FRAMES)), {"id": FeatureList("int64")}))


def test_a_schema_stands_for_all_of_its_features():
    file = io.BytesIO(framed(example(id=[1], age=[3]), example(id=[2])))
    schema = examples.infer_schema(file)
    file.seek(0)
    [batch] = examples.read_numpy(file, schema)
    assert (batch["id"].tolist(), batch["age"].tolist()) == ([1, 2], [[3], []])


def test_a_dtype_may_be_numpy_s():
    assert FixedLen(np.int64) == FixedLen("int64")
    assert VarLen(np.dtype("float32")) == VarLen("float32")
    with pytest.raises(ValueError, match="dtype is 'float64'"):
        VarLen(np.float64)


@pytest.mark.parametrize("name", ["FeatureInfo", "Schema"])
def test_pickles_that_name_the_former_module_load(name):
    assert pickle.loads(f"ctfwire.examples._schema\n{name}\n.".encode()) is getattr(examples, name)
