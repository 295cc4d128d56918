"""A split of TensorFlow Datasets is what its dataset_info.json says.

The JSON and the names of the files are as tensorflow-datasets 4.9 writes them.
"""

import json
import pickle

import fsspec
import pyarrow as pa
import pytest

import tfwire
from tests.support.command import error, output
from tests.support.records import example, save
from tfwire import examples, records

LAST = "toy-train.tfrecord-00001-of-00002"


def describe(folder, template=None, **more):
    splits = [
        {"name": "train", "shardLengths": ["2", "3"]},
        {"name": "val-a", "shardLengths": ["1"]},
    ]
    splits = [each | {"filepathTemplate": template} if template else each for each in splits]
    info = {"name": "toy", "fileFormat": "tfrecord", "splits": splits} | more
    (folder / "dataset_info.json").write_text(json.dumps(info), "utf-8-sig")


def fill(path, *ids):
    save(path, *(example(id=[n]) for n in ids))


@pytest.fixture
def folder(tmp_path):
    describe(tmp_path)
    (tmp_path / "features.json").write_text("{}")
    fill(tmp_path / "toy-train.tfrecord-00000-of-00002", 0, 1)
    fill(tmp_path / LAST, 2, 3, 4)
    fill(tmp_path / "toy-val-a.tfrecord-00000-of-00001", 9)
    fill(tmp_path / "toy-train.tfrecord-00000-of-00001", 0, 1, 2, 3, 4)  # of an older build
    fill(tmp_path / "toy-old.tfrecord-00000-of-00001", 7)
    return tmp_path


def numpy_rows(paths, **options):
    return sum(len(batch["id"]) for batch in examples.read_numpy(paths, {"id": "int64"}, **options))


def column_rows(paths, **options):
    if tfwire.backend != "rust":
        pytest.skip("columns need the extension")
    return len(pa.table(tfwire.columns.read(paths, tfwire.Example, **options)))


COUNTS = {
    "count": records.count,
    "pattern": lambda path, **options: records.count(path / "*.tfrecord*", **options),
    "fsspec": lambda path, **options: records.count(fsspec.open_files(f"{path}/*"), **options),
    "indexed": lambda path, **options: len(
        pickle.loads(pickle.dumps(records.Indexed(path, **options)))
    ),
    "shares": lambda path, **options: sum(
        records.count(path, shard=(n, 3), **options) for n in range(3)
    ),
    "numpy": numpy_rows,
    "shuffled": lambda path, **options: numpy_rows(path, shuffle=3, **options),
    "columns": column_rows,
}
every_reader = pytest.mark.parametrize("count", COUNTS.values(), ids=COUNTS)


@every_reader
def test_only_the_listed_shards_are_read(folder, count):
    assert count(folder, split="train") == 5
    assert count(folder, split="val-a") == 1
    with pytest.raises(tfwire.Error, match=r"the splits are .*train.*val-a"):
        count(folder, split="old")
    (folder / LAST).unlink()
    with pytest.raises(tfwire.Error, match=f"{LAST}.*missing"):
        count(folder, split="train")


@every_reader
@pytest.mark.parametrize("length", [0, 2, 4])
def test_a_shard_of_another_length_is_damage(folder, count, length):
    fill(folder / LAST, *range(length))
    text = f"{LAST}: the shard holds {length} records, but dataset_info.json lists 3"
    with pytest.raises((tfwire.DecodeError, pa.ArrowException, OSError), match=text):
        count(folder, split="train")
    with pytest.warns(records.DamageWarning, match=text):
        assert count(folder, split="train", skip_bad=True) == 2 + length


def test_the_commands(folder):
    assert "pass --split" in error("show", folder)
    shown = json.loads(output("show", folder, "--split", "train", "--json"))
    assert (shown["files"], shown["records"]) == (2, 5)
    fill(folder / LAST, 2)
    assert "lists 3" in error("records", folder, "--split", "train", "--count")
    assert "lists 3" in error("show", folder, "--split", "train")


def test_a_template_names_the_files(folder):
    describe(folder, "{SPLIT}.{SHARD_INDEX}.{NUM_SHARDS}.{FILEFORMAT}")
    fill(folder / "val-a.00000.00001.tfrecord", 8)
    assert pa.table(examples.read(folder, split="val-a"))["id"].to_pylist() == [8]


def test_the_format_may_be_an_alternative_one(folder):
    describe(folder, fileFormat="array_record", alternativeFileFormats=["tfrecord"])
    assert records.count([folder, folder], split="train") == 10
    describe(folder, fileFormat="array_record")
    with pytest.raises(tfwire.Error, match="stored as array_record"):
        records.count(folder, split="train")


@pytest.mark.parametrize("template", ["../{SHARD_INDEX}", "/{SHARD_INDEX}", "one", "{WHAT}", 5])
def test_a_bad_template_is_refused(folder, template):
    describe(folder, template)
    with pytest.raises(tfwire.Error, match="does not describe a dataset"):
        records.count(folder, split="train")


def test_without_a_list_two_builds_are_not_joined(folder):
    for text, problem in [('{"splits": [', "does not describe"), ("{}", "two sets of shards")]:
        (folder / "dataset_info.json").write_text(text)
        with pytest.raises(tfwire.Error, match=problem):
            records.count(folder, split="train")
    assert records.count(folder / "*-of-00002") == 5
