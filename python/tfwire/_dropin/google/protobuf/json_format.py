"""`tfwire.protobuf.json_format`, which also reads whatever google's reads."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from tfwire._dropin.json_hooks import _Printer  # noqa: F401
from tfwire.protobuf import json_format as _strict
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.json_format import (
    EnumStringValueParseError,
    Error,
    ParseError,
    SerializeToJsonError,
)

__all__ = [
    "EnumStringValueParseError",
    "Error",
    "MessageToDict",
    "MessageToJson",
    "Parse",
    "ParseDict",
    "ParseError",
    "SerializeToJsonError",
]

# A pickled error names its class's module, and must load where only google's package is installed.
for _error in EnumStringValueParseError, Error, ParseError, SerializeToJsonError:
    _error.__module__ = __name__


def _with_older_options(write: Callable[..., Any]) -> Callable[..., Any]:
    """Takes the options of protobuf 3 and 4 too, for the packages that are pinned to those."""

    @wraps(write)
    def call(*arguments: Any, including_default_value_fields: bool = False, **named: Any) -> Any:
        if including_default_value_fields:
            named["always_print_fields_with_no_presence"] = True
        if named.get("float_precision", 0) is None:
            del named["float_precision"]
        return write(*arguments, **named)

    call.__module__ = __name__
    return call


MessageToDict = _with_older_options(_strict.MessageToDict)
MessageToJson = _with_older_options(_strict.MessageToJson)


def Parse(
    text: str | bytes,
    message: Any,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = 100,
) -> Any:
    """Reads JSON text into `message`, and returns it."""
    options = ignore_unknown_fields, descriptor_pool, max_recursion_depth
    _strict._read_text(text, message, *options, lenient=True)
    return message


def ParseDict(
    js_dict: Any,
    message: Any,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = 100,
) -> Any:
    """Reads Python values, such as `json.loads` returns, into `message`, and returns it."""
    options = ignore_unknown_fields, descriptor_pool, max_recursion_depth
    _strict._read_values(js_dict, message, *options, lenient=True)
    return message
