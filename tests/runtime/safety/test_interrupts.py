"""Ctrl-C reaches the caller while a long call is still at work."""

import pytest

import tfwire
from tests.support.process import run_python

pytestmark = pytest.mark.skipif(tfwire.backend == "python", reason="Python looks at signals itself")

# The pool is asked for an Any's type in the middle of the call. It sends the signal, and then keeps
# the call from ending, so the test needs no clock.
CODE = """
import signal, threading, tfwire
from tfwire.protobuf import json_format, text_format

class Pool:
    def FindMessageTypeByName(self, name):
        signal.raise_signal(signal.SIGINT)
        assert threading.current_thread() is not threading.main_thread()
        threading.Event().wait()

graph = tfwire.MetaGraphDef(meta_info_def={{"meta_graph_version": "x" * (17 << 20)}})
graph.meta_info_def.any_info.Pack(tfwire.NodeDef(name="a"))
text, document = text_format.MessageToString(graph), json_format.MessageToJson(graph)
try:
    {}descriptor_pool=Pool())
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    "call",
    [
        "text_format.MessageToString(graph, ",
        "text_format.Parse(text, type(graph)(), ",
        "json_format.MessageToJson(graph, ",
        "json_format.Parse(document, type(graph)(), ",
    ],
)
def test_a_long_transcoding(call):
    assert run_python(CODE.format(call)).stdout == "interrupted\n"
