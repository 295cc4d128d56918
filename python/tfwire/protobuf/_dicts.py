"""A whole message as Python's own values."""

from typing import Any, Literal

from tfwire._runtime.backend import dicts as _dicts
from tfwire.protobuf._formats.transcoding import to_print
from tfwire.protobuf.message import Message

__all__ = ["to_dict"]


def to_dict(
    message: Message, *, enums: Literal["number", "name"] = "number", defaults: bool = False
) -> Any:
    """Returns the fields that are set, by name, as dicts, lists and plain values.

    A wrapper is its value, a `Struct`, `Value` or `ListValue` is JSON's values, and a valid time is
    a `datetime` in UTC or a `timedelta`. An extension's key is `[full.name]`. Unknown fields are
    left out. `from_dict` goes the other way.

    Args:
        enums: "name" gives strings, with digits for a number that has no name.
        defaults: Also give each absent field its declared default. Messages, extensions and the
            choices of a oneof stay absent.
    """
    if enums != "number" and enums != "name":
        raise ValueError(f"enums must be 'number' or 'name', not {enums!r}")
    if not issubclass(type(message), Message):
        if not hasattr(message, "ListFields"):
            raise TypeError(f"expected a tfwire message, got {type(message).__qualname__}")
        message = to_print(message)
    return _dicts.to_dict(message, enums == "number", bool(defaults))
