"""Real files give upb's values and bytes, and four cases from bug reports give the right result."""

import pickle

import pytest

import tfwire
from tests.support import corpus
from tests.support.compare import plain
from tests.support.generate import delimited
from tests.support.google import google_class
from tests.support.process import run_python


@corpus.each(encoding="binary")
def test_corpus(entry):
    cls = getattr(tfwire, entry["message"].removeprefix("tensorflow."))
    data = corpus.path(entry["path"]).read_bytes()
    ours, theirs = cls.FromString(data), google_class(cls).FromString(data)
    expected = theirs.SerializeToString(deterministic=True)
    if tfwire.backend == "rust":  # before anything is expanded
        assert ours.SerializeToString(deterministic=True) == expected
        assert type(theirs).FromString(ours.SerializeToString()) == theirs
        assert ours.ByteSize() == len(expected)
    assert plain(ours) == plain(theirs)
    assert ours.SerializeToString(deterministic=True) == expected


def test_unknown_fields_survive_edit():
    graph = tfwire.GraphDef.FromString(bytes.fromhex("0a100a016112044e6f4f70a238046b656570a83807"))
    graph.node[0].name = "b"
    assert graph.SerializeToString().hex() == "0a100a016212044e6f4f70a238046b656570a83807"


def test_nested_too_deep():
    data = b""
    for _ in range(40):  # func, an entry of attr, and its value
        data = delimited(10, delimited(2, delimited(1, b"a") + delimited(2, data)))
    with pytest.raises(tfwire.DecodeError, match="nesting depth passes the limit of 100"):
        tfwire.AttrValue.FromString(data)
    assert tfwire.AttrValue.FromString(data, max_depth=120).SerializeToString() == data


def test_pickle_containers():
    names = ["x", "w", "mm", "b", "y"]
    data = tfwire.GraphDef(node=[{"name": name} for name in names]).SerializeToString()
    nodes = pickle.loads(pickle.dumps(tfwire.GraphDef.FromString(data).node))
    assert [node.name for node in nodes] == names


def test_reused_message_memory():
    run_python("""
        import tfwire
        from tests.support.memory import growth

        data = tfwire.TensorProto(dtype=1, tensor_content=bytes(16384)).SerializeToString()
        tensor = tfwire.TensorProto()
        assert growth(lambda: tensor.ParseFromString(bytearray(data)), 5000) < 5e6
    """)
