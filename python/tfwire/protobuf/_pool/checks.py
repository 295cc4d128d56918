"""Checks what a file shows by itself, where the survey in Rust has not proved it sound.

The rules are those that a runtime depends on. Matters of style, such as reserved numbers, aliases
and visibility, are protoc's to enforce.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import DecodeError
from tfwire._base.module_names import DESCRIPTOR_PROTO, builtin_module, load_builtin
from tfwire.protobuf._pool.features import EDITIONS
from tfwire.protobuf._pool.reader import SchemaError, default_json_name
from tfwire.protobuf.descriptor import FieldDescriptor, FileDescriptor
from tfwire.protobuf.message import Message

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor_pb2 import (
        DescriptorProto,
        FieldDescriptorProto,
        FileDescriptorProto,
    )

__all__ = ["check_form", "check_same", "is_same", "strip_derived"]

_MAX_PACKAGE_LENGTH = 511  # protoc's
_MAX_MESSAGE_SET_NUMBER = (1 << 31) - 2
_Field = FieldDescriptor
_NAMED_TYPES = (_Field.TYPE_ENUM, _Field.TYPE_GROUP, _Field.TYPE_MESSAGE)


def check_form(data: bytes) -> FileDescriptorProto:
    """Checks what a file shows by itself, and returns it without what the reader must not see."""
    file = _parse(data)
    file.DiscardUnknownFields()
    file.ClearField("source_code_info")
    for problem in _file_problems(file):
        raise SchemaError.about(file.name, problem)
    return file


def is_same(file: FileDescriptor, data: bytes) -> bool:
    return data == file.serialized_pb or _essence(data) == _essence(file.serialized_pb)


def check_same(file: FileDescriptor, data: bytes) -> None:
    """Checks that `data` defines what `file` does."""
    if (
        file._module.endswith("_pb2")
        and file.name.startswith("google/protobuf/")
        and builtin_module(file.name)
    ):
        return  # each protoc has its own version of google's files, and all are compatible
    if not is_same(file, data):
        raise SchemaError.about(
            file.name,
            "duplicate file name: the pool has another version of it; "
            "leave it out, or use a DescriptorPool of its own",
        )


def strip_derived(file: FileDescriptorProto) -> None:
    """Removes what protoc puts in a descriptor set and leaves out of generated code."""
    file.ClearField("source_code_info")
    if file.syntax == "proto2":
        file.ClearField("syntax")
    for part in _parts(file):
        is_field = part.DESCRIPTOR.name == "FieldDescriptorProto"
        if is_field and part.json_name == default_json_name(str(part.name)):
            part.ClearField("json_name")


def _parse(data: bytes) -> FileDescriptorProto:
    # The reader needs this one custom option, so it must not count as an unknown field.
    load_builtin("google/protobuf/json_enumvalue_options.proto")
    cls: type[FileDescriptorProto] = load_builtin(DESCRIPTOR_PROTO).FileDescriptorProto
    try:
        return cls.FromString(data)
    except DecodeError as error:
        raise SchemaError(f"Couldn't parse file content: {error}") from None


def _parts(message: Message) -> Iterator[Any]:
    """`message` and every definition inside it."""
    yield message
    for field, value in message.ListFields():
        if field.message_type and field.name != "options":
            for child in value if field.is_repeated else [value]:
                yield from _parts(child)


def _essence(data: bytes) -> FileDescriptorProto:
    file = _parse(data)
    strip_derived(file)
    return file


def _file_problems(file: FileDescriptorProto) -> Iterator[str]:
    """Only the first problem counts: later checks assume that earlier ones passed."""
    if not file.name:
        yield "it has no name"
    for part in _parts(file):
        yield from _part_problems(part, file.syntax == "editions")
    if len(file.package) > _MAX_PACKAGE_LENGTH:
        yield f"its package name is longer than {_MAX_PACKAGE_LENGTH} characters"
    if file.package and not all(map(_is_identifier, file.package.split("."))):
        yield f"{file.package!r} is not a valid package name"
    if file.syntax not in ("", "proto2", "proto3", "editions"):
        yield f"its syntax is {file.syntax!r}, not 'proto2', 'proto3' or 'editions'"
    if file.syntax == "editions" and file.edition not in EDITIONS:
        known = ", ".join(map(load_builtin(DESCRIPTOR_PROTO).Edition.Name, EDITIONS))
        yield f"its edition is missing or is none of {known}; a newer tfwire may know it"
    for index in [*file.public_dependency, *file.weak_dependency]:
        if not 0 <= index < len(file.dependency):
            yield f"it marks import {index} public or weak, but has {len(file.dependency)} imports"
    prefix = f"{file.package}." if file.package else ""
    yield from _scope_problems(file, prefix, file.message_type, file.service, file.syntax)
    for service in file.service:
        yield from _name_problems(f"{prefix}{service.name}.", service.method)


def _part_problems(part: Message, editions: bool) -> Iterator[str]:
    for field, value in part.ListFields():
        if field.type == field.TYPE_STRING and field.name != "default_value":
            for text in value if field.is_repeated else [value]:
                if isinstance(text, bytes):
                    yield f"the {field.name} {text!r} is not UTF-8"
        elif field.name == "options" and value.HasField("features"):
            owner = repr(getattr(part, "name", "an extension range"))
            if not editions:
                yield f"{owner} sets features, which only a file with an edition may do"
            for feature, choice in value.features.ListFields():
                if not feature.is_extension and choice == 0:
                    yield f"{owner} sets the feature {feature.name} to its unknown value"


def _is_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def _name_problems(prefix: str, *groups: Iterable[Any]) -> Iterator[str]:
    seen = set()
    for group in groups:
        for part in group:
            if not _is_identifier(part.name):
                where = f" in {prefix[:-1]}" if prefix else ""
                yield f"{part.name!r}{where} is not a valid name"
            if part.name in seen:
                yield f"duplicate symbol {prefix + part.name!r}"
            seen.add(part.name)


def _scope_problems(
    scope: FileDescriptorProto | DescriptorProto,
    prefix: str,
    messages: Iterable[DescriptorProto],
    others: Iterable[Any],
    syntax: str,
) -> Iterator[str]:
    values = [value for enum in scope.enum_type for value in enum.value]
    yield from _name_problems(prefix, messages, scope.enum_type, values, scope.extension, others)
    for enum in scope.enum_type:
        if not enum.value:
            yield f"enum {prefix}{enum.name} has no values"
        if syntax == "proto3" and enum.value[0].number:
            yield f"the first value of enum {prefix}{enum.name} must be 0 in proto3"
    for extension in scope.extension:
        where = f"extension {prefix}{extension.name}"
        yield from (f"{where} {problem}" for problem in _field_problems(extension, syntax))
        if not extension.extendee:
            yield f"{where} does not name the message that it extends"
        if extension.HasField("oneof_index"):
            yield f"{where} cannot be in a oneof"
    for message in messages:
        name = prefix + message.name
        members = [*message.field, *message.oneof_decl]
        yield from _scope_problems(message, f"{name}.", message.nested_type, members, syntax)
        yield from _message_problems(message, name, syntax)


def _field_problems(field: FieldDescriptorProto, syntax: str) -> Iterator[str]:
    if field.HasField("type") and field.type not in _NAMED_TYPES:
        if field.HasField("type_name"):
            yield f"has the type {field.Type.Name(field.type)}, so it can have no type_name"
    elif not field.type_name and (field.HasField("type") or field.HasField("type_name")):
        yield "has no type_name"
    if syntax == "proto3" and field.label == _Field.LABEL_REQUIRED:
        yield "cannot be required in proto3"
    if syntax == "proto3" and field.HasField("default_value"):
        yield "cannot have a default in proto3"
    if field.number < 1:
        yield f"has the number {field.number}; numbers begin at 1"


def _message_problems(message: DescriptorProto, name: str, syntax: str) -> Iterator[str]:
    by_number: dict[int, str] = {}
    by_json_name: dict[str, str] = {}
    for field in message.field:
        where = f"field {name}.{field.name}"
        yield from (f"{where} {problem}" for problem in _field_problems(field, syntax))
        if field.number > FieldDescriptor.MAX_FIELD_NUMBER:
            yield f"{where} has a number above {FieldDescriptor.MAX_FIELD_NUMBER}"
        if (first := by_number.setdefault(field.number, field.name)) != field.name:
            yield f"{where} has the number {field.number}, and so has {first}"
        json_name = (
            field.json_name if field.HasField("json_name") else default_json_name(field.name)
        )
        first = by_json_name.setdefault(json_name, field.name)
        legacy = message.options.deprecated_legacy_json_field_conflicts
        if first != field.name and syntax == "proto3" and not legacy:
            yield f"{where} has the JSON name {json_name!r}, and so has {first}"
        if field.HasField("oneof_index"):
            if not 0 <= field.oneof_index < len(message.oneof_decl):
                yield f"{where} is in oneof {field.oneof_index}, which does not exist"
        elif field.proto3_optional:
            yield f"{where} is proto3_optional, so it needs a oneof of its own"

    used = {field.oneof_index for field in message.field if field.HasField("oneof_index")}
    for index, oneof in enumerate(message.oneof_decl):
        if index not in used:
            yield f"oneof {name}.{oneof.name} has no fields"

    is_set = message.options.message_set_wire_format
    if is_set and (message.field or not message.extension_range):
        yield f"{name} is a MessageSet, so it must have extension ranges and no fields"
    limit = _MAX_MESSAGE_SET_NUMBER if is_set else FieldDescriptor.MAX_FIELD_NUMBER
    for numbers in message.extension_range:
        if not 1 <= numbers.start < numbers.end <= limit + 1:
            yield f"{name} has the invalid extension range {numbers.start} to {numbers.end}"
    if message.options.map_entry and (
        [(field.name, field.number) for field in message.field] != [("key", 1), ("value", 2)]
        or message.oneof_decl
        or message.extension_range
    ):
        yield f"{name} is a map entry, so it must hold key = 1 and value = 2 and nothing else"
