"""tfwire's schemas in the other runtimes, with no need of TensorFlow."""

from functools import cache
from typing import Any

from tests.support.google import google_class
from tfwire.protobuf import descriptor_pb2

__all__ = ["files_of", "google_class", "protobuf_py_class"]


def files_of(file: Any) -> list[Any]:
    """A file descriptor and all that it imports, each after its own imports."""
    imported = [each for dependency in file.dependencies for each in files_of(dependency)]
    return list(dict.fromkeys([*imported, file]))


def _with_json_names(file: Any) -> bytes:
    """A file's descriptor as protoc gives it to a plugin: protobuf-py derives no JSON name."""
    proto = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
    pending = [(each, file.message_types_by_name[each.name]) for each in proto.message_type]
    for message, descriptor in pending:
        pending += zip(message.nested_type, descriptor.nested_types, strict=True)
        for field, linked in zip(message.field, descriptor.fields, strict=True):
            field.json_name = linked.json_name
    return proto.SerializeToString()


@cache
def protobuf_py_class(cls: Any) -> Any:
    """The protobuf-py class with the same schema as a tfwire class."""
    from protobuf.wkt import FileDescriptorProto, FileDescriptorSet

    files = files_of(cls.DESCRIPTOR.file)
    protos = [FileDescriptorProto.from_binary(_with_json_names(file)) for file in files]
    return FileDescriptorSet(file=protos).to_registry().message(cls.DESCRIPTOR.full_name).type
