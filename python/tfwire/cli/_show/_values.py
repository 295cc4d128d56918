"""Prints a message or a part of one: as text format with the long parts cut, or whole as JSON."""

from __future__ import annotations

import base64
import codecs
import sys
from collections.abc import Iterator
from io import StringIO
from typing import Any

from tfwire._files.level import Fields, Level, is_map
from tfwire._files.part import Part, value_field
from tfwire._runtime.shared.floats import shortest_float
from tfwire.cli import _output as out
from tfwire.protobuf import json_format, text_format
from tfwire.protobuf.text_encoding import CEscape

__all__ = ["document_of", "json_of", "print_fields", "print_part", "print_string"]

_LONGEST = 80  # bytes of a string that is shown whole without --all
_PIECE = 1 << 16


def print_string(lead: str, data: memoryview, *, is_text: bool, cut: bool) -> None:
    """Prints a line that ends in a quoted value."""
    is_cut = cut and len(data) > _LONGEST
    shown = data[: _LONGEST // 2] if is_cut else data
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    sys.stdout.write(f'{lead}"')
    for start in range(0, len(shown), _PIECE):
        piece = bytes(shown[start : start + _PIECE])
        if is_text:
            piece = decoder.decode(piece, start + _PIECE >= len(data)).encode(
                errors="surrogateescape"
            )
        sys.stdout.write(_printable(CEscape(piece, as_utf8=is_text)))
    print(f'"  # {len(data):,} bytes long; --all shows them' if is_cut else '"')


def _printable(text: str) -> str:
    """Escapes what a terminal would obey or hide, in the way that text format reads back."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else CEscape(c, as_utf8=False) for c in text)


def print_fields(level: Level, most: int | None, indent: str = "") -> None:
    """Prints `most` items of each list and the start of each long value, or all for None."""
    fields = level.split(0, most)
    for field in fields.present():
        _print_field(fields, field, most, indent)
    if fields.unknown:
        size = out.size(fields.unknown)
        print(f"{indent}# and {size} of fields that the type lacks; --raw shows them")


def print_part(part: Part, most: int | None) -> None:
    field, value = part
    if isinstance(value, Fields):
        _print_field(value, field, most, "")
    elif isinstance(value, Level):
        print_fields(value, most)
    else:
        _print_scalar("", field, value, most)


def _print_field(fields: Fields, field: Any, most: int | None, indent: str) -> None:
    name = out.safe(f"[{field._text_name}]" if field.is_extension else field._text_name)
    if is_map(field):
        of_key, of_value = (field.message_type.fields_by_number[number] for number in (1, 2))
        for key in fields.keys(field)[:most]:
            print(f"{indent}{name} {{")
            shown = memoryview(key) if isinstance(key, bytes) else key
            _print_value("key", of_key, shown, most, indent + "  ")
            _print_value("value", of_value, fields.entry(field, key), most, indent + "  ")
            print(f"{indent}}}")
    else:
        for value in fields.items(field) if field.is_repeated else [fields.value(field)]:
            _print_value(name, field, value, most, indent)
    if most and (more := fields.count(field) - most) > 0:
        print(f"{indent}# and {more:,} more of {name}; --all shows them")


def _print_value(name: str, field: Any, value: Any, most: int | None, indent: str) -> None:
    if isinstance(value, Level):
        print(f"{indent}{name} {{")
        print_fields(value, most, indent + "  ")
        print(f"{indent}}}")
    else:
        _print_scalar(f"{indent}{name}: ", field, value, most)


def _print_scalar(lead: str, field: Any, value: Any, most: int | None) -> None:
    if isinstance(value, memoryview):
        print_string(lead, value, is_text=field.type == field.TYPE_STRING, cut=most is not None)
    elif type(value) is int and not field.enum_type:
        print(f"{lead}{value}")
    else:
        text = StringIO()
        text_format.PrintFieldValue(field, value, text)
        out.line(lead + text.getvalue())


def document_of(level: Level) -> Any:
    pool = level.type.file.pool
    return json_format.MessageToDict(level.message(), False, True, descriptor_pool=pool)


def json_of(part: Part) -> Any:
    """What protobuf's JSON has in the place of this part."""
    field, value = part
    if isinstance(value, Level):
        return document_of(value)
    if isinstance(value, Fields) and is_map(field):
        return dict(_entries(value, field))
    if isinstance(value, Fields):
        return [json_of(Part(field, item)) for item in value.items(field)]
    if field.type == field.TYPE_BYTES:
        return base64.b64encode(value).decode()
    if field.type == field.TYPE_STRING:
        return _text(value, field)
    if field.enum_type:
        if field.enum_type.full_name == "google.protobuf.NullValue":
            return None
        named = field.enum_type.values_by_number.get(value)
        return named.name if named else value
    if field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64):
        return str(value)
    return shortest_float(value) if field.type == field.TYPE_FLOAT else value


def _entries(fields: Fields, field: Any) -> Iterator[tuple[str, Any]]:
    for key in fields.keys(field):
        name = _text(key, field) if isinstance(key, bytes) else str(key).lower()
        yield name, json_of(Part(value_field(field), fields.entry(field, key)))


def _text(data: bytes, field: Any) -> str:
    try:
        return str(data, "utf-8")
    except UnicodeDecodeError:
        raise json_format.SerializeToJsonError(
            f"{field.full_name} is not UTF-8, so JSON cannot hold it; leave out --json"
        ) from None
