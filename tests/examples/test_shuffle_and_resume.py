"""Shuffling, saved positions, and batches from payloads."""

import gzip
import io
import json
import random
from itertools import islice

import duckdb
import fsspec
import numpy as np
import pyarrow as pa
import pytest

import tfwire
from tests.support.records import example, framed, save
from tfwire import examples, records
from tfwire.records import _blocks

ID = {"id": "int64"}
SIZES = [70, 0, 130, 45, 1, 54]
ALL = list(range(sum(SIZES)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("shards"), iter(ALL)
    for index, size in enumerate(SIZES):
        save(folder / f"part-{index}", *(example(id=[n]) for n in islice(numbers, size)))
    return folder


def ids(batches):
    return [number for batch in batches for number in batch["id"].tolist()]


def order(folder, **options):
    return ids(examples.read_numpy(folder, ID, **options))


@pytest.mark.parametrize("size", [1, 2, 17, 64, 299, 300, 10**12])
@pytest.mark.parametrize("shares", [1, 2, 4, 7])
def test_shards_hold_each_record_once(folder, size, shares):
    parts = [order(folder, shuffle=size, seed=3, shard=(n, shares)) for n in range(shares)]
    found = [number for part in parts for number in part]
    assert sorted(found) == ALL != found


def test_the_order_rests_on_seed_and_epoch_alone(folder, tmp_path, monkeypatch):
    first = order(folder, shuffle=64, seed=1)
    others = [
        order(folder, shuffle=64, **each) for each in ({}, {"epoch": 1}, {"seed": 1, "epoch": 1})
    ]
    assert len({*map(tuple, [first, *others])}) == 4
    assert order(folder, shuffle=64, seed=1, threads=3, batch_size=7) == first
    assert pa.table(examples.read(folder, shuffle=64, seed=1))["id"].to_pylist() == first
    for file in folder.iterdir():
        (tmp_path / file.name).write_bytes(gzip.compress(file.read_bytes()))
    monkeypatch.setattr(_blocks, "_CHUNK", 100)
    assert order(tmp_path, shuffle=64, seed=1) == first


def test_files_are_interleaved_and_places_are_even(tmp_path):
    for label in range(4):
        save(tmp_path / f"{label}", *[example(id=[label])] * 500)
    assert set(order(tmp_path, shuffle=100)[:60]) == {0, 1, 2, 3}
    path = save(tmp_path / "few", *(example(id=[n]) for n in range(4)))
    orders = [tuple(order(path, shuffle=4, seed=seed, threads=1)) for seed in range(480)]
    counts = [orders.count(each) for each in set(orders)]
    assert len(counts) == 24 and sum((n - 20) ** 2 / 20 for n in counts) < 49.7  # chi-square, 0.1%


def test_only_the_buffer_is_read_ahead(tmp_path):
    examples.write(tmp_path / "big", {"id": np.arange(120), "pad": [bytes(100_000)] * 120})
    read = []
    options = {"shuffle": 20, "batch_size": 4, "threads": 1, "progress": read.append}
    next(examples.read_numpy(tmp_path / "big", ID, **options))
    assert sum(read) < (20 + 60) * 100_000  # and one task of 4 MiB


@pytest.mark.parametrize("options", [{}, {"shuffle": 40, "epoch": 2, "shard": (1, 4)}])
@pytest.mark.parametrize("taken", [0, 1, 3, 1000])
def test_a_reader_goes_on_from_a_saved_position(folder, options, taken):
    reader = examples.read_numpy(folder, ID, batch_size=16, **options)
    head = ids(islice(reader, taken))
    state = json.loads(json.dumps(reader.state_dict()))
    again = examples.read_numpy(folder, ID, batch_size=5, threads=1, **options)
    again.load_state_dict(state)
    assert again.state_dict() == state
    rest = ids(again)
    assert head + rest == order(folder, **options)
    stream = examples.read(folder, batch_size=16, **options)
    stream.load_state_dict(state)
    assert pa.table(stream)["id"].to_pylist() == rest
    assert stream.state_dict(len(rest)) == again.state_dict()


def test_a_position_in_another_order_is_refused(folder):
    state = examples.read_numpy(folder, ID, shuffle=8).state_dict()
    for options, text in [
        ({"shuffle": 9}, "shuffle=8, not 9"),
        ({"shuffle": 8, "epoch": 1}, "epoch=0, not 1"),
        ({"shuffle": 8, "shard": (0, 2)}, "shards=1, not 2"),
    ]:
        with pytest.raises(ValueError, match=text):
            examples.read_numpy(folder, ID, **options).load_state_dict(state)
    with pytest.raises(ValueError, match="other files"):
        examples.read_numpy(folder / "part-0", ID, shuffle=8).load_state_dict(state)
    reader = examples.read_numpy(folder, ID, shuffle=8)
    reader.load_state_dict(state | {"records": 301})
    with pytest.raises(tfwire.Error, match="past the end"):
        next(reader)


def test_a_stream_that_was_read_ahead_skips_nothing(folder):
    stream = examples.read(folder, batch_size=16)
    assert stream.state_dict()["records"] == 0
    seen = [row[0] for row in duckdb.sql("select id from stream limit 5").fetchall()]
    with pytest.raises(ValueError, match="read ahead"):
        stream.state_dict()
    with pytest.raises(ValueError, match="rows is 301"):
        stream.state_dict(301)
    stream.load_state_dict(stream.state_dict(len(seen)))
    seen += pa.table(stream)["id"].to_pylist()[:7]
    stream.load_state_dict(stream.state_dict(7))
    assert seen + pa.table(stream)["id"].to_pylist() == ALL


@pytest.mark.parametrize(
    "given", [str, lambda path: io.BytesIO(path.read_bytes()), lambda path: fsspec.open(str(path))]
)
def test_a_position_in_files_of_another_size_is_refused(tmp_path, given):
    path = save(tmp_path / "a", example(id=[1]), example(id=[2]))
    reader = examples.read_numpy(given(path), ID, batch_size=1)
    next(reader)
    state = reader.state_dict()
    again = examples.read_numpy(given(path), ID)
    again.load_state_dict(state)
    assert ids(again) == ids(reader) == [2]
    save(path, example(id=[0]), example(id=[1]), example(id=[2]))
    with pytest.raises(ValueError, match="files of another size"):
        examples.read_numpy(given(path), ID).load_state_dict(state)


def test_a_position_that_may_count_damaged_records_is_refused_when_they_are_skipped(folder):
    state = examples.read_numpy(folder, ID, verify=False).state_dict()
    with pytest.raises(ValueError, match="verify=0, not 1"):
        examples.read_numpy(folder, ID, skip_bad=True).load_state_dict(state)


def test_a_closed_reader_ends(folder):
    reader = examples.read_numpy(folder, ID, batch_size=1)
    next(reader)
    reader.close()
    assert list(reader) == []


def test_an_error_names_the_place_of_a_shuffled_record(tmp_path):
    good = [example(id=[1])] * 30
    save(tmp_path / "a", *good)
    save(tmp_path / "b", *good, example(id=[0.5]), *good)
    with pytest.raises(tfwire.DecodeError, match=f"b: record 30 at byte {len(framed(*good))} has"):
        order(tmp_path, shuffle=20)


@pytest.mark.parametrize(
    "options", [{"shuffle": True}, {"shuffle": -1}, {"seed": 0.5}, {"epoch": -1}]
)
def test_bad_numbers_are_refused_at_once(folder, options):
    with pytest.raises((TypeError, ValueError)):
        examples.read_numpy(folder, ID, **options)


def test_take_and_parse_give_chosen_records(folder):
    indexed = records.Indexed(folder)
    chosen = random.Random(0).choices(ALL, k=200)
    assert examples.parse(indexed.take(np.array(chosen)), ID)["id"].tolist() == chosen
    assert indexed.take([-1, 0]) == [indexed[299], indexed[0]]
    with pytest.raises(IndexError):
        indexed.take([300])
    shapes = {"id": examples.FixedLen("int64", (2,)), "x": examples.FixedLenSequence("float32")}
    assert [array.shape for array in examples.parse([], shapes).values()] == [(0, 2), (0, 0)]
    with pytest.raises(tfwire.DecodeError, match="payload 1 is not an Example"):
        examples.parse([memoryview(indexed[0]), b"\xff"], ID)
    with pytest.raises(TypeError, match="in a list"):
        examples.parse(indexed[0], ID)


@pytest.mark.tensorflow
def test_parse_gives_what_tensorflow_does(tf):
    rng = np.random.default_rng(0)
    rows = (example(id=[n], x=rng.random(n % 4 + 1).tolist()) for n in range(50))
    payloads = [row.SerializeToString() for row in rows]
    spec = {
        "id": tf.io.FixedLenFeature([], tf.int64),
        "x": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
    }
    ours = examples.parse(payloads, ID | {"x": examples.FixedLenSequence("float32")})
    for name, tensor in tf.io.parse_example(payloads, spec).items():
        np.testing.assert_array_equal(ours[name], tensor.numpy(), strict=True)
