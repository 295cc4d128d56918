"""Shows a file of messages of any type: all of each message, one part, or its raw fields."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from tfwire._base.errors import DecodeError
from tfwire._files import part
from tfwire._files.level import Level
from tfwire.cli import _output as out
from tfwire.cli._show import _raw, _values
from tfwire.cli._show._input import Contents

__all__ = ["show", "show_part", "show_raw"]


def show(found: Contents, most: int | None, as_json: bool) -> None:
    """Of many messages, prints the count and the first; or every one, if `most` is None."""
    facts: dict[str, Any] = {
        "kind": {"message": "Message", "tfrecord": "TFRecord"}.get(found.format, "Messages"),
        "type": found.type.full_name,
        "format": found.format if found.is_many and found.format != "tfrecord" else None,
        "compression": found.compression,
        "wrapping": found.wrapping,
    }
    levels = (Level(found.type, [payload]) for payload in found.payloads)
    if found.is_many and most is None and not as_json:
        out.fields((key.capitalize(), value) for key, value in facts.items())
        for number, level in enumerate(levels):
            out.heading(f"# record {number}")
            _values.print_fields(level, None)
        return
    first = next(levels, None)
    if found.is_many:
        facts["records"] = (first is not None) + sum(1 for _ in found.payloads)
    if as_json:
        facts = {key: value for key, value in facts.items() if value is not None}
        out.print_json(facts | {"message": first and _values.document_of(first)})
        return
    out.fields((key.capitalize(), value) for key, value in facts.items())
    if first:
        out.heading("First record" if found.is_many else "Fields")
        _values.print_fields(first, most)


def show_part(found: Contents, path: str, most: int | None, as_json: bool) -> None:
    """Prints the part of each message that has it. JSON has a line for every message."""
    steps = part.steps_of(found.type, path)
    last = steps[-1]
    is_block = last.field.message_type or (last.field.is_repeated and last.key is None)
    absent, any_found = None, False
    for number, payload in enumerate(found.payloads):
        parts = part.find(Level(found.type, [payload]), steps, None if as_json else most)
        try:
            if as_json:
                values = [_values.json_of(each) for each in parts]
                value = values if part.is_many(steps) else values[0]
                out.print_json(value, indent=None if found.is_many else 2)
            else:
                is_titled = found.is_many and (is_block or part.is_many(steps))
                title = f"# record {number}" if is_titled else ""
                _print_parts(parts, most, title, bool(is_block and part.is_many(steps)))
            any_found = True
        except part.Absent as error:
            absent = absent or f"record {number}: " * found.is_many + str(error)
            if as_json and found.is_many:
                out.print_json(None)
    _require(found, any_found, absent)


def _print_parts(parts: Iterator[part.Part], most: int | None, title: str, numbered: bool) -> None:
    for number, each in enumerate(parts):
        if title and not number:
            print(title)
        if number == most:
            print(f"# and {1 + sum(1 for _ in parts):,} more; --all shows them")
            return
        if numbered:
            print(f"# match {number}")
        _values.print_part(each, most)


def show_raw(found: Contents, path: str | None, most: int | None) -> None:
    """Prints `most` messages, or else the part of every one."""
    steps = None if path is None else _raw.steps_of(path)
    if layers := [each for each in (found.wrapping, found.compression) if each]:
        print(f"# {', '.join(layers)}; offsets are in the decoded bytes")
    absent, any_found = None, False
    for number, payload in enumerate(found.payloads):
        if number == most and not steps:
            more = 1 + sum(1 for _ in found.payloads)
            print(f"# and {more:,} more records; --all shows them")
            return
        if found.is_many:
            named = f" ({found.format})" if not number and found.format != "tfrecord" else ""
            print(f"# record {number}{named}")
        place = f"record {number}: " * found.is_many
        try:
            _raw.print_raw(payload, most, steps)
            any_found = True
        except part.Absent as error:
            absent = absent or f"{place}{error}"
        except DecodeError as error:
            known = "" if found.is_many else _what_it_is(payload)
            raise click.ClickException(f"{found.name}: {place}{error}{known}") from error
    _require(found, any_found, absent)


def _what_it_is(data: memoryview) -> str:
    from tfwire._files import foreign

    kind = foreign.identify(bytes(data[: foreign.HEAD]))
    return f"; the file is {kind}" if kind and kind != foreign.RECORDS else ""


def _require(found: Contents, any_found: bool, absent: str | None) -> None:
    if absent and not any_found:
        lead = "no record has that part; " if found.is_many else ""
        raise click.ClickException(f"{found.name}: {lead}{absent}")
