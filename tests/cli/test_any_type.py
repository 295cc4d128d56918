"""`--proto`, `--type` and `--raw`."""

import csv
import json
import os
import random
import re
import subprocess
from pathlib import Path

import onnx
import protoc
import pyarrow.parquet as pq
import pytest
from google.protobuf import json_format

import tfwire
from tests.columns.shop import ORDERS, PAYLOADS, TEXT, THEIRS
from tests.support.command import error, output, run
from tests.support.compile import both
from tests.support.generate import Encoder
from tests.support.small_models import EXAMPLE

native = pytest.mark.skipif(tfwire.backend != "rust", reason="needs protox and Arrow")
ONNX = "--proto", Path(onnx.__file__).with_name("onnx.proto"), "--type", "ModelProto"
SHOP = "--proto", "shop.proto", "--type", "Order"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.proto").write_text(TEXT)
    with tfwire.records.Writer("orders") as writer:
        for payload in [*PAYLOADS, THEIRS.Order(card="=1+1", wait={"seconds": -3})]:
            writer.write(payload)


def model(op="Relu", count=9):
    nodes = [onnx.helper.make_node(op, [f"x{n}"], [f"x{n + 1}"]) for n in range(count)]
    weights = onnx.TensorProto(name="\x1b[2J", raw_data=bytes(5000))
    return onnx.helper.make_model(onnx.helper.make_graph(nodes, "net", [], [], [weights]))


@native
def test_an_onnx_model():
    onnx.save(model(), "a.onnx")
    shown = output("show", "a.onnx", *ONNX)
    assert 'op_type: "Relu"' in shown and "4 more of node" in shown and "5,000 bytes long" in shown
    assert "\x1b" not in shown and output("show", "a.onnx", "--all", *ONNX).count("Relu") == 9
    expected = json_format.MessageToDict(model(), preserving_proto_field_name=True)
    assert json.loads(output("show", "a.onnx", "--json", *ONNX))["message"] == expected
    output("convert", "a.onnx", "a.json", *ONNX)
    output("convert", "a.json", "b.onnx", *ONNX)
    assert onnx.load("b.onnx") == model() and "no differences" in output(
        "diff", "a.onnx", "b.onnx", *ONNX
    )
    onnx.save(model("Tanh", 1), "b.onnx")
    status, text, _ = run("diff", "a.onnx", "b.onnx", *ONNX)
    assert status == 1 and text.splitlines()[:2] == [
        "~ field graph.node[0].op_type: 'Relu' to 'Tanh'",
        "- field graph.node[1]",
    ]


@native
def test_records_in_each_form():
    expected = [
        json_format.MessageToDict(each, preserving_proto_field_name=True) for each in ORDERS
    ]
    assert (
        list(map(json.loads, output("records", "orders", "--head", 3, *SHOP).splitlines()))
        == expected
    )
    for name in ("o.jsonl", "o.csv", "o.parquet"):
        assert output("records", "orders", "-o", name, *SHOP).startswith("4 records")
    assert list(map(json.loads, Path("o.jsonl").read_text().splitlines()))[:3] == expected
    assert pq.read_table("o.parquet")["state"].to_pylist() == ["PAID", "OPEN", "OPEN", "OPEN"]
    rows = list(csv.DictReader(Path("o.csv").read_text("utf-8").splitlines()))
    assert [(row["card"], row["wait"], row["id"]) for row in rows[2:]] == [
        ("visa", "", "3"),
        ("'=1+1", "-3s", "0"),
    ]
    assert json.loads(rows[0]["lines"])[0]["name"] == "tea"
    output("records", "orders", "-o", "o.jsonl", "--field", "lines.price", *SHOP)
    assert Path("o.jsonl").read_text().startswith('{"lines": [{"price": 2.5}, {}]}\n{}\n')
    assert "no differences" in output("diff", "orders", "orders", *SHOP)


@native
def test_a_built_in_type_alone():
    from tfwire.tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

    log = PredictionLog(predict_log={"request": {"model_spec": {"name": "m"}}})
    with tfwire.records.Writer("tf_serving_warmup_requests") as writer:
        writer.write(log)
    assert 'name: "m"' in output("show", "tf_serving_warmup_requests", "--type", "PredictionLog")
    assert output("show", EXAMPLE, "--type", "SavedModel") == output("show", EXAMPLE)


@native
def test_mistakes():
    assert "needs --type" in error("show", "orders", "--proto", "shop.proto")
    assert "try shop.Order" in error("show", "orders", "--proto", "shop.proto", "--type", "Ordr")
    assert "has no field 'x'" in error("records", "orders", "-o", "o.csv", "--field", "x", *SHOP)
    assert "row 0" in error("records", "orders", "--count", "--type", "NodeDef")


def test_raw_prints_what_protoc_does():
    rng, (_, theirs) = random.Random(0), both("two.All")
    for _ in range(40):
        data = Encoder(rng, odd=False).message(theirs.DESCRIPTOR)
        Path("m").write_bytes(data)
        command = [protoc.get_protoc_path(), "--decode_raw"]
        expected = subprocess.run(command, input=data, capture_output=True, check=True).stdout
        shown = output("show", "--raw", "--all", "m")
        assert re.sub(r"(?m)^ *\d+  ", "", shown) == expected.decode().replace(os.linesep, "\n")


def test_raw_prints_what_is_sound_before_the_fault():
    Path("m").write_bytes(b"\x08\x96\x01" + b"\x12\x09" + b"\x0a\x02ab" + b"\x1a\x03\x00")
    status, text, problem = run("show", "--raw", "m")
    assert (status, text) == (2, ' 0  1: 150\n 3  2 {\n 5    1: "ab"\n')
    assert "field 3 at byte 9 needs 3 bytes, and 1 are left" in problem


@native
@pytest.mark.parametrize("target", ["out.csv", "out.jsonl", "out.parquet"])
def test_an_export_loses_no_unknown_field_and_no_extension(target):
    Path("bus.proto").write_text(
        'syntax = "proto2"; message Bus { optional string id = 1; extensions 2; }'
        "extend Bus { optional string track = 2; }"
    )
    Path("buses").write_bytes(b"\x0a\n\1a\x12\3two\x78\x2a")  # with a new field, 15
    command = "records", "buses", "--proto", "bus.proto", "--type", "Bus", "-o", target

    def written(*options):
        output(*command, *options)
        is_table = target == "out.parquet"
        return str(pq.read_table(target).to_pylist()) if is_table else Path(target).read_text()

    if target == "out.parquet":
        assert "'_unknown': b" in written()
    else:
        assert re.search("row 0: field 15 of Bus .*--drop-unknown", error(*command))
        assert not Path(target).exists()
    for options in (["--drop-unknown"], ["--field", "[track]"]):
        text = written(*options)
        assert ("[track]" in text, "two" in text, "_unknown" in text) == (True, True, False)
