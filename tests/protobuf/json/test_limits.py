"""Nesting is limited, and a raised limit costs neither the stack nor more than linear work."""

import sys

import pytest
from google.protobuf import json_format as theirs

import tfwire
from tests.protobuf.json.schemas import POOL, Known, Three
from tests.support.generate import delimited, nest
from tests.support.google import google_class
from tests.support.process import run_python
from tfwire.protobuf import json_format, struct_pb2
from tfwire.protobuf.json_format import ParseError, SerializeToJsonError

SHAPES = [
    (Three, '{"oneMessage": ', "{}", "}", 99),
    (Three, '{"manyMessage": [', "{}", "]}", 99),
    (Three, '{"mapMessage": {"k": ', "{}", "}}", 99),
    (struct_pb2.Value, "[", "1.0", "]", 49),
    (struct_pb2.Value, '{"k": ', "1.0", "}", 49),
]


@pytest.mark.parametrize(("cls", "opening", "core", "closing", "most"), SHAPES)
def test_the_default_limit_is_googles(cls, opening, core, closing, most):
    text = opening * most + core + closing * most
    assert json_format.MessageToJson(json_format.Parse(text, cls()), indent=None) == text
    theirs.Parse(text, google_class(cls)())
    deeper = opening + text + closing
    with pytest.raises(theirs.ParseError):
        theirs.Parse(deeper, google_class(cls)())
    with pytest.raises(ParseError, match="depth is 100; raise max_recursion_depth") as caught:
        json_format.Parse(deeper, cls())
    assert len(str(caught.value)) < 400
    json_format.Parse(deeper, cls(), max_recursion_depth=102)


@pytest.mark.parametrize("opening", ['{"new": ', '{"any": {"new": ', '{"child": ', '{"value": ['])
def test_endless_nesting_is_refused(opening):
    with pytest.raises(ParseError, match="too deep"):
        json_format.Parse(opening + '{"child": ' * 100_000, Known(), ignore_unknown_fields=True)


def test_a_deep_dict_is_refused():
    document = {}
    for _ in range(100_000):
        document = {"child": document}
    with pytest.raises(ParseError, match="too deep"):
        json_format.ParseDict(document, Known())


def test_a_raised_limit_on_a_small_stack():
    run_python("""
        import tfwire
        from tests.protobuf.json.schemas import POOL, Known
        from tests.support.generate import nest
        from tests.support.stacks import on_a_small_stack
        from tfwire.protobuf.json_format import MessageToJson, Parse

        def work(levels=10_000):
            text = '{"child": ' * levels + "{}" + "}" * levels
            message = Parse(text, Known(), max_recursion_depth=10**9)
            assert message.SerializeToString() == nest(levels, 22)
            zeros = text.replace('"child"', '"count": 0, "child"')
            Parse(zeros, message, max_recursion_depth=10**9)
            if tfwire.backend == "rust":
                assert MessageToJson(message, indent=None) == text
            Parse('{"new": ' + text + "}", Known(), True, max_recursion_depth=10**9)
            # Each type is known only after all that its Any holds.
            text = '{"any": ' * levels + "{}" + ', "@type": "known.Known"}' * levels
            Parse('{"any": ' + text + "}", Known(), False, POOL, 10**9)

        on_a_small_stack(work, 256)
    """)


def test_printing_past_the_stack_is_an_error_at_worst():
    message = Known.FromString(nest(5000, 22), max_depth=5000)
    try:
        document = json_format.MessageToDict(message)
    except SerializeToJsonError as error:
        assert "too deep for Python's stack" in str(error)
    else:  # the json module of newer Pythons goes as deep as the C stack does
        for _ in range(5000):
            document = document["child"]
        assert document == {}


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_text_too_large_for_memory():
    run_python("""
        import resource
        import pytest
        import tfwire
        from tfwire.protobuf.json_format import MessageToJson

        with open("/proc/self/statm") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + (200 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        with pytest.raises(MemoryError):
            MessageToJson(tfwire.NodeDef(input=["a"] * 10_000), indent=100_000)
    """)


def test_any_inside_any_is_limited_when_printed():
    def wrapped(levels):
        data = b""
        for _ in range(levels):
            data = delimited(1, delimited(1, b"known.Known") + delimited(2, data))
        return Known.FromString(data)

    assert json_format.MessageToJson(wrapped(100), descriptor_pool=POOL).count("@type") == 100
    with pytest.raises(SerializeToJsonError, match="more than 100 levels"):
        json_format.MessageToJson(wrapped(101), descriptor_pool=POOL)


@pytest.mark.skipif(
    tfwire.backend == "python", reason="the fallback holds an object for each value"
)
def test_memory_is_a_small_multiple_of_the_text():
    run_python("""
        import tfwire
        from tests.support.memory import _peak
        from tfwire.protobuf.json_format import Parse

        node = '{"op": "Add", "name": "n", "attr": {"T": {"type": 1}}, "input": ["a"]},'
        text = '{"versions": {"producer": 1}, "node": [%s {}]}' % (node * 200_000)
        before = _peak()
        graph = Parse(text, tfwire.GraphDef())
        assert _peak() - before < 2 * len(text)
        assert len(graph.node) == 200_001
    """)
