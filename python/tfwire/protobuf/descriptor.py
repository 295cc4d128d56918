"""Descriptors: what a schema says of its files, messages, fields, enums and services.

A `DescriptorPool` makes them. Treat them, and the lists and dicts that they hold, as read-only.
"""

from tfwire._base import module_names as _builtin
from tfwire._base.errors import Error
from tfwire._runtime.backend import schemas as _schemas
from tfwire._runtime.schema_records import MESSAGE_SET
from tfwire.protobuf._descriptor_base import DescriptorBase, ListingDict
from tfwire.protobuf._descriptor_base import lazy as _lazy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from tfwire.protobuf._pool.reader import FileReader
    from tfwire.protobuf.descriptor_pool import DescriptorPool
    from tfwire.protobuf.message import Message

__all__ = [
    "Descriptor",
    "DescriptorBase",
    "EnumDescriptor",
    "EnumValueDescriptor",
    "Error",
    "FieldDescriptor",
    "FileDescriptor",
    "MakeDescriptor",
    "MethodDescriptor",
    "OneofDescriptor",
    "ServiceDescriptor",
    "TypeTransformationError",
]


_Base = DescriptorBase  # pickled methods may name it

# What protoc's modules use.
_USE_C_DESCRIPTORS = True  # descriptors come from serialized files, so there is nothing to patch
_internal_create_key = object()


def _ParseOptions(options: "Message", data: bytes) -> "Message":
    options.ParseFromString(data)
    return options


class TypeTransformationError(Error):
    """A number is not one of the `TYPE_` constants."""


class _UnknownType(TypeTransformationError, KeyError):
    pass


def MakeDescriptor(desc_proto: "Any", package: str = "", *_: object, **__: object) -> "Descriptor":
    """The descriptor of a lone DescriptorProto, which may use the types of generated modules."""
    import os

    descriptor_pb2 = _builtin.load_builtin(_builtin.DESCRIPTOR_PROTO)
    name = f"{os.urandom(16).hex()}.proto"
    proto = descriptor_pb2.FileDescriptorProto(name=name, package=package or None)
    proto.message_type.add().ParseFromString(desc_proto.SerializePartialToString())
    file: FileDescriptor = descriptor_pb2.DESCRIPTOR.pool.Add(proto)
    return file.message_types_by_name[desc_proto.name]


class FileDescriptor(DescriptorBase):
    """One .proto file. It may join a pool unread: its definitions are then made on first use."""

    package: str
    syntax: str
    pool: "DescriptorPool"
    serialized_pb: bytes
    dependencies: "list[FileDescriptor]"
    public_dependencies: "list[FileDescriptor]"
    message_types_by_name: "dict[str, Descriptor]"
    enum_types_by_name: "dict[str, EnumDescriptor]"
    extensions_by_name: "dict[str, FieldDescriptor]"
    services_by_name: "dict[str, ServiceDescriptor]"
    # These three hold nested definitions too.
    _messages: "list[Descriptor]"
    _enums: "list[EnumDescriptor]"
    _extensions: "list[FieldDescriptor]"
    _offers: "dict[str, int]" = {}  # noqa: RUF012 (from its survey, if it had one)
    _has_classes = False
    _module = "tfwire.protobuf.message_factory"
    _by_plugin = False  # whether only a module of protoc-gen-tfwire has claimed it

    @_lazy
    def _reader(self) -> "FileReader":
        return self.pool._read(self, self.serialized_pb)

    @_lazy
    def _parsed(self) -> "Any":
        descriptor_pb2 = _builtin.load_builtin(_builtin.DESCRIPTOR_PROTO)
        return descriptor_pb2.FileDescriptorProto.FromString(self.serialized_pb)

    def _proto(self) -> "Any":
        return self._parsed


