"""Runs code in a new interpreter, for what could crash one or needs a fresh one."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_python(code, *, check=True, **environment):
    """Runs `code`, which can import `tests.support`. With `check`, it must end cleanly."""
    result = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", textwrap.dedent(code)],
        cwd=ROOT,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    if check:
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result
