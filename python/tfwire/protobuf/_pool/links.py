"""Checks that the types which a file names exist, and fit the fields that name them."""

from tfwire._runtime.schema_records import MAP_ENTRY, MESSAGE_SET
from tfwire.protobuf._pool.reader import SchemaError
from tfwire.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, FileDescriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

__all__ = ["check_links"]

# What a survey needs a type to be, as the bits of Rust's `Need`.
_MESSAGE_OR_MAP_ENTRY, _MESSAGE, _ENUM, _ENUM_FROM_ZERO = 1, 2, 4, 8
_Field = FieldDescriptor
_NOT_KEYS = (
    *(_Field.TYPE_ENUM, _Field.TYPE_GROUP, _Field.TYPE_MESSAGE),
    *(_Field.TYPE_BYTES, _Field.TYPE_DOUBLE, _Field.TYPE_FLOAT),
)


def check_links(file: FileDescriptor, needs: list[tuple[str, int]] | None) -> None:
    """`needs` is from a survey. If the pool meets them, no field or method has to be read."""
    fields = file._extensions
    if needs is None or not all(_meets(file._reader._symbol(name), need) for name, need in needs):
        for service in file.services_by_name.values():
            file._reader.read_methods(service)
        fields = [field for message in file._messages for field in message.fields] + fields
    for field in fields:
        for problem in _link_problems(field):
            raise SchemaError.about(file.name, f"{field.full_name} {problem}")


def _meets(found: object, need: int) -> bool:
    if isinstance(found, Descriptor):
        return need == _MESSAGE_OR_MAP_ENTRY or (need == _MESSAGE and not found._flags & MAP_ENTRY)
    if isinstance(found, EnumDescriptor):
        return need == _ENUM or (need == _ENUM_FROM_ZERO and found._numbers[0][1] == 0)
    return False


def _link_problems(field: FieldDescriptor) -> "Iterator[str]":
    parent, child = field.containing_type, field.message_type
    if field.containing_oneof and (field.is_repeated or field.is_required):
        yield "is in a oneof, so it cannot be repeated or required"
    if parent._flags & MAP_ENTRY:
        if field.is_repeated or field.is_required or field.has_default_value:
            yield "is part of a map entry, so it cannot be repeated or required or have a default"
        if field.type in (_NOT_KEYS if field.number == 1 else [field.TYPE_GROUP]):
            yield f"cannot have the type {field._proto().Type.Name(field.type)} in a map entry"
    elif field.enum_type and field.default_value and not field.has_presence:
        yield f"has no presence, so the first value of {field.enum_type.full_name} must be 0"
    if child and child._flags & MAP_ENTRY and not _can_be_map(field):
        yield f"has the map entry type {child.full_name}, so it must be a repeated message field"
    if field.is_extension:
        yield from _extension_problems(field, parent)


def _can_be_map(field: FieldDescriptor) -> bool:
    return field.is_repeated and field.type == field.TYPE_MESSAGE and not field.is_extension


def _extension_problems(field: FieldDescriptor, extended: Descriptor) -> "Iterator[str]":
    from bisect import bisect  # few files have extensions, and each import of one would pay

    if bisect(extended._extension_bounds, field.number) % 2 == 0:
        yield f"has the number {field.number}, in no extension range of {extended.full_name}"
    if field.number in extended.fields_by_number:
        yield f"has the number {field.number}, and so has a field of {extended.full_name}"
    if field.is_required:
        yield "is an extension, so it cannot be required"
    if extended._flags & MESSAGE_SET and (field.is_repeated or field.type != field.TYPE_MESSAGE):
        yield "extends a MessageSet, so it must be a singular message"
