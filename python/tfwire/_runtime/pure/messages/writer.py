"""Messages to bytes, in upb's order: fields by number, then extensions, then unknown fields."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfwire._base.errors import EncodeError
from tfwire._base.nesting import Steps, run
from tfwire._runtime.pure.messages import tree
from tfwire._runtime.pure.messages.tables import Field
from tfwire._runtime.pure.scalars import END_GROUP, GROUP, UINT64_MAX, pack, varint
from tfwire._runtime.shared.wire import MAX_INPUT, MAX_LENGTH

if TYPE_CHECKING:
    from tfwire._runtime.pure.messages.message import Message

__all__ = ["ITEM_END", "item_head", "size", "write"]

ITEM_END = b"\x0c"


def item_head(type_id: int) -> bytes:
    """An item of a MessageSet, up to the length of its payload."""
    return b"\x0b\x10" + varint(type_id) + b"\x1a"


def write(message: Message, deterministic: bool = False) -> bytes:
    writer = _Writer(message, deterministic)
    if writer.size > MAX_INPUT:
        raise EncodeError(
            f"Failed to serialize {message._table_.full_name}: it is 4 GiB or more, "
            "and could not be read back"
        )
    return b"".join(writer.pieces)


def size(message: Message) -> int:
    return _Writer(message, False).size


class _Writer:
    def __init__(self, root: Message, deterministic: bool) -> None:
        self.root = root
        self.deterministic = deterministic
        self.pieces: list[bytes] = []
        self.size = 0
        run(self.message(root))

    def add(self, piece: bytes) -> None:
        self.pieces.append(piece)
        self.size += len(piece)

    def open(self, head: bytes) -> tuple[int, int]:
        """Starts a length-delimited field. `close` puts the length after `head`."""
        self.add(head)
        return len(self.pieces) - 1, self.size

    def close(self, index: int, start: int) -> None:
        if self.size - start > MAX_LENGTH:
            raise EncodeError(
                f"Failed to serialize {self.root._table_.full_name}: a field is 2 GiB or more, "
                "which the format cannot hold"
            )
        length = varint(self.size - start)
        self.pieces[index] += length
        self.size += len(length)

    def order(self, pair: tuple[Field, Any]) -> tuple[int, int]:
        field = pair[0]
        if field.is_extension:
            return 1, -field.number if self.deterministic else 0
        return 0, field.number

    def message(self, message: Message) -> Steps:
        for field, value in sorted(tree.present(message), key=self.order):
            if field.is_map:
                yield from self.map(field, value._data_)
            elif field.packed and field.layout:
                self.delimited(field, pack(field.layout, value._data_.copy()))
            elif not field.is_message:
                for item in value._data_.copy() if field.repeated else [value]:
                    self.scalar(field, item)
            elif message._table_.is_message_set and not field.repeated:
                mark = self.open(item_head(field.number))
                yield self.message(value)
                self.close(*mark)
                self.add(ITEM_END)
            else:
                for item in value._data_.copy() if field.repeated else [value]:
                    yield from self.child(field, item)
        for piece in message._unknown_:
            self.add(piece)

    def child(self, field: Field, child: Message) -> Steps:
        mark = self.open(field.tag)
        yield self.message(child)
        if field.type == GROUP:
            self.add(varint(field.number << 3 | END_GROUP))
        else:
            self.close(*mark)

    def map(self, field: Field, entries: dict[Any, Any]) -> Steps:
        key_field, value_field = field.entry
        entries = entries.copy()
        for key in sorted(entries, key=_map_order) if self.deterministic else entries:
            mark = self.open(field.tag)
            self.scalar(key_field, key)
            if value_field.is_message:
                yield from self.child(value_field, entries[key])
            else:
                self.scalar(value_field, entries[key])
            self.close(*mark)

    def scalar(self, field: Field, value: Any) -> None:
        if field.layout:
            self.add(field.tag + pack(field.layout, (value,)))
        else:
            self.delimited(field, value.encode() if isinstance(value, str) else value)

    def delimited(self, field: Field, payload: bytes) -> None:
        mark = self.open(field.tag)
        self.add(payload)
        self.close(*mark)


def _map_order(key: int | str | bytes) -> Any:
    """Numbers go down, as unsigned. Strings go up, but each follows those that it begins."""
    if isinstance(key, int):
        return -(key & UINT64_MAX)
    return (*(key.encode() if isinstance(key, str) else key), 256)
