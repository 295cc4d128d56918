"""`from_dict` makes the message that google's constructor makes, and undoes `to_dict`."""

import dataclasses
import enum
import random
import re
from collections import OrderedDict, UserDict
from datetime import datetime, timedelta, timezone

import numpy as np
import pydantic
import pytest
from google.protobuf import json_format as theirs

import tfwire
from tests.protobuf.json.schemas import (
    GOOGLE_POOL,
    PLAIN_TYPES,
    Known,
    Three,
    Two,
    known_document,
    random_message,
)
from tests.support.compare import assert_same
from tests.support.compile import compile_proto
from tests.support.generate import arguments
from tests.support.google import google_class
from tests.support.oddities import normal_message, with_oddities_everywhere
from tfwire.protobuf import struct_pb2
from tfwire.protobuf.duration import NanoTimedelta
from tfwire.protobuf.timestamp import NanoDatetime

Order = compile_proto("""
    syntax = "proto3"; package shop;
    import "google/protobuf/duration.proto"; import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
    enum Side { NONE = 0; BUY = 1; SELL = 2; }
    message Order {
      int32 id = 1; repeated Side sides = 2; repeated Order parts = 3; map<int32, Order> by_id = 4;
      google.protobuf.Timestamp at = 5; google.protobuf.Duration wait = 6;
      google.protobuf.Value extra = 7; google.protobuf.Int32Value limit = 8; bytes blob = 9;
      oneof pay { string card = 10; google.protobuf.Value note = 11; int32 cash = 12; }
      repeated string tags = 13;
    }
""").Order
Old = compile_proto("""
    syntax = "proto2"; package old;
    message Old {
      optional string text = 1; map<string, string> names = 2;
      repeated group Part = 3 { required int32 n = 4; }
      optional Bag bag = 5; extensions 10 to 20;
    }
    message Bag { option message_set_wire_format = true; extensions 4 to max; }
    extend Old { repeated sint32 marks = 10; }
    extend Bag { optional Old item = 1000; }
""").Old


class Side(enum.Enum):
    BY_NUMBER = 1
    BY_NAME = "SELL"


@pytest.mark.parametrize("cls", [Two, Three])
def test_it_makes_what_googles_constructor_makes(cls):
    rng, twin = random.Random(1), google_class(cls)
    for _ in range(100):
        expected = twin(**arguments(rng, twin.DESCRIPTOR))
        message = cls.FromString(expected.SerializePartialToString())
        values = tfwire.to_dict(message, enums=rng.choice(["name", "number"]))
        shuffled = dict(rng.sample(list(values.items()), len(values)))
        assert_same(tfwire.from_dict(cls, shuffled), expected)


def known_fields(twin, data):
    """What upb keeps of `data`, less unknown fields."""
    message = twin.FromString(data)
    message.DiscardUnknownFields()
    return twin.FromString(message.SerializePartialToString())


def assert_same_fields(ours, theirs):
    """upb writes extensions in the order in which they came, which a dict does not keep."""
    got = type(theirs).FromString(ours.SerializePartialToString())
    assert got.SerializePartialToString(deterministic=True) == theirs.SerializePartialToString(
        deterministic=True
    )


@pytest.mark.parametrize("enums", ["number", "name"])
@pytest.mark.parametrize("cls", PLAIN_TYPES, ids=lambda cls: cls.DESCRIPTOR.full_name)
def test_random_messages_come_back(cls, enums):
    rng, twin = random.Random(3), google_class(cls)
    for _ in range(30):
        data = random_message(rng, cls).SerializePartialToString()
        values = tfwire.to_dict(cls.FromString(data), enums=enums)
        assert_same_fields(tfwire.from_dict(cls, values), known_fields(twin, data))


