"""tfwire's schemas in the other runtimes, with no need of TensorFlow."""

from functools import cache
from typing import Any

from tests.support.google import google_class

__all__ = ["files_of", "google_class", "protobuf_py_class"]


def files_of(file: Any) -> list[Any]:
    """A file descriptor and all that it imports, each after its own imports."""
    imported = [each for dependency in file.dependencies for each in files_of(dependency)]
    return list(dict.fromkeys([*imported, file]))


@cache
def protobuf_py_class(cls: Any) -> Any:
    """The protobuf-py class with the same schema as a tfwire class."""
    from protobuf.wkt import FileDescriptorProto, FileDescriptorSet

    files = files_of(cls.DESCRIPTOR.file)
    protos = [FileDescriptorProto.from_binary(file.serialized_pb) for file in files]
    return FileDescriptorSet(file=protos).to_registry().message(cls.DESCRIPTOR.full_name).type
