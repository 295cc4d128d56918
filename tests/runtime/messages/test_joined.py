"""Joined messages, whose lists lie among each other, mean what they do to upb."""

import copy
import random

import pytest

from tests.support import oddities
from tests.support.compare import assert_same, assert_same_bytes
from tests.support.compile import TYPES, both


def joined(rng, cls):
    parts = [oddities.normal_message(rng, cls, 200) for _ in range(4)]
    parts += [oddities.with_oddities_everywhere(rng, cls.DESCRIPTOR, parts[0], oddities.ODDITIES)]
    return b"".join(rng.choices(parts[: rng.choice([4, 5])], k=rng.choice([3, 40])))


def read_one(rng, message):
    getattr(message, rng.choice(message.DESCRIPTOR.fields).name)


def clear_one(rng, message):
    message.ClearField(rng.choice(message.DESCRIPTOR.fields).name)


@pytest.mark.parametrize("name", [name for name in TYPES if name != "two.Set"])
@pytest.mark.parametrize("steps", [[], [read_one], [clear_one], [clear_one, read_one]])
@pytest.mark.parametrize("seed", range(4))
def test_reading_writing_comparing_and_copying(name, steps, seed):
    classes = both(name)
    data = joined(random.Random(seed), classes[1])

    def edited(cls):
        message, rng = cls.FromString(data), random.Random(seed)
        for step in steps:
            step(rng, message)
        return message

    ours, theirs = classes
    expected = edited(theirs)
    assert_same_bytes(edited(ours), expected)
    assert_same(edited(ours), expected)
    assert_same(copy.deepcopy(edited(ours)), expected)
    assert edited(ours) == edited(ours)
    target = ours()
    target.CopyFrom(edited(ours))
    assert_same_bytes(target, expected)
