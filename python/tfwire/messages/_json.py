"""Turns lines of JSON into payloads, and back."""

import codecs
from collections.abc import Callable, Iterator
from typing import Any

from tfwire._base.errors import DecodeError, EncodeError
from tfwire._files.builtin import find_message
from tfwire._files.unknown import first_unknown_field
from tfwire._runtime.shared.messages import ANY_DEPTH
from tfwire.messages._framings import lines
from tfwire.messages._framings.pieces import Pieces
from tfwire.messages._types import finder, own_descriptor
from tfwire.protobuf import json_format
from tfwire.protobuf.message import Message

__all__ = ["JsonLines"]


class _Types:
    """Stands for a pool: the types that an Any may hold, whichever runtime `cls` is of."""

    def __init__(self, cls: Any) -> None:
        self._find, self._pool = finder(cls), own_descriptor(cls).file.pool

    def FindMessageTypeByName(self, name: str) -> Any:
        if found := self._find(name):
            return found.DESCRIPTOR
        if described := find_message(self._pool, name):
            return described
        raise KeyError(name)


class JsonLines:
    def __init__(self, cls: Any) -> None:
        self._class = own_descriptor(cls)._concrete_class
        self._types: Any = _Types(cls)

    def batches(
        self, name: str, pieces: Pieces, bad: Callable[[DecodeError], list[Any]]
    ) -> Iterator[list[bytes]]:
        """Lists of payloads. `bad` raises the error of a line, or gives what takes its place."""
        number = 0
        for some in lines.batches(pieces):
            batch: list[bytes] = []
            for line in some:
                number += 1
                if not (text := line.removeprefix(codecs.BOM_UTF8).strip()):
                    continue
                try:
                    message = json_format.Parse(text, self._class(), False, self._types)
                    batch.append(Message.SerializePartialToString(message, deterministic=True))
                except json_format.ParseError as fault:
                    yield batch
                    # The advice to pass one of the parser's options cannot be followed here.
                    why = "; ".join(p for p in str(fault).split("; ") if "ignore_unknown" not in p)
                    error = DecodeError(f"{name}: line {number}: {why}")
                    error.row = pieces.row
                    batch = bad(error)
                pieces.row += 1
            yield batch

    def line(self, payload: bytes, row: int, drop_unknown: bool) -> bytes:
        message = self._class()
        try:
            Message.MergeFromString(message, payload, max_depth=ANY_DEPTH)
            if drop_unknown or not (place := first_unknown_field(message)):
                text = json_format.MessageToJson(message, True, None, descriptor_pool=self._types)
                return text.encode() + b"\n"
            problem = f"{place} is not in the schema, and JSON cannot hold it; write binary"
        except (DecodeError, json_format.Error) as fault:
            problem = str(fault)
        error = EncodeError(f"row {row}: {problem}")
        error.row = row
        raise error
