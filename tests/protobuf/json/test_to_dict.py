"""`to_dict` gives what a walk over upb's `ListFields` gives."""

import copy
import gc
import pickle
import struct
from datetime import UTC, datetime, timedelta, timezone

import pytest
from google.protobuf import json_format as google_json
from hypothesis import given
from hypothesis import strategies as st

import tfwire
from tests.protobuf.json.schemas import (
    GOOGLE_POOL,
    PLAIN_TYPES,
    Known,
    Three,
    known_document,
    random_message,
)
from tests.support.generate import nest, rngs
from tests.support.google import google_class
from tests.support.oddities import normal_message, with_oddities_everywhere
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto
from tfwire.protobuf.duration import NanoTimedelta
from tfwire.protobuf.json_format import MessageToDict
from tfwire.protobuf.timestamp import NanoDatetime

each_type = pytest.mark.parametrize("cls", PLAIN_TYPES, ids=lambda cls: cls.DESCRIPTOR.full_name)
options = st.fixed_dictionaries(
    {"enums": st.sampled_from(["number", "name"]), "defaults": st.booleans()}
)


def walk(message, enums="number", defaults=False):
    """The expected value for a upb message, with a time as its class and its nanoseconds."""

    def element(field, value):
        if field.message_type:
            return walk(value, enums, defaults)
        if field.enum_type and enums == "name":
            named = [each.name for each in field.enum_type.values if each.number == value]
            return named[0] if named else str(value)
        return value

    def whole(field, value):
        if field.message_type and field.message_type.GetOptions().map_entry:
            return {key: element(field.message_type.fields[1], value[key]) for key in value}
        if field.is_repeated:
            return [element(field, item) for item in value]
        return element(field, value)

    of, fields = message.DESCRIPTOR, dict(message.ListFields())
    if of.full_name in ("google.protobuf.Timestamp", "google.protobuf.Duration"):
        return datetime if of.name == "Timestamp" else timedelta, message.ToNanoseconds()
    if of.file.name == "google/protobuf/struct.proto":
        return google_json.MessageToDict(message)
    if of.file.name == "google/protobuf/wrappers.proto":
        return message.value
    for field in of.fields if defaults else ():
        is_choice = field.containing_oneof and len(field.containing_oneof.fields) > 1
        if field.is_repeated or not (field.message_type or is_choice):
            fields.setdefault(field, getattr(message, field.name))
    return {
        f"[{f.full_name}]" if f.is_extension else f.name: whole(f, v) for f, v in fields.items()
    }


def exact(value):
    """A form in which 1, 1.0 and True differ, as 0.0 and -0.0 do, and NaN equals itself."""
    if type(value) is dict:
        return {exact(key): exact(item) for key, item in value.items()}
    if type(value) is list:
        return [exact(item) for item in value]
    if isinstance(value, datetime):
        span = datetime.combine(value, value.timetz()) - datetime(1970, 1, 1, tzinfo=UTC)
        return datetime, exact(span)[1] + getattr(value, "nanosecond", 0)
    if isinstance(value, timedelta):
        micros = (value.days * 86400 + value.seconds) * 10**6 + value.microseconds
        return timedelta, micros * 1000 + getattr(value, "nanoseconds", 0)
    return value if type(value) is tuple else repr(value)


def check(cls, data, **options):
    twin = google_class(cls).FromString(data)
    # Parsed once more, since upb lists a packed extension that it read as empty.
    expected = exact(walk(twin.FromString(twin.SerializePartialToString()), **options))
    assert exact(tfwire.to_dict(cls.FromString(data), **options)) == expected


@each_type
@given(rngs, options)
def test_random_messages(cls, rng, options):
    check(cls, random_message(rng, cls).SerializePartialToString(), **options)


@pytest.mark.parametrize("cls", PLAIN_TYPES[:3], ids=lambda cls: cls.DESCRIPTOR.full_name)
@given(rngs)
def test_bytes_in_any_shape(cls, rng):
    twin = google_class(cls)
    check(cls, with_oddities_everywhere(rng, twin.DESCRIPTOR, normal_message(rng, twin)))


@given(rngs, options)
def test_well_known_types(rng, options):
    twin = google_class(Known)()
    google_json.ParseDict(known_document(rng), twin, descriptor_pool=GOOGLE_POOL)
    check(Known, twin.SerializeToString(), **options)


