"""The state of messages: presence, stubs, copying, merging and equality.

A message keeps the fields that are set in `_fields_`. Reading a message, list or map field that is
not set makes a stub, which waits in `_stubs_` and knows its `_parent_` until it is written to:

    shape = node.attr["x"].shape    # a stub; the attr is still empty
    shape.dim.add()                 # now the list is part of shape, and shape part of the attr
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tfwire._runtime.pure.messages.tables import Field
from tfwire._runtime.pure.scalars import DOUBLE, FLOAT, pack
from tfwire._runtime.shared.wire import same_fields

if TYPE_CHECKING:
    from tfwire._runtime.pure.messages.message import Message

__all__ = [
    "absorb",
    "attach",
    "clear",
    "clear_field",
    "clone",
    "descendants",
    "equal",
    "get",
    "is_initialized",
    "present",
    "put",
    "writable",
]


def get(message: Message, field: Field) -> Any:
    """The value of a field, its default, or a stub."""
    if field.is_scalar:
        return message._fields_.get(field, field.default)
    node = message._fields_.get(field)
    if node is None:
        node = message._stubs_.get(field)
        if node is None:
            node = _new_node(field)
            node._parent_ = (message, field)
            node = message._stubs_.setdefault(field, node)
        # Another thread may have made the field present since the first look.
        found = message._fields_.get(field, node)
        if found is not node:
            message._stubs_.pop(field, None)
            return found
    return node


def _new_node(field: Field) -> Any:
    return field.container(field) if field.repeated else field.new_message()


def attach(node: Any) -> None:
    """Makes a stub present, and its ancestors. Every write begins here."""
    while link := node._parent_:
        parent, field = link
        put(parent, field, node)
        parent._stubs_.pop(field, None)
        node._parent_ = None
        node = parent


def writable(message: Message, field: Field) -> Any:
    """The child, list or map in a field, made present."""
    node = message._fields_.get(field)
    if node is None:
        node = message._stubs_.pop(field, None)
        if node is None:
            node = _new_node(field)
        put(message, field, node)
        node._parent_ = None
    return node


def put(message: Message, field: Field, value: Any) -> None:
    """Stores a value. Without presence, to store zero is to clear; -0.0 is not zero."""
    for rival in field.rivals:
        message._fields_.pop(rival, None)
    if field.is_scalar and not field.has_presence and not value and repr(value) != "-0.0":
        message._fields_.pop(field, None)
    else:
        message._fields_[field] = value


def clear_field(message: Message, field: Field) -> None:
    """Unsets a field. Whoever holds its old child, list or stub keeps it, detached."""
    message._fields_.pop(field, None)
    stub = message._stubs_.pop(field, None)
    if stub is not None:
        stub._parent_ = None


def clear(message: Message) -> None:
    for field in list(message._stubs_):
        clear_field(message, field)
    message._unknown_ = ()
    message._fields_ = {}


def present(message: Message) -> list[tuple[Field, Any]]:
    """The fields that are set, oldest first. An empty list or map is not set."""
    fields = message._fields_.copy()
    return [(field, value) for field, value in fields.items() if not field.repeated or value._data_]


def descendants(root: Message) -> Iterable[Message]:
    """The message and every message in it."""
    stack = [root]
    while stack:
        message = stack.pop()
        yield message
        for field, value in present(message):
            if field.is_map:
                if field.entry[1].is_message:
                    stack.extend(value._data_.values())
            elif field.is_message:
                stack.extend(value._data_ if field.repeated else [value])


def is_initialized(message: Message) -> bool:
    """Whether every required field is set, at every depth."""
    return all(f in each._fields_ for each in descendants(message) for f in each._table_.required)


def clone(root: Message) -> Any:
    """A copy that shares nothing mutable with the original."""

    def copy_later(source: Message) -> Message:
        target = source.__new__(type(source))
        pending.append((source, target))
        return target

    pending: list[tuple[Message, Message]] = []
    result = copy_later(root)
    while pending:
        source, target = pending.pop()
        target._unknown_ = list(source._unknown_) or ()
        for field, value in present(source):
            if field.repeated:
                data = value._data_.copy()
                if field.is_map and field.entry[1].is_message:
                    data = {key: copy_later(item) for key, item in data.items()}
                elif field.is_message and not field.is_map:
                    data = [copy_later(item) for item in data]
                writable(target, field)._data_ = data
            else:
                target._fields_[field] = copy_later(value) if field.is_message else value
    return result


def absorb(root: Message, spare: Message) -> None:
    """Merges `spare`, which nobody else holds, into `root` by moving its parts."""
    pending = [(root, spare)]
    while pending:
        target, source = pending.pop()
        if source._unknown_:
            target._unknown_ = [*target._unknown_, *source._unknown_]
        for field, value in present(source):
            # An item of a MessageSet replaces an earlier one, as it does on the wire.
            merges = field in target._fields_ and not target._table_.is_message_set
            if field.is_scalar or not (merges or field in target._stubs_):
                put(target, field, value)
            elif field.is_map:
                writable(target, field)._data_.update(value._data_)
            elif field.repeated:
                writable(target, field)._data_.extend(value._data_)
            else:
                pending.append((writable(target, field), value))


def equal(left: Message, right: Message) -> bool:
    """Presence counts, floats compare by their bits, and so do unknown fields."""
    pending = [(left, right)]
    while pending:
        left, right = pending.pop()
        ours, theirs = dict(present(left)), dict(present(right))
        if ours.keys() != theirs.keys():
            return False
        if not same_fields(b"".join(left._unknown_), b"".join(right._unknown_)):
            return False
        for field, value in ours.items():
            a, b = [value], [theirs[field]]
            if field.repeated:
                a, b = value._data_.copy(), theirs[field]._data_.copy()
            if field.is_map:
                a, b, field = _aligned(a, b, field)
            if len(a) != len(b):
                return False
            if field.is_message:
                pending.extend(zip(a, b, strict=True))
            elif field.layout and field.type in (FLOAT, DOUBLE):
                if pack(field.layout, a) != pack(field.layout, b):
                    return False
            elif a != b:
                return False
    return True


def _aligned(a: Any, b: Any, field: Field) -> tuple[list[Any], list[Any], Field]:
    """The values of two maps, key by key; of unequal lengths if the keys differ."""
    if a.keys() != b.keys():
        return [], [None], field
    return list(a.values()), [b[key] for key in a], field.entry[1]
