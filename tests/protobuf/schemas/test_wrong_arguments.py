"""An argument of the wrong type raises what google's runtime raises, and changes nothing."""

from importlib import import_module

import pytest

from tfwire.protobuf.descriptor_pb2 import FieldOptions
from tfwire.protobuf.descriptor_pool import Default


@pytest.fixture(params=["google", "tfwire"])
def module(request):
    return lambda name: import_module(f"{request.param}.protobuf.{name}")


def test_extensions_are_found_by_descriptor_only():
    # upb raises TypeError too, but may crash on the way, so it is not run here.
    for wrong in (FieldOptions, FieldOptions.DESCRIPTOR.full_name, FieldOptions.DESCRIPTOR.file):
        with pytest.raises(TypeError, match="DESCRIPTOR"):
            Default().FindAllExtensions(wrong)
        with pytest.raises(TypeError, match="DESCRIPTOR"):
            Default().FindExtensionByNumber(wrong, 1000)


@pytest.mark.parametrize("kind", ["FileByName", "MessageTypeByName", "FileContainingSymbol"])
def test_a_name_is_str_or_bytes(module, kind):
    find = getattr(module("descriptor_pool").DescriptorPool(), f"Find{kind}")
    with pytest.raises(KeyError):
        find(b"\xff")
    with pytest.raises(TypeError):
        find(bytearray(b"a"))


@pytest.mark.parametrize("prefix", [None, True, 1])
def test_pack_with_a_wrong_prefix_keeps_the_payload(module, prefix):
    packed = module("any_pb2").Any(type_url="a/b", value=b"old")
    with pytest.raises(TypeError):
        packed.Pack(module("duration_pb2").Duration(seconds=1), prefix)
    assert (packed.type_url, packed.value) == ("a/b", b"old")
