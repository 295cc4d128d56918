"""Which Python objects each type of field accepts, by every way of putting one in."""

import enum
import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from tests.support.compile import compile_proto, schema
from tests.support.system import WINDOWS
from tfwire._runtime.backend import messages

Level = enum.IntEnum("Level", ["ONE"])
RANGES = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], (-(2**31), 2**31 - 1)),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], (-(2**63), 2**63 - 1)),
    **dict.fromkeys(["uint32", "fixed32"], (0, 2**32 - 1)),
    **dict.fromkeys(["uint64", "fixed64"], (0, 2**64 - 1)),
}
ACCEPTED = [
    *[(kind, n, n) for kind, ends in RANGES.items() for n in ends],
    *[("int32", value, 1) for value in (np.uint8(1), Level.ONE, np.array(1))],
    *[("double", value, 1.0) for value in (1, True, np.float16(1), np.int8(1), np.True_)],
    *[("double", value, 0.5) for value in (Decimal("0.5"), Fraction(1, 2), np.float64(0.5))],
    ("float", 0.1, 0.10000000149011612),
    ("float", 1e39, math.inf),
    ("float", -1e39, -math.inf),
    ("float", 3.4028235e38, 3.4028234663852886e38),
    *[("bool", value, True) for value in (True, np.True_, 2**40, np.int8(-1))],
    ("bool", 0, False),
    *[
        ("string", value, "é")
        for value in ("é", "é".encode(), np.str_("é"), np.bytes_(b"\xc3\xa9"))
    ],
    ("bytes", np.bytes_(b"a"), b"a"),
    *[("enum", value, 1) for value in (1, "RED", Level.ONE, np.int64(1))],
]
REFUSED = [
    *[(kind, n, ValueError) for kind, (low, high) in RANGES.items() for n in (low - 1, high + 1)],
    ("int64", 2**200, ValueError),
    *[("int32", value, TypeError) for value in (True, np.True_, 1.0, "1", b"1")],
    *[("double", value, TypeError) for value in ("1", np.array(1.0), np.array([1.0]), 1j)],
    ("float", 10**400, OverflowError),
    *[("bool", value, TypeError) for value in (1.0, "1", np.array(True))],
    ("string", b"\xff", UnicodeDecodeError),
    ("string", "\ud800", UnicodeEncodeError),
    *[("string", value, TypeError) for value in (bytearray(b"a"), 1)],
    *[("bytes", value, TypeError) for value in ("a", bytearray(b"a"), memoryview(b"a"), 1)],
    *[("enum", value, ValueError) for value in ("GREEN", 5, 2**40)],
    *[("enum", value, TypeError) for value in (True, 1.0, b"RED")],
]


def ways(cls, kind, value):
    """Functions that store the value and read it back."""
    key = {"double": 0, "float": 0, "enum": 0, "bytes": "", "string": ""}.get(kind, 0)

    def assign():
        message = cls()
        setattr(message, f"one_{kind}", value)
        return getattr(message, f"one_{kind}")

    def append():
        items = getattr(cls(), f"many_{kind}")
        items.append(value)
        return items[0]

    return [
        assign,
        append,
        lambda: getattr(cls(**{f"one_{kind}": value}), f"one_{kind}"),
        lambda: getattr(cls(**{f"many_{kind}": [value]}), f"many_{kind}")[0],
        lambda: getattr(cls(**{f"map_{kind}": {key: value}}), f"map_{kind}")[key],
    ]


@pytest.mark.parametrize(("kind", "value", "expected"), ACCEPTED)
def test_accepted(two, runtime, kind, value, expected):
    if WINDOWS and (runtime, kind) == ("google", "bool") and value == 2**40:
        pytest.skip("upb takes a C long, which has 32 bits on Windows")
    for way in ways(two.All, kind, value):
        assert (way(), type(way())) == (expected, type(expected))


@pytest.mark.parametrize(("kind", "value", "error"), REFUSED)
def test_refused(two, runtime, kind, value, error):
    if runtime == "google" and value is np.True_ and hasattr(value, "__index__"):
        pytest.skip("upb takes an older NumPy's bool for an integer")
    for way in ways(two.All, kind, value):
        with pytest.raises(error):
            way()


