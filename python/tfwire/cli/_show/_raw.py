"""`tfwire show --raw`: the lines of `protoc --decode_raw`, each after its offset."""

import contextlib
import io
import os
import sys
from collections.abc import Generator

import click

from tfwire import records
from tfwire._base.errors import DecodeError
from tfwire._files import foreign, kinds
from tfwire._io.framings.tfrecord import starts_record
from tfwire._io.whole_file import MAX_DECOMPRESSED, read_all
from tfwire._runtime.backend import messages
from tfwire._runtime.shared import wire
from tfwire.protobuf.text_encoding import CEscape

__all__ = ["show"]

_GUESSED_LEVELS = 10  # as in protoc; deeper messages are shown as strings
_MAX_GROUPS = 100


def show(path: str) -> None:
    name = kinds.registered().main_file(path) if os.path.isdir(path) else path
    try:
        with open(name, "rb") if path != "-" else contextlib.nullcontext(sys.stdin.buffer) as file:
            data = read_all(file, lambda head: None, MAX_DECOMPRESSED)
        if not starts_record(data):
            _print(data)
            return
        for number, payload in enumerate(records.read(io.BytesIO(data))):
            print(f"# record {number}")
            _print(payload)
    except DecodeError as error:
        kind = foreign.identify(data[: foreign.HEAD]) if error.offset is not None else None
        known = f"; the file is {kind}" if kind and kind != foreign.RECORDS else ""
        raise click.ClickException(f"{path}: {error}{known}") from error


def _print(data: bytes) -> None:
    width = len(str(len(data)))
    for offset, depth, text in _fields(data, 0, len(data), 0):
        print(f"{offset:>{width}}  {'  ' * depth}{text}")


def _fields(
    data: bytes, at: int, end: int, depth: int, group: int = 0
) -> Generator[tuple[int, int, str], None, int]:
    """The offset, depth and text of each line. Returns where the fields end."""
    limit = min(end, len(data))
    while at < end:
        start = at
        try:
            number, wire_type, first, at = wire.read_span(data, start, limit)
        except wire.WireFault as fault:
            raise DecodeError(f"{fault} at byte {start}", start) from None
        if wire_type == wire.END_GROUP and number == group:
            yield start, depth - 1, "}"
            return at
        if wire_type == wire.END_GROUP or depth > _MAX_GROUPS:
            problem = "nests too deeply" if depth > _MAX_GROUPS else "is not a valid tag"
            raise DecodeError(f"byte {start} {problem}", start)
        if at > limit:
            if wire_type == wire.DELIMITED and (at <= end or depth == 0):
                yield from _cut(data, start, first, number, at - first, depth)
            raise DecodeError(
                f"field {number} at byte {start} needs {at - first:,} bytes, and "
                f"{limit - first:,} are left; the data is truncated or damaged",
                start,
            )
        payload = data[first:at]
        if wire_type == wire.VARINT:
            yield start, depth, f"{number}: {wire.read_varint(data, first, at)[0]}"
        elif wire_type == wire.START_GROUP:
            yield start, depth, f"{number} {{"
            at = yield from _fields(data, at, end, depth + 1, number)
        elif wire_type != wire.DELIMITED:
            yield start, depth, f"{number}: 0x{payload[::-1].hex()}"
        elif payload and depth < _GUESSED_LEVELS and _is_message(payload):
            yield start, depth, f"{number} {{"
            yield from _fields(data, first, at, depth + 1)
            yield at, depth, "}"
        else:
            yield start, depth, f'{number}: "{CEscape(payload, as_utf8=False)}"'
    if group:
        raise DecodeError(f"group {group} has no end by byte {at}", at)
    return at


def _cut(
    data: bytes, start: int, at: int, number: int, size: int, depth: int
) -> Generator[tuple[int, int, str], None, None]:
    """The lines of a payload that the end of the file cuts, if it starts like a message."""
    if depth < _GUESSED_LEVELS:
        lines = _fields(data, at, at + size, depth + 1)
        try:
            first = next(lines)
        except DecodeError:
            return
        yield start, depth, f"{number} {{"
        yield first
        yield from lines


def _is_message(payload: bytes) -> bool:
    try:
        return all(number for number, _, _ in messages.scan(payload))
    except DecodeError:
        return False
