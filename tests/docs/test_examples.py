"""Every example of the README and the docs runs, in a folder with a copy of examples/."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

import tfwire
from tests.support.pages import PAGES, ROOT, examples


def cases():
    for page in PAGES:
        for needs in dict.fromkeys(example.needs for example in examples(page)):
            if needs in ("tensorflow", "spark"):
                yield pytest.param(page, [needs], marks=getattr(pytest.mark, needs))
            elif needs:
                absent = importlib.util.find_spec(needs) is None
                absent |= needs == "tfwire._native" and tfwire.backend != "rust"
                yield pytest.param(page, [needs], marks=pytest.mark.skipif(absent, reason=needs))
            else:
                yield page, []


def run(page, available, folder):
    imports = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    return subprocess.run(
        [sys.executable, "-m", "tests.support.pages", page, *available],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": imports, "no_grpc_proxy": "127.0.0.1"},
        capture_output=True,
        encoding="utf-8",
        timeout=900,
    )


@pytest.mark.parametrize(
    ("page", "available"),
    list(cases()),
    ids=lambda each: getattr(each, "name", None) or "".join(each),
)
def test_page(page, available, tmp_path):
    for module in ("polars", "grpc"):  # neither has a build for free-threaded Python
        if f"import {module}" in page.read_text(encoding="utf-8"):
            pytest.importorskip(module)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    result = run(page, available, tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("block", "passes"),
    [
        ("```python\nassert 1 == 2\n```", False),
        ("- Indented:\n\n  ```python\n  assert 1 == 2\n  ```", False),
        ("```console\n$ python -c 1\n$ python -c 1/0\n```", False),
        ("```console\n$ python -c 'print(1, 2)'\n1 3\n```", False),
        ("```console\n$ python -c \\\n  'print(1, 2, 3); exit(1)'\n1 ... 3\n```", True),
        ("<!-- needs: spark -->\n```python\nassert 1 == 2\n```", True),
    ],
)
def test_a_wrong_example_fails(block, passes, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"# Title\n\n{block}\n")
    assert (run(page, [], tmp_path).returncode == 0) == passes