class _FromReader:
    """An attribute that a file has once it is read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, file: FileDescriptor | None, owner: type | None = None) -> object:
        return self if file is None else file._reader.attributes[self._name]


for _name in (
    *("package", "syntax", "has_options", "public_dependencies"),
    *("message_types_by_name", "enum_types_by_name", "extensions_by_name", "services_by_name"),
    *("_messages", "_enums", "_extensions"),
):
    setattr(FileDescriptor, _name, _FromReader(_name))


class Descriptor(DescriptorBase):
    """A message type."""

    full_name: str
    file: FileDescriptor
    containing_type: "Descriptor | None"
    _index: int
    _flags: int
    _source: bytes  # for the reader, as is the next
    _features: dict[int, int]

    # The reader sets these five only where they are not empty.
    @_lazy
    def nested_types(self) -> "list[Descriptor]":
        return []

    @_lazy
    def enum_types(self) -> "list[EnumDescriptor]":
        return []

    @_lazy
    def extensions(self) -> "list[FieldDescriptor]":
        return []

    @_lazy
    def extension_ranges(self) -> list[tuple[int, int]]:
        return []

    _reserved_names: "Sequence[str]" = ()

    @_lazy
    def _members(self) -> "tuple[list[FieldDescriptor], list[OneofDescriptor]]":
        return self.file._reader.read_fields(self)

    @_lazy
    def fields(self) -> "list[FieldDescriptor]":
        return self._members[0]

    @_lazy
    def oneofs(self) -> "list[OneofDescriptor]":
        return self._members[1]

    @property
    def syntax(self) -> str:
        return self.file.syntax

    @_lazy
    def is_extendable(self) -> bool:
        return bool(self.extension_ranges)

    @_lazy
    def fields_by_name(self) -> "dict[str, FieldDescriptor]":
        return ListingDict({field.name: field for field in self.fields})

    @_lazy
    def fields_by_number(self) -> "dict[int, FieldDescriptor]":
        return ListingDict({field.number: field for field in self.fields})

    @_lazy
    def fields_by_camelcase_name(self) -> "dict[str, FieldDescriptor]":
        """By JSON name, as in upb."""
        return ListingDict({field.json_name: field for field in self.fields})

    @_lazy
    def oneofs_by_name(self) -> "dict[str, OneofDescriptor]":
        return ListingDict({oneof.name: oneof for oneof in self.oneofs})

    @_lazy
    def nested_types_by_name(self) -> "dict[str, Descriptor]":
        return ListingDict({nested.name: nested for nested in self.nested_types})

    @_lazy
    def enum_types_by_name(self) -> "dict[str, EnumDescriptor]":
        return ListingDict({enum.name: enum for enum in self.enum_types})

    @_lazy
    def enum_values_by_name(self) -> "dict[str, EnumValueDescriptor]":
        return ListingDict({value.name: value for enum in self.enum_types for value in enum.values})

    @_lazy
    def extensions_by_name(self) -> "dict[str, FieldDescriptor]":
        return ListingDict({extension.name: extension for extension in self.extensions})

    @_lazy
    def _extension_bounds(self) -> list[int]:
        """The start and end of each range, in order, with overlapping ranges joined."""
        bounds: list[int] = []
        for start, end in sorted(self.extension_ranges):
            if bounds and start <= bounds[-1]:
                bounds[-1] = max(bounds[-1], end)
            else:
                bounds += start, end
        return bounds

    @_lazy
    def _concrete_class(self) -> "type[Message]":
        return self.file.pool._declare(self)

    def EnumValueName(self, enum: str, value: int) -> str:
        """The name of the number `value` in the nested enum called `enum`."""
        return self.enum_types_by_name[enum].values_by_number[value].name

    def _proto(self) -> "Any":
        if self.containing_type is None:
            return self.file._proto().message_type[self._index]
        return self.containing_type._proto().nested_type[self._index]


class FieldDescriptor(DescriptorBase):
    """A field or an extension."""

    __slots__ = (
        "_flags",
        "camelcase_name",
        "containing_oneof",
        "containing_type",
        "cpp_type",
        "default_value",
        "enum_type",
        "extension_scope",
        "file",
        "full_name",
        "has_default_value",
        "has_presence",
        "index",
        "is_extension",
        "is_packed",
        "is_repeated",
        "is_required",
        "json_name",
        "label",
        "message_type",
        "number",
        "type",
    )
    number: int
    type: int
    index: int
    cpp_type: int
    label: int
    full_name: str
    json_name: str
    camelcase_name: str
    has_presence: bool
    is_packed: bool
    is_repeated: bool
    is_required: bool
    is_extension: bool
    has_default_value: bool
    default_value: "Any"
    file: FileDescriptor
    containing_type: Descriptor
    containing_oneof: "OneofDescriptor | None"
    extension_scope: Descriptor | None
    message_type: Descriptor | None
    enum_type: "EnumDescriptor | None"
    _flags: int

    TYPE_DOUBLE = 1
    TYPE_FLOAT = 2
    TYPE_INT64 = 3
    TYPE_UINT64 = 4
    TYPE_INT32 = 5
    TYPE_FIXED64 = 6
    TYPE_FIXED32 = 7
    TYPE_BOOL = 8
    TYPE_STRING = 9
    TYPE_GROUP = 10
    TYPE_MESSAGE = 11
    TYPE_BYTES = 12
    TYPE_UINT32 = 13
    TYPE_ENUM = 14
    TYPE_SFIXED32 = 15
    TYPE_SFIXED64 = 16
    TYPE_SINT32 = 17
    TYPE_SINT64 = MAX_TYPE = 18

    CPPTYPE_INT32 = 1
    CPPTYPE_INT64 = 2
    CPPTYPE_UINT32 = 3
    CPPTYPE_UINT64 = 4
    CPPTYPE_DOUBLE = 5
    CPPTYPE_FLOAT = 6
    CPPTYPE_BOOL = 7
    CPPTYPE_ENUM = 8
    CPPTYPE_STRING = CPPTYPE_BYTES = 9
    CPPTYPE_MESSAGE = MAX_CPPTYPE = 10

    LABEL_OPTIONAL = 1
    LABEL_REQUIRED = 2
    LABEL_REPEATED = MAX_LABEL = 3

    MAX_FIELD_NUMBER = (1 << 29) - 1
    FIRST_RESERVED_FIELD_NUMBER = 19000
    LAST_RESERVED_FIELD_NUMBER = 19999

    @staticmethod
    def ProtoTypeToCppProtoType(proto_type: int) -> int:
        """The `CPPTYPE_` constant of a `TYPE_` constant."""
        if proto_type not in _CPP_TYPES:
            raise _UnknownType(f"Unknown proto_type: {proto_type}")
        return _CPP_TYPES[proto_type]

    @property
    def _text_name(self) -> str:
        """The name in text format, without an extension's brackets."""
        child = self.message_type
        if self.is_extension:
            in_set = self.containing_type._flags & MESSAGE_SET
            return (child if child and in_set and child is self.extension_scope else self).full_name
        # A delimited field that proto2's `group` could have declared goes by its type's name.
        if self.type == self.TYPE_GROUP and child and child.containing_type is self.containing_type:
            return child.name if child.name.lower() == self.name else self.name
        return self.name

    def _proto(self) -> "Any":
        if self.is_extension:
            return (self.extension_scope or self.file)._proto().extension[self.index]
        return self.containing_type._proto().field[self.index]


