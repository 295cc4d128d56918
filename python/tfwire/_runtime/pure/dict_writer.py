"""Python's values to a message, by Python's rules."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tfwire._base.nesting import Steps, run
from tfwire._runtime.pure.messages import Message
from tfwire._runtime.pure.messages.tables import Field
from tfwire._runtime.pure.messages.values import convert
from tfwire._runtime.pure.messages.writer import ITEM_END, item_head
from tfwire._runtime.pure.scalars import END_GROUP, ENUM, GROUP, STRING, pack, varint
from tfwire._runtime.shared.json_forms import special_form
from tfwire._runtime.shared.wire import MAX_LENGTH

__all__ = ["from_dict"]

# The number of the field that holds each type in a Value.
_JSON_FIELDS = {type(None): 1, float: 2, str: 3, bool: 4, dict: 5, list: 6}


def from_dict(cls: Any, values: Any, others: Any, steps: list[Any]) -> Any:
    """A new message. `others` is the module `shared.dict_values`.

    After an error, `steps` leads from it up to the root, as in a `JsonFault`.
    """
    writer = _Writer(others, steps)
    try:
        run(writer.message(cls, values))
    finally:
        steps.reverse()
    message = cls.__new__(cls)
    Message.MergeFromString(message, b"".join(writer.pieces), max_depth=2**29)
    return message


def _member(cls: Any, key: Any) -> Field:
    if not isinstance(key, str):
        raise TypeError(f"a field's name is a str, not {type(key).__name__}")
    table = cls._table_
    extensions = (field for field in table.by_number.values() if field.is_extension)
    found = table.by_name.get(key) or next((f for f in extensions if f"[{f.name}]" == key), None)
    if not isinstance(found, Field):
        raise ValueError(f'Protocol message {table.full_name} has no "{key}" field.')
    return found


def _takes_null(field: Field) -> bool:
    """Whether None is the field's null, and not the absence of a value."""
    return field.is_message and not field.repeated and special_form(field.cls._table_) == "Value"


class _Writer:
    def __init__(self, others: Any, steps: list[Any]) -> None:
        self.others = others
        self.steps = steps
        self.pieces: list[bytes] = []
        self.size = 0

    def add(self, piece: bytes) -> None:
        self.pieces.append(piece)
        self.size += len(piece)
        if self.size > MAX_LENGTH:
            raise ValueError("the message would take 2 GiB or more")

    @contextmanager
    def delimited(self, head: bytes) -> Iterator[None]:
        self.add(head)
        index, start = len(self.pieces) - 1, self.size
        yield
        length = varint(self.size - start)
        self.pieces[index] += length
        self.size += len(length)

    @contextmanager
    def inside(self, step: Any) -> Iterator[None]:
        """Adds a step to the field path. After an error the step stays, to say where it was."""
        if len(self.steps) > 2 * sys.getrecursionlimit():
            raise RecursionError("the arguments of a message nest too deeply")
        self.steps.append(step)
        yield
        self.steps.pop()

    def message(self, cls: Any, value: Any) -> Steps:
        form, fields = special_form(cls._table_), cls._table_.by_number
        if type(value) is cls:
            self.add(Message.SerializePartialToString(value))
        elif form in ("Wrapper", "Struct", "ListValue"):
            yield self.field(fields[1], value)
        elif form == "Value":
            value = value if type(value) in _JSON_FIELDS else self.others.as_json(value)
            number = _JSON_FIELDS.get(type(value), 6)
            yield self.element(fields[number], 0 if value is None else value)
        elif form in ("Timestamp", "Duration") and not isinstance(value, dict):
            seconds, nanos = getattr(self.others, f"{form.lower()}_parts")(value)
            yield self.fields(cls, {"seconds": seconds, "nanos": nanos})
        else:
            yield self.fields(cls, self.others.as_dict(value))

    def fields(self, cls: Any, values: dict[Any, Any]) -> Steps:
        chosen: list[Field] = []
        for key, value in values.items():
            field = _member(cls, key)
            rival = next((other for other in field.rivals if other in chosen), None)
            if value is None and (rival or not _takes_null(field)):
                continue
            if rival:
                raise ValueError(
                    f'"{rival.name}" and "{field.name}" are both in the oneof '
                    f'"{field.descriptor.containing_oneof.name}"; give only one'
                )
            if field.rivals and value is not None:
                chosen.append(field)
            with self.inside(key):
                if cls._table_.is_message_set and field.is_message and not field.repeated:
                    with self.delimited(item_head(field.number)):
                        yield self.message(field.cls, value)
                    self.add(ITEM_END)
                else:
                    yield self.field(field, value)

    def field(self, field: Field, value: Any) -> Steps:
        if field.is_map:
            for key, item in self.others.as_dict(value).items():
                with self.inside((key,)), self.delimited(field.tag):
                    yield self.element(field.entry[0], key)
                    yield self.element(field.entry[1], item)
        elif field.repeated:
            for index, item in enumerate(self.others.as_list(value)):
                with self.inside(index):
                    yield self.element(field, item)
        else:
            yield self.element(field, value)

    def element(self, field: Field, value: Any) -> Steps:
        """Writes one record. The parser drops a zero with no presence, and joins packed runs."""
        if field.type == GROUP:
            self.add(field.tag)
            yield self.message(field.cls, value)
            self.add(varint(field.number << 3 | END_GROUP))
        elif field.is_message:
            with self.delimited(field.tag):
                yield self.message(field.cls, value)
        else:
            payload = self.scalar(field, value)
            length = varint(len(payload)) if field.packed or not field.layout else b""
            self.add(field.tag + length + payload)

    def scalar(self, field: Field, value: Any) -> bytes:
        value = self.others.as_enum(value) if field.type == ENUM else self.others.as_scalar(value)
        # A string that is not UTF-8 reads as bytes, where the schema allows one.
        if field.type == STRING and not field.check_utf8 and isinstance(value, bytes):
            return value
        value = convert(field, value)
        if field.layout:
            return pack(field.layout, [value])
        return value.encode() if field.type == STRING else bytes(value)
