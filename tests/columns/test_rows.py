"""`rows`, `parents`, `json`, `defaults`, `filename` and extensions."""

import gzip
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

import tfwire
from tests.columns import shop
from tests.support.compile import compile_proto
from tfwire import columns

pl = pytest.importorskip("polars")  # it has no build for free-threaded Python

TRANSIT = """
    syntax = "proto2";
    package transit;
    message Feed { optional Header header = 1; repeated Entity entity = 2; }
    message Header { optional uint64 timestamp = 1; optional bytes logo = 2; optional Trip by = 3; }
    message Entity { optional string id = 1; optional Vehicle vehicle = 4; repeated int32 tags=5; }
    message Trip { optional string id = 1; repeated int32 stops = 2; extensions 1000 to 1999; }
    message Vehicle {
      enum Status { INCOMING = 0; STOPPED = 1; MOVING = 2; }
      optional Trip trip = 1;
      optional Status status = 2 [default = MOVING];
      optional float speed = 3 [default = 2];
      optional string label = 4 [default = "bus"];
      optional bool open = 5 [default = true];
      oneof place { int32 stop = 6; string depot = 7; }
    }
    extend Trip { optional string track = 1001; }
"""
TRACES = """
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/struct.proto";
    message Traces { repeated ResourceSpans resource_spans = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
    message Resource { repeated KeyValue attributes = 1; }
    message ScopeSpans { string scope = 1; repeated Span spans = 2; }
    message Span { string name = 5; repeated KeyValue attributes = 9; }
    message KeyValue { string key = 1; AnyValue value = 2; }
    message AnyValue { oneof value { string string_value = 1; Values array_value = 5; } }
    message Values { repeated AnyValue values = 1; }
    message Event { google.protobuf.Struct extra = 1; google.protobuf.Any detail = 2; }
    message Odd { string _unknown = 1; string _filename = 2; }
"""
Feed, traces = compile_proto(TRANSIT, "google").Feed, compile_proto(TRACES, "google")


def table_of(messages, **options):
    payloads = [message.SerializeToString() for message in messages]
    table = pa.table(columns.decode(payloads, type(messages[0]), **options))
    table.validate(full=True)
    assert table.schema == pa.schema(columns.schema(type(messages[0]), **options))
    return table


def random_feed(rng):
    feed = Feed(header={"timestamp": rng.getrandbits(64)} if rng.random() < 0.7 else None)
    for number in range(rng.randrange(6)):
        vehicle = {"label": str(rng.random())} if rng.random() < 0.6 else None
        feed.entity.add(id=str(number), vehicle=vehicle, tags=range(rng.randrange(3)))
    return feed


def test_a_folder_of_feeds_is_a_table_of_vehicles(tmp_path):
    rng, expected = random.Random(1), []
    for number in range(40):
        feed, path = random_feed(rng), tmp_path / f"{number:02}.pb"
        path.write_bytes((gzip.compress if number % 3 else bytes)(feed.SerializeToString()))
        time = feed.header.timestamp if feed.HasField("header") else None
        expected += [
            (time, None, each.id, list(each.tags), each.vehicle.label, str(path))
            for each in feed.entity
            if each.HasField("vehicle")
        ]
    parents = ["header.timestamp", "header.by", "entity.id", "entity.tags"]
    options = {"rows": "entity.vehicle", "parents": parents, "fields": ["label"], "filename": True}
    read = columns.read(tmp_path, Feed, format="message", **options)
    table = pa.table(read)
    assert table.schema == pa.schema(columns.schema(Feed, **options))
    assert table.column_names == [*parents, "label", "_filename"]
    assert pl.DataFrame(read).rows() == expected
    pq.write_table(table, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == table.to_pylist()


def test_a_message_file_has_limits(tmp_path):
    data = gzip.compress(Feed(header={"logo": bytes(5000)}).SerializeToString())
    (tmp_path / "a").write_bytes(data)
    for limit in ("max_record_bytes", "max_decompressed_bytes"):
        with pytest.raises(tfwire.DecodeError, match=f"raise {limit}"):
            list(columns.read(tmp_path, Feed, format="message", **{limit: 100}))
    (tmp_path / "a").write_bytes(data[:-4])
    with pytest.raises(tfwire.DecodeError, match="truncated"):
        list(columns.read(tmp_path, Feed, format="message"))
    with pytest.raises(tfwire.EncodeError, match="one message, and there are none"):
        columns.write(tmp_path / "b", [], Feed, format="message")


def test_a_trace_dump_is_a_table_of_spans():
    value = {"array_value": {"values": [{"string_value": "é"}]}}
    pairs = [{"key": "k", "value": value}]
    scopes = [{"scope": "s"}, {"scope": "t", "spans": [{"name": "a", "attributes": pairs}, {}]}]
    dump = traces.Traces(
        resource_spans=[{}, {"resource": {"attributes": pairs}, "scope_spans": scopes}]
    )
    resource, scope = "resource_spans.resource", "resource_spans.scope_spans.scope"
    first, second = table_of(
        [traces.Traces(), dump],
        rows="resource_spans.scope_spans.spans",
        parents=[resource, scope],
        json=["attributes.value", resource],
    ).to_pylist()
    assert (first["name"], first[scope], second["name"], second[scope]) == ("a", "t", "", "t")
    assert json.loads(first["attributes"][0]["value"]) == value
    assert json.loads(second[resource]) == {"attributes": pairs}


def test_rows_of_a_map_and_of_a_recursive_type():
    table = table_of(shop.ORDERS, rows="extras", parents=["id", "extras"], fields=["name"])
    assert table.to_pylist() == [{"id": 1, "extras": "gift", "name": "bow"}]
    table = table_of(shop.ORDERS, rows="lines", parents=["extras"], fields=[])
    assert [row["extras"][0][0] for row in table.to_pylist()] == ["gift"] * 2
    tree = shop.THEIRS.Tree(n=1, children=[{"n": 2, "children": [{"n": 3}, {"n": 4}]}])
    table = table_of([tree], rows="children.children", parents=["children.n"])
    assert table.to_pydict() == {"children.n": [2, 2], "n": [3, 4], "children": [[], []]}


def test_null_and_bad_payloads_give_no_rows():
    payloads = [None, b"\x12\x05", Feed(entity=[{"id": "a"}]).SerializeToString()]
    with pytest.warns(tfwire.records.DamageWarning, match="row 1 .*gives no rows"):
        table = pa.table(columns.decode(payloads, Feed, rows="entity", on_error="null"))
    assert table["id"].to_pylist() == ["a"]


def test_a_large_parent_makes_small_batches():
    feed = Feed(header={"logo": bytes(1 << 20)}, entity=[{"id": str(n)} for n in range(30)])
    table = table_of([feed], rows="entity", parents=["header"])
    assert table["id"].to_pylist() == [str(n) for n in range(30)]
    assert max(batch.nbytes for batch in table.to_batches()) < 10 << 20


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rows": "entity.id"}, "rows takes the path of a message"),
        ({"rows": "entity.bus"}, "has no field 'bus'"),
        ({"parents": ["header"]}, "parents goes with rows"),
        ({"rows": "header", "parents": ["entity.id"]}, "name 'entity' instead"),
        ({"rows": "entity.vehicle", "parents": ["entity"]}, "holds the rows"),
        ({"rows": "entity", "parents": ["entity.id"]}, "name it in fields"),
        ({"rows": "entity", "parents": ["header", "header.logo"]}, "inside the parent"),
        ({"json": ["header.logo"]}, "json takes the path of a message"),
        ({"json": ["header"], "fields": ["header.logo"]}, "is JSON text"),
        ({"rows": "entity", "unknown": "raise"}, "whole messages"),
    ],
)
def test_paths_that_make_no_table(options, words):
    with pytest.raises(ValueError, match=words):
        columns.schema(Feed, **options)


