"""Messages come back whole from pandas and from columns of JSON."""

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import tfwire
from tfwire import columns

SOURCE = """
syntax = "proto3";
import "google/protobuf/wrappers.proto";
message Part { string name = 1; map<int32, string> notes = 2; optional uint64 id = 3; }
message Kit {
  map<string, string> labels = 1;
  map<string, int64> counts = 2;
  map<string, Part> named = 3;
  repeated Part parts = 4;
  Part main = 5;
  optional int64 serial = 6;
  google.protobuf.StringValue text = 7;
  repeated google.protobuf.BytesValue blobs = 8;
  google.protobuf.Int64Value total = 9;
}
"""
PART = {"name": "p", "notes": {1: "a", 2: "b"}}
FULL = {
    "labels": {"key": "k", "value": "v"},
    "counts": {"n": 2**60 + 1},
    "named": {"x": PART},
    "parts": [PART, {}],
    "main": PART,
}
TO_PANDAS = {
    "pairs": lambda table: table.to_pandas(),
    "dicts": lambda table: table.to_pandas(maps_as_pydicts="strict"),
    "duckdb": lambda table: duckdb.from_arrow(table).df(),
}


@pytest.fixture
def kit(tmp_path):
    path = tmp_path / "kit.proto"
    path.write_text(SOURCE)
    return tfwire.load_proto(path).Kit


def decoded(messages, **options):
    payloads = [message.SerializeToString() for message in messages]
    return pa.table(columns.decode(payloads, type(messages[0]), **options))


@pytest.mark.parametrize("way", TO_PANDAS)
@pytest.mark.parametrize("rows", [[FULL, {}], [{}], [{}, FULL, FULL]])
def test_maps_at_any_depth_come_back_from_pandas(kit, way, rows):
    messages = [kit(**row) for row in rows]
    frame = TO_PANDAS[way](decoded(messages))
    before = repr(frame.to_dict())
    assert list(map(kit.FromString, columns.encode(frame, kit))) == messages
    assert list(map(kit.FromString, columns.encode([frame[::-1]], kit))) == messages[::-1]
    assert repr(frame.to_dict()) == before


@pytest.mark.parametrize("name", ["text", "blobs"])
def test_json_is_refused_where_encode_would_take_it_for_the_value(kit, name):
    with pytest.raises(ValueError, match=f"{name} is a .*leave it out of json"):
        decoded([kit()], json=[name])


@pytest.mark.parametrize(
    "path, row",
    [
        ("serial", {"serial": -(2**53) - 1}),
        ("total", {"total": {"value": 2**60 + 1}}),
        ("main.id", {"main": {"id": 2**60 + 1}}),
        ("parts.id", {"parts": [{"id": 2**60 + 1}, {}]}),
    ],
)
def test_integers_that_pandas_rounded_are_refused(kit, path, row):
    messages = [kit(**row), kit(main={})]
    table = decoded(messages)
    with pytest.raises(tfwire.EncodeError, match=f"column {path}: .*ArrowDtype"):
        columns.encode(table.to_pandas(), kit)
    exact = table.to_pandas(types_mapper=pd.ArrowDtype)
    assert list(map(kit.FromString, columns.encode(exact, kit))) == messages
