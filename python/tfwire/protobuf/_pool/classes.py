"""Has the back end make classes, and gives them their class attributes.

Most classes of a large package are never used. So a class is first only declared, with a name and
a descriptor, and its first use defines it along with the classes that its fields lead to.
"""

from _collections_abc import MutableMapping, MutableSequence
from _operator import index as as_index

from tfwire._runtime.backend import SCHEMA_LOCK, messages, shortcuts
from tfwire._runtime.schema_records import FieldRecord, MessageRecord
from tfwire.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, FileDescriptor
from tfwire.protobuf.message import Message, MessageMeta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

__all__ = [
    "HELPERS",
    "EnumTypeWrapper",
    "claim",
    "declare",
    "enum_table",
    "extend",
    "file_members",
    "is_special",
    "members",
    "move",
    "private_names",
]

# The module that holds the extra methods of each well-known type, in a class of the type's name.
HELPERS = {
    "google.protobuf.Any": "tfwire.protobuf._well_known.any",
    "google.protobuf.Duration": "tfwire.protobuf._well_known.time",
    "google.protobuf.FieldMask": "tfwire.protobuf._well_known.field_mask",
    "google.protobuf.ListValue": "tfwire.protobuf._well_known.struct",
    "google.protobuf.Struct": "tfwire.protobuf._well_known.struct",
    "google.protobuf.Timestamp": "tfwire.protobuf._well_known.time",
}
_COLLECTIONS = {
    "google.protobuf.ListValue": MutableSequence,
    "google.protobuf.Struct": MutableMapping,
}


class EnumTypeWrapper:
    """An enum as a module or a class shows it: names to numbers and back."""

    ValueType = int

    def __init__(self, descriptor: EnumDescriptor) -> None:
        self.DESCRIPTOR = self._enum_type = descriptor

    def Name(self, number: int) -> str:
        """The first name of `number`."""
        if type(number) is not int:
            if not hasattr(number, "__index__"):
                enum = self.DESCRIPTOR.name
                raise TypeError(f"Enum value for {enum} must be an int, not {number!r}")
            number = as_index(number)
        try:
            return self.DESCRIPTOR.values_by_number[number].name
        except KeyError:
            enum = self.DESCRIPTOR.name
            raise ValueError(f"Enum {enum} has no name defined for value {number}") from None

    def Value(self, name: str | bytes) -> int:
        """The number of `name`."""
        try:
            return self.DESCRIPTOR.values_by_name[name].number  # type: ignore[index]
        except KeyError:
            if isinstance(name, bytes):
                return self.Value(name.decode(errors="replace"))
            enum = self.DESCRIPTOR.name
            raise ValueError(f"Enum {enum} has no value defined for name {name!r}") from None

    def keys(self) -> list[str]:
        return [name for name, _ in self.DESCRIPTOR._numbers]

    def values(self) -> list[int]:
        return [number for _, number in self.DESCRIPTOR._numbers]

    def items(self) -> list[tuple[str, int]]:
        return list(self.DESCRIPTOR._numbers)

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *self.keys()}]

    def __repr__(self) -> str:
        return f"<enum {self.DESCRIPTOR.full_name}>"

    def __reduce_ex__(self, protocol: "Any") -> "Any":
        schema = self.DESCRIPTOR.file.pool._schema
        return schema.reduce(self.DESCRIPTOR, "enum") if schema else super().__reduce_ex__(protocol)

    def __or__(self, other: "Any") -> "Any":
        """Lets `DataType | None` stand in an annotation."""
        return type(self) | other

    if not TYPE_CHECKING:  # so that a type checker catches a wrong name

        def __getattr__(self, name):
            if is_special(name):
                raise AttributeError(name)
            try:
                number = self.Value(name)
            except ValueError as error:
                raise AttributeError(*error.args) from None
            setattr(self, name, number)  # the next read is then an ordinary one
            return number


class _TwoFaced:
    """A field whose name means something else on its class, as `DESCRIPTOR` does."""

    def __init__(self, on_class: object, field: "Any") -> None:
        self._on_class = on_class
        self._field = field

    def __get__(self, message: object, owner: type | None = None) -> object:
        return self._on_class if message is None else self._field.__get__(message, owner)

    def __set__(self, message: object, value: object) -> None:
        self._field.__set__(message, value)


