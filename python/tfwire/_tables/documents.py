"""Turns messages into the rows of CSV and JSON lines, as the options of columns ask."""

import base64
import math
from collections.abc import Iterator
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import EncodeError
from tfwire._runtime.shared.json_forms import special_form
from tfwire.columns._options import Decoding
from tfwire.columns._paths import (
    Choice,
    choice,
    field_named,
    fields_along,
    is_map,
    is_within,
    message_of,
    split,
)
from tfwire.columns._plan import Planner
from tfwire.columns._rows import Layout
from tfwire.messages._json import document_of, refuse_unknown
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor
from tfwire.protobuf.message import Message

__all__ = ["Documents"]

_WIDE = (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64)
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class Documents:
    """`row_type` is the type of each row, and `wanted` its chosen fields."""

    def __init__(self, root: Descriptor, options: Decoding, format: str) -> None:
        layout = Layout(root, options)
        Planner(layout, options, True).plan(root)  # refuses the paths that Parquet would
        self._format = format
        self._steps = fields_along(root, layout.rows)
        self.row_type: Any = message_of(self._steps[-1]) if self._steps else root
        self.wanted = None if options["fields"] is None else choice(options["fields"])
        self.parents = {name: split(name) for name in options["parents"] or ()}
        self.json, self.rows = layout.json, layout.rows
        self._fills, self._is_coarse = options["defaults"], options["time_unit"] == "us"
        self._zeros, self._numbers = self._fills or format == "CSV", options["enums"] == "number"
        is_whole = self.wanted is None and not layout.rows
        self._is_strict = is_whole and options["unknown"] != "drop"
        self._cure = "write .parquet" + advise(", or pass {drop_unknown=True} to leave it out")
        # A parent is read where its path leaves that of the rows.
        self._branches: list[list[tuple[str, list[FieldDescriptor]]]] = [[] for _ in self._steps]
        for name, path in self.parents.items():
            shared = max(n for n in range(len(path) + 1) if is_within(self.rows, path[:n]))
            if shared < len(path):
                self._branches[shared].append((name, fields_along(root, path)[shared:]))

    def of(self, message: Any) -> list[tuple[dict[str, Any], Any]]:
        """For each row, the parents that are set and the row's JSON. It may change the message."""
        if self._is_strict:
            refuse_unknown(message, self._format, self._cure)
        if self._fills or self._is_coarse:
            self._adjust(message)
        return list(self._below(message, 0, {}))

    def _below(
        self, message: Any, depth: int, parents: dict[str, Any]
    ) -> Iterator[tuple[dict[str, Any], Any]]:
        if depth == len(self._steps):
            _clear_others(message, self.wanted)
            document = document_of(message, zeros=self._zeros, numbers=self._numbers)
            yield parents, _pruned(document, self.row_type, self.wanted)
            return
        for name, fields in self._branches[depth]:
            value = message
            for field in fields:
                value = None if value is None else _get(value, field)
            if value is not None:
                parents = parents | {name: self._json_of(fields[-1], value)}
        field, name = self._steps[depth], ".".join(self.rows[: depth + 1])
        if (value := _get(message, field)) is None:
            return
        if not is_map(field):
            for child in value if field.is_repeated else [value]:
                yield from self._below(child, depth + 1, parents)
            return
        for key in sorted(value):
            keyed = parents | {name: key} if name in self.parents else parents
            yield from self._below(value[key], depth + 1, keyed)

    def _json_of(self, field: Any, value: Any) -> Any:
        if is_map(field):
            of = field.message_type.fields_by_number[2]
            names = {key: str(key).lower() if type(key) is bool else str(key) for key in value}
            return {name: self._item(of, value[key]) for key, name in names.items()}
        if field.is_repeated:
            return [self._item(field, item) for item in value]
        return self._item(field, value)

    def _item(self, field: Any, value: Any) -> Any:
        if field.message_type:
            return document_of(value, zeros=self._zeros, numbers=self._numbers)
        if field.enum_type:
            named = None if self._numbers else field.enum_type.values_by_number.get(value)
            return named.name if named else value
        if isinstance(value, bytes):
            if field.type == field.TYPE_STRING:
                raise EncodeError(f"{field.full_name} is not UTF-8")
            return base64.b64encode(value).decode()
        if isinstance(value, float) and not math.isfinite(value):
            return _NOT_FINITE[str(value)]
        if field.cpp_type == field.CPPTYPE_FLOAT:
            import numpy as np

            return float(str(np.float32(value)))  # 0.1, and not 0.10000000149
        return str(value) if field.cpp_type in _WIDE else value

    def _adjust(self, root: Any) -> None:
        """Applies `defaults` and `time_unit`, at every depth."""
        pending = [root]
        for message in pending:
            described = type(message).DESCRIPTOR
            if self._is_coarse and special_form(described) in ("Timestamp", "Duration"):
                message.nanos = int(message.nanos / 1000) * 1000
            for field in described.fields if self._fills else ():
                oneof = field.containing_oneof
                is_choice = oneof and len(oneof.fields) > 1
                is_fillable = field.has_presence and not (field.message_type or is_choice)
                if is_fillable and not Message.HasField(message, field.name):
                    setattr(message, field.name, field.default_value)
            for field, value in Message.ListFields(message):
                pending += _children(field, value)


def _get(message: Any, field: Any) -> Any:
    """A field's value, or None if it has presence and is absent."""
    if field.is_extension:
        is_set = field.is_repeated or Message.HasExtension(message, field)
        return message.Extensions[field] if is_set else None
    is_set = not field.has_presence or Message.HasField(message, field.name)
    return getattr(message, field.name) if is_set else None


def _children(field: Any, value: Any) -> Any:
    if not message_of(field):
        return ()
    return value.values() if is_map(field) else value if field.is_repeated else (value,)


def _clear_others(message: Any, wanted: Choice) -> None:
    """A field that was not chosen may have no JSON, as an Any of an unknown type has none."""
    if wanted is None or special_form(type(message).DESCRIPTOR):
        return
    for field, value in Message.ListFields(message):
        name = f"[{field.full_name}]" if field.is_extension else field.name
        if name in wanted:
            for child in _children(field, value) if wanted[name] else ():
                _clear_others(child, wanted[name])
        elif field.is_extension:
            Message.ClearExtension(message, field)
        else:
            Message.ClearField(message, name)


def _pruned(value: Any, described: Any, wanted: Choice) -> Any:
    """The JSON of a message with only the wanted fields. A type with its own form stays whole."""
    if wanted is None or special_form(described):
        return value
    kept = {}
    for name in (name for name in wanted if name in value):
        field, inner = field_named(described, name), wanted[name]
        of = message_of(field)
        if inner is None:
            kept[name] = value[name]
        elif not field.is_repeated:
            kept[name] = _pruned(value[name], of, inner)
        elif isinstance(value[name], list):
            kept[name] = [_pruned(item, of, inner) for item in value[name]]
        else:
            kept[name] = {key: _pruned(item, of, inner) for key, item in value[name].items()}
    return kept
