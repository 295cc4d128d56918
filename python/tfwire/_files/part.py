"""Finds the part of a message that a path names, such as `node[2].attr["value"].tensor`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfwire._base.errors import Error
from tfwire._base.wording import count, did_you_mean, listing
from tfwire._files.level import Level, is_map
from tfwire.protobuf.text_encoding import CUnescape

__all__ = ["Absent", "Part", "Step", "find", "is_many", "split", "steps_of", "value_field"]

_STEP = re.compile(
    r"""(?P<name>\w+|\[[\w.]+\])
    (?:\[(?P<key>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^]"']+)\])?
    (?:\.(?!\Z)|\Z)""",
    re.VERBOSE,
)


class Absent(Error):
    """The type has the path, but this message lacks the field, the item or the key."""


class Step(NamedTuple):
    field: Any
    key: Any
    """An index, a map's key, or None for the whole field."""
    path: str
    """The path as far as this field's name."""


class Part(NamedTuple):
    """One value of `field`; or, if `value` is a `Fields`, the list or map that it has there."""

    field: Any
    value: Any


def value_field(field: Any) -> Any:
    """The field that describes each value: for a map, that of its entries."""
    return field.message_type.fields_by_number[2] if is_map(field) else field


def split(path: str) -> Iterator[tuple[str, str | None, str]]:
    """Each name, the text in the brackets after it, and the path as far as that name."""
    at = 0
    while at < len(path) or not at:
        if not (match := _STEP.match(path, at)):
            raise Error(
                f"{path!r} is not a path from character {at + 1} on; "
                'write one such as node[0].attr["value"].tensor'
            )
        yield match["name"], match["key"], path[: match.end("name")]
        at = match.end()


def steps_of(root: Any, path: str) -> list[Step]:
    """Holds a path against a type, so that a mistake shows before any data is read."""
    steps: list[Step] = []
    for name, key, so_far in split(path):
        of = value_field(steps[-1].field).message_type if steps else root
        if of is None:
            raise Error(f"{steps[-1].path} is not a message, so has no field {name!r}")
        field = _field_named(of, name)
        steps.append(Step(field, None if key is None else _key(field, key, so_far), so_far))
    return steps


def find(level: Level, steps: list[Step], most: int | None) -> Iterator[Part]:
    """The part at a path. A list or map with no brackets leads on through each value that has
    the rest of the path.

    Of a list at the end of the path, the first `most` items can be read.
    """
    step, *rest = steps
    field = step.field
    if step.key is not None or not field.is_repeated:
        value = _item(level, step) if field.is_repeated else _single(level, step)
        yield from find(value, rest, most) if rest else [Part(value_field(field), value)]
        return
    if not rest:
        yield Part(field, level.split(0, most))
        return
    children = level.children(field)
    if is_map(field):
        fields = level.split(0, 0)
        children = (fields.entry(field, key) for key in fields.keys(field))
    absent, found = None, False
    for child in children:
        try:
            yield from find(child, rest, most)
            found = True
        except Absent as error:
            absent = absent or error
    if not found:
        raise absent or Absent(f"{step.path} has no items")


def is_many(steps: list[Step]) -> bool:
    """Whether the path leads through every value of a list or map, and so to many parts."""
    return any(step.field.is_repeated and step.key is None for step in steps[:-1])


def _single(level: Level, step: Step) -> Any:
    fields = level.split(0, 0)
    if step.field.has_presence and step.field not in (present := fields.present()):
        there = listing([field.name for field in present], 40) or "none"
        raise Absent(f"{step.path} is not set; the fields that are set there are {there}")
    return fields.value(step.field)


def _item(level: Level, step: Step) -> Any:
    field, key, path = step
    if is_map(field):
        fields = level.split(0, 0)
        try:
            return fields.entry(field, key)
        except KeyError:
            keys = listing([_shown(each) for each in fields.keys(field)], 20) or "none"
            raise Absent(f"{path} has no key {_shown(key)}; it has {keys}") from None
    index = key + level.split(0, 0).count(field) if key < 0 else key
    fields = level.split(index, index + 1) if index >= 0 else level.split(0, 0)
    if not 0 <= index < fields.count(field):
        raise Absent(f"{path} has {count(fields.count(field), 'item')}, so there is no [{key}]")
    return next(fields.items(field))


def _shown(key: Any) -> str:
    if isinstance(key, bytes):
        return repr(key[:80].decode(errors="backslashreplace"))
    return str(key).lower()


def _field_named(of: Any, name: str) -> Any:
    extensions = of.file.pool.FindAllExtensions(of) if of.is_extendable else []
    fields = {**of.fields_by_name, **{f"[{field.full_name}]": field for field in extensions}}
    others = {each: field for field in of.fields for each in (field.json_name, field._text_name)}
    if field := fields.get(name) or others.get(name):
        return field
    known = listing(list(fields), 40) or "none"
    raise Error(f"{of.full_name} has no field {name!r}; it has {known}{did_you_mean(name, fields)}")


def _key(field: Any, text: str, path: str) -> Any:
    if not field.is_repeated:
        raise Error(f"{path} is neither a list nor a map; leave out [{text}]")
    of = field.message_type.fields_by_number[1] if is_map(field) else None
    try:
        if of and of.type == of.TYPE_STRING:
            return CUnescape(text[1:-1]) if text[0] in "\"'" else text.encode()
        if of and of.type == of.TYPE_BOOL:
            return bool(["false", "true"].index(text.lower()))
        return int(text)
    except ValueError:
        takes = "an index, such as [0]"
        if of:
            kinds = {of.TYPE_BOOL: "true or false", of.TYPE_STRING: "a string with C's escapes"}
            takes = f"{kinds.get(of.type, 'a number')} as its key"
        raise Error(f"{path} takes {takes}, not [{text}]") from None
