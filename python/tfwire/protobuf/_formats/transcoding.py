"""What text_format and json_format share."""

import re
from collections.abc import Callable
from typing import Any

from tfwire.protobuf.descriptor import Descriptor
from tfwire.protobuf.descriptor_pool import Default, DescriptorPool
from tfwire.protobuf.message import Message

__all__ = ["TYPOGRAPHIC_QUOTE", "class_finder", "place", "printable", "to_fill", "to_print"]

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


def class_finder(pool: DescriptorPool | None) -> Callable[[str], Any]:
    """A function from a full name to its class in `pool` or the default pool, or to None."""

    def find(full_name: str) -> Any:
        try:
            return (pool or Default()).FindMessageTypeByName(full_name)._concrete_class
        except KeyError:
            return None

    return find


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
