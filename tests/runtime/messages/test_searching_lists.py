"""Searching, comparing and sorting a repeated field give what they give on a list of its items."""

import math
import random

import numpy as np
import pytest

from tests.support.compile import schema

REALS = [0.0, -0.0, 0.1, 0.5, 1.0, -math.inf, math.nan]
VALUES = {
    **dict.fromkeys(["int32", "sint32", "sfixed32"], (0, 1, -1, 2**31 - 1, -(2**31))),
    **dict.fromkeys(["int64", "sint64", "sfixed64"], (0, 1, -1, 2**63 - 1, -(2**63))),
    **dict.fromkeys(["uint32", "fixed32"], (0, 1, 2**32 - 1)),
    **dict.fromkeys(["uint64", "fixed64"], (0, 1, 2**63, 2**64 - 1)),
    **dict.fromkeys(["float", "double"], REALS),
    "bool": [False, True],
    "string": ["", "a", "ab", "é", "\uffff", "🙂"],
    "bytes": [b"", b"a", b"\xff"],
}
PROBES = [*(each for kind in VALUES.values() for each in kind), 2**70, None, np.int8(1), "\ud800"]


def fields(module, kind):
    """The field and its items: as built, parsed and unread, and parsed and read."""
    rng = random.Random(kind)
    for form in ["many"] if kind in ("string", "bytes") else ["many", "packed"]:
        for _ in range(20):
            name = f"{form}_{kind}"
            built = module.All(**{name: rng.choices(VALUES[kind], k=rng.randrange(6))})
            unread, read = (module.All.FromString(built.SerializeToString()) for _ in range(2))
            items = list(getattr(read, name))
            yield from ((getattr(each, name), items) for each in (built, unread, read))


@pytest.mark.parametrize("kind", VALUES)
def test_searching(three, kind):
    for field, items in fields(three, kind):
        for probe in PROBES:
            assert (probe in field) == any(item == probe for item in items)


@pytest.mark.parametrize("kind", VALUES)
def test_comparing(three, kind):
    for field, items in fields(three, kind):
        for other in [items, items[1:], *([*items[:-1], probe] for probe in PROBES)]:
            expected = len(items) == len(other) and all(map(lambda a, b: a == b, items, other))
            assert (field == other, field != other) == (expected, not expected)


@pytest.mark.parametrize("kind", VALUES)
@pytest.mark.parametrize("options", [{}, {"key": bool}, {"key": bool, "reverse": True}])
def test_sorting(three, kind, options):
    for field, items in fields(three, kind):
        field.sort(**options)
        assert repr(field[:]) == repr(sorted(items, **options))


def test_sorting_keeps_strings_that_are_not_utf8():
    two = schema("two")
    data = two.All(many_string=["abc", "d"]).SerializePartialToString().replace(b"abc", b"\xffbc")
    field = two.All.FromString(data).many_string
    field.sort(key=len)
    assert field == ["d", b"\xffbc"]


@pytest.mark.parametrize("name", ["many_int32", "leaves"])
def test_a_key_that_changes_the_length_is_refused(name):
    field = getattr(schema("three").All(many_int32=[2, 1], leaves=[{}, {}]), name)
    with pytest.raises(ValueError, match="modified during sort"):
        field.sort(key=lambda _: field.clear() or 0)


def test_text_of_every_width_is_read_as_python_decodes_it(three):
    rng = random.Random(0)
    edges = "\x7f\x80\xff\u0100\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
    texts = [
        "".join(rng.choices(["a", "plain words", *rng.sample(edges, 2)], k=rng.randrange(40)))
        for _ in range(2000)
    ]
    data = three.All(many_string=texts).SerializeToString()
    read = three.All.FromString(data).many_string[:]
    assert read == texts
    assert [text.isascii() for text in read] == [text.isascii() for text in texts]
