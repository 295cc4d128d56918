"""`show --type` and `show --raw`: cutting, `--field`, framings, standard input and memory."""

import base64
import gzip
import json
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

import tfwire
from tests.support.command import document, error, output, run
from tests.support.compile import both, compile_proto, descriptor_set
from tests.support.generate import Encoder
from tests.support.small_models import EXAMPLE
from tfwire import varint
from tfwire._files import part
from tfwire._files.level import Level
from tfwire.cli import _output
from tfwire.cli._show import _values
from tfwire.protobuf.text_encoding import CUnescape

TEXT = """
syntax = "proto3";
message Net {
  string name = 1; repeated Layer layer = 2; map<string, Layer> named = 3;
  map<int64, bool> flags = 4; Layer first = 5;
}
message Layer { string op = 1; bytes data = 2; repeated float weight = 3; int64 size = 4; }
"""
Net = compile_proto(TEXT, "google").Net
NET = "--proto", "net.binpb", "--type", "Net"
MODEL = Net(
    name="net",
    layer=[{"op": f"op{n}", "size": n, "weight": range(n)} for n in range(9)],
    named={"a.b]": {"data": b"\xff" * 1000}, "c": {"op": "é"}},
    flags={-3: True},
)
MANY = [Net(name=f"net{n}", layer=[{"op": "Relu"}] * n) for n in range(8)]
FRAMES = {
    "delimited": lambda size: varint.encode(size),
    "be32": struct.Struct(">I").pack,
    "le32": struct.Struct("<I").pack,
    "grpc": struct.Struct(">xI").pack,
}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.binpb").write_bytes(descriptor_set(TEXT))
    Path("m").write_bytes(MODEL.SerializeToString())


def framed(format, messages=MANY):
    if format == "jsonl":
        return "".join(json_format.MessageToJson(m, indent=None) + "\n" for m in messages).encode()
    return b"".join(FRAMES[format](m.ByteSize()) + m.SerializeToString() for m in messages)


def field(path, *options):
    return output("show", "m", "--field", path, *NET, *options)


