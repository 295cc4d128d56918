"""What tfwire exports reads back to the same messages, as upb sees them.

TFWIRE_SCHEMAS=100 tries that many schemas.
"""

import os
import random

import pytest
from google.protobuf import json_format, struct_pb2, timestamp_pb2, wrappers_pb2

import tfwire
from tests.columns.shop import ORDERS, OURS, THEIRS
from tests.columns.test_random_schemas import normal
from tests.support.compile import compile_proto
from tests.support.random_schemas import random_schema
from tests.tables.files import SUFFIXES, read_back, wire, write

pytestmark = pytest.mark.parametrize("suffix", SUFFIXES)
TEXTS = ["", " ", "=1", "'=1", "''-", "a,b", '"', "a\r\nb\rc\n", "\0\x1b", "\ufeffé", "null", "1"]
VALUES = [
    *TEXTS,
    "[1]",
    '"a"',
    "TRUE",
    "{}",
    "NaN",
    1,
    -0.5,
    True,
    None,
    [],
    [1, "a"],
    {},
    {"a": 1},
]
ODD = """syntax = "proto2";
import "google/protobuf/any.proto"; import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto"; import "google/protobuf/wrappers.proto";
message Text { optional string s = 1; }
message Number { optional int32 n = 1; }
message Nothing {}
message Outer { optional Text text = 1; optional Middle middle = 2; optional Nothing nothing = 3; }
message Middle { optional Number a = 1; optional Number b = 2; }
message Dynamic { optional google.protobuf.Value v = 1; }
message Known {
  optional google.protobuf.Any any = 1; optional google.protobuf.FieldMask mask = 2;
  optional google.protobuf.BytesValue raw = 3; optional google.protobuf.NullValue null = 4;
  optional google.protobuf.Struct struct = 5; optional google.protobuf.DoubleValue real = 6;
}"""


def check(messages, ours, suffix):
    path = write("in", messages)
    assert tfwire.convert(path, f"t.{suffix}", ours, format="delimited") == len(messages)
    assert wire(read_back(f"t.{suffix}", ours, type(messages[0]))) == wire(messages)


def survives_json(message):
    """JSON itself loses the bits of a NaN, and has no form for a string that is not UTF-8."""
    try:
        again = json_format.Parse(
            json_format.MessageToJson(message), type(message)(), False, message.DESCRIPTOR.file.pool
        )
    except (json_format.Error, ValueError, TypeError):
        return False
    return wire([again]) == wire([message])


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFWIRE_SCHEMAS", "6"))))
def test_random_schemas(seed, suffix):
    ours, theirs = random_schema(seed)
    messages = [theirs.FromString(data) for data in normal(random.Random(seed), theirs, 60)]
    messages = list(filter(survives_json, messages))
    assert sum(map(bool, wire(messages))) > 5
    check(messages, ours, suffix)


def test_times_wrappers_and_oneofs(suffix):
    check([*ORDERS, *(THEIRS.Order(card=text) for text in TEXTS)], OURS.Order, suffix)


@pytest.mark.parametrize(
    ("name", "documents"),
    [
        ("Text", [{}, *({"s": text} for text in TEXTS), {}]),
        ("Number", [{}, {"n": 0}, {}]),
        ("Nothing", [{}, {}]),
        ("Dynamic", [{}, *({"v": value} for value in VALUES)]),
        (
            "Outer",
            [{}, {"text": {}}, {"middle": {}}, {"middle": {"b": {}}, "nothing": {}}, {}],
        ),
        (
            "Known",
            [
                {},
                {"any": {}, "mask": "", "raw": "", "null": None, "struct": {}, "real": 0},
                {
                    "any": {"@type": "x/Number", "n": 1},
                    "mask": "aB,c",
                    "raw": "+w==",
                    "real": "-Infinity",
                },
            ],
        ),
    ],
)
def test_absent_empty_and_lookalike_values(name, documents, suffix):
    theirs = getattr(compile_proto(ODD, "google"), name)
    pool = theirs.DESCRIPTOR.file.pool
    messages = [json_format.ParseDict(each, theirs(), False, pool) for each in documents]
    check(messages, getattr(compile_proto(ODD), name), suffix)


def test_a_well_known_type_as_the_row(suffix):
    from tfwire.protobuf import struct_pb2 as structs
    from tfwire.protobuf import timestamp_pb2 as times
    from tfwire.protobuf import wrappers_pb2 as wrappers

    check(
        [json_format.ParseDict(each, struct_pb2.Value()) for each in VALUES], structs.Value, suffix
    )
    check([wrappers_pb2.StringValue(value=text) for text in TEXTS], wrappers.StringValue, suffix)
    check([timestamp_pb2.Timestamp(seconds=n, nanos=n) for n in range(3)], times.Timestamp, suffix)


def test_no_rows_and_the_column_of_file_names(suffix):
    for messages in [], ORDERS:
        path = write("in", messages)
        tfwire.convert(path, f"t.{suffix}", OURS.Order, format="delimited", filename=True)
        assert read_back(f"t.{suffix}", OURS.Order, THEIRS.Order) == messages
