"""The base class of messages."""

from __future__ import annotations

from collections.abc import Callable
from operator import index
from typing import TYPE_CHECKING, Any, ClassVar, Self

from tfwire._base.errors import EncodeError
from tfwire._runtime.pure.messages import reader, tree, writer
from tfwire._runtime.pure.messages.tables import Field, Table
from tfwire._runtime.pure.messages.values import convert
from tfwire._runtime.pure.scalars import BYTES
from tfwire._runtime.shared.misread import wrong_class

__all__ = [
    "ConcreteMessage",
    "Message",
    "assign",
    "clear_extension",
    "field_view",
    "get_extension",
    "has_extension",
    "parse_file",
    "set_default_depth",
    "set_extension",
    "unknown_bytes",
]

Bytes = bytes | bytearray | memoryview


class _Default(int):
    depth = 100


_UNSET = _Default(100)


class Message:
    """A Protocol Buffers message.

    A field hides a method of the same name, so the methods here never call each other through
    `self`, and private names end in an underscore.
    """

    __slots__ = ("_fields_", "_parent_", "_stubs_", "_unknown_")
    _table_: ClassVar[Table]
    _fields_: dict[Field, Any]
    _stubs_: dict[Field, Any]
    _parent_: tuple[Message, Field] | None
    _unknown_: list[bytes] | tuple[()]

    if TYPE_CHECKING:  # set by the pool and by tfwire._runtime.shared
        DESCRIPTOR: ClassVar[Any]
        Extensions: Any
        ClearExtension: Callable[..., None]
        FindInitializationErrors: Callable[..., list[str]]
        HasExtension: Callable[..., bool]
        IsInitialized: Callable[..., bool]

    def __init__(self, /, **fields: Any) -> None:
        if fields:
            _set_all(self, fields)

    @classmethod
    def _require_same_(cls, other: object) -> None:
        if type(other) is not cls:
            raise wrong_class(cls._table_.full_name, other)

    @classmethod
    def FromString(cls, serialized: Bytes, /, *, max_depth: int = _UNSET) -> Self:
        return _parse(cls(), _as_bytes(serialized), max_depth)  # type: ignore[no-any-return]

    def ParseFromString(self, serialized: Bytes, /, *, max_depth: int = _UNSET) -> int:
        """Replaces the content, or leaves it alone and raises DecodeError."""
        data = _as_bytes(serialized)
        parsed = _parse(self.__new__(type(self)), data, max_depth)
        Message.Clear(self)
        tree.absorb(self, parsed)
        return len(data)

    def MergeFromString(self, serialized: Bytes, /, *, max_depth: int = _UNSET) -> int:
        """Merges all of the data, or none of it and raises DecodeError."""
        data = _as_bytes(serialized)
        parsed = _parse(self.__new__(type(self)), data, max_depth)
        tree.attach(self)
        if self._fields_:
            # Bytes say more than the message made from them: they can set a field back to zero.
            reader.read(self, data, _depth(max_depth))
        else:
            tree.absorb(self, parsed)
        return len(data)

    def SerializeToString(self, deterministic: bool | None = None) -> bytes:
        if not tree.is_initialized(self):
            missing = ",".join(Message.FindInitializationErrors(self))
            name = self._table_.full_name
            raise EncodeError(f"Message {name} is missing required fields: {missing}")
        return writer.write(self, bool(deterministic))

    def SerializePartialToString(self, deterministic: bool | None = None) -> bytes:
        return writer.write(self, bool(deterministic))

    def ByteSize(self) -> int:
        return writer.size(self)

    def CopyFrom(self, other: Self, /) -> None:
        self._require_same_(other)
        if other is not self:
            snapshot = tree.clone(other)
            tree.attach(self)
            self._fields_, self._unknown_ = {}, ()  # unlike Clear, this keeps stubs
            tree.absorb(self, snapshot)

    def MergeFrom(self, other: Self, /) -> None:
        self._require_same_(other)
        snapshot = tree.clone(other)
        tree.attach(self)
        tree.absorb(self, snapshot)

    def Clear(self) -> None:
        tree.attach(self)
        tree.clear(self)

    def ClearField(self, name: str, /) -> None:
        tree.attach(self)
        members = self._table_.oneof(name)
        if members is None:
            tree.clear_field(self, self._table_.field(name))
        for field in members or ():
            self._fields_.pop(field, None)

    def HasField(self, name: str, /) -> bool:
        members = self._table_.oneof(name)
        if members is not None:
            return any(field in self._fields_ for field in members)
        field = self._table_.field(name)
        if not field.has_presence:
            raise ValueError(f"Field {self._table_.full_name}.{field.name} does not have presence.")
        return field in self._fields_

    def __contains__(self, name: str, /) -> bool:
        return Message.HasField(self, name)

    def WhichOneof(self, name: str, /) -> str | None:
        members = self._table_.oneof(name)
        if members is None:
            raise ValueError(f'Protocol message {self._table_.full_name} has no oneof "{name}".')
        return next((field.name for field in members if field in self._fields_), None)

    def ListFields(self) -> list[tuple[Any, Any]]:
        pairs = sorted(tree.present(self), key=lambda pair: pair[0].number)
        return [(field.descriptor, value) for field, value in pairs]

    def SetInParent(self) -> None:
        tree.attach(self)

    def DiscardUnknownFields(self) -> None:
        tree.attach(self)
        for message in tree.descendants(self):
            message._unknown_ = ()

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return tree.equal(self, other)

    def __deepcopy__(self, memo: object = None) -> Self:
        return tree.clone(self)  # type: ignore[no-any-return]


