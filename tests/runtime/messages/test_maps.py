"""Map fields."""

from collections.abc import MutableMapping

import pytest

from tests.support.compile import schema


def test_only_indexing_inserts(three):
    words = three.All().map_string
    assert (words.get("a"), words.get("a", 1), words.get(key="a", default=2)) == (None, 1, 2)
    assert "a" not in words
    assert words["a"] == ""
    assert words == {"a": ""}


def test_acts_as_a_dict(three):
    message = three.All.FromString(three.All(map_string={"a": "1"}).SerializeToString())
    words = message.map_string
    assert isinstance(words, MutableMapping)
    assert repr(words) == "{'a': '1'}"
    words[b"b"] = b"2"
    words.update({"c": "3"}, d="4")
    words.update([("e", "5")])
    words.MergeFrom(three.All(map_string={"a": "6"}).map_string)
    assert (words.setdefault("c", "7"), words.setdefault("f", "8"), words.pop("d")) == (
        "3",
        "8",
        "4",
    )
    del words["e"]
    expected = {"a": "6", "b": "2", "c": "3", "f": "8"}
    assert words == expected == dict(words) == dict(zip(words.keys(), words.values(), strict=True))
    assert (words != expected, words != {}, words == list(expected)) == (False, True, False)
    assert (words.keys(), words.items()) == (expected.keys(), expected.items())
    assert ("3" in words.values(), len(words.items())) == (True, 4)
    assert three.All.FromString(message.SerializeToString()).map_string == words
    key, value = words.popitem()
    assert (expected.pop(key), expected) == (value, words)
    words.clear()
    assert not words


def test_maps_of_messages(three):
    message = three.All()
    items = message.map_message
    items["a"].one_int32 = 1
    assert items.get_or_create("a") is items["a"] is items.get("a") is next(iter(items.values()))
    items.MergeFrom(three.All(map_message={"a": {"one_int64": 2}, "b": {}}).map_message)
    assert items == {"a": three.All(one_int64=2), "b": three.All()}
    assert items.GetEntryClass()(key="a").DESCRIPTOR.name == "MapMessageEntry"


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("del m.map_int32[1]", KeyError),
        ("m.map_int32.popitem()", KeyError),
        ("m.map_int32['a']", TypeError),
        ("m.map_int32.get('a')", TypeError),
        ("m.map_int32[2**40]", ValueError),
        ("m.map_int32[1] = 'a'", TypeError),
        ("m.map_int32.setdefault(1)", ValueError),
        ("m.map_message.setdefault('a', m)", NotImplementedError),
        ("m.map_message['a'] = m", ValueError),
        ("m.map_message.update(a=m)", ValueError),
    ],
)
def test_a_failure_changes_nothing(three, line, error):
    message = three.All()
    with pytest.raises(error):
        exec(line, {"m": message})
    assert message.ByteSize() == 0


@pytest.mark.parametrize("key", ["1", True, 1.0, None, 2**40, []])
def test_a_key_of_the_wrong_type_is_not_in(key):
    """As in upb for a map that is not set. For one that is, upb raises."""
    assert key not in schema("three").All(map_int32={1: 1}).map_int32


@pytest.mark.parametrize("view", ["keys", "values", "items"])
@pytest.mark.parametrize("line", ["x[9] = 1", "x.popitem()", "x.clear()"])
def test_changing_the_keys_while_iterating(three, view, line):
    numbers = three.All(map_int32={1: 1, 2: 2, 3: 3}).map_int32
    iterator = iter(getattr(numbers, view)())
    next(iterator)
    exec(line, {"x": numbers})
    with pytest.raises(RuntimeError):
        next(iterator)


def test_replacing_values_while_iterating(three):
    numbers = three.All(map_int32={1: 1, 2: 2}).map_int32
    for key in numbers:
        numbers[key] += 1
    assert numbers == {1: 2, 2: 3}


def test_a_key_that_is_not_utf8_can_be_listed():
    words = schema("two").All.FromString(bytes.fromhex("9a04 06 0a01ff 120161")).map_string
    assert list(words.items()) == [(b"\xff", "a")]


def test_a_map_cannot_be_reversed(three):
    message = three.All(map_int32={5: 6})
    with pytest.raises(TypeError):
        list(reversed(message.map_int32))
    assert message.map_int32 == {5: 6}
