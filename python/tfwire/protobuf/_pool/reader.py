"""Turns a serialized FileDescriptorProto into linked descriptors.

It reads the wire format directly, so descriptor.proto loads like any other file. The bare numbers
below are field numbers of descriptor.proto. The bytes must be well formed: the pool sees to that
first. Files, fields, enum values and methods are read on first use.
"""

import sys

from tfwire._base.errors import Error
from tfwire._runtime.backend import messages
from tfwire._runtime.schema_records import (
    CHECK_UTF8,
    EXTENDABLE,
    MAP_ENTRY,
    MESSAGE_SET,
    PACKED,
    PRESENCE,
    REPEATED,
    REQUIRED,
)
from tfwire.protobuf._pool import features as _f
from tfwire.protobuf.descriptor import (
    _CPP_TYPES,
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    Features: TypeAlias = dict[int, int]
    Symbol: TypeAlias = Descriptor | EnumDescriptor | FieldDescriptor | ServiceDescriptor

__all__ = ["FileReader", "SchemaError", "default_json_name", "file_header", "read"]

_scan: "Callable[[bytes], list[tuple[int, int, Any]]]" = messages.scan

_new = object.__new__  # calling a descriptor's class looks one up

_DOUBLE, _STRING, _GROUP, _MESSAGE, _BYTES, _ENUM = 1, 9, 10, 11, 12, 14
_ZEROS = {_DOUBLE: 0.0, 2: 0.0, 8: False, _STRING: "", _GROUP: None, _MESSAGE: None, _BYTES: b""}


class SchemaError(Error, TypeError):
    """A file cannot join a pool. google's runtime raises TypeError for this."""

    @classmethod
    def about(cls, file: str | bytes, problem: str) -> "SchemaError":
        return cls(f"Couldn't build proto file {file!r} into descriptor pool: {problem}")


def file_header(data: bytes) -> tuple[str, list[str]]:
    """The name and the imports of the serialized file."""
    parts = _lists(data)
    return parts[1][0].decode(), [name.decode() for name in parts.get(3, ())]


def read(file: FileDescriptor, data: bytes) -> "FileReader":
    """Makes the definitions of `file`. If two threads do so at once, both get the first's."""
    own = vars(file)
    reader: FileReader = own.setdefault("_reader", FileReader(file, data))
    own.update(reader.attributes)
    for unlinked in reader.unlinked:  # a file with extensions is read before it joins a pool
        reader.link(*unlinked)
    return reader


def _values(data: bytes) -> "dict[int, Any]":
    values = {}
    for number, _, value in _scan(data):
        values[number] = value
    return values


def default_json_name(name: str) -> str:
    """The JSON name of a field that declares none."""
    result, *words = name.split("_")
    for word in words:
        result += word[:1].upper() + word[1:]
    return result


def _json_value_name(options: bytes) -> str | None:
    """The option `(pb.enumvalue.json).string` of an enum value."""
    option = _values(options).get(998)
    name = _values(option).get(1) if isinstance(option, bytes) else None
    return name.decode() if isinstance(name, bytes) else None


def _lists(data: bytes) -> "dict[int, list[Any]]":
    lists: dict[int, list[Any]] = {}
    for number, _, value in _scan(data):
        if number in lists:
            lists[number].append(value)
        else:
            lists[number] = [value]
    return lists


def _int32(value: int) -> int:
    return value - (1 << 64) if value >> 63 else value


def _refine(features: "Features", overrides: bytes | None) -> "Features":
    return features | _values(overrides) if overrides else features


class _Members(list[FieldDescriptor]):
    def append(self, field: FieldDescriptor) -> None:
        """Modules from before protoc 3.20 append each member of a oneof, though it is there."""
        if field not in self:
            super().append(field)


class FileReader:
    """Reads one file, and changes neither it nor its pool: `attributes` are for the file."""

    def __init__(self, file: FileDescriptor, data: bytes) -> None:
        self.file = file
        self.symbols: dict[str, Symbol] = {}
        self.unlinked: list[tuple[FieldDescriptor, str, dict[int, Any], Features]] = []
        self._messages: list[Descriptor] = []
        self._enums: list[EnumDescriptor] = []
        self._extensions: list[FieldDescriptor] = []
        parts, pool = _lists(data), file.pool
        syntax = parts[12][0] if 12 in parts else b"proto2"
        edition = {b"editions": parts.get(14, [0])[0], b"proto3": _f.PROTO3}.get(syntax, _f.PROTO2)
        if edition not in pool._editions:
            raise self._error(f"its edition, {edition}, is outside the range that the pool knows")
        features = pool._editions[edition]
        if syntax == b"editions" and 8 in parts:
            features = _refine(features, _values(parts[8][0]).get(50))

        package = parts[2][0].decode() if 2 in parts else ""
        prefix = f"{package}." if package else ""
        types, enums, extensions, services = {}, {}, {}, {}
        for index, part in enumerate(parts.get(4, ())):
            message = self._message(part, index, prefix, None, features)
            types[message.name] = message
        for index, part in enumerate(parts.get(5, ())):
            enum = self._enum(part, index, prefix, None, features)
            enums[enum.name] = enum
        for index, part in enumerate(parts.get(7, ())):
            extension = self._extension(part, index, prefix, None, features)
            extensions[extension.name] = extension
        for index, part in enumerate(parts.get(6, ())):
            service = self._service(part, index, prefix)
            services[service.name] = service
        self.attributes = {
            "package": package,
            "syntax": syntax.decode() or "proto2",
            "has_options": 8 in parts,
            "public_dependencies": [file.dependencies[at] for at in parts[10]]
            if 10 in parts
            else [],
            "message_types_by_name": types,
            "enum_types_by_name": enums,
            "extensions_by_name": extensions,
            "services_by_name": services,
            "_messages": self._messages,
            "_enums": self._enums,
            "_extensions": self._extensions,
        }

    def _error(self, problem: str) -> SchemaError:
        return SchemaError.about(self.file.name, problem)

    def _message(
        self, data: bytes, index: int, prefix: str, parent: Descriptor | None, features: "Features"
    ) -> Descriptor:
        message = _new(Descriptor)
        parts: dict[int, list[Any]] = {}  # most messages have only a name and fields
        for number, _, value in _scan(data):
            if number == 1:
                message.name = value.decode()
            elif number != 2:
                parts.setdefault(number, []).append(value)
        full_name = message.full_name = prefix + message.name
        message.file = self.file
        message.containing_type = parent
        message.has_options = 7 in parts
        message._index = index
        message._flags = 0
        message._source = data
        message._features = features
        self.symbols[full_name] = message
        self._messages.append(message)
        if not parts:
            return message

        if 7 in parts:
            options = _values(parts[7][0])
            message._flags |= MAP_ENTRY if options.get(7) else 0
            message._flags |= MESSAGE_SET if options.get(1) else 0
            message._features = features = _refine(features, options.get(12))
        if 5 in parts:
            message.extension_ranges = [(each[1], each[2]) for each in map(_values, parts[5])]
            message._flags |= EXTENDABLE
        if 10 in parts:
            message._reserved_names = [name.decode() for name in parts[10]]
        scope = full_name + ".", message, features
        if 3 in parts:
            message.nested_types = [self._message(x, at, *scope) for at, x in enumerate(parts[3])]
        if 4 in parts:
            message.enum_types = [self._enum(x, at, *scope) for at, x in enumerate(parts[4])]
        if 6 in parts:
            message.extensions = [self._extension(x, at, *scope) for at, x in enumerate(parts[6])]
        return message

    def read_fields(
        self, message: Descriptor
    ) -> tuple[list[FieldDescriptor], list[OneofDescriptor]]:
        parts, features = _lists(message._source), message._features
        prefix = message.full_name + "."
        oneofs: list[OneofDescriptor] = []
        oneof_features = []
        for values in map(_values, parts.get(8, ())):
            oneof = _new(OneofDescriptor)
            oneof.name = values[1].decode()
            oneof.full_name = prefix + oneof.name
            oneof.has_options = 2 in values
            oneof.index = len(oneofs)
            oneof.containing_type = message
            oneof.fields = _Members()
            oneofs.append(oneof)
            oneof_features.append(_refine(features, _values(values.get(2, b"")).get(1)))
        fields: list[FieldDescriptor] = []
        for values in map(_values, parts.get(2, ())):
            field = self._field(values, len(fields), prefix)
            field.containing_type = message
            if 9 in values:
                field.containing_oneof = oneofs[values[9]]
                field.containing_oneof.fields += [field]
            self.link(field, prefix, values, oneof_features[values[9]] if 9 in values else features)
            fields.append(field)
        return fields, oneofs

    def _enum(
        self, data: bytes, index: int, prefix: str, parent: Descriptor | None, features: "Features"
    ) -> EnumDescriptor:
        parts = _lists(data)
        enum = _new(EnumDescriptor)
        enum.name = parts[1][0].decode()
        enum.full_name = prefix + enum.name
        enum.file = self.file
        enum.containing_type = parent
        enum.has_options = 3 in parts
        enum._index = index
        if 3 in parts:
            features = _refine(features, _values(parts[3][0]).get(7))
        enum.is_closed = features[_f.ENUM_TYPE] == _f.CLOSED
        enum._source = parts[2]
        self.symbols[enum.full_name] = enum
        self._enums.append(enum)
        return enum

    def read_values(
        self, enum: EnumDescriptor
    ) -> tuple[list[tuple[str, int]], dict[str, str | None]]:
        """Each name with its number, and for each that has options, its other name in JSON."""
        numbers, json_names = [], {}
        for values in map(_values, enum._source):
            name = values[1].decode()
            numbers.append((name, _int32(values.get(2, 0))))
            if 3 in values:
                json_names[name] = _json_value_name(values[3])
        return numbers, json_names

    def _field(self, values: "dict[int, Any]", index: int, prefix: str) -> FieldDescriptor:
        field = _new(FieldDescriptor)
        name = field.name = sys.intern(values[1].decode())  # look-ups then compare addresses
        if 10 in values:
            field.json_name = values[10].decode()
        else:
            field.json_name = default_json_name(name) if "_" in name else name
        field.camelcase_name = field.json_name[:1].lower() + field.json_name[1:]
        field.full_name = prefix + name
        field.has_options = 8 in values
        field.number = values[3]
        field.index = index
        field.file = self.file
        field.is_extension = False
        field.containing_oneof = field.extension_scope = None
        field.message_type = field.enum_type = None
        return field

    def _extension(
        self, data: bytes, index: int, prefix: str, parent: Descriptor | None, features: "Features"
    ) -> FieldDescriptor:
        values = _values(data)
        extension = self._field(values, index, prefix)
        self.unlinked.append((extension, prefix, values, features))
        extension.is_extension = True
        extension.extension_scope = parent
        self.symbols[extension.full_name] = extension
        self._extensions.append(extension)
        return extension

    def link(
        self, field: FieldDescriptor, prefix: str, values: "dict[int, Any]", features: "Features"
    ) -> None:
        """Completes a field, once every type that it may name is known."""
        packed = features[_f.REPEATED_ENCODING] == _f.PACKED
        if 8 in values:
            options = _values(values[8])
            features = _refine(features, options.get(21))
            packed = options.get(2, features[_f.REPEATED_ENCODING] == _f.PACKED)
        if field.is_extension:
            field.containing_type = self._find(values[2], prefix, field.name, Descriptor)

        kind = values.get(5, None if 6 in values else _DOUBLE)  # as in upb
        default = _ZEROS.get(kind or 0, 0)
        if 6 in values:
            wanted = EnumDescriptor if kind == _ENUM else Descriptor if kind else None
            target = self._find(values[6], prefix, field.name, wanted)
            if type(target) is EnumDescriptor:
                kind, field.enum_type, default = _ENUM, target, target._numbers[0][1]
            else:
                kind, field.message_type, default = kind or _MESSAGE, target, None
                if features[_f.MESSAGE_ENCODING] == _f.DELIMITED and not (
                    (target._flags | field.containing_type._flags) & MAP_ENTRY
                ):
                    kind = _GROUP
        assert kind
        field.type, field.cpp_type = kind, _CPP_TYPES[kind]

        flags = CHECK_UTF8 if kind == _STRING and features[_f.UTF8_VALIDATION] == _f.VERIFY else 0
        label = values.get(4)
        field.is_repeated = label == 3
        if label == 3:
            flags |= REPEATED | PACKED if packed and not _STRING <= kind <= _BYTES else REPEATED
            default = []
        elif label == 2 or features[_f.FIELD_PRESENCE] == _f.LEGACY_REQUIRED:
            flags |= PRESENCE | REQUIRED
        elif (
            default is None
            or features[_f.FIELD_PRESENCE] != _f.IMPLICIT
            or field.containing_oneof
            or field.is_extension
        ):
            flags |= PRESENCE
        field._flags = flags
        field.has_presence = flags & PRESENCE != 0
        field.is_packed = flags & PACKED != 0
        field.is_required = flags & REQUIRED != 0
        field.label = 3 if label == 3 else 2 if field.is_required else 1

        field.has_default_value = 7 in values
        if 7 in values:
            from tfwire.protobuf._pool.defaults import parse_default

            try:
                default = parse_default(field, values[7])
            except ValueError as error:
                raise self._error(f"field {field.full_name} has a bad default: {error}") from None
        field.default_value = default

    def _find(self, reference: bytes, prefix: str, user: str, wanted: type | None) -> "Any":
        """The type that `reference` names, looking outward from the scope `prefix`."""
        name = reference.decode()
        if name[:1] == ".":
            found = self._symbol(name[1:])
        else:
            scope = prefix
            while True:
                found = self._symbol(scope + name)
                if isinstance(found, (Descriptor, EnumDescriptor)) or not scope:
                    break
                scope = scope[: scope.rfind(".", 0, -1) + 1]
        if not isinstance(found, wanted or (Descriptor, EnumDescriptor)):
            kind = "an enum" if wanted is EnumDescriptor else "a message" if wanted else "a type"
            fault = "is not defined" if found is None else f"is not {kind}"
            raise self._error(f"{prefix}{user} refers to {name!r}, which {fault}")
        return found

    def _symbol(self, name: str) -> "Symbol | None":
        pool = self.file.pool
        found = self.symbols.get(name)
        if found is None and pool._has_two_versions:  # the pool's index may name another version
            files = self.file.dependencies.copy()
            for file in files:
                found = found or file._reader.symbols.get(name)
                files += [each for each in file.public_dependencies if each not in files]
        return found or pool._known(name)

    def _service(self, data: bytes, index: int, prefix: str) -> ServiceDescriptor:
        parts = _lists(data)
        service = _new(ServiceDescriptor)
        service.name = parts[1][0].decode()
        service.full_name = prefix + service.name
        service.has_options = 3 in parts
        service.index = index
        service.file = self.file
        service._source = parts.get(2, [])
        self.symbols[service.full_name] = service
        return service

    def read_methods(self, service: ServiceDescriptor) -> list[MethodDescriptor]:
        prefix = service.full_name + "."
        methods: list[MethodDescriptor] = []
        for values in map(_values, service._source):
            method = _new(MethodDescriptor)
            method.name = values[1].decode()
            method.full_name = prefix + method.name
            method.has_options = 4 in values
            method.index = len(methods)
            method.containing_service = service
            method.input_type = self._find(values.get(2, b""), prefix, method.name, Descriptor)
            method.output_type = self._find(values.get(3, b""), prefix, method.name, Descriptor)
            method.client_streaming = bool(values.get(5))
            method.server_streaming = bool(values.get(6))
            methods.append(method)
        return methods