def is_special(name: str) -> bool:
    """Whether a type, enum value or extension of this name would break its module or class."""
    return name == "DESCRIPTOR" or name[:2] == "__" == name[-2:]


def members(
    types: "Collection[Descriptor]",
    enums: "Collection[EnumDescriptor]",
    extensions: "Collection[FieldDescriptor]",
) -> dict[str, object]:
    """The attributes that these definitions give to the module or class that holds them."""
    found: dict[str, object] = {}
    for extension in extensions:
        found[extension.name.upper() + "_FIELD_NUMBER"] = extension.number
    for extension in extensions:
        found[extension.name] = extension
    for enum in enums:
        found.update(enum._numbers)
        found[enum.name] = EnumTypeWrapper(enum)
    for message in types:
        found[message.name] = message._concrete_class
    if "DESCRIPTOR" in found or "__" in "".join(found):
        return {name: value for name, value in found.items() if not is_special(name)}
    return found


def file_members(file: FileDescriptor) -> dict[str, object]:
    """The attributes that a file's definitions give to its module."""
    return members(
        file.message_types_by_name.values(),
        file.enum_types_by_name.values(),
        file.extensions_by_name.values(),
    )


def private_names(file: FileDescriptor) -> dict[str, object]:
    """Each descriptor by the name that protoc's modules use for it, such as `_OUTER_INNER`."""
    start = len(file.package) + 1 if file.package else 0
    described: list[Any] = [*file._enums, *file._messages]
    return {"_" + each.full_name[start:].replace(".", "_").upper(): each for each in described}


def move(file: FileDescriptor, module: str) -> None:
    """Makes `module` the home of a file's classes, which is where pickle looks for them."""
    file._module = module
    for message in file._messages if file._has_classes else ():
        if "_concrete_class" in vars(message):
            message._concrete_class.__module__ = module


def claim(file: FileDescriptor, module: str) -> None:
    """Has pickles name protoc's `module` for the file's classes, as google's runtime would."""
    if file._by_plugin or file._module == FileDescriptor._module:
        file._by_plugin = False
        move(file, module)


def _class_of(_: type, name: str, bases: tuple[type, ...], members: "dict[str, Any]") -> type:
    """`MessageMeta(name, bases, members)`, with which protoc's older modules make each class."""
    message = members.get("DESCRIPTOR")
    if not isinstance(message, Descriptor) or not set(bases) <= {
        Message,
        object,
        messages.ConcreteMessage,
    }:
        raise TypeError("message classes cannot be subclassed, and each needs a DESCRIPTOR")
    if members.get("__module__"):
        claim(message.file, members["__module__"])
    cls = message._concrete_class
    for key, value in members.items():
        if key not in ("DESCRIPTOR", "__module__", "__qualname__", "__slots__", "__classcell__"):
            setattr(cls, key, value)
    if "__classcell__" in members:
        members["__classcell__"].cell_contents = cls
    return cls


def declare(message: Descriptor) -> "type[Message]":
    file = message.file
    file._has_classes = True
    qualname = message.full_name.removeprefix(file.package + ".")
    cls = messages.declare(file.pool._owner, file._module, qualname)
    cls.DESCRIPTOR = message
    if file.pool._is_default:
        messages.keep(cls)
    elif file.pool._schema:
        file.pool._schema.adopt(cls, message)
    # Special methods are looked up without the metaclass, so these cannot wait.
    if message.full_name in HELPERS:
        module = __import__(HELPERS[message.full_name], fromlist=[message.name])
        for name, value in vars(getattr(module, message.name)).items():
            if callable(value):
                setattr(cls, name, value)
        shortcuts.install(cls, message.name)
        if message.full_name in _COLLECTIONS:
            _COLLECTIONS[message.full_name].register(cls)
    return cls  # type: ignore[no-any-return]


def enum_table(enum: EnumDescriptor) -> object:
    owner = enum.file.pool._owner
    table = messages.define_enum(owner, enum.full_name, enum._numbers, enum.is_closed)
    if enum._json_names:
        from tfwire._runtime.backend import json

        json.set_enum_names(table, enum._json_names)
    return table


