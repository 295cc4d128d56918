"""Dotted paths of fields, such as `entity.vehicle` or `trip.[nyct.trip].train_id`."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

from tfwire._base.wording import listing
from tfwire.messages._fields import fields_of, is_map, message_of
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


def field_named(message: Descriptor, name: str) -> FieldDescriptor:
    if field := message.fields_by_name.get(name) or fields_of(message).get(name):
        return field
    known = listing(list(fields_of(message)))
    raise ValueError(f"{message.full_name} has no field {name!r}; it has {known}")


def fields_along(root: Descriptor, path: Path) -> list[FieldDescriptor]:
    fields: list[FieldDescriptor] = []
    for name in path:
        if (message := message_of(fields[-1]) if fields else root) is None:
            raise ValueError(f"{fields[-1].full_name} is not a message, so has no {name!r}")
        fields.append(field_named(message, name))
    return fields
