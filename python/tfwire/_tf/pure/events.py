"""The `events` submodule: the points in records of Event."""

import struct
from array import array
from collections.abc import Iterator
from typing import Any

from tfwire._base.errors import DecodeError
from tfwire._runtime.pure import messages, records
from tfwire._runtime.pure.scalars import DELIMITED, I32, I64, VARINT

__all__ = ["points", "spell"]

_EVENT_ONEOF = {(number, DELIMITED) for number in range(3, 10)}
_VALUE_ONEOF = {(2, I32), *((number, DELIMITED) for number in (3, 4, 5, 6, 8))}
_DATA_CLASS_SCALAR = 1

_Columns = tuple[bytes, bytes, bytes, bytes]


def points(
    data: bytes, starts: bytes
) -> tuple[int | None, list[tuple[bytes, bytes]], _Columns, list[tuple[int, int, bytes]]]:
    """The first row that is no Event, or else every summary value that may be a scalar.

    The values come as keys, columns and leftovers. A key is a tag and a plugin's name, which is
    `scalars` for whatever declares itself one, and empty for a value with no metadata; keys are in
    order of first use, and those of other plugins have no points. The columns are each point's key
    (u32), step (i64), wall time and value (f64). A leftover is a point whose value this function
    did not work out: its index, its row and its TensorProto.
    """
    keys: dict[tuple[bytes, bytes], int] = {}
    indices, steps, times, values = array("I"), array("Q"), array("Q"), array("d")
    leftovers = []
    for row, payload in enumerate(records.payloads(data, starts)):
        try:
            event = _Fields(payload)
            for tag, plugin, value in _values(event):
                index = keys.setdefault((tag, plugin), len(keys))
                if value is None or plugin not in (b"", b"scalars"):
                    continue
                if isinstance(value, bytes):
                    leftovers.append((len(values), row, value))
                indices.append(index)
                steps.append(event.last(2, VARINT, 0))
                times.append(event.last(1, I64, 0))
                values.append(0.0 if isinstance(value, bytes) else value)
        except DecodeError:
            return row, [], (b"", b"", b"", b""), []
    columns = indices.tobytes(), steps.tobytes(), times.tobytes(), values.tobytes()
    return None, list(keys), columns, leftovers


def spell(words: list[bytes], indices: bytes) -> bytes:
    """The words at `indices` (u32s), joined."""
    return b"".join([words[index] for index in array("I", indices)])


class _Fields:
    """One level of a message."""

    def __init__(self, data: bytes) -> None:
        self.fields: list[tuple[int, int, Any]] = messages.scan(data)

    def all(self, number: int, wire_type: int = DELIMITED) -> list[Any]:
        return [value for n, kind, value in self.fields if n == number and kind == wire_type]

    def last(self, number: int, wire_type: int, default: Any) -> Any:
        return [default, *self.all(number, wire_type)][-1]

    def oneof(self, members: set[tuple[int, int]]) -> tuple[int, list[Any]]:
        """The member that is set, and its pieces since another one was."""
        chosen = 0
        pieces: list[Any] = []
        for number, wire_type, value in self.fields:
            if (number, wire_type) in members:
                if number != chosen:
                    chosen, pieces = number, []
                pieces.append(value)
        return chosen, pieces


def _values(event: _Fields) -> Iterator[tuple[bytes, bytes, float | bytes | None]]:
    member, summaries = event.oneof(_EVENT_ONEOF)
    for summary in summaries if member == 5 else ():
        for value in map(_Fields, _Fields(summary).all(1)):
            plugin, data_class = b"", 0
            for metadata in map(_Fields, value.all(9)):
                data_class = metadata.last(4, VARINT, data_class)
                for plugin_data in map(_Fields, metadata.all(1)):
                    plugin = plugin_data.last(1, DELIMITED, plugin)
            member, pieces = value.oneof(_VALUE_ONEOF)
            if member == 2 or data_class == _DATA_CLASS_SCALAR:
                plugin = b"scalars"
            tag = value.last(1, DELIMITED, b"") or value.last(7, DELIMITED, b"")
            if member == 2:
                yield tag, plugin, struct.unpack("<f", pieces[-1].to_bytes(4, "little"))[0]
            else:
                yield tag, plugin, b"".join(pieces) if member == 8 else None
