"""`_unknown` holds what a newer writer added, and `encode` puts it back or says why it cannot."""

import copy

import pyarrow as pa
import pytest

import tfwire
from tests.support.compile import compile_proto
from tfwire import columns

SCHEMA = """
    syntax = "proto2";
    message Trip {
        enum Load { EMPTY = 0; FULL = 1; /*NEW CRUSHED = 7; */ }
        message Stop {
            optional string id = 1;
            optional int32 delay = 2;
            /*NEW optional string track = 3; */
        }
        optional string route = 1;
        /*NEW optional int32 line = 2; */
        optional Load load = 3;
        repeated Stop stops = 4;
        map<string, Stop> named = 5;
        optional Stop next = 6;
    }
"""
Old = compile_proto(SCHEMA).Trip
New = compile_proto(SCHEMA.replace("/*NEW", "").replace("*/", ""), "google").Trip

STOPS = [{"id": "alpha", "delay": 1}, {"id": "bravo", "delay": 1, "track": "9b"}, {"id": "charlie"}]
TRIP = {
    "route": "northbound",
    "line": 12,
    "load": "CRUSHED",
    "stops": STOPS,
    "named": {"depot": STOPS[1], "other": STOPS[0]},
    "next": STOPS[1],
}
# What version 1 of the column holds for TRIP. Users keep such values in Parquet files.
STORED = (
    "010a04100c18071230080410031a0ccd8444225c08bce75c275787221001000000f9baaf020200000080007d42"
    "2a0a080112060a041a0239621218080510022a12088fefc8ebcbf1fbcd6812060a041a0239621210080610002a"
    "0a080012060a041a023962"
)


def table_of(*trips, **options):
    return pa.table(
        columns.decode([New(**trip).SerializeToString() for trip in trips], Old, **options)
    )


def encoded_after(edit, trip=TRIP):
    table = table_of({}, trip)
    rows = table.to_pylist()
    edit(rows[1])
    return New.FromString(list(columns.encode(pa.Table.from_pylist(rows, table.schema), Old))[1])


def test_it_is_last_null_without_news_and_holds_no_known_value():
    table = table_of({"route": "a", "stops": STOPS[:1]}, TRIP)
    assert table.column_names[-1] == "_unknown"
    nothing, value = table["_unknown"].to_pylist()
    assert nothing is None and b"9b" in value
    assert not any(word in value for word in [b"northbound", b"alpha", b"bravo", b"depot"])
    assert "_unknown" not in table_of(TRIP, unknown="drop").column_names


def test_a_stored_value_is_still_put_back():
    assert encoded_after(lambda row: row.update(_unknown=bytes.fromhex(STORED))) == New(**TRIP)


def each_stop(**values):
    return lambda row: [stop.update(values) for stop in row["stops"]]


@pytest.mark.parametrize(
    "edit",
    [
        lambda row: row.update(route="south"),
        lambda row: row.update(next=None),
        lambda row: row["stops"][1].update(id="renamed"),
        each_stop(delay=60),
        each_stop(id="hidden"),
    ],
)
def test_edits_to_other_columns_keep_it(edit):
    expected = copy.deepcopy({**TRIP, "stops": [dict(stop) for stop in STOPS]})
    edit(expected)
    assert encoded_after(edit) == New(**expected)


@pytest.mark.parametrize(
    "edit",
    [
        lambda row: row["stops"].reverse(),
        lambda row: row["stops"].pop(0),
        lambda row: row["stops"].clear(),
        lambda row: row["stops"].append({"id": "new"}),
        lambda row: row["stops"].append(row["stops"].pop(0)),
        lambda row: row.update(stops=[*row["stops"][1:], {"id": "new"}]),
        lambda row: (row["stops"].reverse(), each_stop(delay=60)(row)),
        lambda row: row.update(named=[(key + "s", stop) for key, stop in row["named"]]),
    ],
)
def test_items_that_were_moved_are_an_error_with_the_row_and_the_cure(edit):
    with pytest.raises(tfwire.EncodeError, match="set _unknown to null") as caught:
        encoded_after(edit)
    assert caught.value.row == 1 and caught.value.path in ("stops", "named")


@pytest.mark.parametrize("value", [b"\2", b"\1\x0a\1\xff", b"\1\x12\2\x08\x63", b"\1\x0a"])
def test_a_damaged_value_is_refused(value):
    with pytest.raises(tfwire.EncodeError, match="not made by decoding"):
        encoded_after(lambda row: row.update(_unknown=value))


@pytest.mark.parametrize(
    ("trip", "words"),
    [
        ({"line": 1}, "field 2"),
        ({"load": "CRUSHED"}, "the value 7 of load"),
        ({"stops": STOPS}, r"stops\[1\] has field 3"),
    ],
)
def test_raise_names_what_is_unknown(trip, words):
    with pytest.raises(tfwire.DecodeError, match=f"row 1 .*{words}"):
        table_of({}, {"route": "northbound", "next": {"id": "a"}, **trip}, unknown="raise")


@pytest.mark.parametrize("payload", [b"\x08\x01", b"\xca\x3e\0" * 50])
def test_batches_are_sized_by_their_output(payload, tmp_path):
    """One field of a thousand, or 50 empty children: either way few bytes make many values."""
    fields = "".join(f"int64 f{n} = {n};" for n in range(1, 1001))
    (tmp_path / "w.proto").write_text(
        f'syntax = "proto3"; message Item {{ {fields} }}'
        f" message Wide {{ {fields} repeated Item items = 1001; }}"
    )
    cls, count = tfwire.load_proto(tmp_path / "w.proto").Wide, 20_000 // len(payload)
    batches = [pa.record_batch(batch) for batch in columns.decode([payload] * count, cls)]
    assert sum(map(len, batches)) == count
    assert max(batch.nbytes for batch in batches) < 20 << 20


PACKING = (
    SCHEMA.replace('"proto2";', '"proto2"; import "google/protobuf/any.proto";')
    + """
    message Box { repeated google.protobuf.Any items = 1; }
"""
)
old_packing = compile_proto(PACKING)
new_packing = compile_proto(PACKING.replace("/*NEW", "").replace("*/", ""), "google")


def boxed(trip, boxes):
    message = new_packing.Trip(**trip)
    for _ in range(boxes):
        message, inner = new_packing.Box(), message
        message.items.add().Pack(inner)
    return message.SerializeToString()


@pytest.mark.parametrize("boxes", [1, 3])
@pytest.mark.parametrize(
    "news",
    [{"line": 1}, {"load": "CRUSHED"}, {"stops": STOPS}, {"named": {"depot": STOPS[1]}}],
)
def test_json_refuses_an_any_whose_message_it_cannot_keep_whole(news, boxes):
    plain = {"route": "a", "load": "FULL", "next": STOPS[0]}
    payloads, box = [boxed(plain, boxes), boxed(plain | news, boxes)], old_packing.Box
    for unknown in ("keep", "raise"):
        with pytest.raises(tfwire.DecodeError, match=r"row 1 .*items\[0\].*/Trip.* `json`"):
            pa.table(columns.decode(payloads, box, json=["items"], unknown=unknown))
    assert list(columns.encode(pa.table(columns.decode(payloads, box)), box)) == payloads
    dropped = pa.table(columns.decode(payloads, box, json=["items"], unknown="drop"))
    assert len(dropped) == 2 and next(iter(columns.encode(dropped, box))) == payloads[0]
