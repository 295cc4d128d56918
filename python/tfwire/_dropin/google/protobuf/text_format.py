"""`tfwire.protobuf.text_format`, which parses leniently and as deeply as google's does."""

import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from tfwire.protobuf import text_format as _strict
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.text_format import (
    Error,
    ParseBool,
    ParseEnum,
    ParseError,
    ParseFloat,
    ParseInteger,
    TextWriter,
    Tokenizer,
)

__all__ = [
    "Error",
    "Merge",
    "MergeLines",
    "MessageToBytes",
    "MessageToString",
    "Parse",
    "ParseBool",
    "ParseEnum",
    "ParseError",
    "ParseFloat",
    "ParseInteger",
    "ParseLines",
    "PrintField",
    "PrintFieldValue",
    "PrintMessage",
    "TextWriter",
    "Tokenizer",
]

WIRETYPE_LENGTH_DELIMITED = 2
WIRETYPE_START_GROUP = 3

# A pickled error names its class's module, and must load where only google's package is installed.
for _error in Error, ParseError:
    _error.__module__ = __name__


def _with_older_options(write: Callable[..., Any]) -> Callable[..., Any]:
    """Takes the empty number formats that TensorFlow passes to protobuf 6 and earlier."""

    @wraps(write)
    def call(*arguments: Any, float_format: str = "", double_format: str = "", **named: Any) -> Any:
        if float_format or double_format:
            raise TypeError("floats are written with the fewest digits that keep their value")
        return write(*arguments, **named)

    call.__module__ = __name__
    return call


MessageToBytes = _with_older_options(_strict.MessageToBytes)
MessageToString = _with_older_options(_strict.MessageToString)
PrintField = _with_older_options(_strict.PrintField)
PrintFieldValue = _with_older_options(_strict.PrintFieldValue)
PrintMessage = _with_older_options(_strict.PrintMessage)


def _lenient(read: Callable[..., Any], merge: bool) -> Callable[..., Any]:
    @wraps(read)
    def call(
        text: str | bytes,
        message: Any,
        allow_unknown_extension: bool = False,
        allow_field_number: bool = False,
        descriptor_pool: DescriptorPool | None = None,
        allow_unknown_field: bool = False,
        max_recursion_depth: int | None = None,
    ) -> Any:
        # google's only limit is Python's stack, and it takes several frames for each level.
        depth = sys.getrecursionlimit() if max_recursion_depth is None else max_recursion_depth
        _strict._read(
            merge,
            text,
            message,
            descriptor_pool,
            depth,
            lenient=True,
            allow_unknown_extension=allow_unknown_extension,
            allow_field_number=allow_field_number,
            allow_unknown_field=allow_unknown_field,
        )
        return message

    call.__module__ = __name__
    return call


Merge = _lenient(_strict.Merge, merge=True)
Parse = _lenient(_strict.Parse, merge=False)


def ParseLines(lines: Iterable[str | bytes], message: Any, *options: Any, **named: Any) -> Any:
    """`Parse` for an open file, or any other lines."""
    return Parse(_strict._joined(lines), message, *options, **named)


def MergeLines(lines: Iterable[str | bytes], message: Any, *options: Any, **named: Any) -> Any:
    """`Merge` for an open file, or any other lines."""
    return Merge(_strict._joined(lines), message, *options, **named)
