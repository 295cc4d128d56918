"""tfwire's descriptor for a message type of any runtime."""

from collections.abc import Callable
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any

from tfwire.protobuf._formats.transcoding import class_finder
from tfwire.protobuf.descriptor import Descriptor
from tfwire.protobuf.descriptor_pool import DescriptorPool

__all__ = ["finder", "own_descriptor", "pack", "unpack"]


def _described(cls: Any) -> Any:
    described = cls.DESCRIPTOR if isinstance(cls, type) and hasattr(cls, "DESCRIPTOR") else cls
    if not hasattr(described, "fields_by_number"):
        raise TypeError(f"expected a message class or its descriptor, not {type(cls).__name__}")
    return described


def own_descriptor(cls: Any) -> Descriptor:
    """tfwire's descriptor for a message class or a descriptor of any runtime."""
    described = _described(cls)
    if isinstance(described, Descriptor):
        return described
    return _copy(described, _extending_files(described))


def finder(cls: Any) -> Callable[[str], Any]:
    """A function from the full name of a type in the pool of `cls` to tfwire's class, or None."""
    described = _described(cls)
    if isinstance(described, Descriptor):
        return class_finder(described.file.pool)

    def find(full_name: str) -> Any:
        try:
            found = described.file.pool.FindMessageTypeByName(full_name)
        except KeyError:
            return None
        return own_descriptor(found)._concrete_class

    return find


@lru_cache(maxsize=64)
def _copy(foreign: Any, extending_files: frozenset[Any]) -> Descriptor:
    """The files are in the cache's key, since a pool can learn more extensions at any time."""
    return unpack(*pack(foreign))


@lru_cache(maxsize=256)
def _extendable(described: Any) -> list[Any]:
    """The types with extension ranges, among a type and all that its fields lead to."""
    seen, pending = {described}, [described]
    for message in pending:
        pending += (found := {field.message_type for field in message.fields} - seen - {None})
        seen |= found
    return [message for message in pending if message.extension_ranges]


def _extending_files(described: Any) -> frozenset[Any]:
    """The files of every extension that a message of the type can hold, at any depth."""
    files, seen, pending = set[Any](), set[Any](), [described]
    for outer in pending:
        for message in set(_extendable(outer)) - seen:
            seen.add(message)
            extensions = described.file.pool.FindAllExtensions(message)
            files |= {field.file for field in extensions}
            pending += [field.message_type for field in extensions if field.message_type]
    return frozenset(files)


def pack(described: Any) -> tuple[list[bytes], str]:
    """A message type as plain values: its files, each after those that it imports, and its name."""
    pending = [described.file, *_extending_files(described)]
    files = {file.name: file for file in pending}
    for file in pending:
        pending += [each for each in file.dependencies if each.name not in files]
        files |= {each.name: each for each in file.dependencies}
    imports = {name: [each.name for each in file.dependencies] for name, file in files.items()}
    order = TopologicalSorter(imports).static_order()
    return [files[name].serialized_pb for name in order], described.full_name


def unpack(files: list[bytes], full_name: str) -> Descriptor:
    pool = DescriptorPool()
    for data in files:
        pool.AddSerializedFile(data)
    return pool.FindMessageTypeByName(full_name)
