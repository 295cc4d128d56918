"""Reads one level of a valid message where its bytes lie, and copies only what is asked for.

Reading a field of a message object makes the whole value, and indexing a list makes every item.
To look at the start of a gigabyte, a `Level` keeps only places in the data. Which occurrences of a
field count is decided here, as a parser would; the values come from the parser itself.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tfwire import varint
from tfwire._files.fit import wire_type_of
from tfwire._runtime.backend import messages
from tfwire._runtime.schema_records import MAP_ENTRY
from tfwire._runtime.shared import wire
from tfwire.protobuf.message import Message
from tfwire.protobuf.message_factory import GetMessageClass

__all__ = ["Fields", "Level", "is_map"]

_PIECE = 1 << 16  # the most that is handed to the parser at once


def is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type._flags & MAP_ENTRY)


class Level:
    """A message of `type`, which is the merge of `parts`.

    A value is a `Level`, a memoryview for a string or bytes, or a number.
    """

    def __init__(self, type: Any, parts: Sequence[memoryview]) -> None:
        self.type, self.parts = type, parts

    def message(self) -> Any:
        """The whole message, as a copy."""
        return _parse(self.type, b"".join(self.parts))

    def split(self, first: int = 0, stop: int | None = None) -> Fields:
        return Fields(self, first, stop)

    def children(self, field: Any) -> Iterator[Level]:
        """Each message of a list in turn, keeping none."""
        for part in self.parts:
            for number, wire_type, value, _ in _records(part, self.type):
                if number == field.number and wire_type == wire_type_of(field):
                    yield Level(field.message_type, [value])


class Fields:
    """The fields that a level sets. Of each list it keeps the items from `first` to `stop`."""

    def __init__(self, level: Level, first: int, stop: int | None) -> None:
        self.unknown = 0
        """How many bytes are in fields that the type lacks."""
        self._type, self._first, self._stop = level.type, first, stop
        self._single: dict[Any, Any] = {}
        self._maps: dict[Any, dict[Any, memoryview]] = {}
        self._counts: dict[Any, int] = {}
        # For each list: the wire type and value of each kept record, and how many items it skips.
        self._lists: dict[Any, list[tuple[int, memoryview, int]]] = {}
        known: dict[int, Any] = {}
        parts = level.parts
        if level.type.is_extendable and level.type.GetOptions().message_set_wire_format:
            # Its items have rules of their own, which the parser applies.
            parts = [memoryview(Message.SerializePartialToString(level.message()))]
        for part in parts:
            for number, wire_type, value, size in _records(part, level.type):
                if (tag := number << 3 | wire_type) not in known:
                    known[tag] = _field(level.type, number, wire_type)
                if (field := known[tag]) is None or not self._add(field, wire_type, value):
                    self.unknown += size

    def present(self) -> list[Any]:
        """The descriptors of the fields that are set, by number."""
        lists = (field for field, count in self._counts.items() if count)
        return sorted([*self._single, *self._maps, *lists], key=lambda field: field.number)

    def value(self, field: Any) -> Any:
        """The value of a singular field, which is its default if it is not set."""
        if field.message_type:
            return Level(field.message_type, self._single.get(field, ()))
        found = self._single.get(field, field.default_value)
        found = found.encode() if isinstance(found, str) else found
        return memoryview(found) if isinstance(found, bytes) else found

    def count(self, field: Any) -> int:
        return len(self._maps[field]) if field in self._maps else self._counts.get(field, 0)

    def items(self, field: Any) -> Iterator[Any]:
        """The kept items of a list."""
        runs = (self._items(field, *run) for run in self._lists.get(field, ()))
        most = None if self._stop is None else self._stop - self._first
        return islice(chain.from_iterable(runs), most)

    def keys(self, field: Any) -> list[Any]:
        """The keys of a map, in order. A string is given as its bytes."""
        return sorted(self._maps.get(field, ()))

    def entry(self, field: Any, key: Any) -> Any:
        """The value that a map has for a key. Raises KeyError."""
        entry = Level(field.message_type, [self._maps.get(field, {})[key]])
        return entry.split().value(field.message_type.fields_by_number[2])

    def _add(self, field: Any, wire_type: int, data: memoryview) -> bool:
        """Returns False for a record that a parser would keep as an unknown field."""
        if is_map(field):
            return self._add_entry(field, data)
        if field.is_repeated:
            return self._add_items(field, wire_type, data)
        value: Any = data
        if field.message_type:
            value = self._single.get(field, [])
            value.append(data)
        elif wire_type != wire.DELIMITED:
            holder = self._holder(field, wire_type, data)
            if messages.unknown_bytes(holder):
                return False
            value = next((each for _, each in Message.ListFields(holder)), None)
        elif not (data or field.has_presence):
            value = None
        for other in field.containing_oneof.fields if field.containing_oneof else [field]:
            self._single.pop(other, None)
        if value is not None:
            self._single[field] = value
        return True

    def _add_entry(self, field: Any, data: memoryview) -> bool:
        entry = Level(field.message_type, [data]).split()
        if entry.unknown:
            return False
        key = entry.value(field.message_type.fields_by_number[1])
        self._maps.setdefault(field, {})[bytes(key) if isinstance(key, memoryview) else key] = data
        return True

    def _add_items(self, field: Any, wire_type: int, data: memoryview) -> bool:
        if wire_type != wire_type_of(field):
            for piece in _pieces(data, wire_type_of(field)):
                holder = self._holder(field, wire_type, piece)
                self.unknown += len(messages.unknown_bytes(holder))
                count = sum(len(each) for _, each in Message.ListFields(holder))
                self._keep(field, wire_type, piece, count)
            return True
        if field.enum_type and messages.unknown_bytes(self._holder(field, wire_type, data)):
            return False
        self._keep(field, wire_type, data, 1)
        return True

    def _keep(self, field: Any, wire_type: int, data: memoryview, count: int) -> None:
        before = self._counts.get(field, 0)
        self._counts[field] = before + count
        if before + count > self._first and (self._stop is None or before < self._stop):
            run = wire_type, data, max(self._first - before, 0)
            self._lists.setdefault(field, []).append(run)

    def _items(self, field: Any, wire_type: int, data: memoryview, skip: int) -> Sequence[Any]:
        if field.message_type:
            return [Level(field.message_type, [data])]
        if wire_type_of(field) == wire.DELIMITED:
            return [data]
        found = Message.ListFields(self._holder(field, wire_type, data))
        return found[0][1][skip:] if found else []

    def _holder(self, field: Any, wire_type: int, data: memoryview) -> Any:
        """A message that has only this record."""
        length = varint.encode(len(data)) if wire_type == wire.DELIMITED else b""
        return _parse(self._type, varint.encode(field.number << 3 | wire_type) + length + data)


def _parse(of: Any, data: bytes) -> Any:
    message = GetMessageClass(of)()
    Message.MergeFromString(message, data)
    return message


def _field(of: Any, number: int, wire_type: int) -> Any:
    """The field that takes a record with this tag, or None."""
    field = of.fields_by_number.get(number)
    if field is None and of.is_extendable:
        found = of.file.pool.FindAllExtensions(of)
        field = next((each for each in found if each.number == number), None)
    if field is None or wire_type == wire_type_of(field):
        return field
    is_packed = wire_type == wire.DELIMITED and field.is_repeated and not field.message_type
    return field if is_packed else None


def _records(data: Any, of: Any = None) -> Iterator[tuple[int, int, memoryview, int]]:
    """The number, wire type, value and whole size of each record."""
    at, end = 0, len(data)
    while at < end:
        start = at
        number, wire_type, first, at = wire.read_span(data, at, end)
        value = data[first:at]
        if wire_type == wire.START_GROUP:
            value, at = wire.read_value(data, first, end, number, wire_type, end)
            if number == 1 and of and of.GetOptions().message_set_wire_format:
                item: Any = {each[:2]: each[2] for each in _records(value)}
                if {(2, wire.VARINT), (3, wire.DELIMITED)} <= item.keys():
                    number = wire.read_varint(item[2, wire.VARINT], 0, 10)[0]
                    wire_type, value = wire.DELIMITED, item[3, wire.DELIMITED]
        yield number, wire_type, value, at - start


def _pieces(packed: memoryview, wire_type: int) -> Iterator[memoryview]:
    """Packed numbers in parts, each of whole numbers."""
    start = 0
    while start < len(packed):
        stop = min(start + _PIECE, len(packed))
        while wire_type == wire.VARINT and packed[stop - 1] >= 0x80:
            stop += 1
        yield packed[start:stop]
        start = stop