def test_a_struct_and_an_any_as_json():
    event = traces.Event(extra={"a": [1.5, None]})
    event.detail.Pack(traces.KeyValue(key="k"))
    (row,) = table_of([event], json=["extra", "detail"], unknown="drop").to_pylist()
    expected = json_format.MessageToDict(event, descriptor_pool=traces.DESCRIPTOR.pool)
    assert {name: json.loads(text) for name, text in row.items()} == expected


def test_defaults_fill_all_but_messages_and_oneofs():
    feed = Feed(entity=[{"vehicle": {}}, {"vehicle": {"status": 0, "label": "", "open": False}}])
    table = table_of([feed], rows="entity.vehicle", defaults=True)
    for row, entity in zip(table.to_pylist(), feed.entity, strict=True):
        filled = ("status", "speed", "label", "open")
        expected = {name: getattr(entity.vehicle, name) for name in filled}
        assert row == expected | {"trip": None, "stop": None, "depot": None}
    named = table_of([feed], rows="entity.vehicle", defaults=True, enums="name")
    assert named["status"].to_pylist() == ["MOVING", "INCOMING"]


@pytest.mark.parametrize("runtime", ["tfwire", "google"])
def test_extensions_are_columns(runtime):
    protos = compile_proto(TRANSIT, runtime)
    vehicle = protos.Vehicle(trip={"id": "t"})
    vehicle.trip.Extensions[protos.track] = "4"
    assert table_of([vehicle.trip]).to_pylist() == [
        {"id": "t", "stops": [], "[transit.track]": "4", "_unknown": None}
    ]
    table = table_of([vehicle], fields=["trip.[transit.track]"])
    assert table.to_pylist() == [{"trip": {"[transit.track]": "4"}}]


def test_an_extension_that_googles_pool_learns_later():
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(Feed.DESCRIPTOR.file.serialized_pb)
    Vehicle = message_factory.GetMessageClass(pool.FindMessageTypeByName("transit.Vehicle"))
    vehicle = Vehicle.FromString(b"\x0a\x03\xd0\x3e\x07")  # field 1002 of the trip
    assert table_of([vehicle])["_unknown"].null_count == 0
    cars = {"name": "cars", "number": 1002, "extendee": ".transit.Trip", "type": 5, "label": 1}
    pool.Add(
        descriptor_pb2.FileDescriptorProto(name="x", dependency=["test.proto"], extension=[cars])
    )
    (row,) = table_of([vehicle]).to_pylist()
    assert (row["trip"]["[cars]"], row["_unknown"]) == (7, None)


def test_fields_with_the_names_of_added_columns():
    odd = traces.Odd(_unknown="mine")
    assert table_of([odd]).to_pylist() == [{"_unknown": "mine", "_filename": ""}]
    assert list(columns.encode(table_of([odd]), traces.Odd)) == [odd.SerializeToString()]
    with pytest.raises(tfwire.DecodeError, match=r"field 15.*taken the name"):
        columns.decode([b"\x78\1"], traces.Odd)
    with pytest.raises(ValueError, match="a field is named _filename"):
        columns.schema(traces.Odd, filename=True)
