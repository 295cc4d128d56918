"""Runs one program on google's runtime (upb) and on the drop-in."""

import os
import subprocess
import sys
import tempfile
import textwrap

from tests.support.process import ROOT, run_python

INSTALL = "import tfwire; tfwire.install()\n"
PROGRAMS = ROOT / "tests" / "dropin" / "programs"


def on_dropin(code, **options):
    """`run_python`, with the drop-in switched on first."""
    return run_python(INSTALL + textwrap.dedent(code), **options)


def same_on_both(code, **environment):
    """Requires `code` to print the same on upb and on the drop-in."""
    expected = run_python(code, **environment).stdout
    assert expected, "the program must print what it found"
    assert on_dropin(code, **environment).stdout.splitlines() == expected.splitlines()


def output(program, *, dropin, python=sys.executable, **environment):
    """The lines that one of programs/ prints, in an empty folder."""
    check = f"import google.protobuf as p; assert hasattr(p, '__tfwire__') == {dropin}"
    code = f"import runpy; runpy.run_path({str(PROGRAMS / program)!r}, None, '__main__'); {check}"
    prefix = [sys.executable, "-m", "tfwire", "run"] if dropin else []
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(
            [*prefix, python, "-c", code],
            cwd=folder,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
    assert result.returncode == 0 and result.stdout, result.stderr
    return result.stdout.splitlines()
