"""Data that the released versions pickled still loads, though pickles name private modules.

by_back_end.pickle.gz holds what the first version pickled on each back end. The files named after
a commit hold an error of each class, an index, and results whose values are their fields' names.
"""

import gzip
import importlib
import pickle
from pathlib import Path

import pytest

import tfwire
from tests.api.surface import public_modules
from tfwire import examples, graph, ops, records
from tfwire.protobuf import json_format, text_format

STORED = Path(__file__).with_name("stored") / "by_back_end.pickle.gz"


@pytest.fixture(params=["rust", "python"])
def made(request):
    return pickle.loads(gzip.decompress(STORED.read_bytes()))[request.param]


@pytest.fixture
def load(made):
    return lambda key: pickle.loads(made["values"][key])


@pytest.fixture(params=["72d1b75", "ce261e1"])
def release(request):
    return pickle.loads(STORED.with_name(f"{request.param}.pickle").read_bytes())


def test_errors_of_every_class(release):
    assert len(release["errors"]) > 10
    for name, data in release["errors"].items():
        error = pickle.loads(data)
        assert (type(error).__name__, error.args) == (name.rpartition(".")[2], ("bad",))


def test_results_keep_their_fields(release):
    for data, fields in release["results"]:
        result = pickle.loads(data)
        assert tuple(getattr(result, field) for field in fields) == fields


def test_an_index_of_each_release(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with records.Writer("data.tfrecord") as writer:
        writer.write(b"a")
        writer.write(b"bc")
    assert list(pickle.loads(release["indexed"])) == [b"a", b"bc"]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.spark] if name == "tfwire.spark" else [])
        for name in public_modules()
        if not name.endswith("_pb2")
    ],
)
def test_public_classes_name_a_public_module(name):
    module = importlib.import_module(name)
    for value in (getattr(module, each) for each in module.__all__):
        if isinstance(value, type):
            assert "._" not in value.__module__, value
            assert pickle.loads(pickle.dumps(value)) is value


def test_map_views_and_bound_methods(load):
    inputs = tfwire.SignatureDef().inputs
    for name in ("keys", "values", "items"):
        assert (type(load(name)), len(load(name))) == (type(getattr(inputs, name)()), 1)
    assert load("bound")() == "1970-01-01T00:00:09Z"
    assert load("bound_shared")() is True


def test_errors(load):
    error = load("text_error")
    assert (type(error), error.GetLine(), error.GetColumn()) == (text_format.ParseError, 1, 1)
    assert type(load("json_error")) is json_format.ParseError
    error = load("schema_error")
    assert isinstance(error, tfwire.Error) and isinstance(error, TypeError)


def test_results(load):
    finding, difference, placeholder = load("finding"), load("difference"), load("input")
    assert (type(finding), finding.node, finding.op) == (ops.Finding, "n", "Nope")
    assert (type(difference), difference.name) == (ops.Difference, "x")
    assert (type(placeholder), placeholder.dtype) == (graph.Input, "float32")
    assert load("scalars").to_pydict() == {
        "run": ["train"],
        "tag": ["loss"],
        "step": [3],
        "wall_time": [5],
        "value": [0.5],
    }


def test_what_describes_examples(load):
    assert load("specs") == [
        examples.FixedLen("int64", [2], 0),
        examples.FixedLenSequence("float32"),
        examples.VarLen("bytes", name="k"),
        examples.FeatureList("int64"),
    ]
    assert load("ragged").tolist() == [[1], [2, 2]]
    schema = load("schema")
    assert (type(schema), schema.records, schema.features["x"].max_len) == (examples.Schema, 2, 2)


def test_an_index_of_records(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"feature": {"x": {"int64_list": {"value": values}}}} for values in ([1], [2, 2])]
    payloads = [tfwire.Example(features=row).SerializeToString() for row in rows]
    with records.Writer("data.tfrecord") as writer:
        for payload in payloads:
            writer.write(payload)
    assert list(load("indexed")) == payloads
