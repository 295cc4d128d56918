"""The one reader and the one writer of JSON lines, for the iterators, columns and the commands."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tfwire._base.advice import renamed
from tfwire._base.errors import DecodeError, EncodeError
from tfwire._files.builtin import find_message
from tfwire._files.unknown import first_unknown_field
from tfwire._runtime.shared.messages import ANY_DEPTH
from tfwire.messages._frames import from_frame
from tfwire.messages._framings import lines
from tfwire.messages._framings.pieces import Pieces
from tfwire.messages._types import finder, own_descriptor
from tfwire.protobuf import json_format
from tfwire.protobuf.message import Message

__all__ = ["NOT_UTF8", "JsonReader", "document_of", "line_of", "lines_of", "refuse_unknown"]

NOT_UTF8 = "is not UTF-8; save the file as UTF-8"

_LARGE_FLOAT = re.compile(r"[0-9](?:[eE]\+?1[5-9]|\.0(?<=[0-9]{16}\.0))")
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|[ -~]\0[ -~]\0|\0[ -~]\0[ -~]")


class _Types:
    """Stands for a pool: the types that an Any may hold, whichever runtime `cls` is of."""

    def __init__(self, cls: Any) -> None:
        self._cls = cls

    def FindMessageTypeByName(self, name: str) -> Any:
        if found := finder(self._cls)(name):
            return found.DESCRIPTOR
        if described := find_message(own_descriptor(self._cls).file.pool, name):
            return described
        raise KeyError(name)


class JsonReader:
    """An option is None if the caller does not offer it, and then no error advises it."""

    def __init__(self, cls: Any, allow_unknown_field: bool | None, max_depth: int | None) -> None:
        self._root = own_descriptor(cls)
        self._class = self._root._concrete_class
        self._types: Any = _Types(cls)
        self._lenient = bool(allow_unknown_field)
        self._depth = (100 if max_depth is None else max_depth) + 1
        self._names = {
            "descriptor_pool": None,
            "ignore_unknown_fields": None if allow_unknown_field is None else "allow_unknown_field",
            "max_recursion_depth": None if max_depth is None else "max_depth",
        }

    def batches(
        self, name: str, pieces: Pieces, bad: Callable[[DecodeError], list[Any]]
    ) -> Iterator[list[bytes]]:
        """Lists of payloads. `bad` raises the error of a line, or gives what takes its place."""
        number = 0
        for some in lines.batches(pieces):
            batch: list[bytes] = []
            for line in some:
                if (number := number + 1) == 1 and _UTF16.match(line):
                    raise DecodeError(f"{name}: line 1 {NOT_UTF8}")
                try:
                    # Any line may have a BOM, since files get joined.
                    text = line.decode().removeprefix("\ufeff")
                    if not text or text.isspace():
                        continue
                    message = self._from_line(text)
                    batch.append(Message.SerializePartialToString(message, deterministic=True))
                except (DecodeError, UnicodeDecodeError) as fault:
                    yield batch
                    why = f": {fault}" if isinstance(fault, DecodeError) else f" {NOT_UTF8}"
                    error = DecodeError(f"{name}: line {number}{why}")
                    error.row = pieces.row
                    batch = bad(error)
                pieces.row += 1
            yield batch

    def message(self, document: Any) -> Any:
        """From protobuf's JSON as Python values."""
        try:
            with renamed(self._names):
                return json_format.ParseDict(
                    document, self._class(), self._lenient, self._types, self._depth
                )
        except json_format.Error as error:
            raise DecodeError(str(error)) from error

    def _from_line(self, line: str) -> Any:
        if not _LARGE_FLOAT.search(line):
            with suppress(json_format.Error):  # most lines are protobuf's JSON as they stand
                return json_format.Parse(line, self._class(), False, self._types, self._depth)
        return self.message(from_frame(line, self._root, self._depth))


def document_of(
    message: Any, cls: Any = None, *, zeros: bool = False, numbers: bool = False
) -> Any:
    """Protobuf's JSON, with the schema's names. `numbers` is for enums.

    The type in an Any is sought in the pool of `cls`, or else in the message's own.
    """
    types: Any = _Types(cls or type(message))
    try:
        return json_format.MessageToDict(message, zeros, True, numbers, types)
    except json_format.Error as error:
        raise EncodeError(str(error)) from error


def line_of(document: Any) -> bytes:
    try:
        return json.dumps(document).encode() + b"\n"
    except RecursionError:
        raise EncodeError("the message is nested too deeply for JSON") from None


def refuse_unknown(message: Any, format: str, cure: str) -> None:
    if place := first_unknown_field(message):
        raise EncodeError(f"{place} is not in the schema, and {format} cannot hold it; {cure}")


def lines_of(payloads: list[bytes], cls: Any, first_row: int) -> Iterator[bytes]:
    own = own_descriptor(cls)._concrete_class
    for row, payload in enumerate(payloads, first_row):
        message = own()
        try:
            Message.MergeFromString(message, payload, max_depth=ANY_DEPTH)
            refuse_unknown(message, "JSON", "write binary")
            line = line_of(document_of(message, cls))
        except (DecodeError, EncodeError) as fault:
            error = EncodeError(f"row {row}: {fault}")
            error.row = row
            raise error from None
        yield line
