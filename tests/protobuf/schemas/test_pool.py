"""Schemas that are loaded at run time."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf import descriptor_pb2 as google_pb2

import tfwire
from tests.support.compile import descriptor_set
from tests.support.process import run_python
from tfwire.protobuf import descriptor_pb2, timestamp_pb2
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from tfwire.protobuf.descriptor_pool import Default, DescriptorPool
from tfwire.protobuf.message_factory import GetMessageClass, GetMessages

SHOP = """
syntax = "proto2";
package shop;
enum Colour { RED = 1; }
message Item {
  enum Size { SMALL = 2; }
  message Part {}
  oneof price { int32 cents = 1; }
  extensions 10 to 20;
}
extend Item { optional string note = 10; }
message Set { option message_set_wire_format = true; extensions 4 to max; }
message Member { extend Set { optional Member member = 2000000000; } }
service Till { rpc Sell(Item) returns (Item); }
"""


def shop():
    pool = DescriptorPool()
    pool.Add(FileDescriptorSet.FromString(descriptor_set(SHOP)).file[0])
    return pool


def holder(name, type_name, *imports):
    field = {"name": "held", "number": 1, "type_name": type_name}
    message = {"name": "Holder", "field": [field]}
    return FileDescriptorProto(
        name=f"{name}.proto", package=name, dependency=imports, message_type=[message]
    )


def extension(number):
    field = {"name": f"e{number}", "number": number, "type": "TYPE_INT32", "extendee": "shop.Item"}
    return FileDescriptorProto(name=f"e{number}", dependency=["test.proto"], extension=[field])


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("MessageType", "shop.Item.Part"),
        ("EnumType", "shop.Item.Size"),
        ("Field", "shop.Item.cents"),
        ("Oneof", "shop.Item.price"),
        ("Extension", "shop.note"),
        ("Service", "shop.Till"),
        ("Method", "shop.Till.Sell"),
    ],
)
def test_finding_by_name(kind, name):
    pool = shop()
    find = getattr(pool, f"Find{kind}ByName")
    assert find(name).full_name == name
    assert pool.FindFileContainingSymbol(name) is pool.FindFileByName("test.proto")
    for wrong in (name + "x", "shop.Colour", "shop", ""):
        if (kind, wrong) != ("EnumType", "shop.Colour"):
            with pytest.raises(KeyError):
                find(wrong)
    with pytest.raises(TypeError):
        find(1)


def test_finding_the_file_of_an_enum_value():
    pool = shop()
    assert pool.FindFileContainingSymbol("shop.RED").name == "test.proto"
    assert pool.FindFileContainingSymbol("shop.Item.SMALL").name == "test.proto"
    with pytest.raises(KeyError):
        pool.FindFileContainingSymbol("shop.SMALL")


def test_finding_extensions():
    pool = shop()
    item, note = pool.FindMessageTypeByName("shop.Item"), pool.FindExtensionByName("shop.note")
    assert pool.FindAllExtensions(item) == [note] == [pool.FindExtensionByNumber(item, 10)]
    assert pool.FindExtensionByName("shop.Member").full_name == "shop.Member.member"
    with pytest.raises(KeyError):
        pool.FindExtensionByNumber(item, 11)


@pytest.mark.parametrize("class_first", [True, False])
def test_an_extension_reaches_the_class_whichever_comes_first(class_first):
    pool = shop()
    item = pool.FindMessageTypeByName("shop.Item")
    if class_first:
        GetMessageClass(item)
    added = pool.Add(extension(11)).extensions_by_name["e11"]
    assert GetMessageClass(item).FromString(b"\x58\x07").Extensions[added] == 7


def test_custom_options_are_read_through_their_extensions():
    text = """
        syntax = "proto3";
        package custom_options;
        import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { string unit = 54321; }
        message Reading { double value = 1 [(unit) = "kelvin"]; }
    """
    files = FileDescriptorSet.FromString(descriptor_set(text)).file
    files[-1].name = "custom_options.proto"
    builtin, file = map(Default().Add, files)
    assert builtin is descriptor_pb2.DESCRIPTOR
    options = Default().FindFieldByName("custom_options.Reading.value").GetOptions()
    assert options.Extensions[file.extensions_by_name["unit"]] == "kelvin"


def test_the_default_pool_loads_builtin_imports():
    name = "tensorflow/core/protobuf/tpu/topology.proto"
    file = Default().Add(holder("uses_builtin", ".tensorflow.tpu.TopologyProto", name))
    module = sys.modules["tfwire.tensorflow.core.protobuf.tpu.topology_pb2"]
    held = GetMessageClass(file.message_types_by_name["Holder"])().held
    assert type(held) is module.TopologyProto


def test_another_version_of_a_builtin_file_works_beside_it():
    run_python("""
        from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto
        from tfwire.protobuf.descriptor_pool import Default

        name = "tensorflow/core/protobuf/snapshot.proto"
        file = Default().Add(FileDescriptorProto(name=name))
        from tfwire.tensorflow.core.protobuf import snapshot_pb2

        assert Default().FindFileByName(name) is file is not snapshot_pb2.DESCRIPTOR
        assert snapshot_pb2.SnapshotRecord(tensor=[{}]).ByteSize() == 2
    """)


def test_a_pool_of_its_own_has_classes_of_its_own_with_the_usual_methods():
    file = DescriptorPool().AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    cls = GetMessageClass(file.message_types_by_name["Timestamp"])
    assert cls is not timestamp_pb2.Timestamp
    assert cls(seconds=60).ToJsonString() == "1970-01-01T00:01:00Z"


def test_adding_a_file_again_returns_the_first():
    pool = shop()
    again = google_pb2.FileDescriptorSet.FromString(descriptor_set(SHOP)).file[0]
    again.message_type[0].field[0].ClearField("json_name")
    assert pool.Add(again) is pool.FindFileByName("test.proto")


def test_relative_names_are_found_from_the_inside_out():
    pool = shop()
    file = pool.Add(holder("shop.back", "Item.Size", "test.proto"))
    field = file.message_types_by_name["Holder"].fields[0]
    assert field.type == field.TYPE_ENUM
    assert field.enum_type is pool.FindEnumTypeByName("shop.Item.Size")


def test_get_messages_takes_a_long_chain_of_files_in_any_order():
    count = sys.getrecursionlimit() + 1
    files = [holder(f"p{n}", f".p{n + 1}.Holder", f"p{n + 1}.proto") for n in range(count)]
    classes = GetMessages([*files, holder(f"p{count}", "Holder")])
    assert type(classes["p0.Holder"]().held) is classes["p1.Holder"]


def test_get_messages_names_a_cycle():
    with pytest.raises(tfwire.Error, match="cycle"):
        GetMessages([holder("a", "Holder", "b.proto"), holder("b", "Holder", "a.proto")])


def test_threads_get_one_class_with_every_extension():
    pool = shop()

    def add(number):
        added = pool.Add(extension(number)).extensions_by_name[f"e{number}"]
        message = GetMessageClass(added.containing_type)()
        message.Extensions[added] = number
        return type(message)

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(add, [*range(11, 21)] * 3))) == 1


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="needs a FileDescriptorProto, not FileDescriptorSet"):
        DescriptorPool().Add(FileDescriptorSet())
    with pytest.raises(TypeError, match="needs a Descriptor of tfwire"):
        GetMessageClass(google_pb2.FileDescriptorSet.DESCRIPTOR)


def test_threads_that_first_use_a_file_get_the_same_descriptors():
    types = [{"name": f"M{n}", "nested_type": [{"name": "N"}]} for n in range(300)]
    file = FileDescriptorProto(name="a.proto", message_type=types)

    def look(pool):
        nested = pool.FindFileByName("a.proto").message_types_by_name["M299"].nested_types[0]
        return nested, pool.FindMessageTypeByName("M299.N")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            for _ in range(5):
                pool = DescriptorPool()
                pool.Add(file)
                assert len({each for pair in threads.map(look, [pool] * 4) for each in pair}) == 1
    finally:
        sys.setswitchinterval(interval)


def test_a_name_that_was_found_is_still_no_other_kind_of_thing():
    pool = DescriptorPool()
    pool.Add(FileDescriptorSet.FromString(descriptor_set(SHOP)).file[0])
    names = {
        pool.FindMessageTypeByName: "shop.Item",
        pool.FindEnumTypeByName: "shop.Colour",
        pool.FindFieldByName: "shop.Item.cents",
        pool.FindExtensionByName: "shop.note",
        pool.FindOneofByName: "shop.Item.price",
        pool.FindServiceByName: "shop.Till",
        pool.FindMethodByName: "shop.Till.Sell",
    }
    for find, name in names.items():
        assert find(name) is find(name)
        assert find(name).full_name == name
        for other in names.keys() - {find}:
            with pytest.raises(KeyError):
                other(name)
