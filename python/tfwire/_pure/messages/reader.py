"""Bytes to messages. Accepts and rejects what upb does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfwire._errors import DecodeError
from tfwire._pure.messages import tree, writer
from tfwire._pure.messages.tables import Field
from tfwire._pure.messages.wire import Fault, read_key, read_length, read_value, read_varint
from tfwire._pure.scalars import (
    DELIMITED,
    END_GROUP,
    FIXED_WIDTHS,
    START_GROUP,
    STRING,
    VARINT,
    Number,
    unpack,
    varint,
)

if TYPE_CHECKING:
    from tfwire._pure.messages.message import Message

__all__ = ["read"]


def read(message: Message, data: bytes, max_depth: int) -> None:
    """Merges `data` into `message`. On an error, what was read so far stays."""
    reader = _Reader(data)
    try:
        tree.run(reader.message(message, 0, len(data), max_depth))
    except Fault as fault:
        name = message._table_.full_name
        raise DecodeError(
            f"Error parsing message with type '{name}': {fault.cause} at byte {fault.offset}",
            fault.offset,
        ) from None


class _Reader:
    """`depth` is always the number of levels that may still open."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def message(
        self, message: Message, pos: int, end: int, depth: int, group: int = 0
    ) -> tree.Steps:
        """Reads fields up to `end`, or to the end of `group`, and returns the next position."""
        if depth < 0:
            raise Fault("nesting", pos)
        data, table = self.data, message._table_
        while pos < end or group:
            start = pos
            number, wire_type, pos = read_key(data, pos, end)
            if wire_type == END_GROUP and number == group:
                break
            field = table.by_number.get(number)
            if field and field.is_message and wire_type == field.wire_type:
                pos = yield from self.child(message, field, pos, end, depth)
            elif field and field.repeated and field.layout and wire_type == DELIMITED:
                first, pos = read_length(data, pos, end)
                self.packed(message, field, field.layout, first, pos)
            elif table.is_message_set and (number, wire_type) == (1, START_GROUP):
                pos = yield from self.item(message, pos, end, depth)
            else:
                value, pos = read_value(data, pos, end, number, wire_type, depth)
                if not (
                    field and wire_type == field.wire_type and _store(message, field, value, start)
                ):
                    _keep_unknown(message, data[start:pos])
        return pos

    def child(self, message: Message, field: Field, pos: int, end: int, depth: int) -> tree.Steps:
        group = field.number if field.wire_type == START_GROUP else 0
        if not group:
            pos, end = read_length(self.data, pos, end)
        child = field.cls.__new__(field.cls) if field.repeated else tree.writable(message, field)
        pos = yield self.message(child, pos, end, depth - 1, group)
        if field.is_map:
            _store_entry(message, field, child)
        elif field.repeated:
            tree.writable(message, field)._data_.append(child)
        return pos

    def packed(self, message: Message, field: Field, layout: Number, pos: int, end: int) -> None:
        values = tree.writable(message, field)._data_
        if layout.wire_type != VARINT:
            if (end - pos) % FIXED_WIDTHS[layout.wire_type]:
                raise Fault("a packed field ends inside a value", pos)
            values.extend(unpack(layout, self.data[pos:end]))
            return
        while pos < end:
            raw, pos = read_varint(self.data, pos, end)
            if not _store(message, field, raw, pos):
                _keep_unknown(message, varint(field.number << 3) + varint(raw))

    def item(self, message: Message, pos: int, end: int, depth: int) -> tree.Steps:
        """Reads an item of a MessageSet. Its first type and first payload count; the rest is lost."""
        type_id, span, done = None, None, False
        while True:
            number, wire_type, pos = read_key(self.data, pos, end)
            if (number, wire_type) == (1, END_GROUP):
                return pos
            value, pos = read_value(self.data, pos, end, number, wire_type, depth)
            if (number, wire_type) == (2, VARINT) and type_id is None:
                type_id = value & 0xFFFF_FFFF
            elif (number, wire_type) == (3, DELIMITED) and span is None:
                span = (pos - len(value), pos)
            if type_id is not None and span and not done:
                done = True
                field = message._table_.by_number.get(type_id)
                if field and field.is_message and not field.repeated:
                    if field in message._fields_:  # a later item replaces an earlier one
                        tree.put(message, field, field.cls.__new__(field.cls))
                    yield self.message(tree.writable(message, field), *span, depth - 1)
                else:
                    payload = self.data[span[0] : span[1]]
                    head = writer.item_head(type_id) + varint(len(payload))
                    _keep_unknown(message, head + payload + writer.ITEM_END)


def _store(message: Message, field: Field, value: Any, offset: int) -> bool:
    """Sets or appends a scalar, unless a closed enum lacks it."""
    if field.layout:
        value = field.layout.from_wire(value)
        if field.enum and field.enum.allowed is not None and value not in field.enum.allowed:
            return False
    elif field.type == STRING:
        try:
            value = value.decode()
        except UnicodeDecodeError:
            if field.check_utf8:
                raise Fault("a string is not UTF-8", offset) from None
    if field.repeated:
        tree.writable(message, field)._data_.append(value)
    else:
        tree.put(message, field, value)
    return True


def _store_entry(message: Message, field: Field, entry: Message) -> None:
    """An entry that holds anything unknown is unknown as a whole."""
    if entry._unknown_:
        payload = writer.write(entry)
        _keep_unknown(message, field.key + varint(len(payload)) + payload)
        return
    key, value = field.entry
    item = tree.writable(entry, value) if value.is_message else tree.get(entry, value)
    tree.writable(message, field)._data_[tree.get(entry, key)] = item


def _keep_unknown(message: Message, data: bytes) -> None:
    if isinstance(message._unknown_, list):
        message._unknown_.append(data)
    else:
        message._unknown_ = [data]
