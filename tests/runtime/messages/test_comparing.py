"""`==` gives upb's verdict whether each side is built, parsed, or parsed and then read."""

import itertools
import random

import pytest

from tests.support import oddities
from tests.support.compile import TYPES, both
from tests.support.generate import is_map


def items_of(field, value):
    return value.values() if is_map(field) else value if field.is_repeated else [value]


def read_all(message):
    for field, value in message.ListFields():
        for item in items_of(field, value):
            if hasattr(item, "ListFields"):
                read_all(item)
    return message


def rebuild(target, source):
    """Sets each field by hand, so that the target holds no bytes of the source."""
    target.SetInParent()
    for field, value in source.ListFields():
        holder = target.Extensions if field.is_extension else None
        own = getattr(target, field.name) if holder is None else holder[field]
        if is_map(field):
            for key in sorted(value, key=repr):
                if field.message_type.fields[1].message_type:
                    rebuild(own[key], value[key])
                else:
                    own[key] = value[key]
        elif field.message_type:
            for item in items_of(field, value):
                rebuild(own.add() if field.is_repeated else own, item)
        elif field.is_repeated:
            own.extend(list(value))
        elif holder is None:
            setattr(target, field.name, value)
        else:
            holder[field] = value
    return target


def forms(cls, data):
    parse = cls.FromString
    return [parse(data), read_all(parse(data)), rebuild(cls(), parse(data))]


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("seed", range(2))
def test_messages_of_any_size_and_origin(name, seed):
    rng, (ours, theirs) = random.Random(seed), both(name)
    small, large = (oddities.normal_message(rng, theirs, size) for size in (100, 3000))
    joined = theirs.FromString(large + small).SerializePartialToString()
    inputs = [small, large, large + small, joined, large + large]
    for first, second in itertools.combinations_with_replacement(inputs, 2):
        pairs = [
            zip(forms(ours, data), forms(theirs, data), strict=True) for data in (first, second)
        ]
        for (a, their_a), (b, their_b) in itertools.product(*pairs):
            assert (a == b) == (b == a) == (their_a == their_b)