@pytest.mark.parametrize("text", ["x" * 2000, "é" * 2000])
def test_long_strings_at_the_root_and_below(text):
    fields = {"name": text, "package": "a" + text, "message_type": [{"name": "b" + text}]}
    twin = google_class(FileDescriptorProto)(**fields)
    message = FileDescriptorProto.FromString(twin.SerializeToString())
    for _ in range(2):
        assert tfwire.to_dict(message) == walk(twin)
        assert MessageToDict(message) == google_json.MessageToDict(twin)
        message.name = twin.name = "c" + text


def test_a_long_string_that_is_not_utf8():
    message = FileDescriptorProto.FromString(b"\x0a\x80\x10" + b"\xff" * 2048)
    assert tfwire.to_dict(message) == {"name": b"\xff" * 2048}


def test_an_edited_message_a_child_and_a_stub():
    message = Three.FromString(
        Three(leaf={"id": 1}, leaves=[{"name": "é" * 300}]).SerializeToString()
    )
    assert tfwire.to_dict(message.leaves[0]) == {"name": "é" * 300}
    assert tfwire.to_dict(message.one_message) == {}
    message.leaf.id = 2
    assert tfwire.to_dict(message) == {"leaf": {"id": 2}, "leaves": [{"name": "é" * 300}]}
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("name", "seconds", "nanos"),
    [
        ("time", 253402300800, 1),
        ("time", -62135596801, 1),
        ("time", 1, -1),
        ("time", -(2**63), 10**9),
        ("span", 315576000001, 1),
        ("span", 1, -1),
        ("span", -(2**63), -(2**31)),
    ],
)
def test_a_time_that_is_not_valid_stays_a_dict(name, seconds, nanos):
    fields = {name: {"seconds": seconds, "nanos": nanos}}
    assert tfwire.to_dict(Known(**fields)) == fields


def test_only_a_time_with_nanoseconds_is_of_a_subclass():
    whole = tfwire.to_dict(Known(time={"nanos": 1000}, span={"nanos": -1000}))
    assert [type(each) for each in whole.values()] == [datetime, timedelta]
    assert tfwire.to_dict(Known(time={"nanos": 1001}, span={"nanos": -1})) == {
        "time": NanoDatetime(1970, 1, 1, 0, 0, 0, 1, UTC, nanosecond=1),
        "span": NanoTimedelta(microseconds=-1, nanoseconds=999),
    }


@pytest.mark.parametrize("start", [datetime(2020, 1, 2, tzinfo=UTC), timedelta(0), timedelta(-3)])
def test_nanoseconds_count(start):
    tick = NanoTimedelta(nanoseconds=1)
    time = tick + start
    assert exact(time)[1] == exact(start)[1] + 1
    assert -tick + start < start < time < time + tick
    assert time != start and start != time and time != "text" and time
    assert time - start == tick == abs(start - time) == -(start - time)
    assert len({time, start, time - tick, tick + start}) == 2
    pickles = [pickle.loads(pickle.dumps(time, protocol)) for protocol in range(6)]
    for twin in copy.copy(time), copy.deepcopy(time), *pickles:
        assert (type(twin), exact(twin)) == (type(time), exact(time))


def test_a_datetime_keeps_its_nanosecond_in_another_zone():
    time = NanoDatetime(2020, 1, 2, tzinfo=UTC, nanosecond=7)
    assert time.astimezone(timezone(timedelta(hours=2))) == time
    assert time.replace(year=2021).nanosecond == 7
    with pytest.raises(ValueError, match="999"):
        time.replace(nanosecond=1000)


def test_wrong_arguments():
    with pytest.raises(ValueError, match="'number' or 'name'"):
        tfwire.to_dict(Three(), enums="names")
    for wrong in Three, google_class(Three)(), {}:
        with pytest.raises(TypeError, match="expected a tfwire message"):
            tfwire.to_dict(wrong)


@pytest.mark.skipif(tfwire.backend != "rust", reason="the fallback stops at the recursion limit")
def test_any_depth():
    values = tfwire.to_dict(Known.FromString(nest(50_000, 22), max_depth=50_000))
    for _ in range(50_000):
        values = values["child"]
    assert values == {}


@given(rngs)
def test_floats_in_json_are_rounded_as_googles_are(rng):
    data = Three(packed_float=struct.unpack("200f", rng.randbytes(800))).SerializeToString()
    expected = google_json.MessageToDict(google_class(Three).FromString(data))
    assert exact(MessageToDict(Three.FromString(data))) == exact(expected)
