"""What the parser and the printer ask of a descriptor."""

from collections.abc import Callable
from typing import Any

__all__ = [
    "BOOL",
    "BYTES",
    "DOUBLE",
    "ENUM",
    "FLOAT",
    "INTEGERS",
    "STRING",
    "Resolve",
    "is_map",
    "is_null_value",
    "special_form",
]

Resolve = Callable[[str], Any]

DOUBLE, FLOAT, BOOL, STRING, BYTES, ENUM = 1, 2, 8, 9, 12, 14

# The name and the range of each integer type.
INTEGERS = {
    **dict.fromkeys((5, 15, 17, ENUM), ("int32", range(-(2**31), 2**31))),
    **dict.fromkeys((3, 16, 18), ("int64", range(-(2**63), 2**63))),
    **dict.fromkeys((7, 13), ("uint32", range(2**32))),
    **dict.fromkeys((4, 6), ("uint64", range(2**64))),
}

_WRAPPED = ("Bool", "Bytes", "Double", "Float", "Int32", "Int64", "String", "UInt32", "UInt64")
_OTHERS = ("Any", "Duration", "FieldMask", "ListValue", "Struct", "Timestamp", "Value")
_FORMS = {
    **{f"google.protobuf.{name}Value": "Wrapper" for name in _WRAPPED},
    **{f"google.protobuf.{name}": name for name in _OTHERS},
}


def special_form(descriptor: Any) -> str | None:
    """The name of a well-known type's own form, or None for a plain object of fields."""
    return _FORMS.get(descriptor.full_name)


def is_map(field: Any) -> bool:
    entry = field.message_type
    return bool(entry and entry.has_options and entry.GetOptions().map_entry)


def is_null_value(field: Any) -> bool:
    return bool(field.type == ENUM and field.enum_type.full_name == "google.protobuf.NullValue")
