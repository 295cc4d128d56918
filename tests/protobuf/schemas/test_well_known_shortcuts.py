"""The common calls on well-known types, and the unusual ones beside them, do what upb's do."""

import inspect
from collections import OrderedDict
from datetime import UTC, datetime, timedelta, timezone
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.protobuf.schemas.test_well_known_types import types
from tfwire.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tfwire.protobuf.message import DecodeError, EncodeError

OURS, THEIRS = types("tfwire.protobuf"), types("google.protobuf")
seeded = settings(derandomize=True, max_examples=60, deadline=None)


class Later(datetime):
    pass


def alike(program):
    assert program(OURS) == program(THEIRS)


def wire(message):
    return message.SerializeToString(deterministic=True)


offsets = st.integers(-86_399, 86_399).map(lambda seconds: timezone(timedelta(seconds=seconds)))
zones = st.sampled_from([None, UTC]) | offsets
scalars = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.text(max_size=3)
keys = st.sampled_from("abcdéfghijkl")
values = st.recursive(
    scalars | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(st.datetimes(datetime(1, 1, 3), datetime(9999, 12, 29)), zones, zones, st.booleans())
def test_datetimes(moment, zone, wanted, is_subclass):
    cls = Later if is_subclass else datetime
    moment = cls.combine(moment.date(), moment.time(), zone)

    def program(known):
        stamp, again = known.Timestamp(seconds=1, nanos=1), known.Timestamp()
        stamp.FromDatetime(moment)
        again.FromJsonString(stamp.ToJsonString())
        shown = stamp.ToDatetime(tzinfo=wanted).isoformat(), stamp.ToDatetime().isoformat()
        return wire(stamp), wire(again), stamp.ToJsonString(), shown

    alike(program)


@seeded
@given(st.timedeltas(timedelta(-3_000_000), timedelta(3_000_000)))
def test_timedeltas(span):
    def program(known):
        duration, again = known.Duration(seconds=1, nanos=1), known.Duration()
        duration.FromTimedelta(span)
        again.FromJsonString(duration.ToJsonString())
        return wire(duration), wire(again), duration.ToJsonString(), duration.ToTimedelta()

    alike(program)


@pytest.mark.parametrize("name", ["Timestamp", "Duration"])
@pytest.mark.parametrize("count", [0, 1, -1, -1000, 1_000_001, -61_234_567_891, 253_402_300_799])
def test_counts_of_each_unit(name, count):
    units = ["Seconds", "Milliseconds", "Microseconds", "Nanoseconds"]

    def program(known):
        time, seen = getattr(known, name)(), []
        for unit in units:
            getattr(time, f"From{unit}")(count)
            seen += [wire(time), *(getattr(time, f"To{each}")() for each in units)]
        return seen

    alike(program)


@seeded
@given(st.lists(st.dictionaries(keys, values), max_size=3), st.booleans())
def test_updates_of_a_struct(updates, is_parsed):
    def program(known):
        struct, items = known.Struct(), known.ListValue()
        for update in updates:
            struct.update(update)
            struct["last"] = OrderedDict(update)
            items.extend(list(update.values()))
            items.append(update)
            if is_parsed:
                struct, items = struct.FromString(wire(struct)), items.FromString(wire(items))
        read = [*(struct[key] for key in sorted(struct)), *(v for _, v in sorted(struct.items()))]
        read += [items[at] for at in range(-len(items), len(items))]
        read = [wire(each) if hasattr(each, "DESCRIPTOR") else repr(each) for each in read]
        return wire(struct), wire(items), len(struct), "a" in struct, read

    alike(program)


def test_a_refused_update_changes_nothing():
    struct = OURS.Struct()
    struct["a"] = 1
    with pytest.raises(ValueError, match="Unexpected type"):
        struct.update({"a": 2, "b": [{"c": object()}]})
    assert struct == {"a": 1}


def test_arguments_by_name():
    def program(known):
        stamp, packed, out = known.Timestamp(), known.Any(), known.Timestamp(nanos=5)
        stamp.FromDatetime(dt=datetime(2020, 1, 2))
        packed.Pack(msg=stamp, deterministic=1, type_url_prefix="x/")
        fits = packed.Is(descriptor=stamp.DESCRIPTOR), packed.Unpack(msg=out)
        return wire(packed), wire(out), fits, packed.Unpack(known.Duration()), packed.TypeName()

    alike(program)
    assert list(inspect.signature(OURS.Timestamp().FromDatetime).parameters) == ["dt"]


def test_packing_and_unpacking_fail_as_serializing_and_parsing_do():
    packed, kept = OURS.Any(), OURS.Duration(seconds=3)
    with pytest.raises(EncodeError):
        packed.Pack(descriptor_pb2.UninterpretedOption.NamePart())
    assert packed == OURS.Any()
    packed.Pack(kept)
    packed.value = b"\x08"
    with pytest.raises(DecodeError):
        packed.Unpack(kept)
    assert kept.seconds == 3


def test_the_current_time_follows_a_patched_clock():
    stamp = OURS.Timestamp()
    with mock.patch("time.time_ns", return_value=5_000_001_999):
        stamp.GetCurrentTime()
    assert (stamp.seconds, stamp.nanos) == (5, 1000)


def test_a_well_known_name_with_other_fields():
    fields = [
        {"name": "seconds", "number": 1, "type": 9},
        {"name": "nanos", "number": 2, "type": 5},
    ]
    pool = descriptor_pool.DescriptorPool()
    file = {"name": "own.proto", "package": "google.protobuf"}
    pool.Add(OURS.File(**file, message_type=[{"name": "Timestamp", "field": fields}]))
    cls = message_factory.GetMessageClass(pool.FindMessageTypeByName("google.protobuf.Timestamp"))
    with pytest.raises(TypeError):
        cls().FromSeconds(1)


@pytest.mark.parametrize("depth", [23, 24, 25, 40])
def test_values_that_nest_deeply(depth):
    value = 1
    for level in range(depth):
        value = [value] if level % 2 else {"a": value}

    def program(known):
        struct = known.Struct()
        struct.update({"first": 0, "deep": value})
        return wire(struct)

    alike(program)


@seeded
@given(st.text(), st.lists(st.integers(-(2**31), 2**31 - 1), max_size=3), st.booleans())
def test_str_and_repr(name, numbers, is_parsed):
    def program(known):
        file = known.File(name=name, public_dependency=numbers, message_type=[{"name": name}])
        file = file.FromString(wire(file)) if is_parsed else file
        return str(file), repr(file), str(file.options), str(file.message_type[0])

    alike(program)


def test_str_of_a_long_message():
    alike(lambda known: str(known.File(dependency=["é" * 1000] * 200)))
