"""Descriptors show what google's do, for the built-in schemas and those of every syntax."""

import copy
import pickle
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2 as google_pb2
from google.protobuf import descriptor_pool as google_pool

import tfwire
from tests.support import conformance
from tests.support.compile import descriptor_set
from tfwire.protobuf import descriptor, descriptor_pb2, descriptor_pool

FEATURES = r"""
edition = "2024";
package features;
option features.field_presence = IMPLICIT;
option features.repeated_field_encoding = EXPANDED;
option features.message_encoding = DELIMITED;
option features.enforce_naming_style = STYLE_LEGACY;
enum Closed { option features.enum_type = CLOSED; option allow_alias = true; A = -3; B = -3; }
message M {
  message Group {}
  Group group = 1;
  Group prefixed = 2 [features.message_encoding = LENGTH_PREFIXED];
  map<string, M> by_name = 3;
  int32 implicit = 4 [json_name = "other"];
  int32 needed = 5 [features.field_presence = LEGACY_REQUIRED];
  repeated int32 expanded = 6;
  repeated int32 packed = 7 [features.repeated_field_encoding = PACKED, deprecated = true];
  oneof choice { int32 _a_b__c1_ = 8; Closed Upper_case = 9; }
  bytes data = 10 [features.field_presence = EXPLICIT, default = "\0\xff\n\"'\\?"];
  float small = 11 [features.field_presence = EXPLICIT, default = 0.1];
  double endless = 12 [features.field_presence = EXPLICIT, default = -inf];
  extensions 100 to max;
  extend M { int32 inner = 100; }
}
extend M { repeated M outer = 101; }
service S { rpc Talk(stream M) returns (M.Group) { option deprecated = true; } }
"""
SETS = {
    "builtin": (Path(__file__).parents[3] / "tools" / "schemas.binpb").read_bytes,
    "conformance": conformance.descriptor_set,
    "features": lambda: descriptor_set(FEATURES),
}
PROTOS = {
    "FileDescriptor": "FileDescriptorProto",
    "Descriptor": "DescriptorProto",
    "EnumDescriptor": "EnumDescriptorProto",
    "ServiceDescriptor": "ServiceDescriptorProto",
    "MethodDescriptor": "MethodDescriptorProto",
}


def summary(value, found):
    """`value` in terms that compare across runtimes. Descriptors inside it are added to `found`."""
    if value is None or isinstance(value, str | bytes | int | float | tuple):
        return type(value), value
    if hasattr(value, "GetOptions"):
        found.append(value)
        return type(value).__name__, value.name
    if hasattr(value, "keys"):  # upb's values_by_number repeats the number of an alias
        return [(key, summary(value[key], found)) for key in sorted(set(value.keys()))]
    return [summary(item, found) for item in value]


@pytest.mark.parametrize("name", SETS)
def test_every_attribute_equals_googles(name):
    pools = descriptor_pool.DescriptorPool(), google_pool.DescriptorPool()
    files = google_pb2.FileDescriptorSet.FromString(SETS[name]()).file
    pending = [tuple(pool.Add(file) for pool in pools) for file in files]
    seen = set()
    while pending:
        ours, theirs = pending.pop()
        if ours in seen:
            continue
        seen.add(ours)
        for attribute in dir(theirs):
            if attribute.islower() and attribute[0] != "_" and attribute != "pool":
                found = [], []
                expected = summary(getattr(theirs, attribute), found[1])
                assert summary(getattr(ours, attribute), found[0]) == expected, (ours, attribute)
                pending += zip(*found, strict=True)
        options = theirs.GetOptions()
        assert type(options).FromString(ours.GetOptions().SerializeToString()) == options, ours
        if proto := PROTOS.get(type(ours).__name__):
            copied, expected = getattr(descriptor_pb2, proto)(), getattr(google_pb2, proto)()
            ours.CopyToProto(copied)
            theirs.CopyToProto(expected)
            assert type(expected).FromString(copied.SerializeToString()) == expected, ours
    assert len(seen) > 25


def test_constants_equal_googles():
    theirs = google_pb2.FileDescriptorProto.DESCRIPTOR.fields[0]
    for name in filter(str.isupper, dir(theirs)):
        assert getattr(descriptor.FieldDescriptor, name) == getattr(theirs, name)


def test_the_options_are_one_message_as_in_googles():
    for described in google_pb2.FileOptions.DESCRIPTOR, tfwire.NodeDef.AttrEntry.DESCRIPTOR:
        assert described.GetOptions() is described.GetOptions()


def test_copy_to_proto_checks_the_type_and_takes_googles_messages():
    proto = google_pb2.DescriptorProto(name="old", reserved_name=["old"])
    tfwire.Example.DESCRIPTOR.CopyToProto(proto)
    assert (proto.name, proto.field[0].name) == ("Example", "features")
    assert proto.reserved_name == ["old"]  # it merges, as google's does
    with pytest.raises(TypeError, match=r"needs a google\.protobuf\.DescriptorProto"):
        tfwire.Example.DESCRIPTOR.CopyToProto(descriptor_pb2.FileDescriptorProto())


def test_a_descriptor_is_never_duplicated():
    assert copy.deepcopy([tfwire.NodeDef.DESCRIPTOR]) == [tfwire.NodeDef.DESCRIPTOR]
    with pytest.raises(TypeError, match="serialized_pb"):
        pickle.dumps(tfwire.NodeDef.DESCRIPTOR)
