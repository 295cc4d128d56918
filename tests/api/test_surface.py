"""The public names and signatures change only on purpose, and the reference has them all."""

import importlib
import re
import tomllib

import pytest

import tfwire
from tests.api.surface import PACKAGE, describe, pinned, public_modules
from tests.support.pages import ROOT

HOW = "if the change is meant, run `python -m tests.api.surface` and update docs/api.md"
WRITTEN = [
    pytest.param(name, marks=[pytest.mark.spark] if name == "tfwire.spark" else [])
    for name in pinned()
    if not name.endswith("_pb2")
]


def test_the_public_modules():
    assert sorted(public_modules()) == sorted(pinned()), HOW


@pytest.mark.parametrize("name", WRITTEN)
def test_the_names_and_signatures(name):
    assert describe(name) == pinned()[name], HOW


@pytest.mark.parametrize("name", WRITTEN)
def test_the_reference_has_every_name(name):
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", reference))))
    assert {*name.split("."), *importlib.import_module(name).__all__} - quoted == set()


def test_every_module_says_what_it_exports():
    written = [path for path in PACKAGE.rglob("*.py") if not path.stem.endswith("_pb2")]
    assert [path for path in written if "\n__all__" not in path.read_text("utf-8")] == []


def test_the_version_is_the_same_everywhere():
    python = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    rust = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]
    assert tfwire.__version__ == python["version"] == rust["version"]
