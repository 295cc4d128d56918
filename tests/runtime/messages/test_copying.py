"""Equality, merging, copying and pickling."""

import copy
import math
import pickle
import sys

import pytest

import tfwire
from tests.support.compile import schema
from tfwire.protobuf import descriptor_pb2


@pytest.mark.parametrize(
    "shape",
    [lambda x: {"one_float": x}, lambda x: {"many_double": [x]}, lambda x: {"map_double": {1: x}}],
)
def test_floats_compare_by_bits(two, shape):
    assert two.All(**shape(math.nan)) == two.All(**shape(float("nan")))
    assert two.All(**shape(0.0)) != two.All(**shape(-0.0))


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        ("2800", "", False),
        ("8a0100", "", False),
        ("f80701", "", False),
        ("f80701 f00702", "f00702 f80701", True),
        ("f80701 f80702", "f80702 f80701", False),
        ("f80701 fd0700000000", "fd0700000000 f80701", True),
        ("f80701", "f88700 8100", True),
        ("fb07 0801 1001 fc07", "fb07 1001 0801 fc07", True),
        ("fa0704 0801 1001", "fa0704 1001 0801", False),
        ("fa03020801 fa03020802", "fa03020802 fa03020801", True),
        ("fa03020801", "fa03020802", False),
        ("c83e01 e03e01", "e03e01 c83e01", True),
    ],
)
def test_presence_and_unknown_fields_count(two, left, right, equal):
    a, b = (two.All.FromString(bytes.fromhex(data)) for data in (left, right))
    assert (a == b, b != a) == (equal, not equal)


def test_other_types(two, three):
    message = two.Leaf()
    for other in (three.Leaf(), two.Empty(), None, {}, b""):
        assert message != other
        for method in (message.CopyFrom, message.MergeFrom):
            with pytest.raises(TypeError):
                method(other)


def test_merging(three):
    message = three.All(one_int32=1, leaf={"id": 1}, many_int32=[1], map_message={"a": {"last": 1}})
    other = three.All(one_int32=0, leaf={"name": "a"}, many_int32=[2], map_message={"a": {}})
    message.MergeFrom(other)
    other.leaf.name = "b"
    assert message == three.All(
        one_int32=1, leaf={"id": 1, "name": "a"}, many_int32=[1, 2], map_message={"a": {}}
    )


def test_a_message_and_its_own_parts(three):
    message = three.All(many_int32=[1], one_message={"last": 2})
    message.CopyFrom(message)
    message.MergeFrom(message)
    assert message.many_int32 == [1, 1]
    message.one_message.MergeFrom(message)
    inner = three.All(last=2, many_int32=[1, 1], one_message={"last": 2})
    assert message.one_message == inner
    message.CopyFrom(message.one_message)
    assert message == inner


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_are_deep(three, duplicate):
    message = three.All(leaves=[{"id": 1}])
    other = duplicate(message)
    other.leaves[0].id = 2
    assert message.leaves[0].id == 1


def test_a_copied_list_is_still_a_container(three):
    message = three.All(leaves=[{"id": 1}])
    leaves = copy.deepcopy(message.leaves)
    leaves.add()
    leaves[0].id = 2
    assert (message.leaves, len(leaves)) == ([three.Leaf(id=1)], 2)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("name", ["many_int32", "leaves", "map_int32", "map_message"])
def test_every_container_can_be_copied(duplicate, name):
    message = schema("two").All(
        many_int32=[1], leaves=[{}], map_int32={1: 2}, map_message={"a": {}}
    )
    original = getattr(message, name)
    other = duplicate(original)
    assert (type(other), other) == (type(original), original)
    other.clear()
    assert len(original) == 1


def test_discarding_unknown_fields_reaches_every_child(two):
    odd = two.All.FromString(b"\xf8\x07\x01")
    built = two.All(one_message=odd, many_message=[odd], map_message={"a": odd}, box={"inner": odd})
    built.Extensions[two.ext_message].CopyFrom(odd)
    expected = two.All(one_message={}, many_message=[{}], map_message={"a": {}}, box={"inner": {}})
    expected.Extensions[two.ext_message].SetInParent()
    for message in (two.All.FromString(built.SerializeToString()), built):
        message.DiscardUnknownFields()
        assert message.SerializeToString() == expected.SerializeToString()


def test_pickle_state(two):
    data = b"\x08\x01\xf8\x7c\x01"
    assert two.Needy.FromString(data).__reduce__() == (two.Needy, (), {"serialized": data})


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickling(protocol):
    """A nested class, with a missing required field and an unknown one."""
    message = descriptor_pb2.UninterpretedOption.NamePart.FromString(b"\x0a\x01a\x18\x01")
    assert pickle.loads(pickle.dumps(message, protocol)) == message


def test_containers_unpickle_as_lists_and_dicts():
    node = tfwire.NodeDef(input=["a"], attr={"T": {"type": 1}})
    data = pickle.dumps((node.input, node.attr, tfwire.GraphDef(node=[node]).node))
    inputs, attrs, nodes = pickle.loads(data)
    assert (inputs, attrs, nodes) == (["a"], {"T": tfwire.AttrValue(type=1)}, [node])
    assert (type(inputs), type(attrs), type(nodes)) == (list, dict, list)
    assert b"tfwire._" not in data


def test_printing(three):
    message = three.All.FromString(b"\xf8\x07\x01")
    message.MergeFrom(three.All(one_string="é", one_bytes=b"\xff", many_float=[1, 1e10, 1 / 3]))
    floats = "".join(f"many_float: {text}\n" for text in ["1", "1e+10", "0.333333343"])
    assert str(message) == repr(message) == 'one_string: "é"\none_bytes: "\\377"\n' + floats


@pytest.mark.parametrize("size", [100, 70_000, 300_000])
@pytest.mark.parametrize("way", ["append", "CopyFrom", "MergeFrom", "constructor", "deepcopy"])
def test_a_copied_child_lets_go_of_a_much_larger_input(size, way):
    nodes = [{"attr": {"value": {"s": bytes(length)}}} for length in (size, 3_000_000)]
    data = tfwire.GraphDef(node=nodes).SerializeToString()
    alone = sys.getrefcount(data)
    child, kept = tfwire.GraphDef.FromString(data).node[0], tfwire.GraphDef()
    if way == "append":
        kept.node.append(child)
    elif way == "constructor":
        kept = tfwire.GraphDef(node=[child])
    elif way == "deepcopy":
        kept = tfwire.GraphDef(node=[copy.deepcopy(child)])
    else:
        getattr(kept.node.add(), way)(child)
    del child
    assert sys.getrefcount(data) == alone
    assert kept.node[0].attr["value"].s == bytes(size)
