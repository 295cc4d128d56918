"""What a message of upb's should be as a row of Arrow's, for schemas without well-known types."""

import math
import struct

from tests.support.google import google_class


class NotText(Exception):
    """A proto2 string is not UTF-8."""


def row_of(message, outer=(), names=False):
    outer = (*outer, message.DESCRIPTOR)
    return {field.name: _field(message, field, outer, names) for field in message.DESCRIPTOR.fields}


def _field(message, field, outer, names):
    value = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        of_key, of_value = field.message_type.fields
        return {
            _value(key, of_key, outer, names): _value(value[key], of_value, outer, names)
            for key in _keys(value)
        }
    if field.is_repeated:
        return [_value(item, field, outer, names) for item in value]
    if field.has_presence and not message.HasField(field.name):
        return None
    return _value(value, field, outer, names)


def _keys(entries):
    keys = list(entries)
    if any(isinstance(key, bytes) for key in keys):
        raise NotText
    return keys


def _value(value, field, outer, names):
    if field.message_type:
        return value if field.message_type in outer else row_of(value, outer, names)
    if field.type == field.TYPE_STRING and isinstance(value, bytes):
        raise NotText
    if field.enum_type and names:
        named = field.enum_type.values_by_number.get(value)
        return named.name if named else str(value)
    return value


def matches(actual, expected):
    """`actual` is from `to_pylist`. A message stands for any bytes that parse to its equal."""
    if hasattr(expected, "DESCRIPTOR"):
        parsed = type(expected).FromString(actual)
        return parsed.SerializePartialToString(deterministic=True) == _again(expected)
    if isinstance(expected, dict):
        if actual is None or len(actual) != len(expected):
            return False
        return all(matches(value, expected[key]) for key, value in dict(actual).items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(matches, actual, expected))
    if isinstance(expected, float):
        bits = (struct.pack("d", each) for each in (actual, expected))
        return math.isnan(actual) if math.isnan(expected) else next(bits) == next(bits)
    return (type(actual), actual) == (type(expected), expected)


def _again(message):
    parsed = type(message).FromString(message.SerializePartialToString())
    return parsed.SerializePartialToString(deterministic=True)


def check_payloads(cls, payloads, names=False):
    """Requires `columns.decode` to agree with upb on each payload. Returns how many were sound."""
    import warnings

    import pyarrow as pa
    from google.protobuf.message import DecodeError

    from tfwire import columns

    with warnings.catch_warnings(action="ignore"):
        decoded = columns.decode(
            payloads, cls, on_error="null", unknown="drop", enums="name" if names else "number"
        )
    table, sound = pa.table(decoded), 0
    table.validate(full=True)
    for payload, row in zip(payloads, table.to_pylist(), strict=True):
        try:
            expected = row_of(google_class(cls).FromString(payload), names=names)
            sound += 1
        except (DecodeError, NotText, UnicodeDecodeError):
            expected = dict.fromkeys(row)
        assert matches(row, expected), payload.hex()
    return sound
