"""Work on a user's own schema loads nothing of TensorFlow's, and its errors do not mention it."""

import subprocess
import sys

import pytest

import tfwire

PROGRAM = """
import sys, tfwire
from tfwire.cli import main

Trade = tfwire.load_proto("trade.proto").Trade
for name in ("a.pb", "a.pb.gz", "a.json", "a.txtpb"):
    tfwire.save(Trade(id=1), name)
    assert tfwire.load(name, Trade).id == 1
with tfwire.records.Writer("a.tfrecord.gz") as writer:
    writer.write(Trade(id=1))
assert tfwire.records.count("a.tfrecord.gz") == 1
commands = ["convert a.pb b.json", "show a.pb", "diff a.pb a.json"]
if tfwire.backend == "rust":
    assert tfwire.columns.write("a.bin", tfwire.columns.read("a.tfrecord.gz", Trade), Trade) == 1
    commands += ["records a.bin", "records a.bin -o a.csv"]
for command in commands:
    assert main([*command.split(), "--proto", "trade.proto", "--type", "Trade"]) == 0
assert main(["show", "--raw", "a.pb"]) == 0
theirs = "tensorflow tensorflow_serving _tf checkpoint events examples graph ops".split()
loaded = [name for name in theirs if f"tfwire.{name}" in sys.modules]
assert not loaded, loaded
"""


@pytest.fixture
def proto(tmp_path):
    path = tmp_path / "trade.proto"
    path.write_text('syntax = "proto3"; message Trade { int32 id = 1; }')
    if tfwire.backend != "rust":  # the fallback has no compiler, so it gets a descriptor set
        field = "field { name: 'id' number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL }"
        path.write_text(f"file {{ name: 't.proto' message_type {{ name: 'Trade' {field} }} }}")
    return path


def test_no_module_of_tensorflow_is_loaded(proto):
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=proto.parent, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize(
    "content", [None, b"\x89HDF\r\n\x1a\n\0", b"meta_graphs {}", b"\x0a\x7f\0"], ids=repr
)
def test_errors_do_not_speak_of_models(proto, content):
    path = proto.parent
    if content:
        (path := path / "wrong").write_bytes(content)
    with pytest.raises(tfwire.Error) as caught:
        tfwire.load(path, tfwire.load_proto(proto).Trade)
    assert "savedmodel" not in str(caught.value).lower().replace("_", "")
