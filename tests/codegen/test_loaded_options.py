"""Custom options and Any with the classes of `load_proto`."""

import gc
import weakref

import pytest
from google.protobuf import json_format as their_json
from google.protobuf import text_format as their_text

from tests.support.compile import compile_proto
from tests.support.loaded import SHOP, loaded
from tfwire.protobuf import any_pb2, descriptor_pb2, json_format, text_format

KINDS = ["File", "Message", "Field", "Oneof", "Enum", "EnumValue", "Service", "Method"]
MARKED = """
    syntax = "proto2";
    import "google/protobuf/descriptor.proto";
    message Mark { optional string by = 1; }
    option (on_File).by = "File";
    message M {
      option (on_Message).by = "Message";
      oneof o {
        option (on_Oneof).by = "Oneof";
        int32 f = 1 [(on_Field).by = "Field", deprecated = true];
      }
    }
    enum E { option (on_Enum).by = "Enum"; V = 0 [(on_EnumValue).by = "EnumValue"]; }
    service S {
      option (on_Service).by = "Service";
      rpc Call(M) returns (M) { option (on_Method).by = "Method"; }
    }
""" + "".join(
    f"extend google.protobuf.{kind}Options {{ optional Mark on_{kind} = 5000; }}" for kind in KINDS
)


def test_custom_options_of_every_kind():
    protos = loaded(MARKED)
    m, e, s = protos.M.DESCRIPTOR, protos.E.DESCRIPTOR, protos["S"]
    holders = m.file, m, m.fields[0], m.oneofs[0], e, e.values[0], s, s.methods[0]
    for kind, holder in zip(KINDS * 2, holders * 2, strict=True):
        option, mark = protos[f"on_{kind}"], protos.Mark(by=kind)
        assert holder.GetOptions().Extensions[option] == mark
        assert holder.GetOptions().ListFields()[-1] == (option, mark)
        if kind == "Method":
            gc.collect()
    options = m.fields[0].GetOptions()
    gc.collect()
    assert options.deprecated and m.fields[0].GetOptions() is options


def test_options_that_nothing_extends_have_the_usual_class():
    assert loaded(SHOP).Order.DESCRIPTOR.GetOptions() == descriptor_pb2.MessageOptions()


def test_reading_options_does_not_keep_the_pool():
    protos = loaded(MARKED + "message Freed {}")
    assert protos.M.DESCRIPTOR.GetOptions().Extensions[protos.on_Message].by == "Message"
    pool = weakref.ref(protos.M.DESCRIPTOR.file.pool)
    del protos
    gc.collect()
    assert pool() is None


def test_an_any_prints_and_parses_as_googles_does_when_given_the_pool():
    protos, google = loaded(SHOP), compile_proto(SHOP, "google")
    rival = loaded(SHOP.replace("string item", "string other"))
    order = protos.Order(id=1)
    order.extra.Pack(protos.Order.Line(item="tea"))
    theirs, pool = google.Order.FromString(order.SerializeToString()), google.DESCRIPTOR.pool
    text = their_text.MessageToString(theirs, descriptor_pool=pool)
    assert "tea" in text and text_format.MessageToString(order) == str(order) == text
    assert text_format.Parse(text, protos.Order()) == order
    json = their_json.MessageToJson(theirs, descriptor_pool=pool)
    assert json_format.MessageToJson(order) == json
    assert json_format.Parse(json, protos.Order()) == order
    assert json_format.ParseDict(json_format.MessageToDict(order), protos.Order()) == order
    assert 'other: "tea"' in str(rival.Order.FromString(order.SerializeToString()))
    order.extra.value = b"\xff"
    assert r'value: "\377"' in str(order)


def test_the_built_in_any_finds_a_loaded_type_unless_two_schemas_differ_about_it():
    first = loaded('syntax = "proto3"; package lone; message A { int32 x = 1; }')
    packed = any_pb2.Any()
    packed.Pack(first.A(x=1))
    values = {"@type": "type.googleapis.com/lone.A", "x": 1}
    assert json_format.MessageToDict(packed) == values
    assert json_format.ParseDict(values, any_pb2.Any()) == packed
    second = loaded('syntax = "proto3"; package lone; message A { sint32 x = 1; }')
    with pytest.raises(json_format.Error, match=second.A.DESCRIPTOR.full_name):
        json_format.MessageToDict(packed)
