"""Against confluent-kafka's own serializers, with the registry that it keeps in memory."""

import uuid

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import tfwire
from tests.support.compile import compile_proto
from tfwire import columns

kafka = pytest.importorskip("confluent_kafka")
serdes = pytest.importorskip("confluent_kafka.schema_registry.protobuf")

SCHEMA = """syntax = "proto3"; package shop;
message Click { string user = 1; int64 n = 2; }
message Refund {
  string user = 1; int64 n = 2; map<string, string> notes = 3;
  message Line { string user = 1; int64 n = 2; }
}
""" + "".join(f"message T{n} {{ string user = 1; int64 n = 2; }}" for n in range(2, 70))
OURS, THEIRS = compile_proto(SCHEMA), compile_proto(SCHEMA, "google")
TYPES = {
    "first": (OURS.Click, THEIRS.Click),
    "second": (OURS.Refund, THEIRS.Refund),
    "nested": (OURS.Refund.Line, THEIRS.Refund.Line),
    "an index of two bytes": (OURS.T69, THEIRS.T69),
}
CONTEXT = kafka.serialization.SerializationContext("events", "value")
HEADER = ["_schema_id", "_schema_guid", "_message_indexes"]


@pytest.fixture
def registry():
    return kafka.schema_registry.SchemaRegistryClient.new_client({"url": "mock://"})


def produce(registry, message, guid=False):
    """The payload, and the id or GUID of its schema."""
    seen = []

    def put_header(payload, context, schema):
        seen.append(schema.guid if guid else schema.id)
        return (schema.guid_to_bytes() if guid else schema.id_to_bytes()) + payload

    serializer = serdes.ProtobufSerializer(
        type(message), registry, {"schema.id.serializer": put_header}
    )
    payload = serializer(message, CONTEXT)
    if not guid:
        assert payload == serdes.ProtobufSerializer(type(message), registry)(message, CONTEXT)
    return payload, seen[0]


@pytest.mark.parametrize("guid", [False, True])
@pytest.mark.parametrize("name", TYPES)
def test_both_directions(registry, name, guid):
    ours, theirs = TYPES[name]
    messages = [theirs(user="ann", n=-5), theirs()]
    payloads, (schema, _) = zip(*(produce(registry, each, guid) for each in messages), strict=True)
    table = pa.table(columns.decode([*payloads, None], theirs, confluent=True))
    assert table["n"].to_pylist() == [-5, 0, None]
    written = list(columns.encode(table.slice(0, 2), ours, confluent=schema))
    assert written == list(payloads)
    consume = serdes.ProtobufDeserializer(theirs, schema_registry_client=registry)
    assert [consume(payload, CONTEXT) for payload in written] == messages


def test_another_type_is_a_bad_row(registry):
    messages = [THEIRS.Click(n=1), THEIRS.Refund.Line(n=2), THEIRS.Click(n=3)]
    payloads = [produce(registry, each)[0] for each in messages]
    with pytest.raises(tfwire.DecodeError, match=r"row 1 .*shop\.Refund\.Line .*not shop\.Click"):
        columns.decode(payloads, OURS.Click, confluent=True)
    with pytest.warns(UserWarning, match="Refund.Line"):
        table = pa.table(columns.decode(payloads, OURS.Click, confluent=True, on_error="null"))
    assert table["n"].to_pylist() == [1, None, 3]
    with pytest.raises(tfwire.DecodeError, match=r"another type \(message indexes \[0, 4\]"):
        columns.decode([b"\0\0\0\0\1\4\0\x08"], OURS.Click, confluent=True)


def test_the_caller_gives_the_indexes_of_the_writers_file(registry):
    alone = compile_proto('syntax = "proto3"; message Refund { string user = 1; int64 n = 2; }')
    payload, schema = produce(registry, THEIRS.Refund(n=7))
    table = pa.table(columns.decode([payload], alone.Refund, confluent=[1]))
    assert table["n"].to_pylist() == [7]
    assert list(columns.encode(table, alone.Refund, confluent=(schema, [1]))) == [payload]


def test_headers_split_a_mixed_topic(registry):
    click, number = produce(registry, THEIRS.Click(n=1))
    refund, guid = produce(registry, THEIRS.Refund(n=2), guid=True)
    values = pa.array([b"", click, refund, None, b"\x08\x01", b"\0\xff\xff\xff\xff\0"])[1:]
    headers = pa.table(columns.headers(values))
    assert headers.to_pydict() == {
        "_schema_id": [number, None, None, None, 2**32 - 1],
        "_schema_guid": [None, str(guid), None, None, None],
        "_message_indexes": [[0], [1], None, None, [0]],
    }
    chosen = values.filter(pc.equal(pc.list_element(headers["_message_indexes"], 0), 1))
    table = pa.table(columns.decode(chosen, OURS.Refund, confluent=True, headers=True))
    assert table.column_names == [*HEADER, "user", "n", "notes", "_unknown"]
    assert table.select(HEADER) == headers.slice(1, 1)
    assert pa.table(columns.headers([])).schema == headers.schema


def test_files_keep_the_header(tmp_path):
    path, guid = tmp_path / "topic.bin", uuid.UUID(int=2**127 + 5)
    columns.write(path, pa.table({"n": range(70_000)}), OURS.Refund, confluent=str(guid))
    read = columns.read(path, OURS.Refund, format="delimited", confluent=True, headers=True)
    table = pa.table(read)
    assert table["n"].to_pylist() == list(range(70_000))
    assert table["_schema_guid"].unique().to_pylist() == [str(guid)]


@pytest.mark.parametrize("wrong", [True, -1, 2**32, "7", 1.0, (7, []), (7, [-1]), (7, 1)])
def test_what_is_no_schema_is_refused(wrong):
    with pytest.raises((TypeError, ValueError), match=r"id|indexes"):
        columns.encode(pa.table({"n": [1]}), OURS.Click, confluent=wrong)


def test_headers_go_with_rows_at_a_path():
    schema = 'syntax = "proto3"; message A { repeated B b = 1; } message B { int32 n = 1; }'
    payloads = [b"\0\0\0\0\7\0\n\2\x08\1\n\2\x08\2", b"\0\0\0\0\x09\0\n\2\x08\3"]
    table = columns.decode(
        payloads, compile_proto(schema).A, confluent=True, headers=True, rows="b"
    )
    assert pa.table(table).select(["_schema_id", "n"]).to_pydict() == {
        "_schema_id": [7, 7, 9],
        "n": [1, 2, 3],
    }
