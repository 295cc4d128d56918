"""Dotted paths of fields, such as `entity.vehicle` or `trip.[nyct.trip].train_id`."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

from tfwire._base.wording import listing
from tfwire._runtime.schema_records import MAP_ENTRY
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor

__all__ = [
    "Choice",
    "Path",
    "choice",
    "field_named",
    "fields_along",
    "fields_of",
    "is_map",
    "is_within",
    "message_of",
    "split",
]

Path: TypeAlias = tuple[str, ...]
# The wanted fields of a message, by name. None stands for all.
Choice: TypeAlias = "dict[str, Choice] | None"

_NAME = re.compile(r"(?:^|\.)(\[[\w.]*\](?![^.])|[^.]*)")


def split(path: str) -> Path:
    return tuple(_NAME.findall(path))


def is_within(path: Path, outer: Path) -> bool:
    return path[: len(outer)] == outer


def choice(paths: Iterable[str]) -> dict[str, Choice]:
    root: dict[str, Any] = {}
    for path in paths:
        *parents, last = split(path)
        level: Any = root
        for name in parents:
            level = level if level is None else level.setdefault(name, {})
        if level is not None:
            level[last] = None
    return root


def fields_of(message: Descriptor) -> dict[str, FieldDescriptor]:
    """By the names of their columns: the fields, then the extensions that the pool knows."""
    found = message.file.pool.FindAllExtensions(message) if message.is_extendable else []
    found.sort(key=lambda field: field.number)
    return {**message.fields_by_name, **{f"[{field.full_name}]": field for field in found}}


def field_named(message: Descriptor, name: str) -> FieldDescriptor:
    if field := message.fields_by_name.get(name) or fields_of(message).get(name):
        return field
    known = listing(list(fields_of(message)))
    raise ValueError(f"{message.full_name} has no field {name!r}; it has {known}")


def is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type._flags & MAP_ENTRY)


def message_of(field: FieldDescriptor) -> Descriptor | None:
    """The type into which a path goes on. For a map, that is the type of its values."""
    of = field.message_type
    return of.fields_by_number[2].message_type if of and is_map(field) else of


def fields_along(root: Descriptor, path: Path) -> list[FieldDescriptor]:
    fields: list[FieldDescriptor] = []
    for name in path:
        if (message := message_of(fields[-1]) if fields else root) is None:
            raise ValueError(f"{fields[-1].full_name} is not a message, so has no {name!r}")
        fields.append(field_named(message, name))
    return fields
