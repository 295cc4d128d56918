"""Real files, from the folder that $TFWIRE_CORPUS names. Without it, their tests are skipped."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(os.environ["TFWIRE_CORPUS"]) if os.environ.get("TFWIRE_CORPUS") else None
_SKIP = "TFWIRE_CORPUS is not set"


def path(relative):
    """A file or folder of the corpus."""
    if ROOT is None:
        pytest.skip(_SKIP)
    return ROOT / relative


def entries(**wanted):
    """The manifest's entries that have the wanted values, such as `encoding="binary"`."""
    manifest = json.loads((ROOT / "manifest.json").read_text("utf-8")) if ROOT else []
    return [entry for entry in manifest if all(entry.get(k) == v for k, v in wanted.items())]


def each(*kinds, **wanted):
    """A decorator that runs a test with each of those entries, of any of `kinds`, as `entry`."""
    found = [entry for entry in entries(**wanted) if not kinds or entry["kind"] in kinds]
    cases = [pytest.param(entry, id=entry["path"]) for entry in found]
    skipped = pytest.param(None, marks=pytest.mark.skip(reason=_SKIP))
    return pytest.mark.parametrize("entry", cases if ROOT else [skipped])
