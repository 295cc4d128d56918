"""`tfwire convert` on many messages: its options, its pipes, and what it refuses."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfwire
from tests.support.command import error, output, run
from tests.support.compile import compile_proto
from tests.tables.files import native, read, write

pytestmark = native
each_table = pytest.mark.parametrize("table", ["t.parquet", "t.csv", "t.jsonl"])
TEXT = """syntax = "proto2"; import "google/protobuf/timestamp.proto";
message Feed {
  enum Kind { BUS = 0; TRAM = 1; }
  message Header { optional uint32 version = 1; optional google.protobuf.Timestamp at = 2; }
  message Vehicle {
    optional float speed = 1; optional Kind kind = 2; optional int32 seats = 3 [default = 40];
  }
  message Entity { optional string id = 1; optional Vehicle vehicle = 2; }
  optional Header header = 1; repeated Entity entity = 2; map<string, Vehicle> depot = 3;
}"""
Feed = compile_proto(TEXT, "google").Feed
TYPE = "--proto", "feed.proto", "--type", "Feed"
FEEDS = [
    Feed(
        header={"version": n, "at": {"seconds": 1, "nanos": 2003}},
        entity=[{"id": f"v{n}", "vehicle": {"speed": 8.5, "kind": "TRAM"}}, {"id": "alert"}],
        depot={"north": {"seats": n}},
    )
    for n in (1, 2)
]


@pytest.fixture(autouse=True)
def _feeds(_folder):
    Path("feed.proto").write_text(TEXT)
    Path("feeds").mkdir()
    for number, feed in enumerate(FEEDS):
        Path(f"feeds/{number}.pb").write_bytes(feed.SerializeToString())


def rows(table, *options, source="feeds"):
    """The cells that are not missing, as text."""
    assert output("convert", source, table, *TYPE, *options) == ""
    lines = Path(table).read_text("utf-8").splitlines() if table != "t.parquet" else []
    found = {
        "t.parquet": lambda: pq.read_table(table).to_pylist(),
        "t.csv": lambda: csv.DictReader(lines),
        "t.jsonl": lambda: map(json.loads, lines),
    }[table]()
    return [{k: str(v) for k, v in row.items() if v not in (None, "")} for row in found]


@each_table
def test_rows_parents_and_file_names(table):
    options = "--rows", "entity.vehicle", "--parent", "header.version", "--parent", "entity.id"
    assert rows(table, *options, "--filename") == [
        {"header.version": str(n), "entity.id": f"v{n}", "speed": "8.5", "kind": "TRAM"}
        | {"_filename": str(Path("feeds", f"{n - 1}.pb"))}
        for n in (1, 2)
    ]
    assert rows(table, "--rows", "depot", "--parent", "depot")[1] == {
        "depot": "north",
        "seats": "2",
    }


@each_table
def test_fields_defaults_and_enums(table):
    options = "--rows", "entity.vehicle", "--field", "kind", "--field", "seats"
    assert (
        rows(table, *options, "--defaults", "--enums", "number", source="feeds/*.pb")
        == [{"kind": "1", "seats": "40"}] * 2
    )


@each_table
def test_json_and_the_unit_of_time(table):
    found = rows(table, "--rows", "entity", "--json", "vehicle")[0]["vehicle"]
    assert json.loads(found.replace("'", '"')) == {"speed": 8.5, "kind": "TRAM"}
    for unit, nanos in ("ns", 2003), ("us", 2000):
        output("convert", "feeds", table, *TYPE, "--time-unit", unit)
        output("convert", table, "back", *TYPE, "--to", "delimited")
        assert read("back", Feed)[0].header.at.nanos == nanos


@each_table
def test_confluent_headers(table):
    output("convert", "feeds", "topic", *TYPE, "--to", "be32", "--schema-id", 7)
    assert Path("topic").read_bytes()[4:].startswith(b"\0\0\0\0\7\0" + FEEDS[0].SerializeToString())
    options = "--from", "be32", "--confluent", "--headers", "--rows", "depot"
    assert rows(table, *options, source="topic")[0] == {
        "_schema_id": "7",
        "_message_indexes": "[0]",
        "seats": "1",
    }
    assert "another type" in error(
        "convert", "topic", table, *TYPE, *options, "--message-indexes", 1
    )


@each_table
def test_a_failure_leaves_the_old_file(table):
    write("many", FEEDS)
    Path("many").write_bytes(Path("many").read_bytes() + b"\2\x0a\x05")
    Path(table).write_text("old")
    before = sorted(Path().iterdir())
    command = "convert", "many", table, *TYPE, "--from", "delimited"
    assert "many: row 2" in error(*command)
    assert (Path(table).read_text(), sorted(Path().iterdir())) == ("old", before)
    status, _, warning = run(*command, "--on-error", "null")
    assert status == 0 and "row 2" in warning
    assert run("convert", table, "back", *TYPE, "--to", "delimited", "--skip-bad")[0] == 0
    assert read("back", Feed) == FEEDS


@pytest.mark.parametrize("to", ["parquet", "csv", "jsonl", "delimited", "tfrecord", "grpc"])
def test_a_pipeline(to):
    command = [sys.executable, "-m", "tfwire", "convert", "-", "-", *TYPE, "--to"]
    data = Path(write("many", FEEDS)).read_bytes()
    middle = subprocess.check_output([*command, to, "--compression", "gzip"], input=data)
    Path("back").write_bytes(subprocess.check_output([*command, "delimited"], input=middle))
    assert read("back", Feed) == FEEDS


@pytest.mark.parametrize("target", ["one.pb", "one.json", "one.pbtxt", "-"])
def test_many_messages_do_not_fit_a_format_of_one(target):
    for source in "feeds", write("many", FEEDS):
        assert "--to delimited" in error("convert", source, target, *TYPE)
        assert not Path(target).exists()


def test_one_message_goes_through_a_table_and_text():
    source = "feeds/0.pb"
    for target in "a.csv", "a.pbtxt", "a.parquet", "a.json", "a.jsonl.gz", "a.tfrecord", "a.pb":
        output("convert", source, source := target, *TYPE)
    assert Feed.FromString(Path("a.pb").read_bytes()) == FEEDS[0]


def test_no_input_is_replaced():
    output("convert", "feeds", "feeds/all.csv", *TYPE)
    before = Path("feeds/all.csv").read_bytes()
    assert "this is an input" in error("convert", "feeds", Path("feeds/all.csv"), *TYPE)
    with open("feeds/all.csv", "rb") as file, pytest.raises(tfwire.Error, match="input"):
        tfwire.convert(file, "feeds/../feeds/all.csv", Feed)
    assert Path("feeds/all.csv").read_bytes() == before


def test_mistakes():
    assert "are for a table" in error("convert", "feeds", "x.pb", *TYPE, "--rows", "entity")
    assert "--type" in error("convert", "feeds/0.pb", "feeds/1.pb", "x.csv")
    output("convert", "feeds", "all.tfrecord", *TYPE)
    assert "--type" in error("convert", "all.tfrecord", "x.csv")
    assert "must end in .parquet" in error("convert", "feeds", "x.tsv", *TYPE)
    pq.write_table(pa.table({"colour": ["red"], "header": [{"version": 1}]}), "t.parquet")
    assert "colour" in error("convert", "t.parquet", "-", *TYPE)
    assert "version: 1" in output("convert", "t.parquet", "-", *TYPE, "--allow-unknown-field")
