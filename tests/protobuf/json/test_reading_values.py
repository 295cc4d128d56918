"""`ParseDict` walks Python's values itself, by the rules that `Parse` has for text."""

import enum
import random
from collections import OrderedDict

import pytest
from google.protobuf import json_format as theirs

from tests.protobuf.json.schemas import GOOGLE_POOL, POOL, Known, Three, known_document
from tests.support.compare import assert_same
from tests.support.google import google_class
from tfwire.protobuf.json_format import ParseDict, ParseError


def reordered(value):
    if isinstance(value, dict):
        return OrderedDict((key, reordered(value[key])) for key in reversed(value))
    return [*map(reordered, value)] if isinstance(value, list) else value


def test_keys_in_any_order():
    rng = random.Random(1)
    for _ in range(100):
        document = reordered(known_document(rng))
        expected = theirs.ParseDict(document, google_class(Known)(), descriptor_pool=GOOGLE_POOL)
        assert_same(ParseDict(document, Known(), descriptor_pool=POOL), expected)


@pytest.mark.parametrize("key", ["oneInt32", "oneInt64", "oneUint64", "oneDouble", "oneFloat"])
def test_numbers_at_the_edges(key):
    edges = [sign * 2**bits + off for sign in (1, -1) for bits in (31, 63, 64) for off in (-1, 0)]
    for number in *edges, *map(float, edges), 10**30, -0.0, 0.5, float("nan"), float("inf"):
        try:
            expected = theirs.ParseDict({key: number}, google_class(Three)())
        except theirs.ParseError:
            with pytest.raises(ParseError):
                ParseDict({key: number}, Three())
        else:
            assert_same(ParseDict({key: number}, Three()), expected)


def test_subclasses_are_their_values():
    name, count = enum.Enum("Name", {"A": "a"}, type=str).A, enum.IntEnum("Count", {"B": 2}).B
    message = ParseDict({"oneString": name, "mapInt32": {count: count}}, Three())
    assert_same(message, google_class(Three)(one_string="a", map_int32={2: 2}))


@pytest.mark.parametrize(
    ("document", "text"),
    [
        ({"leaf": {"new": 1}}, 'inside leaf: .* has no field named "new"'),
        ({"leaf": [1]}, r"inside leaf: expected an object, found '\['"),
        ({"manyDouble": [1, 10**5000]}, r"many_double\[1\]: 1e999 is out of range for double"),
        ({"oneDouble": float("nan")}, "found NaN; put it in quotes"),
        ({"oneString": "\ud83d"}, "inside one_string: .* unpaired surrogate"),
        ({"mapInt32": {1: 1, "1": 2}}, 'duplicate key "1"'),
        ({"mapInt32": {(1,): 1}}, r"inside map_int32: \(1,\), of type tuple, has no JSON form"),
    ],
    ids=range(7),
)
def test_an_error_names_the_value(document, text):
    with pytest.raises(ParseError, match=text):
        ParseDict(document, Three())


def test_a_dict_that_holds_itself_ends_under_any_limit():
    cycle = {}
    cycle["child"] = cycle
    with pytest.raises(ParseError, match="too deep"):
        ParseDict(cycle, Known(), max_recursion_depth=10**9)


def test_an_objects_own_exception_comes_through():
    class Broken:
        def __index__(self):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        ParseDict({"oneInt32": Broken()}, Three())
