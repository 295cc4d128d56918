"""Repeated fields."""

from collections.abc import MutableSequence

import numpy as np
import pytest

from tests.support.compile import schema

DTYPES = {
    **{name: name for name in ["int32", "int64", "uint32", "uint64", "bool"]},
    "sint32": "int32",
    "sfixed32": "int32",
    "sint64": "int64",
    "sfixed64": "int64",
    "fixed32": "uint32",
    "fixed64": "uint64",
    "enum": "int32",
    "float": "float32",
    "double": "float64",
}


def reparsed(message):
    return type(message).FromString(message.SerializeToString())


@pytest.mark.parametrize("field", ["many_int32", "packed_int32"])
@pytest.mark.parametrize(
    "line",
    [
        "x.append(9)",
        "x.extend(range(3))",
        "x.extend(x[:])",
        "x.insert(1, 9), x.insert(-99, 8), x.insert(99, 7)",
        "r = x.pop(), x.pop(0), x.pop(-2)",
        "x.remove(1)",
        "x.reverse()",
        "x.sort()",
        "x.sort(key=lambda n: n % 2, reverse=True)",
        "x.clear()",
        "x[-1] = 9",
        "x[1:3] = [7, 8, 9]",
        "x[::2] = [7, 8, 9]",
        "x[:] = []",
        "del x[1]",
        "del x[::-2]",
        "r = x[0], x[-1], x[np.int8(1)], x[1:], x[::-2], x[9:], len(x), list(reversed(x))",
        "r = 4 in x, 9 in x, 'a' in x, bool(x), repr(x), str(x)",
        "for n in x: x.remove(n)",
    ],
)
def test_acts_as_a_list(three, field, line):
    model = {"x": [3, 1, 4, 1, 5], "np": np}
    message = reparsed(three.All(**{field: model["x"]}))
    real = {"x": getattr(message, field), "np": np}
    exec(line, model)
    exec(line, real)
    assert real.get("r") == model.get("r")
    assert getattr(reparsed(message), field) == model["x"] == real["x"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("x[2]", IndexError),
        ("x[-3] = 1", IndexError),
        ("del x[2]", IndexError),
        ("x['a']", TypeError),
        ("x.remove(9)", ValueError),
        ("x[::2] = [1, 2]", ValueError),
        ("x[:1] = 1", TypeError),
        ("x.extend([5, 'a'])", TypeError),
        ("x.extend(1 // n for n in (1, 0))", ZeroDivisionError),
        ("x.extend(None)", TypeError),
        ("x.extend(np.array([5, 2**40]))", ValueError),
        ("x.extend(np.array([5.0]))", TypeError),
        ("x.extend(np.array([True]))", TypeError),
        ("x.extend(np.array([[5, 6]]))", TypeError),
        ("x.extend(np.array(5))", TypeError),
        ("x + [1]", TypeError),
        ("x += [1]", TypeError),
        ("x < [1]", TypeError),
        ("hash(x)", TypeError),
        ("memoryview(x)", TypeError),
    ],
)
def test_a_failure_changes_nothing(three, runtime, line, error):
    if runtime == "google" and "[True]" in line and hasattr(np.True_, "__index__"):
        pytest.skip("upb takes an older NumPy's bool for an integer")
    message = three.All(many_int32=[1, 2])
    with pytest.raises(error):
        exec(line, {"x": message.many_int32, "np": np})
    assert message.many_int32 == [1, 2]


def test_a_failed_slice_assignment_changes_nothing():
    numbers = schema("three").All(many_int32=[1, 2]).many_int32
    with pytest.raises(TypeError):
        numbers[:1] = [5, "a"]
    assert numbers == [1, 2]


def test_comparison(three):
    message = three.All(many_int32=[1], many_double=[1.0], many_float=[np.nan], leaves=[{}])
    assert isinstance(message.many_int32, MutableSequence)
    assert isinstance(message.leaves, MutableSequence)
    assert message.many_int32 == message.many_double
    assert message.many_int32 != (1,)
    assert message.many_int32 != [1, 2]
    assert (message.many_int32 != [1]) is False
    assert message.leaves == [three.Leaf()]
    assert message.many_message == message.many_string
    assert message.many_float != message.many_float
    assert message.many_float != reparsed(message).many_float
    assert type(message.leaves[:]) is list


