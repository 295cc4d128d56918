"""Finds fields that the schema lacks, which only the binary encoding can keep."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import DecodeError
from tfwire._files.builtin import find_message
from tfwire._runtime.backend import messages
from tfwire.protobuf.message import Message
from tfwire.protobuf.message_factory import GetMessageClass

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor

__all__ = ["first_unknown_field"]

_ANY = "google.protobuf.Any"
_MAX_UNPACKED = 100  # Any values inside one another; the printers expand no more


def first_unknown_field(root: Message) -> str | None:
    """Where an unknown field is, such as `field 900 of node[0]`, or None if there is none."""
    # Each entry holds a message, its path, whether it may hold unknown fields (not counting those
    # packed in an Any), and how many Any values were unpacked to reach it.
    pending: list[tuple[Any, str, bool, int]] = [(root, "", _has_unknown(root), 0)]
    while pending:
        message, path, suspect, unpacked = pending.pop()
        if unknown := messages.unknown_bytes(message):
            return (
                f"field {messages.scan(unknown)[0][0]} of {path or type(message).DESCRIPTOR.name}"
            )
        if type(message).DESCRIPTOR.full_name == _ANY:
            # Text and JSON print the message inside an Any, so its unknown fields count too.
            if unpacked < _MAX_UNPACKED and (inner := _unpack(message, root)) is not None:
                pending.append((inner, path, _has_unknown(inner), unpacked + 1))
            continue
        children = [(*child, suspect, unpacked) for child in _children(message, path, suspect)]
        pending += reversed(children)
    return None


def _has_unknown(message: Message) -> bool:
    known = type(message)()
    Message.CopyFrom(known, message)
    Message.DiscardUnknownFields(known)
    return Message.ByteSize(known) != Message.ByteSize(message)


def _unpack(packed: Any, root: Message) -> Message | None:
    found = find_message(type(root).DESCRIPTOR.file.pool, packed.type_url.rpartition("/")[2])
    if found is None:
        return None
    inner: Message = GetMessageClass(found)()
    try:
        Message.MergeFromString(inner, packed.value)
    except DecodeError:
        return None
    return inner


def _children(message: Message, path: str, every: bool) -> Iterator[tuple[Message, str]]:
    for field, value in Message.ListFields(message):
        if not field.message_type or not (every or _reaches_any(field.message_type)):
            continue
        name = f"{path}.{field.name}" if path else field.name
        if isinstance(value, Message):
            yield value, name
            continue
        for key, item in value.items() if hasattr(value, "items") else enumerate(value):
            if isinstance(item, Message):
                yield item, f"{name}[{key!r}]"


@functools.cache
def _reaches_any(start: Descriptor) -> bool:
    seen = {start}
    pending = [start]
    while pending:
        descriptor = pending.pop()
        if descriptor.full_name == _ANY or descriptor.is_extendable:
            return True
        found = {field.message_type for field in descriptor.fields if field.message_type} - seen
        seen |= found
        pending += found
    return False
