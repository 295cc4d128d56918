"""`tfwire.load(path, mmap=True)`."""

import copy
import gzip
import sys
import tracemalloc

import numpy as np
import pytest

import tfwire
from tests.support.process import run_python
from tests.support.system import WINDOWS, only_windows


def graph(size):
    made = tfwire.GraphDef(node=[{"name": "w", "op": "Const"}, {"name": "y", "op": "Relu"}])
    made.node[0].attr["value"].tensor.CopyFrom(tfwire.to_tensor(np.arange(size, dtype=np.int32)))
    return made


@pytest.mark.parametrize("name", ["g.pb", "g.pbtxt", "g.pb.gz"])
def test_it_gives_the_same_message_which_outlives_its_file(name, tmp_path):
    path, expected = tmp_path / name, graph(50_000)
    tfwire.save(expected, path)
    assert name != "g.pb.gz" or gzip.decompress(path.read_bytes())
    loaded = tfwire.load(path, mmap=True)
    assert loaded == expected and loaded.SerializeToString() == expected.SerializeToString()
    loaded.node[1].op = "Tanh"
    if not WINDOWS:
        tfwire.save(loaded, path)
        path.unlink()
    weights = tfwire.to_numpy(loaded.node[0].attr["value"].tensor)
    del loaded
    assert weights[-1] == 49_999


@only_windows
@pytest.mark.skipif(tfwire.backend != "rust", reason="the fallback maps nothing")
def test_windows_replaces_the_file_only_once_the_message_is_gone(tmp_path):
    path = tmp_path / "g.pb"
    tfwire.save(graph(50_000), path)
    loaded = tfwire.load(path, mmap=True)
    loaded.node[1].op = "Tanh"
    with pytest.raises(PermissionError, match="open or mapped"):
        tfwire.save(loaded, path)
    assert list(tmp_path.iterdir()) == [path] and tfwire.load(path) == graph(50_000)
    own = copy.deepcopy(loaded)
    del loaded
    tfwire.save(own, path)
    assert tfwire.load(path).node[1].op == "Tanh"


def test_a_cut_file_gives_the_same_error(tmp_path):
    (tmp_path / "g.pb").write_bytes(graph(50_000).SerializeToString()[:-20])
    errors = set()
    for mmap in (False, True):
        with pytest.raises(tfwire.DecodeError) as caught:
            tfwire.load(tmp_path / "g.pb", mmap=mmap)
        errors.add((str(caught.value), caught.value.offset, caught.value.path))
    assert len(errors) == 1


@pytest.mark.skipif(tfwire.backend != "rust" or sys.platform != "linux", reason="reads /proc")
def test_the_weights_are_not_read(tmp_path):
    tfwire.save(graph(50_000_000), tmp_path / "g.pb")
    result = run_python(f"""
        import re, tfwire

        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

        tfwire.load("examples/model")
        before = peak()
        graph = tfwire.load({str(tmp_path / "g.pb")!r}, mmap=True)
        print(graph.node[1].op, peak() - before < 30_000)
    """)
    assert result.stdout == "Relu True\n"


@pytest.mark.skipif(tfwire.backend != "rust", reason="the fallback maps nothing")
@pytest.mark.parametrize(
    "copying",
    [
        "own = copy.deepcopy(mapped)",
        "own.CopyFrom(mapped)",
        "own.MergeFrom(mapped)",
        "own.version = 0; own.node.add(); own.MergeFrom(mapped); del own.node[0]",
        "own.node.extend(mapped.node)",
        "own = tfwire.GraphDef(node=mapped.node)",
        "mapped.node[1].op = 'Relu'; own = copy.deepcopy(mapped)",
    ],
)
def test_a_copy_does_not_depend_on_the_file(copying, tmp_path):
    path = tmp_path / "g.pb"
    tfwire.save(graph(50_000), path)
    run_python(f"""
        import copy, pathlib, tfwire

        path = pathlib.Path({str(path)!r})
        data = path.read_bytes()
        own, mapped = tfwire.GraphDef(), tfwire.load(path, mmap=True)
        {copying}
        del mapped
        path.write_bytes(b"")
        assert own == tfwire.GraphDef.FromString(data)
    """)


@pytest.mark.skipif(tfwire.backend != "rust", reason="the fallback maps nothing")
def test_long_values_are_not_kept_once_read(tmp_path):
    (tmp_path / "blobs.proto").write_text("""
        syntax = "proto3";
        message Blobs { bytes one = 1; repeated bytes many = 2; map<string, bytes> named = 3; }
    """)
    cls, blob = tfwire.load_proto(tmp_path / "blobs.proto").Blobs, bytes(range(256)) * 4000
    expected = cls(one=blob, many=[blob, b"a"], named={"long": blob, "short": b"b"})
    tfwire.save(expected, tmp_path / "blobs.pb")
    mapped = tfwire.load(tmp_path / "blobs.pb", cls, mmap=True)
    tracemalloc.start()
    try:
        assert mapped.one == blob and list(mapped.many) == [blob, b"a"]
        assert dict(mapped.named) == {"long": blob, "short": b"b"}
        assert tracemalloc.get_traced_memory()[0] < len(blob) / 10
    finally:
        tracemalloc.stop()
    mapped.named["short"] = expected.named["short"] = b"c"
    assert mapped == expected and copy.deepcopy(mapped) == expected
    assert mapped.SerializeToString(deterministic=True) == expected.SerializeToString(
        deterministic=True
    )