@pytest.mark.parametrize("cls", PLAIN_TYPES[:3], ids=lambda cls: cls.DESCRIPTOR.full_name)
def test_bytes_in_any_shape_come_back(cls):
    rng, twin = random.Random(4), google_class(cls)
    for _ in range(40):
        data = with_oddities_everywhere(rng, twin.DESCRIPTOR, normal_message(rng, twin))
        values = tfwire.to_dict(cls.FromString(data))
        assert_same_fields(tfwire.from_dict(cls, values), known_fields(twin, data))


def set_defaults(message):
    """Sets each scalar of a upb message that is no choice of a oneof, at every level."""
    for field, value in message.ListFields():
        of = field.message_type
        if of and of.GetOptions().map_entry:
            children = value.values() if of.fields[1].message_type else ()
        else:
            children = () if not of else value if field.is_repeated else [value]
        for child in children:
            set_defaults(child)
    for field in message.DESCRIPTOR.fields:
        is_choice = field.containing_oneof and len(field.containing_oneof.fields) > 1
        if not (field.is_repeated or field.message_type or is_choice):
            setattr(message, field.name, getattr(message, field.name))


@pytest.mark.parametrize("enums", ["number", "name"])
@pytest.mark.parametrize("cls", [Two, Three])
def test_defaults_come_back_as_fields_that_are_set(cls, enums):
    rng, twin = random.Random(5), google_class(cls)
    for _ in range(20):
        data = random_message(rng, cls).SerializePartialToString()
        values = tfwire.to_dict(cls.FromString(data), enums=enums, defaults=True)
        expected = known_fields(twin, data)
        set_defaults(expected)
        assert_same_fields(tfwire.from_dict(cls, values), expected)


def test_times_come_back_to_the_nanosecond_even_if_not_valid():
    rng = random.Random(6)
    edges = [0, 1, -1, -62135596800, 253402300799, 315576000000, -315576000000, 2**63 - 1]
    for _ in range(500):
        seconds = rng.choice([*edges, rng.randrange(-(10**10), 10**10)])
        nanos = rng.choice([0, 1, 1000, 10**9 - 1, 10**9, rng.randrange(10**9)])
        time = {"seconds": seconds, "nanos": nanos * rng.choice([1, -1])}
        expected = google_class(Order)(at=time, wait=time)
        values = tfwire.to_dict(Order.FromString(expected.SerializeToString()))
        assert_same(tfwire.from_dict(Order, values), expected)


def test_a_pydantic_model_keeps_nanoseconds():
    model = pydantic.create_model("Model", at=datetime, wait=timedelta, limit=(int | None, None))
    expected = google_class(Order)(at={"seconds": 5, "nanos": 1}, wait={"nanos": -1})
    values = tfwire.to_dict(Order.FromString(expected.SerializeToString()))
    assert_same(tfwire.from_dict(Order, model(**values).model_dump()), expected)


def test_well_known_types_come_back():
    rng = random.Random(2)
    for _ in range(200):
        twin = google_class(Known)()
        theirs.ParseDict(known_document(rng), twin, descriptor_pool=GOOGLE_POOL)
        values = tfwire.to_dict(Known.FromString(twin.SerializePartialToString()))
        assert_same(tfwire.from_dict(Known, values), twin)


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ({"sides": (*Side, "7", "BUY", np.int8(2))}, {"sides": [1, 2, 7, 1, 2]}),
        ({"sides": np.array([1, 2]), "tags": {"a"}}, {"sides": [1, 2], "tags": ["a"]}),
        ({"id": None, "at": None, "parts": None, "limit": None}, {}),
        ({"limit": 0}, {"limit": {}}),
        ({"extra": None}, {"extra": {"null_value": 0}}),
        ({"extra": 2**60}, {"extra": {"number_value": 2.0**60}}),
        ({"extra": Side.BY_NAME}, {"extra": {"string_value": "SELL"}}),
        ({"card": "x", "note": None, "cash": None}, {"card": "x"}),
        ({"note": None, "cash": 0}, {"cash": 0}),
        ({"blob": bytearray(b"x" * 20_000)}, {"blob": b"x" * 20_000}),
        (OrderedDict(by_id=UserDict({1: Order(id=2)})), {"by_id": {1: {"id": 2}}}),
        ({"at": datetime(1970, 1, 2)}, {"at": {"seconds": 86_400}}),
        ({"at": datetime(1970, 1, 1, 1, tzinfo=timezone(timedelta(hours=1)))}, {"at": {}}),
        ({"at": {"seconds": 2**60}}, {"at": {"seconds": 2**60}}),
        (
            {"at": NanoDatetime(1969, 12, 31, 23, 59, 59, 1, nanosecond=2)},
            {"at": {"seconds": -1, "nanos": 1002}},
        ),
        ({"wait": timedelta(seconds=-1.5)}, {"wait": {"seconds": -1, "nanos": -500_000_000}}),
        ({"wait": NanoTimedelta(microseconds=-1, nanoseconds=1)}, {"wait": {"nanos": -999}}),
    ],
)
def test_values_as_other_libraries_give_them(values, fields):
    assert_same(tfwire.from_dict(Order, values), google_class(Order)(**fields))


