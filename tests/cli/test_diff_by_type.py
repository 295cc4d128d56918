"""`tfwire diff --type`: lists are aligned, and equality is upb's."""

import io
import random
from pathlib import Path

import onnx
import pytest
from google.protobuf.message import DecodeError

import tfwire
from tests.support.command import run
from tests.support.compile import TYPES, both, compile_proto, descriptor_set
from tests.support.generate import Encoder
from tfwire import messages
from tfwire._compare.fields import changes
from tfwire._compare.lists import align_scalars
from tfwire._compare.streams import stream_changes
from tfwire._compare.subsequence import common

TEXT = """syntax = "proto3";
message Item { string name = 1; optional int32 id = 2; string note = 3; }
message Box { repeated Item items = 1; repeated double sizes = 2; }
"""
ONNX = "--proto", Path(onnx.__file__).with_name("onnx.proto"), "--type", "ModelProto"
native = pytest.mark.skipif(tfwire.backend != "rust", reason="needs protox")


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines(*arguments):
    status, out, err = run("diff", *arguments)
    *found, last = out.splitlines()
    assert (status, err, last == "no differences") == (int(bool(found)), "", not found)
    return found


def listed(old, new, field="items"):
    box = compile_proto(TEXT).Box
    return [(d.change, d.name, d.detail) for d in changes(box(**{field: old}), box(**{field: new}))]


def chain(named):
    nodes = [
        onnx.helper.make_node("Relu", [f"x{n}"], [f"x{n + 1}"], name=f"n{n}" if named else None)
        for n in range(800)
    ]
    return onnx.helper.make_model(onnx.helper.make_graph(nodes, "net", [], []))


@native
@pytest.mark.parametrize("named", [True, False])
def test_a_node_inserted_in_an_onnx_model(named):
    model = chain(named)
    onnx.save(model, "a.onnx")
    node = onnx.helper.make_node("Tanh", ["x5"], ["t"], name="new" if named else None)
    model.graph.node.insert(5, node)
    onnx.save(model, "b.onnx")
    added = "field graph.node[name='new']: at 5" if named else "field graph.node[5]"
    assert lines("a.onnx", "b.onnx", *ONNX) == [f"+ {added}"]
    assert lines("b.onnx", "a.onnx", *ONNX) == [f"- {added}"]
    model.graph.node[6].input[0] = "t"
    onnx.save(model, "b.onnx")
    rewired = "name='n5'" if named else 6
    assert lines("a.onnx", "b.onnx", *ONNX) == [
        f"+ {added}",
        f"~ field graph.node[{rewired}].input[0]: 'x5' to 't'",
    ]


def test_a_moved_item_is_reported_with_its_changes():
    a, b, c = ({"name": name} for name in "abc")
    assert listed([a, b, c], [b, c, a | {"note": "x"}]) == [
        ("changed", "items[name='a']", "moved from 0 to 2"),
        ("changed", "items[name='a'].note", "'' to 'x'"),
    ]
    assert listed([1, 2, 3], [2, 3, 1], "sizes") == [("changed", "sizes[2]", "moved from 0 to 2")]


def test_an_id_outlasts_a_new_name():
    old = [{"id": 0, "name": "a"}, {"id": 1, "name": "b"}]
    assert listed(old, [old[0] | {"name": "z"}, old[1]]) == [
        ("changed", "items[id=0].name", "'a' to 'z'")
    ]


def test_items_that_share_a_name_go_by_content():
    old = [{"name": "a", "note": note} for note in "xyz"] + [{"name": "b"}]
    assert listed(old, old[1:]) == [("removed", "items[0]", "")]


def test_floats_compare_by_their_bits():
    nan = float("nan")
    assert listed([nan, 0.0], [nan, -0.0], "sizes") == [("changed", "sizes[1]", "0.0 to -0.0")]


def test_the_order_of_unknown_fields_is_no_difference():
    item = compile_proto(TEXT).Item
    a, b = item.FromString(b"\x10\x01\x28\x01\x30\x01"), item.FromString(b"\x30\x01\x28\x01")
    assert [found.name for found in changes(a, b)] == ["id"]


