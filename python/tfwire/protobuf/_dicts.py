"""A whole message as Python's own values, and back."""

from typing import Any, Literal, TypeVar

from tfwire._runtime.backend import dicts
from tfwire._runtime.shared import dict_values
from tfwire.protobuf._formats.json_errors import inside
from tfwire.protobuf._formats.transcoding import to_print
from tfwire.protobuf.message import Message

__all__ = ["from_dict", "to_dict"]

_M = TypeVar("_M", bound=Message)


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
    return dicts.to_dict(message, enums == "number", bool(defaults))


def from_dict(cls: type[_M], values: Any) -> _M:
    """Returns a new message of class `cls` with the given values. It undoes `to_dict`.

    Keys are field names, and `"[full.name]"` for an extension. An enum is a number, a name, or an
    `Enum` member whose value is one. A wrapper is its value, a Struct, Value or ListValue is JSON's
    values, and a time is a `datetime` (UTC if it is naive) or a `timedelta`. `None` leaves a field
    unset, but for a Value it is null.

    Raises:
        TypeError, ValueError: A key or a value does not fit. The error says where it lies.
    """
    if not (isinstance(cls, type) and issubclass(cls, Message)):
        raise TypeError(f"from_dict takes a tfwire message class first, not {cls!r:.80}")
    steps: list[Any] = []
    try:
        message: _M = dicts.from_dict(cls, values, dict_values, steps)
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        where = inside([(str(step[0]),) if type(step) is tuple else step for step in steps])
        raise kind(f"Failed to make {cls.__name__}{where}: {error}") from None
    return message