def test_a_dataclass():
    part = dataclasses.make_dataclass("Part", ["id", "sides", "parts"])
    values = dataclasses.asdict(part(1, (Side.BY_NAME,), (part(2, (), None),)))
    expected = google_class(Order)(id=1, sides=[2], parts=[{"id": 2}])
    assert_same(tfwire.from_dict(Order, values), expected)


def test_a_well_known_root():
    expected = google_class(struct_pb2.Struct)()
    expected.update({"fields": [1, None, {}]})
    assert_same(tfwire.from_dict(struct_pb2.Struct, {"fields": (1, None, {})}), expected)


def test_proto2():
    values = {"text": b"\xff", "part": [{}], "bag": {"[old.item]": {}}, "[old.marks]": [-1]}
    data = bytes.fromhex("0a01ff 1b1c 2a07 0b10e8071a000c 5001")
    assert tfwire.from_dict(Old, values).SerializePartialToString() == data
    assert tfwire.to_dict(Old.FromString(data)) == values


@pytest.mark.parametrize(
    ("values", "kind", "text"),
    [
        ([], TypeError, "Order: expected a dict, not list"),
        ({1: 1}, TypeError, "a field's name is a str, not int"),
        ({"pay": 1}, ValueError, 'has no "pay" field'),
        ({"parts": [{}, {"new": None}]}, ValueError, "inside parts[1]: Protocol message shop."),
        ({"by_id": {3: {"id": 2**31}}}, ValueError, 'inside by_id["3"].id: Value out of range'),
        ({"parts": [None]}, TypeError, "inside parts[0]: expected a dict, not NoneType"),
        ({"sides": [1, "HOLD"]}, ValueError, 'inside sides[1]: unknown enum label "HOLD"'),
        ({"tags": "ab"}, TypeError, "inside tags: expected a list, not str"),
        ({"tags": ["\ud83d"]}, ValueError, "inside tags[0]: "),
        ({"card": b"\xff"}, ValueError, "inside card: "),
        ({"id": 1.5}, TypeError, "inside id: "),
        ({"at": "2020"}, TypeError, "inside at: expected a datetime, not str"),
        ({"extra": {"a": [2**53 + 1]}}, ValueError, 'inside extra["a"][0]: a Value holds a double'),
        ({"extra": b"x"}, TypeError, "inside extra: expected a dict, list"),
        ({"card": "", "cash": 1}, ValueError, '"card" and "cash" are both in the oneof "pay"'),
    ],
)
def test_an_error_gives_the_path(values, kind, text):
    with pytest.raises(kind, match=re.escape(text)):
        tfwire.from_dict(Order, values)


def test_values_that_hold_themselves():
    order, items = {}, []
    order["parts"] = [order, order]
    items.append(items)
    for values in order, {"extra": items}:
        with pytest.raises(RecursionError):
            tfwire.from_dict(Order, values)
