"""A message to JSON, as text or as Python's values."""

import base64
import json
import math
from dataclasses import dataclass
from typing import Any

from tfwire._base.errors import DecodeError
from tfwire._runtime.pure.json import schema
from tfwire._runtime.pure.json.schema import Resolve
from tfwire._runtime.pure.messages import Message
from tfwire._runtime.pure.scalars import BOOL, BYTES, DOUBLE, ENUM, FLOAT, STRING
from tfwire._runtime.shared import json_strings
from tfwire._runtime.shared.floats import shortest_float
from tfwire._runtime.shared.json_fault import JsonFault, Step

__all__ = ["render", "to_json_values"]

# An Any's payload is opaque to the binary parser, whose limit on nesting never saw it.
_MAX_ANY_DEPTH = 100


def render(
    message: Any,
    resolve: Resolve,
    indent: str | None,
    sort_keys: bool,
    ensure_ascii: bool,
    proto_names: bool,
    enum_numbers: bool,
    defaults: bool,
    bare_int64: bool,
) -> str:
    """The message as text, laid out as `json.dumps` would with the first three options."""
    document = to_json_values(message, resolve, proto_names, enum_numbers, defaults, bare_int64)
    return json.dumps(document, indent=indent, sort_keys=sort_keys, ensure_ascii=ensure_ascii)


def to_json_values(message: Any, resolve: Resolve, *options: bool) -> Any:
    """What `json.loads` would make of the text. The options are the last four of `render`."""
    return _Printer(resolve, *options).message(message, 0)


def _text(value: str | bytes) -> str:
    if isinstance(value, bytes):
        raise JsonFault("utf8")
    return value


@dataclass
class _Printer:
    resolve: Resolve
    proto_names: bool
    enum_numbers: bool
    defaults: bool
    bare_int64: bool

    def message(self, message: Any, depth: int) -> Any:
        form = schema.special_form(type(message).DESCRIPTOR)
        if form is None:
            return self.fields(message, depth)
        if form == "Any":
            return self.any(message, depth)
        if form == "Value":
            return self.value(message, depth)
        if form in ("Wrapper", "Struct", "ListValue"):
            only = type(message).DESCRIPTOR.fields_by_number[1]
            return self.field(only, getattr(message, only.name), depth)
        try:
            if form == "FieldMask":
                return json_strings.print_field_mask(message.paths)
            if form == "Duration":
                return json_strings.print_duration(message.seconds, message.nanos)
            return json_strings.print_timestamp(message.seconds, message.nanos)
        except ValueError:
            raise JsonFault(form) from None

    def fields(self, message: Any, depth: int) -> dict[str, Any]:
        values = dict(Message.ListFields(message))
        if self.defaults:
            for field in sorted(type(message).DESCRIPTOR.fields, key=lambda field: field.number):
                if not field.has_presence:
                    values.setdefault(field, getattr(message, field.name))
        members = {}
        for field, value in values.items():
            name = f"[{field.full_name}]" if field.is_extension else field.name
            key = name if field.is_extension or self.proto_names else field.json_name
            try:
                members[key] = self.field(field, value, depth)
            except JsonFault as fault:
                fault.steps.append(name)
                raise
        return members

    def field(self, field: Any, value: Any, depth: int) -> Any:
        if not field.is_repeated:
            return self.element(field, value, depth)
        if not schema.is_map(field):
            return [self.element(field, item, depth, index) for index, item in enumerate(value)]
        entries = {}
        for key, item in value.items():
            text = json.dumps(key) if isinstance(key, int) else _text(key)
            entries[text] = self.element(
                field.message_type.fields_by_number[2], item, depth, (text,)
            )
        return entries

    def element(self, field: Any, value: Any, depth: int, step: Step | None = None) -> Any:
        try:
            if field.message_type:
                return self.message(value, depth + 1)
            return self.scalar(field, value)
        except JsonFault as fault:
            if step is not None:
                fault.steps.append(step)
            raise

    def scalar(self, field: Any, value: Any) -> Any:
        if field.type == STRING:
            return _text(value)
        if field.type == BYTES:
            return base64.b64encode(value).decode()
        if field.type == ENUM and not self.enum_numbers:
            if schema.is_null_value(field):
                return None
            known = field.enum_type.values_by_number.get(value)
            names = field.enum_type._table.json_names
            return names.get(known.name, known.name) if known else value
        if field.type in (FLOAT, DOUBLE):
            if not math.isfinite(value):
                return json.dumps(value)
            return shortest_float(value) if field.type == FLOAT else value
        if field.type == BOOL or schema.INTEGERS[field.type][0].endswith("32"):
            return value
        return value if self.bare_int64 and float(value) == value else str(value)

    def value(self, message: Any, depth: int) -> Any:
        for field, value in Message.ListFields(message):
            if field.type == DOUBLE and not math.isfinite(value):
                raise JsonFault("Value")
            if field.type != ENUM:
                return self.element(field, value, depth)
        return None

    def any(self, message: Any, depth: int) -> dict[str, Any]:
        url = message.type_url
        if not url and not message.value:
            return {}
        if depth > _MAX_ANY_DEPTH:
            raise JsonFault("depth")
        cls = self.resolve(url.rpartition("/")[2])
        if cls is None:
            raise JsonFault("type_url", detail=url)
        payload = cls()
        try:
            Message.MergeFromString(payload, message.value)
        except DecodeError as error:
            raise JsonFault("payload", detail=str(error)) from None
        if not schema.special_form(cls.DESCRIPTOR):
            return {"@type": url, **self.fields(payload, depth)}
        try:
            return {"@type": url, "value": self.message(payload, depth + 1)}
        except JsonFault as fault:
            fault.steps.append("value")
            raise
