"""Bytes to messages. Accepts and rejects what upb does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfwire._base.nesting import Steps, run
from tfwire._runtime.pure.messages import errors, tree, writer
from tfwire._runtime.pure.messages.errors import Level
from tfwire._runtime.pure.messages.tables import Field
from tfwire._runtime.pure.scalars import (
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
from tfwire._runtime.shared.wire import (
    MAX_INPUT,
    Short,
    TooDeep,
    WireFault,
    read_length,
    read_tag,
    read_value,
    read_varint,
)

if TYPE_CHECKING:
    from tfwire._runtime.pure.messages.message import Message

__all__ = ["read"]


def read(message: Message, data: bytes, max_depth: int) -> None:
    """Merges `data` into `message`. On an error, what was read so far stays."""
    name = message._table_.full_name
    if len(data) > MAX_INPUT:
        raise errors.error(
            name, data, "the data reaches the limit of 4 GiB", MAX_INPUT, "split it", []
        )
    reader = _Reader(data)
    try:
        run(reader.message(message, Level(0, len(data), max_depth, open_ended=True)))
    except WireFault as fault:
        raise errors.describe(name, data, reader.levels, fault) from None


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.levels: list[Level] = []

    def message(self, message: Message, level: Level) -> Steps:
        """Reads the records of one message and returns the position after them."""
        if level.depth < 0:
            raise TooDeep
        self.levels.append(level)
        data, table, pos, end = self.data, message._table_, level.start, level.end
        while pos < end or level.group:
            level.at, level.field = pos, None
            number, wire_type, pos = read_tag(data, pos, end)
            if wire_type == END_GROUP and number == level.group:
                break
            field = table.by_number.get(number)
            if field and wire_type in field.wire_types:
                level.field = field
                if field.is_message:
                    pos = yield from self.child(message, field, pos, level)
                    continue
            elif table.is_message_set and (number, wire_type) == (1, START_GROUP):
                pos = yield from self.item(message, pos, level)
                continue
            value, pos = read_value(data, pos, end, number, wire_type, level.depth)
            if level.field and level.field.layout and wire_type == DELIMITED:
                try:
                    _store_packed(message, level.field, level.field.layout, value)
                except Short as short:  # of the payload, so the input is not truncated
                    raise WireFault(*short.args) from None
            elif not (level.field and _store(message, level.field, value)):
                _keep_unknown(message, data[level.at : pos])
        self.levels.pop()
        return pos

    def child(self, message: Message, field: Field, pos: int, level: Level) -> Steps:
        if field.wire_type == START_GROUP:
            below = Level(pos, level.end, level.depth - 1, level.open_ended, field.number)
        elif level.depth == 0:
            raise TooDeep
        else:
            start, stop = read_length(self.data, pos, level.end)
            cut = stop > level.end
            if cut and not level.open_ended:
                raise Short
            below = Level(start, min(stop, level.end), level.depth - 1, open_ended=cut, cut=cut)
        child = field.new_message() if field.repeated else tree.writable(message, field)
        pos = yield self.message(child, below)
        if below.cut:
            raise Short
        if field.is_map:
            _store_entry(message, field, child)
        elif field.repeated:
            tree.writable(message, field)._data_.append(child)
        return pos

    def item(self, message: Message, pos: int, level: Level) -> Steps:
        """Reads an item of a MessageSet. Only its first type and its first payload count."""
        found: dict[tuple[int, int], tuple[Any, int]] = {}
        while True:
            number, wire_type, pos = read_tag(self.data, pos, level.end)
            if (number, wire_type) == (1, END_GROUP):
                break
            value, pos = read_value(self.data, pos, level.end, number, wire_type, level.depth)
            found.setdefault((number, wire_type), (value, pos))
        if (2, VARINT) in found and (3, DELIMITED) in found:
            type_id = found[2, VARINT][0] & 0xFFFF_FFFF
            payload, stop = found[3, DELIMITED]
            field = message._table_.by_number.get(type_id)
            if field is None:
                head = writer.item_head(type_id) + varint(len(payload))
                _keep_unknown(message, head + payload + writer.ITEM_END)
                return pos
            if level.depth < 2:  # upb refuses an item that would be the last level allowed
                raise TooDeep
            level.field = field
            if field in message._fields_:  # a later item replaces an earlier one
                tree.put(message, field, field.new_message())
            below = Level(stop - len(payload), stop, level.depth - 1, open_ended=False)
            yield self.message(tree.writable(message, field), below)
        return pos


def _store_packed(message: Message, field: Field, layout: Number, payload: bytes) -> None:
    if layout.wire_type != VARINT:
        if len(payload) % FIXED_WIDTHS[layout.wire_type]:
            raise Short
        tree.writable(message, field)._data_.extend(unpack(layout, payload))
        return
    pos = 0
    while pos < len(payload):
        value, pos = read_varint(payload, pos, len(payload))
        if not _store(message, field, value):
            _keep_unknown(message, varint(field.number << 3) + varint(value))


def _store(message: Message, field: Field, value: Any) -> bool:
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
                raise WireFault("a string is not valid UTF-8") from None
    if field.repeated:
        tree.writable(message, field)._data_.append(value)
    else:
        tree.put(message, field, value)
    return True


def _store_entry(message: Message, field: Field, entry: Message) -> None:
    """An entry that holds anything unknown is unknown as a whole."""
    if entry._unknown_:
        payload = writer.write(entry)
        _keep_unknown(message, field.tag + varint(len(payload)) + payload)
        return
    key, value = field.entry
    item = tree.writable(entry, value) if value.is_message else tree.get(entry, value)
    tree.writable(message, field)._data_[tree.get(entry, key)] = item


def _keep_unknown(message: Message, data: bytes) -> None:
    if isinstance(message._unknown_, list):
        message._unknown_.append(data)
    else:
        message._unknown_ = [data]