def piped(data, *arguments):
    command = [sys.executable, "-m", "tfwire", "show", *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.mark.parametrize("name", ["two.All", "three.All", "edition.All", "two.Set"])
def test_text_and_json_are_googles_for_any_encoding(name, capsys):
    rng, (ours, theirs), compared = random.Random(0), both(name), 0
    for _ in range(40):
        data = Encoder(rng, odd=True).message(theirs.DESCRIPTOR)
        try:
            expected = theirs.FromString(data)
            expected.DiscardUnknownFields()
            wanted = text_format.MessageToString(expected).replace("two.Leaf]", "two.set_leaf]")
        except (DecodeError, UnicodeDecodeError, TypeError):  # the last two, of bad UTF-8 in maps
            continue
        level = Level(ours.DESCRIPTOR, [memoryview(data)])
        _values.print_fields(level, None)
        text = re.sub(r"(?m)^ *# and .*\n", "", capsys.readouterr().out)
        assert _tree(iter(text.split("\n"))) == _tree(iter(wanted.split("\n")))
        compared += 1
        try:
            whole = json_format.MessageToDict(expected, preserving_proto_field_name=True)
        except (json_format.Error, ValueError, TypeError):
            continue
        for key, value in whole.items():
            if "b'" not in str(value) and 'b"' not in str(value):  # google's form of bad UTF-8
                [found] = part.find(level, part.steps_of(ours.DESCRIPTOR, key), None)
                shown = json.dumps(_output._finite(_values.json_of(found)))
                assert json.loads(shown) == value, key
    assert compared > 10


def _tree(lines):
    """The fields by name, with strings unescaped: `show` escapes more, and sorts extensions."""
    found = []
    while (line := next(lines).strip(" ")) not in ("", "}"):
        name, _, value = line.partition(": ")
        if name in ("key", "value") and re.fullmatch(r'0|0.0|""|false|BLACK', value):
            continue  # which google leaves out of a proto3 map's entry
        found.append((name, CUnescape(value) if value else _tree(lines)))
    return sorted(found, key=lambda each: each[0])


def test_long_values_and_lists_are_cut_with_their_sizes():
    text = output("show", "m", *NET)
    assert "# and 4 more of layer; --all" in text and "op5" not in text
    assert '"' + "\\377" * 40 + '"  # 1,000 bytes long; --all' in text
    assert text_format.Parse(output("show", "m", "--all", *NET).split("Fields")[1], Net()) == MODEL
    raw = output("show", "--raw", "m")
    assert "# and 4 more of 2; --all" in raw and "# 1,000 bytes long; --all" in raw
    assert "\\377" * 1000 in output("show", "--raw", "--all", "m")


def test_a_field_as_text():
    assert field("name") == '"net"\n'
    assert field("layer[2]") == text_format.MessageToString(MODEL.layer[2])
    assert (field("layer[-1].weight[7]"), field("layer[0].size")) == ("7.0\n", "0\n")
    assert field("named[c].op") == field('named["c"].op') == field("named['\\143'].op") == '"é"\n'
    assert "1,000 bytes long" in field('named["a.b]"].data')
    assert field("flags[-3]") == "true\n"
    assert field("layer[8].weight").endswith("4.0\n# and 3 more of weight; --all shows them\n")
    assert field("layer.size") == "0\n1\n2\n3\n4\n# and 4 more; --all shows them\n"
    assert field("layer.weight[6]", "--all") == "6.0\n6.0\n"


def test_a_field_as_json_is_whole():
    whole = json_format.MessageToDict(MODEL)
    for path, expected in {
        "layer": whole["layer"],
        "layer[8].size": "8",
        "layer.op": [each["op"] for each in whole["layer"]],
        'named["a.b]"].data': whole["named"]["a.b]"]["data"],
        "flags": whole["flags"],
    }.items():
        assert json.loads(field(path, "--json")) == expected


def test_an_item_far_into_a_packed_list():
    tensor = tfwire.TensorProto(dtype=9, int64_val=[n * n for n in range(60_000)])
    tfwire.save(tensor, "t.pb")
    command = "show", "t.pb", "--type", "TensorProto", "--field"
    for index in (0, 20_000, 59_999):
        assert output(*command, f"int64_val[{index}]") == f"{index * index}\n"
    assert "59,995 more" in output(*command, "int64_val")


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("layers", "no field 'layers'; it has name, layer, named, flags, first; did you mean"),
        ("layer[9]", "layer has 9 items, so there is no [9]"),
        ("layer[-10]", "layer has 9 items"),
        ("layer[x]", "layer takes an index"),
        ("named[d]", "named has no key 'd'; it has 'a.b]', 'c'"),
        ("flags[x]", "takes a number as its key"),
        ("first.op", "first is not set; the fields that are set there are name, layer, named"),
        ("name.x", "name is not a message"),
        ("name[0]", "neither a list nor a map"),
        ("layer[0", "is not a path"),
        ("", "is not a path"),
    ],
)
def test_a_wrong_path_says_what_is_there(path, said):
    assert said in error("show", "m", "--field", path, *NET)


def test_a_field_of_a_model_needs_no_type():
    tags = list(tfwire.load(EXAMPLE).meta_graphs[0].meta_info_def.tags)
    assert document("show", EXAMPLE, "--field", "meta_graphs[0].meta_info_def.tags") == tags


def test_a_raw_field():
    def lines(path):
        return re.sub(r"(?m)^ *\d+  ", "", output("show", "--raw", "m", "--field", path))

    assert lines("2[7].1") == '1: "op7"\n' and lines("2.4").count("4: ") == 8
    assert "the fields there are 1, 2, 3, 4" in error("show", "--raw", "m", "--field", "9")
    assert "2 has 9 items" in error("show", "--raw", "m", "--field", "2[9]")
    assert "field numbers" in error("show", "--raw", "m", "--field", "name")


def test_text_stays_text():
    nasty = "\x1b[2J\x9b2J\u202e\n\x7f"
    Path("m").write_bytes(Net(name=nasty, named={nasty: {"op": "é" * 41}}).SerializeToString())
    for options in (NET, (*NET, "--json"), (*NET, "--field", "name"), ["--raw"]):
        assert output("show", "m", *options).replace("\n", "").isprintable()
    assert error("show", "m", "--field", "named[x]", *NET).strip().isprintable()
    assert text_format.Parse(f"name: {field('name')}", Net()).name == nasty


