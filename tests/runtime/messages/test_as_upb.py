"""Details of upb that working programs depend on. Each test also runs on upb itself."""

import calendar
from datetime import UTC, datetime, timedelta
from importlib import import_module
from unittest import mock

import pytest

from tests.support.compile import RUNTIMES


@pytest.fixture
def load(runtime):
    return lambda name: import_module(f"{RUNTIMES[runtime]}.{name}")


def test_extend_adds_each_message_before_it_asks_for_the_next(load):
    types = load("type_pb2")
    fields = types.Type().fields
    fields.extend(types.Field(number=len(fields) + 1) for _ in range(3))
    with pytest.raises(TypeError):
        fields.extend([types.Field(number=9), 0])
    assert [field.number for field in fields] == [1, 2, 3, 9]


def test_extend_adds_scalars_all_at_once(load):
    names = load("type_pb2").Type().oneofs
    names.extend(str(len(names)) for _ in range(2))
    with pytest.raises(TypeError):
        names.extend(["a", 0])
    assert names == ["0", "0"]


def test_pop_out_of_range_takes_the_last_item(load):
    names = load("type_pb2").Type(oneofs=["a", "b"]).oneofs
    with pytest.warns(FutureWarning):
        assert [names.pop(9), names.pop(-9)] == ["b", "a"]


def test_a_missing_key_has_the_zero_value(load):
    structs = load("struct_pb2")
    fields = structs.Struct().fields
    assert fields.pop("a", None) == structs.Value()
    assert ("b", structs.Value()) in fields.items()
    assert list(fields) == ["b"]


def test_a_message_for_a_repeated_key_replaces_the_first(load):
    structs = load("struct_pb2")
    made = structs.Struct(fields={"k": structs.Value(number_value=1), b"k": structs.Value()})
    assert made.fields["k"] == structs.Value()


def test_classes_show_the_names_that_programs_look_for(load):
    base, described = load("message").Message, load("descriptor_pb2").DescriptorProto

    class Fake(base):
        pass

    found = base.__subclasses__()
    assert {Fake, described, described.ReservedRange} <= set(found)
    assert all(cls.DESCRIPTOR or not cls.__name__.startswith("_Concrete") for cls in found)
    assert described.__subclasses__() == []
    assert described().__name__ == "DescriptorProto"
    assert "DESCRIPTOR" in vars(described())
    assert type(load("struct_pb2").Struct().fields).__name__ == "MessageMapContainer"


def test_times_do_not_use_the_operators_of_a_subclass(load):
    refusals = dict.fromkeys(["__sub__", "__rsub__", "__floordiv__"])
    moment = type("Moment", (datetime,), refusals)(1969, 1, 2, 3, 4, 5, 6, UTC)
    span = type("Span", (timedelta,), refusals)(days=-1, microseconds=7)
    timestamp, duration = load("timestamp_pb2").Timestamp(), load("duration_pb2").Duration()
    timestamp.FromDatetime(moment)
    duration.FromTimedelta(span)
    assert (timestamp.seconds, timestamp.nanos) == (calendar.timegm(moment.timetuple()), 6000)
    assert (duration.seconds, duration.nanos) == (-86_399, -999_993_000)


@pytest.mark.parametrize("has_spec", [False, True])
def test_any_and_proto_take_a_stand_in_for_a_message(load, has_spec):
    def stand_in(real):
        spec = type(real) if has_spec else None
        return mock.Mock(spec=spec, wraps=real, DESCRIPTOR=real.DESCRIPTOR)

    kind, packed = load("type_pb2").Type, load("any_pb2").Any()
    source, target = kind(name="a"), kind()
    packed.Pack(stand_in(source))
    assert packed.Unpack(stand_in(target))
    assert target == source
    assert load("proto").serialize(stand_in(source)) == packed.value


def test_an_empty_path_is_in_no_intersection(load):
    mask = load("field_mask_pb2").FieldMask
    result = mask()
    result.Intersect(mask(paths=[""]), mask(paths=[""]))
    assert result.paths == []