def test_lists_of_messages(three):
    message, leaf = three.All(), three.Leaf(id=2)
    leaves = message.leaves
    first = leaves.add(id=3)
    leaves.append(leaf)
    leaves.insert(0, leaf)
    leaves.extend([three.Leaf(id=1)])
    leaves.MergeFrom([leaf])
    leaf.id = 9
    leaves.remove(three.Leaf(id=2))
    leaves.sort(key=lambda item: item.id)
    leaves.reverse()
    assert leaves[0] is first
    first.id = 4
    assert [item.id for item in reparsed(message).leaves] == [4, 2, 2, 1]


@pytest.mark.parametrize(
    "line",
    ["x.append({})", "x.extend([{}])", "x.insert(0, m)", "x[0] = x[0]", "x[:] = []", "x.sort()"],
)
def test_lists_of_messages_refuse(three, line):
    message = three.All(leaves=[{}, {}])
    with pytest.raises(TypeError):
        exec(line, {"x": message.leaves, "m": message})


def test_a_failed_add_adds_nothing(three):
    message = three.All()
    with pytest.raises(TypeError):
        message.leaves.add(id="a")
    assert len(message.leaves) == 0


@pytest.mark.parametrize("form", ["many", "packed"])
@pytest.mark.parametrize("kind", DTYPES)
def test_arrays_in_and_out(three, form, kind):
    dtype, name = np.dtype(DTYPES[kind]), f"{form}_{kind}"
    info = {"f": np.finfo, "b": lambda _: np.iinfo("u1")}.get(dtype.kind, np.iinfo)(dtype)
    values = np.array([info.min, 0, 1, info.max] * 50, dtype)
    message = three.All(**{name: values})
    assert message == three.All(**{name: values.tolist()})
    for items in (getattr(message, name), getattr(reparsed(message), name)):
        array = np.asarray(items)
        np.testing.assert_array_equal(array, values, strict=True)
        array[:] = 0
        assert items == values.tolist()
    assert np.asarray(getattr(three.All(), name)).dtype == dtype


@pytest.mark.parametrize("field", ["packed_int64", "packed_uint32", "packed_float", "packed_bool"])
@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype="u1"),
        np.arange(6, dtype=">i4"),
        np.arange(6, dtype="u8")[::-2],
        np.arange(6).astype(object),
        np.broadcast_to(np.int32(3), 4),
        np.frombuffer(b"\0" + np.arange(6).tobytes(), np.arange(1).dtype, offset=1),
        np.zeros(0),
        b"\x01\x02",
    ],
    ids=["narrow", "big-endian", "strided", "object", "broadcast", "unaligned", "empty", "bytes"],
)
def test_arrays_of_any_layout(three, field, array):
    assert three.All(**{field: array}) == three.All(**{field: [int(n) for n in array]})


def test_arrays_follow_the_scalar_rules(two):
    assert two.All(many_float=np.array([0.1, 1e39])).many_float == [0.10000000149011612, np.inf]
    assert two.All(many_double=np.array([0.5], "f2")).many_double == [0.5]
    assert two.All(many_double=np.array([True])).many_double == [1.0]
    assert two.All(many_string=np.array(["a", "bc"])).many_string == ["a", "bc"]
    for name, value in [("many_enum", 5), ("many_uint64", -1), ("many_int64", np.uint64(2**63))]:
        with pytest.raises(ValueError):
            two.All(**{name: np.array([1, value], np.array(value).dtype)})


def test_other_conversions_to_arrays(three):
    message = three.All(many_string=["a", "bc"], many_bytes=[b"a"], many_int32=[1])
    assert np.asarray(message.many_string).tolist() == ["a", "bc"]
    assert np.asarray(message.many_bytes).dtype == "S1"
    assert np.asarray(message.many_int32, "f4").dtype == "f4"


def test_what_upb_lacks():
    message = schema("three").All(many_int32=[5, 6, 5], leaves=[{}])
    numbers = message.many_int32
    assert (numbers.index(5), numbers.index(5, 1), numbers.count(5)) == (0, 2, 2)
    numbers.extend(numbers)
    message.leaves.extend(message.leaves)
    assert (numbers, len(message.leaves)) == ([5, 6, 5] * 2, 2)


def test_appending_a_message_gives_the_copy_that_the_list_holds(three):
    message = three.All()
    leaf = type(three.All().leaves.add())()
    copy = message.leaves.append(leaf)
    assert copy is message.leaves[0] and copy is not leaf
    assert message.many_int32.append(1) is message.many_string.append("a") is None