def extend(file: FileDescriptor) -> None:
    """Gives the extensions of a new file to the classes that are defined. Hold `SCHEMA_LOCK`."""
    if extensions := [each for each in file._extensions if _is_defined(each.containing_type)]:
        _define(file, [], extensions)


def _prepare(cls: type, name: str) -> None:
    own = _attributes(cls)
    if name == "__dict__" or not (name in own or is_special(name)):
        message = own["DESCRIPTOR"]
        with SCHEMA_LOCK:
            _define(message.file, [message], [])


MessageMeta._prepare_ = staticmethod(_prepare)
MessageMeta.__new__ = staticmethod(_class_of)  # type: ignore[assignment, method-assign]


def _attributes(cls: type) -> "dict[str, Any]":
    """A live view of the class's own attributes, which does not count as a use."""
    return type.__getattribute__(cls, "__dict__")  # type: ignore[no-any-return]


def _is_defined(message: Descriptor) -> bool:
    return "_concrete_class" in vars(message) and messages.is_defined(message._concrete_class)


def _define(file: FileDescriptor, wanted: list[Descriptor], added: list[FieldDescriptor]) -> None:
    """Defines the classes `wanted` and the extensions `added`, with every class that they need."""
    while True:  # again if a finalizer or a signal handler defined some of them meanwhile
        batch: dict[Descriptor, int] = {}
        extensions = []
        pending = wanted + [each.message_type for each in added if each.message_type]
        while pending:
            message = pending.pop()
            if message not in batch and not _is_defined(message):
                batch[message] = len(batch)
                own = list(file.pool._extensions.get(message, {}).values())
                extensions += own
                pending += [each.message_type for each in message.fields + own if each.message_type]
        for message in batch:
            _decorate(message)
        records = [_message_record(message, batch) for message in batch]
        pairs = [
            (e.containing_type._concrete_class, _field_record(e, {})) for e in extensions + added
        ]
        if messages.define(file.pool._owner, records, pairs):
            break
    for message in batch:
        _uncover(message)


def _uncover(message: Descriptor) -> None:
    """Gives the class back its `DESCRIPTOR` and, as in google's, the methods that fields hid."""
    cls: Any = message._concrete_class
    own = _attributes(cls)
    if own["DESCRIPTOR"] is not message:
        cls.DESCRIPTOR = _TwoFaced(message, own["DESCRIPTOR"])
    for name in [field.name for field in message.fields]:
        if name[0].isupper() and callable(method := getattr(super(cls, cls), name, None)):
            setattr(cls, name, _TwoFaced(method, own[name]))


def _message_record(message: Descriptor, batch: dict[Descriptor, int]) -> MessageRecord:
    record = MessageRecord()
    record.full_name = message.full_name
    record.cls = message._concrete_class
    record.flags = message._flags
    record.fields = [_field_record(field, batch) for field in message.fields]
    record.oneofs = [oneof.name for oneof in message.oneofs]
    record.reserved_names = list(message._reserved_names)
    return record


def _field_record(field: FieldDescriptor, batch: dict[Descriptor, int]) -> FieldRecord:
    record = FieldRecord()
    record.descriptor = field
    if field.file.pool._is_default:
        messages.keep(field)
    record.name = field.full_name if field.is_extension else field.name
    record.text_name = field._text_name
    record.json_name = field.full_name if field.is_extension else field.json_name
    record.number = field.number
    record.kind = field.type
    record.flags = field._flags
    record.oneof = field.containing_oneof.index if field.containing_oneof else None
    record.default = None if field.is_repeated else field.default_value
    if field.message_type:
        record.target = batch.get(field.message_type, field.message_type._concrete_class)
    else:
        record.target = field.enum_type._table if field.enum_type else None
    return record


def _decorate(message: Descriptor) -> None:
    """Sets the class attributes. The fields come later, and replace those that have their names."""
    cls = message._concrete_class
    taken = _attributes(cls)
    if message.nested_types or message.enum_types or message.extensions:
        nested = members(message.nested_types, message.enum_types, message.extensions)
        for name, value in nested.items():
            # As in google's runtime, a nested type hides a method and an enum value does not.
            if name not in taken and (isinstance(value, type) or not hasattr(Message, name)):
                setattr(cls, name, value)
    for field in message.fields:
        name = field.name.upper() + "_FIELD_NUMBER"
        if name not in taken:
            setattr(cls, name, field.number)
