"""What a message of upb's should be as a row of Arrow's, for schemas without well-known types."""

import math
import struct
import warnings
from unittest import mock

from google.protobuf.message import DecodeError

from tests.support.google import google_class
from tests.support.wire import fields_of, is_map


class NotText(Exception):
    """A proto2 string is not UTF-8."""


def row_of(message, outer=(), names=False, paths=None):
    """`paths` are those of `fields=`, each as a list of names."""
    outer, row = (*outer, message.DESCRIPTOR), {}
    for field in fields_of(message.DESCRIPTOR):
        name = f"[{field.full_name}]" if field.is_extension else field.name
        rests = [path[1:] for path in paths or [[name]] if path[0] == name]
        if rests:
            row[name] = _field(message, field, outer, names, rests if all(rests) else None)
    return row


def _field(message, field, *how):
    value = message.Extensions[field] if field.is_extension else getattr(message, field.name)
    if is_map(field):
        of_key, of_value = field.message_type.fields
        return {
            _value(key, of_key, *how): _value(value[key], of_value, *how) for key in _keys(value)
        }
    if field.is_repeated:
        return [_value(item, field, *how) for item in value]
    if field.is_extension:
        return _value(value, field, *how) if message.HasExtension(field) else None
    if field.has_presence and not message.HasField(field.name):
        return None
    return _value(value, field, *how)


def _keys(entries):
    keys = list(entries)
    if any(isinstance(key, bytes) for key in keys):
        raise NotText
    return keys


def _value(value, field, outer, names, paths):
    if field.message_type:
        is_cut = field.message_type in outer and not paths
        return value if is_cut else row_of(value, outer, names, paths)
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


def expected_row(theirs, payload, names=False, fields=None):
    """None if the payload has no row."""
    if payload is None:
        return None
    paths = fields and [path.split(".") for path in fields]
    try:
        return row_of(theirs.FromString(payload), names=names, paths=paths)
    except (DecodeError, NotText, UnicodeDecodeError):
        return None


def decoded_with_nulls(payloads, cls, **options):
    """Payloads whose fields have the wrong wire type are read as upb reads them, however many."""
    import pyarrow as pa

    from tfwire import columns
    from tfwire.columns._fit import Screen

    unscreened = mock.patch.object(Screen, "_is_foreign", return_value=False)
    with warnings.catch_warnings(action="ignore"), unscreened:
        table = pa.table(columns.decode(payloads, cls, on_error="null", **options))
    table.validate(full=True)
    return table


def check_payloads(cls, payloads, names=False, fields=None):
    """Requires `columns.decode` to agree with upb on each payload. Returns how many were sound."""
    table = decoded_with_nulls(payloads, cls, enums="name" if names else "number", fields=fields)
    table = table if fields else table.drop_columns("_unknown")
    rows = {data: expected_row(google_class(cls), data, names, fields) for data in set(payloads)}
    for payload, row in zip(payloads, table.to_pylist(), strict=True):
        assert matches(row, rows[payload] or dict.fromkeys(row)), payload.hex()
    return sum(rows[payload] is not None for payload in payloads)
