"""The fields of a message type, by the names that a row gives them."""

from typing import Any

from tfwire._runtime.schema_records import MAP_ENTRY
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor

__all__ = ["FILENAME", "HEADER_COLUMNS", "field_like", "fields_of", "is_map", "message_of"]

# The columns that say where a row came from: its file, and Confluent's header.
FILENAME = "_filename"
HEADER_COLUMNS = ["_schema_id", "_schema_guid", "_message_indexes"]


def fields_of(message: Descriptor) -> dict[str, FieldDescriptor]:
    """By the names of their columns: the fields, then the extensions that the pool knows."""
    found = message.file.pool.FindAllExtensions(message) if message.is_extendable else []
    found.sort(key=lambda field: field.number)
    return {**message.fields_by_name, **{f"[{field.full_name}]": field for field in found}}


def field_like(message: Any, name: str) -> Any:
    """By its name or its name in JSON, in any case if that leaves no doubt."""
    found = message.fields_by_name.get(name) or fields_of(message).get(name)
    if found:
        return found
    alike = [each for each in message.fields if each.json_name == name] or [
        each
        for each in message.fields
        if name.lower() in (each.name.lower(), each.json_name.lower())
    ]
    return alike[0] if len(alike) == 1 else None


def is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type._flags & MAP_ENTRY)


def message_of(field: FieldDescriptor) -> Descriptor | None:
    """The type into which a path goes on. For a map, that is the type of its values."""
    of = field.message_type
    return of.fields_by_number[2].message_type if of and is_map(field) else of
