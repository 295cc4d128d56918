"""What text_format and json_format share."""

import re
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from tfwire.protobuf.descriptor import Descriptor
from tfwire.protobuf.descriptor_pool import Default, DescriptorPool
from tfwire.protobuf.message import Message

__all__ = [
    "LOADED_POOLS",
    "TYPOGRAPHIC_QUOTE",
    "class_finder",
    "finder_for",
    "place",
    "printable",
    "to_fill",
    "to_print",
]

# The living pools of `load_proto`, by the digests of their files.
LOADED_POOLS: WeakValueDictionary[bytes, DescriptorPool] = WeakValueDictionary()
TYPOGRAPHIC_QUOTE = re.compile("[\u00ab\u00bb\u2018-\u201f\uff02\uff07]")


def to_print(given: Any) -> Any:
    """The message to print for `given`, which may be a proxy or a mock, as in google's runtime."""
    if issubclass(type(given), Message):
        return given
    descriptor, fields = _stand_in(given)
    message = descriptor._concrete_class(**{f.name: v for f, v in fields if not f.is_extension})
    for field, value in fields:
        if field.is_extension and (field.is_repeated or field.message_type):
            message.Extensions[field].MergeFrom(value)
        elif field.is_extension:
            message.Extensions[field] = value
    return message


def to_fill(given: Any) -> Any:
    """The message to parse into for `given`: itself, a proxy's target, or an Empty for a mock."""
    if issubclass(type(given), Message):
        return given
    descriptor, _ = _stand_in(given)
    method = getattr(given.ListFields, "_mock_wraps", None) or given.ListFields
    target = getattr(method, "__self__", None)
    if issubclass(type(target), Message):
        return target
    if descriptor.fields:
        raise TypeError(f"cannot find the message that this {type(given).__qualname__} stands for")
    return descriptor._concrete_class()


def _stand_in(given: Any) -> tuple[Descriptor, list[tuple[Any, Any]]]:
    """The type and set fields of an object that acts as a message. A bare mock is an Empty."""
    from tfwire.protobuf.empty_pb2 import Empty

    descriptor = getattr(given, "DESCRIPTOR", None)
    is_foreign = isinstance(getattr(descriptor, "full_name", ""), str)
    if isinstance(given, type) or (is_foreign and not isinstance(descriptor, Descriptor)):
        raise TypeError(
            f"expected a tfwire message, got {type(given).__qualname__}; "
            "tfwire.cast converts a message of another runtime"
        )
    fields = list(given.ListFields())
    if not isinstance(descriptor, Descriptor):
        descriptor = fields[0][0].containing_type if fields else Empty.DESCRIPTOR
    return descriptor, fields


def class_finder(
    pool: DescriptorPool | None, first: DescriptorPool | None = None
) -> Callable[[str], Any]:
    """A function from a full name to its class in `pool`, or to None.

    With no `pool`, it looks in `first`, in the default pool, and then among the loaded schemas.
    """

    def find(full_name: str) -> Any:
        for each in (pool,) if pool else (first, Default()):
            try:
                if each:
                    return each.FindMessageTypeByName(full_name)._concrete_class
            except KeyError:
                pass
        return None if pool else _loaded_class(full_name)

    return find


_FIND_ANYWHERE = class_finder(None)


def finder_for(described: Any, pool: DescriptorPool | None) -> Callable[[str], Any]:
    """The `class_finder` for an Any within a message or field, given the caller's `pool`."""
    if pool is not None:
        return class_finder(pool)
    return described.file.pool._class_finder or _FIND_ANYWHERE


def _loaded_class(full_name: str) -> Any:
    """None if two loaded schemas differ about the type, since either might misread it."""
    pools = [each() for each in LOADED_POOLS.valuerefs()]
    known = [pool._known(full_name) for pool in pools if pool]
    found = [each for each in known if isinstance(each, Descriptor)]
    return found[0]._concrete_class if len({_sources(each) for each in found}) == 1 else None


def _sources(described: Descriptor) -> frozenset[bytes]:
    """The type's file and all that it imports."""
    files, seen = [described.file], {described.file}
    for file in files:
        files += (new := set(file.dependencies) - seen)
        seen |= new
    return frozenset(file.serialized_pb for file in files)


def place(text: str, at: int) -> tuple[int, int]:
    """The line and column, from 1, of an index. A line ends with LF, CRLF or CR."""
    ends = text.count("\n", 0, at) + text.count("\r", 0, at) - text.count("\r\n", 0, at)
    return ends + 1, at - max(text.rfind("\n", 0, at), text.rfind("\r", 0, at))


def printable(text: str, limit: int) -> str:
    """`text`, cut short and with nothing in it that a terminal would act on."""
    shown = text[:limit]
    if not shown.isprintable():
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown)
    return shown + "..." * (len(text) > limit)
