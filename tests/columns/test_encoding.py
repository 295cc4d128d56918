"""What `encode` makes of extensions, JSON, floats, long values and columns that are no field."""

import math

import pyarrow as pa
import pytest
from google.protobuf import json_format

import tfwire
from tests.columns import shop
from tests.support.compile import compile_proto
from tfwire import columns
from tfwire.columns._encode import encoded

TEXT = """
    syntax = "proto2";
    package enc;
    import "google/protobuf/any.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/wrappers.proto";
    message Leaf { optional int32 n = 1; }
    message Old { optional int32 n = 1; repeated Leaf leaves = 20; }
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    message Root {
      optional int32 n = 1;
      optional float ratio = 2;
      optional google.protobuf.Struct facts = 3;
      optional google.protobuf.Any any = 4;
      optional google.protobuf.StringValue note = 5;
      optional google.protobuf.Int32Value count = 6;
      optional Set set = 7;
      repeated group Part = 8 { optional string name = 1; }
      extensions 10 to 19;
      repeated Leaf leaves = 20;
      repeated double reals = 21 [packed = true];
      optional bytes blob = 536870911;
    }
    extend Root { optional int32 low = 10; repeated string high = 15; optional Leaf middle = 12; }
    extend Set { optional Leaf first = 5; optional Leaf second = 100000; }
"""
OURS, THEIRS = compile_proto(TEXT), compile_proto(TEXT, "google")


def encode(table, cls=OURS.Root):
    return list(columns.encode(pa.table(table), cls))


def written(*messages):
    return [message.SerializeToString(deterministic=True) for message in messages]


def test_extensions_come_in_the_order_of_upb():
    root, find = THEIRS.Root(n=1, leaves=[{}]), THEIRS.DESCRIPTOR.extensions_by_name
    root.Extensions[find["low"]] = 0
    root.Extensions[find["high"]].extend(["a", "b"])
    root.Extensions[find["middle"]].n = 3
    root.set.Extensions[find["first"]].n = 4
    root.set.Extensions[find["second"]].n = 5
    row = {"[enc.middle]": {"n": 3}, "[enc.low]": 0, "[enc.high]": ["a", "b"], "n": 1}
    row |= {"set": {"[enc.first]": {"n": 4}, "[enc.second]": {"n": 5}}, "leaves": [b""]}
    assert encode(pa.Table.from_pylist([row])) == written(root)
    assert encode(columns.decode(written(root), OURS.Root)) == written(root)


def test_text_for_a_message_is_json():
    texts = {
        "facts": '{"b": [1, null], "a": {"c": "é"}}',
        "any": '{"@type": "type.googleapis.com/enc.Leaf", "n": 2}',
        "count": "5",
    }
    root = THEIRS.Root(note={"value": '"x"'}, leaves=[{"n": 1}, {}])
    for name, text in texts.items():
        json_format.Parse(text, getattr(root, name), descriptor_pool=THEIRS.DESCRIPTOR.pool)
    row = texts | {"note": '"x"', "leaves": ['{"n": 1}', "{}"]}
    assert encode(pa.Table.from_pylist([row, {}])) == written(root, THEIRS.Root())


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"leaves": [[], ["{}", '{"n": "x"}']]}, r"leaves\[1\].n, row 1: .* JSON of enc.Leaf"),
        ({"any": [None, '{"@type": "a/b.C"}']}, "any.*, row 1: .*b.C.* load its schema"),
        ({"ratio": [1.0, 3.5e38]}, "ratio, row 1: the value does not fit float"),
        ({"_unknown": [None, b"junk"]}, "_unknown, row 1: "),
        ({"_unknown": [None, 1]}, "_unknown, row 1: "),
        ({"leaves": [[{"_filename": "a"}]]}, "leaves._filename: .* no such field"),
    ],
)
def test_a_refusal_says_where(table, words):
    with pytest.raises(tfwire.EncodeError, match=words):
        encode(table)


def test_the_first_bad_row_is_named_whatever_its_column():
    table = {"n": [1] * 700 + [2**40], "ratio": [0.0] * 613 + [1e300] * 88}
    with pytest.raises(tfwire.EncodeError, match="ratio, row 613"):
        encode(table)


def test_a_character_that_is_cut_between_rows_is_not_text():
    with pytest.raises(tfwire.EncodeError, match=r"row 1: .* not UTF-8"):
        encode({"card": [b"a", b"\xc3", b"\xa9"]}, shop.OURS.Order)


def test_a_double_rounds_into_a_float():
    values = [0.1, -0.0, 1e-50, 2.0**24 + 1, 3.4028235e38, -math.inf, math.nan]
    assert encode({"ratio": values}) == written(*(THEIRS.Root(ratio=each) for each in values))


def test_lengths_at_every_boundary():
    sizes = [0, 15, 16, 17, 32, 33, 64, 65, 127, 128, 129, 2**14 - 1, 2**14, 2**21, 1]
    rows = [
        {"blob": b"x" * n, "part": [{"name": "y" * n}], "reals": [0.5] * (n // 8)} for n in sizes
    ]
    expected = written(*(THEIRS.Root(**row) for row in rows))
    for end in range(1, len(rows) + 1):
        assert encode(pa.Table.from_pylist(rows[:end])) == expected[:end]


def test_unknown_fields_go_back_after_an_edit():
    roots = [THEIRS.Root(n=1), THEIRS.Root(n=2, blob=b"new"), THEIRS.Root(n=3)]
    table = pa.table(columns.decode(written(*roots), OURS.Old)).set_column(0, "n", [[7, 7, 7]])
    for root in roots:
        root.n = 7
    assert encode(table, OURS.Old) == written(*roots)


def test_the_columns_of_a_rows_origin_are_left_out():
    origin = {
        "_filename": ["a"],
        "_schema_id": [1],
        "_schema_guid": [None],
        "_message_indexes": [[0]],
    }
    assert encode(origin | {"n": [1]}) == written(THEIRS.Root(n=1))


def test_a_prefix_goes_before_each_payload_but_a_null():
    payloads = [None, *shop.PAYLOADS, None]
    batches = encoded(columns.decode(payloads, shop.OURS.Order), shop.OURS.Order, 1, 7)
    expected = [None, *(b"\0\0\0\0\7\2\2" + each for each in shop.PAYLOADS), None]
    assert [each for batch in batches for each in batch._payloads()] == expected
