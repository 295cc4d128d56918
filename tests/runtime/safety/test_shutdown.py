"""The interpreter ends cleanly, whatever is alive or under way."""

import pytest

import tfwire
from tests.support.process import run_python


def test_finalisers_use_messages_while_modules_are_torn_down():
    code = """
        import os, tfwire

        class Late:
            def __init__(self):
                self.node, self.cycle = tfwire.NodeDef.FromString(b"\\x0a\\x01a"), self
                self.stub = self.node.attr["k"].list.i

            def __del__(self, write=os.write, Exception=Exception):
                self.stub.append(1)
                try:
                    self.node.MergeFromString(b"\\xff")
                except Exception:
                    write(1, b"%d\\n" % self.node.ByteSize())

        in_main, os.in_a_module = Late(), Late()
        in_main.cycle = None
        del Late
    """
    # The fallback's own modules may have gone by then.
    assert set(run_python(code).stdout.split()) == {"15"} or tfwire.backend == "python"


@pytest.mark.parametrize(
    "work",
    [
        "GraphDef.FromString(data)",
        "text_format.MessageToString(graph)",
        "json_format.MessageToJson(graph)",
        "NodeDef().input.extend(str(pause()) for _ in range(9))",
        "GraphDef(version=Slow())",
        "GraphDef().versions.bad_consumers[:Slow()]",
        "GraphDef().SerializeToString(deterministic=Slow())",
        "tfwire.AttrValue(f=Slow())",
        "tfwire.varint.encode(Slow())",
        "NodeDef().input.extend(Doomed('a') for _ in range(9))",
        "text_format.MessageToString(packed, descriptor_pool=Slow())",
        "with suppress(tfwire.DecodeError): GraphDef.FromString(b'1')",
    ],
)
def test_a_daemon_thread_is_inside_tfwire(work):
    """Before 3.14, CPython ends such a thread by unwinding its stack when it asks for the GIL."""
    code = f"""
        import threading, time
        from contextlib import suppress
        import tfwire, tfwire.varint
        from tfwire import GraphDef, NodeDef
        from tfwire.protobuf import any_pb2, json_format, text_format

        graph = GraphDef(node=[{{"name": "n" * 20_000}}] * 30)
        data, started = graph.SerializeToString(), threading.Event()
        packed = any_pb2.Any(type_url="x/y")

        def pause():
            time.sleep(0.001)

        class Slow:
            def __index__(self):
                return pause() or 1

            def __bool__(self):
                return pause() or True

            def FindMessageTypeByName(self, name):
                raise KeyError(pause())

        class Doomed(str):
            def __del__(self):
                pause()

        class Lingering:
            def __del__(self, lock=threading.Lock()):
                lock.acquire()
                lock.acquire(timeout=0.05)  # on Windows, time.sleep fails this late

        def spin():
            while True:
                {work}
                started.set()

        threading.Thread(target=spin, daemon=True).start()
        print(started.wait(120))
        time.lingering = Lingering()  # gives the GIL away after the shutdown has begun
    """
    assert run_python(code).stdout == "True\n"
