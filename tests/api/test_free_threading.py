"""The Rust back end never runs without the GIL."""

import importlib.util
import sysconfig

import pytest

from tests.support.process import run_python

pytestmark = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python is not free-threaded"
)
THREADS = """
    import sys, threading, warnings
    with warnings.catch_warnings(action="ignore"):  # Python says when it turns the GIL on
        import tfwire

    graph = tfwire.GraphDef()
    nodes = graph.node
    def add():
        for _ in range(500):
            nodes.append(tfwire.NodeDef.FromString(b"\\x0a\\x01a"))
    threads = [threading.Thread(target=add) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert graph.SerializeToString() == b"\\x0a\\x03\\x0a\\x01a" * 2000
    print(tfwire.backend, sys._is_gil_enabled())
"""


@pytest.mark.skipif(not importlib.util.find_spec("tfwire._native"), reason="no extension")
def test_the_extension_turns_the_gil_on():
    assert run_python(THREADS, TFWIRE_BACKEND="", PYTHON_GIL="").stdout == "rust True\n"


def test_forcing_the_gil_off_picks_the_fallback():
    assert run_python(THREADS, TFWIRE_BACKEND="", PYTHON_GIL="0").stdout == "python False\n"


def test_asking_for_both_is_refused():
    result = run_python("import tfwire", check=False, TFWIRE_BACKEND="rust", PYTHON_GIL="0")
    assert result.stderr.splitlines()[-1].startswith("ImportError: TFWIRE_BACKEND is 'rust', but")
