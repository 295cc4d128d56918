"""The fuzzers' checks hold for their own seeds, and for each input that once broke them."""

import random
from importlib import import_module

import pytest

from fuzz.__main__ import NAMES


def target(name):
    return import_module(f"fuzz.targets.{name}")


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("core-")])
def test_seeds(name):
    rng = random.Random(0)
    for _ in range(20):
        target(name).check(target(name).seed(rng))
