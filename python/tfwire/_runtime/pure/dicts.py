"""The `dicts` submodule: a message as Python's values, by Python's rules or JSON's, and back."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from tfwire._runtime.pure.dict_writer import from_dict
from tfwire._runtime.pure.json import schema
from tfwire._runtime.pure.json.printer import to_json_values
from tfwire._runtime.pure.messages import Message
from tfwire._runtime.pure.scalars import ENUM
from tfwire._runtime.shared import json_strings
from tfwire._runtime.shared.nano_times import NanoDatetime, NanoTimedelta

__all__ = ["from_dict", "to_dict", "to_json_values"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NANO_EPOCH = NanoDatetime(1970, 1, 1, tzinfo=UTC)


def to_dict(message: Any, enum_numbers: bool, defaults: bool) -> Any:
    """The message by the rules of `tfwire.to_dict`."""
    return _Reader(enum_numbers, defaults).message(message)


def _time(form: str, seconds: int, nanos: int) -> datetime | timedelta:
    """Raises ValueError for a time that is not valid, which is one that JSON refuses."""
    is_span = form == "Duration"
    (json_strings.print_duration if is_span else json_strings.print_timestamp)(seconds, nanos)
    if nanos % 1000:
        epoch, span = _NANO_EPOCH, NanoTimedelta(0, seconds, nanoseconds=nanos)
        return span if is_span else epoch + span
    whole = timedelta(0, seconds, nanos // 1000)
    return whole if is_span else _EPOCH + whole


def _has_default(field: Any) -> bool:
    oneof = field.containing_oneof
    return bool(field.is_repeated or not (field.message_type or (oneof and len(oneof.fields) > 1)))


@dataclass
class _Reader:
    enum_numbers: bool
    defaults: bool

    def message(self, message: Any) -> Any:
        descriptor = type(message).DESCRIPTOR
        form = schema.special_form(descriptor)
        if form in ("Wrapper", "Struct", "ListValue"):
            only = descriptor.fields_by_number[1]
            return self.field(only, getattr(message, only.name))
        fields = Message.ListFields(message)
        if form == "Value":
            return self.field(*fields[0]) if fields and fields[0][0].type != ENUM else None
        if form in ("Timestamp", "Duration"):
            try:
                return _time(form, message.seconds, message.nanos)
            except ValueError:
                pass
        values = dict(sorted(fields, key=lambda pair: pair[0].is_extension))
        if self.defaults:
            for field in sorted(filter(_has_default, descriptor.fields), key=lambda f: f.number):
                values.setdefault(field, {} if field.is_repeated else field.default_value)
        return {
            f"[{field.full_name}]" if field.is_extension else field.name: self.field(field, value)
            for field, value in values.items()
        }

    def field(self, field: Any, value: Any) -> Any:
        if not field.is_repeated:
            return self.element(field, value)
        if not schema.is_map(field):
            return [self.element(field, item) for item in value]
        of_values = field.message_type.fields_by_number[2]
        return {key: self.element(of_values, item) for key, item in value.items()}

    def element(self, field: Any, value: Any) -> Any:
        if field.message_type:
            return self.message(value)
        if field.type != ENUM or self.enum_numbers:
            return value
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else str(value)