@pytest.mark.parametrize("kind", ["int32", "double", "bool", "string", "bytes", "enum"])
def test_none_is_skipped_by_constructors_only(two, kind):
    message = two.All(**{f"one_{kind}": None, f"many_{kind}": None, "leaf": None})
    with pytest.raises(TypeError):
        setattr(message, f"one_{kind}", None)
    assert message == two.All()


def test_an_open_enum_takes_any_int32(three):
    assert three.All(one_enum=5).one_enum == 5


def test_constructors_take_dicts_and_copy_messages(two):
    leaf = two.Leaf(id=1)
    message = two.All(leaf=leaf, leaves=(leaf, {"id": 1}), map_message={"a": {"leaf": leaf}})
    leaf.id = 2
    leaves = [message.leaf, *message.leaves, message.map_message["a"].leaf]
    assert leaves == [two.Leaf(id=1)] * 4
    assert two.All(leaves=message.leaves, map_message=message.map_message).leaves == leaves[:2]


def test_more_constructor_rules(two):
    assert two.All(choice_string="a", choice_int32=1).WhichOneof("choice") == "choice_int32"
    assert two.All(many_string="ab").many_string == ["a", "b"]
    assert two.All(many_int32=iter([1]), map_int32=[(1, 2)]).map_int32 == {1: 2}
    assert two.All(leaf={}).HasField("leaf")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"absent": 1}, ValueError),
        ({"absent": None}, ValueError),
        ({"choice": 1}, ValueError),
        ({"leaf": {"absent": 1}}, ValueError),
        ({"leaf": {1: 1}}, ValueError),
        ({"leaf": 1}, TypeError),
        ({"leaves": [None]}, TypeError),
        ({"leaves": 1}, TypeError),
        ({"many_int32": 1}, TypeError),
        ({"map_int32": 1}, TypeError),
        ({"map_message": {"a": 1}}, TypeError),
    ],
    ids=str,
)
def test_bad_constructor_arguments(two, arguments, error):
    with pytest.raises(error):
        two.All(**arguments)


def test_constructors_take_keywords_and_the_right_class(two, three):
    with pytest.raises(TypeError):
        two.Leaf(1)
    with pytest.raises(TypeError):
        two.All(leaf=three.Leaf())


def test_well_known_types_take_python_values(runtime):
    text = """syntax = "proto3";
        import "google/protobuf/duration.proto";
        import "google/protobuf/struct.proto";
        import "google/protobuf/timestamp.proto";
        message Known {
            google.protobuf.Timestamp at = 1;
            google.protobuf.Duration took = 2;
            google.protobuf.Struct info = 3;
            google.protobuf.ListValue items = 4;
        }"""
    cls = compile_proto(text, runtime).Known
    values = {"at": datetime.fromtimestamp(9, UTC), "took": timedelta(seconds=3)}
    values |= {"info": {"a": 1}, "items": ["b"]}
    assigned = cls()
    for name, value in values.items():
        setattr(assigned, name, value)
    assert assigned == cls(**values)
    assert (assigned.at.seconds, assigned.took.seconds) == (9, 3)
    assert (assigned.info["a"], assigned.items[0]) == (1, "b")
    assert cls(at={"seconds": 9}).at == assigned.at
    assert cls(info={"fields": {"a": assigned.info.fields["a"]}}).info == assigned.info


@pytest.mark.parametrize("size", [0, 3, 100_000])
def test_a_view_of_a_bytes_field_outlives_changes(size):
    cls = schema("three").All
    built = cls(one_bytes=b"x" * size)
    for message in (cls.FromString(built.SerializeToString()), built):
        view = messages.field_view(message, "one_bytes")
        message.one_bytes = b"other"
        assert (view.readonly, bytes(view)) == (True, b"x" * size)


def test_a_message_of_another_type_is_named_in_full():
    two, three = schema("two"), schema("three")
    with pytest.raises(TypeError, match=r"two\.All, not three\.All$"):
        two.All().CopyFrom(three.All())
    with pytest.raises(TypeError, match=r"not two\.All of another runtime or pool; tfwire\.cast"):
        two.All().many_message.append(schema("two", "google").All())