class ConcreteMessage(Message):
    """The base of each message class. A program's own classes, such as fakes, use `Message`."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if type(cls) is type:
            raise TypeError("message classes cannot be subclassed")

    def __new__(cls, /, *_args: Any, **_fields: Any) -> Self:
        if cls is ConcreteMessage:
            raise TypeError("Message is abstract; use the class of a message type")
        cls.__dict__  # noqa: B018 (this has a declared class defined)
        self = object.__new__(cls)
        self._fields_, self._stubs_, self._parent_, self._unknown_ = {}, {}, None, ()
        return self


def _as_bytes(data: Bytes) -> bytes:
    if not isinstance(data, Bytes):
        raise TypeError(f"expected bytes, bytearray or memoryview, not {type(data).__name__}")
    return data if type(data) is bytes else bytes(memoryview(data))


def parse_file(cls: type[Message], path: str, max_depth: int) -> Any:
    """The extension maps the file. Here every value is decoded at once, so that would not help."""
    with open(path, "rb") as file:
        return _parse(cls.__new__(cls), file.read(), max_depth)


def set_default_depth(depth: int) -> None:
    """Sets the limit where a call gives none, for google's `SetAllowOversizeProtos`."""
    _UNSET.depth = depth


def _depth(given: int) -> int:
    if index(given) < 0:
        raise ValueError("max_depth must not be negative")
    return _UNSET.depth if given is _UNSET else index(given)


def _parse(message: Message, data: bytes, max_depth: int) -> Any:
    reader.read(message, data, _depth(max_depth))
    return message


def assign(message: Message, field: Field, value: Any) -> None:
    """`message.field = value`"""
    tree.attach(message)
    if field.is_scalar:
        tree.put(message, field, convert(field, value))
    elif not field.repeated and _converts(field.cls):
        tree.get(message, field)._internal_assign(value)
    else:
        kind = "map, or repeated" if field.repeated else "message"
        raise (TypeError if field.is_extension else AttributeError)(
            f'Assignment not allowed to {kind} field "{field.name}" in protocol message object.'
        )


def _converts(cls: type[Message]) -> bool:
    """Whether `cls` is a well-known type that can make itself from a value, such as a datetime."""
    return hasattr(cls, "_internal_assign")


def _set_all(message: Message, fields: dict[Any, Any]) -> None:
    for name, value in list(fields.items()):
        field = message._table_.field(name)
        if value is None:
            continue
        tree.attach(message)
        if field.is_scalar:
            assign(message, field, value)
            continue
        node = tree.writable(message, field)
        if not field.repeated:
            _fill(node, value)
        elif field.is_map and field.entry[1].is_message:
            for key in value:
                item = value[key]
                # As in upb, a dict gives fields, even those of a Struct, and a message replaces
                # the value of a key that came before, such as "k" before b"k".
                if isinstance(item, Message):
                    Message.CopyFrom(node[key], item)
                else:
                    (_set_all if isinstance(item, dict) else _fill)(node[key], item)
        elif field.is_map:
            node.update(value)
        elif field.is_message:
            for item in list(value):
                _fill(node.add(), item)
        else:
            node.extend(value)


def _fill(child: Any, value: Any) -> None:
    """Gives a new child the content that a constructor's argument describes."""
    if isinstance(value, dict) and child._table_.full_name == "google.protobuf.Struct":
        try:
            child._internal_assign(value)
        except ValueError:
            # The dict is not JSON, so it may be the Struct's own field: {"fields": {"a": Value()}}.
            if list(value) != ["fields"]:
                raise
            tree.clear(child)
            _set_all(child, value)
    elif isinstance(value, dict):
        _set_all(child, value)
    elif _converts(type(child)) and (
        not isinstance(value, Message)
        or (hasattr(child, "add_struct") and hasattr(value, "get_or_create_struct"))
    ):
        child._internal_assign(value)
    else:
        Message.MergeFrom(child, value)


def get_extension(message: Message, descriptor: Any) -> Any:
    return tree.get(message, message._table_.extension(descriptor))


def set_extension(message: Message, descriptor: Any, value: Any) -> None:
    assign(message, message._table_.extension(descriptor), value)


def has_extension(message: Message, descriptor: Any) -> bool:
    """Whether it is set; for a repeated extension, whether it has items."""
    field = message._table_.extension(descriptor)
    return bool(tree.get(message, field)) if field.repeated else field in message._fields_


def clear_extension(message: Message, descriptor: Any) -> None:
    field = message._table_.extension(descriptor)
    tree.attach(message)
    tree.clear_field(message, field)


def field_view(message: Message, name: str) -> memoryview:
    """A read-only view of a singular bytes field, with no copy."""
    field = message._table_.field(name)
    if field.type != BYTES or field.repeated:
        raise TypeError(f'field "{field.name}" is not a singular bytes field')
    return memoryview(tree.get(message, field))


def unknown_bytes(message: Message) -> bytes:
    return b"".join(message._unknown_)
