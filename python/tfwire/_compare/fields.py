"""Compares two messages of any one type, field by field."""

from collections.abc import Iterator
from typing import Any

from tfwire._base.difference import Difference
from tfwire._compare.lists import align_messages, align_scalars, scalar_key
from tfwire._runtime.backend import messages
from tfwire._runtime.shared.floats import shortest_float
from tfwire.protobuf.empty_pb2 import Empty
from tfwire.protobuf.message import Message

__all__ = ["changes", "quoted"]

_ABSENT: Any = object()


def changes(a: Any, b: Any, path: str = "") -> Iterator[Difference]:
    """The differences from `a` to `b`. There are none exactly if `a == b`."""
    if a == b:
        return
    found = _fields(a, b, path)
    # Python's floats do not keep all the bits of a 32-bit NaN, so the fields can look the same.
    yield next(found, Difference("field", "changed", f"{path}(the bits of a NaN)"))
    yield from found


def _fields(a: Any, b: Any, path: str) -> Iterator[Difference]:
    old, new = dict(Message.ListFields(a)), dict(Message.ListFields(b))
    for field in sorted(old.keys() | new.keys(), key=lambda field: field.number):
        name = path + (f"[{field.full_name}]" if field.is_extension else field.name)
        if not field.is_repeated:
            unset = _ABSENT if field.has_presence else field.default_value
            yield from _values(old.get(field, unset), new.get(field, unset), field, name)
        elif hasattr(old.get(field, new.get(field)), "GetEntryClass"):
            before, after = (dict(side.get(field, {}).items()) for side in (old, new))
            of = field.message_type.fields_by_number[2]  # type: ignore[union-attr]
            for key in sorted(before | after, key=lambda key: (isinstance(key, bytes), key)):
                pair = before.get(key, _ABSENT), after.get(key, _ABSENT)
                yield from _values(*pair, of, f"{name}[{quoted(key)}]")
        else:
            yield from _lists(old.get(field, ()), new.get(field, ()), field, name)
    x, y = messages.unknown_bytes(a), messages.unknown_bytes(b)
    # As in `==`, the order of fields with different numbers does not count.
    if x != y and Empty.FromString(x) != Empty.FromString(y):
        yield Difference("field", "changed", f"{path}(unknown fields)")


def _lists(old: Any, new: Any, field: Any, name: str) -> Iterator[Difference]:
    for i, j, moved, label in (align_messages if field.message_type else align_scalars)(old, new):
        index = i if j is None else j
        path = f"{name}[{label.field}={quoted(label.value)}]" if label else f"{name}[{index}]"
        if moved:
            yield Difference("field", "changed", path, f"moved from {i} to {j}")
        pair = _ABSENT if i is None else old[i], _ABSENT if j is None else new[j]
        for found in _values(*pair, field, path):
            yield found._replace(detail=f"at {index}") if label and None in (i, j) else found


def _values(old: Any, new: Any, field: Any, path: str) -> Iterator[Difference]:
    if old is _ABSENT:
        yield Difference("field", "added", path, _shown(new, field))
    elif new is _ABSENT:
        yield Difference("field", "removed", path, _shown(old, field))
    elif field.message_type:
        yield from changes(old, new, f"{path}.")
    elif scalar_key(old) != scalar_key(new):
        yield Difference("field", "changed", path, f"{_shown(old, field)} to {_shown(new, field)}")


def quoted(value: Any, most: int = 200) -> str:
    """A name or a value as a literal, cut if it is long."""
    if isinstance(value, str | bytes) and len(value) > most:
        return f"{value[: most - 20]!r}... ({len(value):,} long)"
    return repr(value)


def _shown(value: Any, field: Any) -> str:
    if field.message_type:
        return ""
    if field.enum_type and value in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[value].name)
    return quoted(shortest_float(value) if field.type == field.TYPE_FLOAT else value, 60)