_CPP_TYPES = dict(enumerate((5, 6, 2, 4, 1, 4, 3, 7, 9, 10, 10, 9, 3, 8, 1, 2, 1, 2), start=1))


class OneofDescriptor(DescriptorBase):
    """A set of fields of which at most one is set."""

    full_name: str
    index: int
    containing_type: Descriptor
    fields: list[FieldDescriptor]

    def _proto(self) -> "Any":
        return self.containing_type._proto().oneof_decl[self.index]


class EnumDescriptor(DescriptorBase):
    """An enum type."""

    full_name: str
    file: FileDescriptor
    containing_type: Descriptor | None
    is_closed: bool
    _index: int
    _source: "Any"  # for the reader

    @_lazy
    def _members(self) -> tuple[list[tuple[str, int]], dict[str, str | None]]:
        return self.file._reader.read_values(self)

    @_lazy
    def _numbers(self) -> list[tuple[str, int]]:
        return self._members[0]

    @_lazy
    def _json_names(self) -> dict[str, str]:
        """By name, for the values that have another name in JSON."""
        return {name: other for name, other in self._members[1].items() if other is not None}

    @_lazy
    def _table(self) -> "Any":
        """The back end's."""
        return self.file.pool._enum_table(self)

    @_lazy
    def values(self) -> "list[EnumValueDescriptor]":
        values = []
        for index, (name, number) in enumerate(self._numbers):
            value = object.__new__(EnumValueDescriptor)
            value.name, value.number, value.index, value.type = name, number, index, self
            value.has_options = name in self._members[1]
            values.append(value)
        return values

    @_lazy
    def values_by_name(self) -> "dict[str, EnumValueDescriptor]":
        return ListingDict({value.name: value for value in self.values})

    @_lazy
    def values_by_number(self) -> "dict[int, EnumValueDescriptor]":
        """Of several names for one number, the first."""
        values: dict[int, EnumValueDescriptor] = {}
        for value in self.values:
            values.setdefault(value.number, value)
        return ListingDict(values)

    def _proto(self) -> "Any":
        return (self.containing_type or self.file)._proto().enum_type[self._index]


class EnumValueDescriptor(DescriptorBase):
    """One name of an enum."""

    __slots__ = ("index", "number", "type")
    index: int
    number: int
    type: EnumDescriptor

    def _proto(self) -> "Any":
        return self.type._proto().value[self.index]


class ServiceDescriptor(DescriptorBase):
    """An RPC service."""

    full_name: str
    index: int
    file: FileDescriptor
    _source: "Any"  # for the reader

    @_lazy
    def methods(self) -> "list[MethodDescriptor]":
        return self.file._reader.read_methods(self)

    @_lazy
    def methods_by_name(self) -> "dict[str, MethodDescriptor]":
        return ListingDict({method.name: method for method in self.methods})

    def FindMethodByName(self, name: str) -> "MethodDescriptor":
        """The method called `name`; KeyError if there is none."""
        return self.methods_by_name[name]

    def _proto(self) -> "Any":
        return self.file._proto().service[self.index]


class MethodDescriptor(DescriptorBase):
    """One method of a service."""

    full_name: str
    index: int
    containing_service: ServiceDescriptor
    input_type: Descriptor
    output_type: Descriptor
    client_streaming: bool
    server_streaming: bool

    def _proto(self) -> "Any":
        return self.containing_service._proto().method[self.index]


# CPython calls a native method fastest on the very class that it was made for.
for _cls in DescriptorBase.__subclasses__():
    _method = _schemas.memoize(_cls, _cls.GetOptions, vars(DescriptorBase)["_kept_options"], "")
    setattr(_cls, "GetOptions", _method)  # noqa: B010
