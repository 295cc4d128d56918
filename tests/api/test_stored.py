"""What users keep from tfwire 0.1 still loads. Never write the files in stored/ again; add more."""

import importlib
import json
import pickle
from pathlib import Path

import pytest

import tfwire
from tests.support.google import google_class

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def job_pb2(monkeypatch):
    monkeypatch.syspath_prepend(STORED)
    return importlib.import_module("job_pb2")


def test_a_generated_module(job_pb2):
    job = job_pb2.Job(level=job_pb2.HIGH, steps=[job_pb2.Job.Step(name="s")], start={"seconds": 9})
    job.Extensions[job_pb2.retries] = 3
    assert job.SerializeToString() == bytes.fromhex("1002 1a030a0173 2a020809 a00603")
    assert (job.owner, job.start.ToJsonString()) == ("nobody", "1970-01-01T00:00:09Z")
    assert job_pb2.Level.Name(1) == "LOW"
    assert type(job.inputs["x"]) is tfwire.TensorProto


def test_a_pickle(job_pb2):
    values = pickle.loads((STORED / "values.pickle").read_bytes())
    error = values.pop("error")
    assert (type(error), str(error)) == (tfwire.DecodeError, "bad")
    assert (error.offset, error.path) == (3, "node[0]")

    node = google_class(tfwire.NodeDef)(name="a", input=["b", "c"], attr={"N": {"i": 2}})
    unknown_field = b"\xf8\x07\x01"
    assert values == {
        "message": tfwire.NodeDef.FromString(node.SerializeToString() + unknown_field),
        "nested": tfwire.OpDef.ArgDef(name="x"),
        "strings": ["b", "c"],
        "messages": [tfwire.NodeDef(name="n")],
        "message_map": {"N": tfwire.AttrValue(i=2)},
        "scalar_map": {"x": "y"},
        "own": job_pb2.Job.Step(name="s"),
    }


def test_a_pickled_view_of_a_map_can_be_read():
    attr = tfwire.NodeDef(attr={"N": {"i": 2}}).attr
    values, items = pickle.loads(pickle.dumps((attr.values(), attr.items())))
    assert list(values) == [tfwire.AttrValue(i=2)]
    assert list(items) == [("N", tfwire.AttrValue(i=2))]


@pytest.mark.parametrize("name", ["position.json", "position_2.json"])
def test_a_saved_position_leads_to_the_records_that_were_not_yet_given(tmp_path, name):
    stored = json.loads((STORED / name).read_text())
    tfwire.examples.write(tmp_path / "a@3", {"id": list(range(120))})
    order = {"shuffle": 40, "seed": 5, "epoch": 2, "shard": (1, 2)}
    whole, rest = (tfwire.examples.read_numpy(tmp_path, {"id": "int64"}, **order) for _ in range(2))
    rest.load_state_dict(stored["state"])
    assert stored["given"] + next(rest)["id"].tolist() == next(whole)["id"].tolist()


def test_a_pickle_of_a_loaded_schema():
    values = pickle.loads((STORED / "loaded.pickle").read_bytes())
    protos, order = values["protos"], values["message"]
    assert type(order) is values["class"] is protos.Order
    assert order.SerializeToString() == bytes.fromhex("0807 12050a03746561 a00603")
    assert order.Extensions[values["extension"]] == 3
    assert values["enum"].items() == [("SMALL", 1), ("LARGE", 2)]
    names = ["test.proto", "Order", "id", "payment", "Size", "LARGE", "Till", "Pay"]
    assert [each.name for each in values["descriptors"]] == names