@pytest.mark.parametrize("name", TYPES)
def test_no_difference_exactly_when_upb_finds_none(name):
    ours, theirs = both(name)
    rng, seen = random.Random(name), []
    for _ in range(400):
        parts = [Encoder(rng, odd=True).message(theirs.DESCRIPTOR, 2) for _ in range(3)]
        a = b"".join(parts)
        try:
            normal = theirs.FromString(a).SerializePartialToString()
            flipped = bytearray(normal or b"\0")
            flipped[rng.randrange(len(flipped))] ^= 1 << rng.randrange(8)
            others = normal, bytes(flipped), b"".join(parts[::-1]), a + parts[0], parts[0]
            b = rng.choice(others)
            is_equal = theirs.FromString(a) == theirs.FromString(b)
        except DecodeError:
            continue
        x, y = ours.FromString(a), ours.FromString(b)
        assert (not list(changes(x, y))) == is_equal, (a, b)
        assert (not list(stream_changes([x, y, x], [y, x, x], ours))) == is_equal, (a, b)
        seen.append(is_equal)
    assert min(seen.count(True), seen.count(False)) > 20


def test_short_lists_share_as_much_as_they_can_and_edits_rebuild_them():
    rng = random.Random(0)
    for _ in range(1500):
        a, b = ([rng.randrange(4) for _ in range(rng.randrange(12))] for _ in range(2))
        row = [0] * (len(b) + 1)
        for x in a:
            above, row = row, [0]
            for j, y in enumerate(b):
                row.append(above[j] + 1 if x == y else max(row[j], above[j + 1]))
        assert len(common(a, b)) == row[-1]
        assert_explains(a, b)


def assert_explains(a, b):
    """What no edit names is the same in both lists."""
    edits = align_scalars(a, b)
    old, new = {edit.old for edit in edits}, {edit.new for edit in edits}
    assert [x for i, x in enumerate(a) if i not in old] == [
        y for j, y in enumerate(b) if j not in new
    ]
    assert all(a[edit.old] == b[edit.new] for edit in edits if edit.moved)
    return edits


@pytest.mark.parametrize("kinds", [1, 2, 50, 10**9])
@pytest.mark.parametrize("inserted", [3, 1000])
def test_long_lists(kinds, inserted):
    rng = random.Random(kinds)
    a = [rng.randrange(kinds) for _ in range(30_000)]
    b = a.copy()
    for _ in range(inserted):
        b.insert(rng.randrange(len(b)), rng.choice(a))
    assert inserted <= len(assert_explains(a, b)) <= inserted * 1.1


def test_a_long_list_reversed():
    a = list(range(100_000))
    assert len(assert_explains(a, a[::-1])) == len(a) - 1


@pytest.mark.parametrize("format", ["delimited", "be32", "le32", "grpc", "tfrecord", "jsonl"])
def test_files_of_many_messages(format):
    Path("set").write_bytes(descriptor_set(TEXT))
    item = compile_proto(TEXT).Item
    old = [item(name=f"n{n}", note="some words") for n in range(30)]
    new = [*old[:3], item(name="new"), *old[3:20], item(name="n20"), *old[22:], old[21]]
    messages.write("a", old, format=format)
    messages.write("b", new, format=format)
    messages.write("c.gz", old)
    typed = "--proto", "set", "--type", "Item"
    assert lines("a", "c.gz", *typed) == []
    assert lines("a", "b", *typed, "--from", format) == lines("a", "b", *typed)
    assert lines("a", "b", *typed) == [
        "+ record 3: name 'new'",
        "~ field [21].note: 'some words' to ''",
        "~ record 30: name 'n21' moved from 21 to 30",
    ]


@pytest.mark.parametrize("data", [b'name: "b"', b'{"name": "b"}', b"\x0a\x01b"])
def test_one_message_on_standard_input(data, monkeypatch):
    Path("a").write_text('name: "a"')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert lines("a", "-", "--type", "NodeDef") == ["~ field name: 'a' to 'b'"]