@pytest.mark.parametrize("format", [*FRAMES, "jsonl"])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress, base64.encodebytes])
def test_every_framing(format, wrap):
    Path("m").write_bytes(wrap(framed(format)))
    for named in ([], ["--from", format]):
        found = document("show", "m", *NET, *named)
        assert (found["format"], found["records"]) == (format, 8)
        assert field("name", *named).split() == [f'"{each.name}"' for each in MANY]
    assert field("layer[5].op", "--json") == "null\n" * 6 + '"Relu"\n' * 2
    assert output("show", "m", "--all", *NET).count("Relu") == 28
    if format != "jsonl":
        raw = output("show", "--raw", "m", "--from", format)
        assert '1: "net4"' in raw and "# and 3 more records" in raw


@pytest.mark.parametrize(
    "wrap",
    [base64.b64encode, lambda data: data.hex().encode(), lambda data: b"\0\0\0\0\x09" + data],
)
def test_raw_tells_a_wrapping(wrap):
    Path("m").write_bytes(wrap(b"\n\x05hello\x10\x2a"))
    assert '0  1: "hello"\n7  2: 42\n' in output("show", "--raw", "m")


def test_a_part_that_no_record_has():
    Path("m").write_bytes(framed("be32"))
    assert "no record has that part" in error("show", "m", "--field", "first", *NET)


def test_a_bad_record_is_named():
    Path("m").write_bytes(framed("be32") + b"\0\0\0\2\x12\x05")
    status, _, problem = run("show", "m", "--from", "be32", *NET)
    assert status == 2 and re.search("(record|row) 8", problem)


def test_standard_input():
    assert piped(framed("grpc"), "-", "--field", "name", *NET).count("net") == 8
    assert piped(str(MODEL).encode(), "-", "--field", "name", *NET) == '"net"\n'
    assert piped(MODEL.SerializeToString(), "--raw", "-") == output("show", "--raw", "m")
    model = Path(EXAMPLE, "saved_model.pb").read_bytes()
    assert json.loads(piped(model, "-", "--json"))["kind"] == "SavedModel"


def test_a_closed_pipe_is_quiet():
    Path("m").write_bytes(framed("be32", MANY * 2000))
    command = [sys.executable, "-m", "tfwire", "show", "m", "--all", *NET]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


# RLIMIT_DATA counts private memory, and not a file that is mapped for reading.
LIMITED = """
import resource, sys
from tfwire.cli import main
for arguments in sys.argv[1:]:
    assert main(["show", *arguments.replace("FILE", "small.pb").split()]) == 0
used = int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (24 << 20),) * 2)
for arguments in sys.argv[1:]:
    assert main(["show", *arguments.replace("FILE", "large.pb").split()]) == 0
"""


@pytest.mark.skipif(tfwire.backend != "rust" or sys.platform != "linux", reason="maps the file")
def test_a_large_model_is_not_copied():
    for name, size in ("small.pb", 100), ("large.pb", 32 << 20):
        graph = tfwire.GraphDef()
        for values in {"tensor_content": b"x" * size}, {"string_val": [b"\xff" * size]}:
            node = graph.node.add(name=f"w{len(graph.node)}", op="Const")
            node.attr["value"].tensor.MergeFrom(tfwire.TensorProto(dtype=1, **values))
        packed = b"\x2a" + varint.encode(size) + bytes(size)
        graph.node.add(name="f", op="Const").attr["value"].tensor.MergeFromString(packed)
        tfwire.save(graph, name)
    cases = ["FILE", "FILE --raw", "FILE --field node", "FILE --type GraphDef --field node.attr"]
    cases.append("FILE --field node[2].attr[value].tensor.float_val[-1]")
    done = subprocess.run([sys.executable, "-c", LIMITED, *cases], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout) < 50_000 and b"33,554,432 bytes long" in done.stdout


@pytest.mark.parametrize(
    ("format", "said"),
    [
        ("delimited", "varint lengths"),
        ("be32", "big-endian"),
        ("le32", "little-endian"),
        ("grpc", "gRPC frames"),
        ("jsonl", "JSON lines"),
    ],
)
def test_load_names_another_framing(format, said):
    Path("m").write_bytes(framed(format))
    with pytest.raises(tfwire.DecodeError, match=f"{said}.*tfwire.messages.read"):
        tfwire.load("m", compile_proto(TEXT).Net)


def test_one_line_of_json_is_one_message():
    Path("m").write_text('{"name": "net", "new": 1}\n')
    assert "'new'" in error("show", "m", *NET).replace('"', "'")
    assert document("show", "m", "--allow-unknown-field", *NET)["kind"] == "Message"
