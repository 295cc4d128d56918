"""`tfwire show --raw`: the lines of `protoc --decode_raw`, each after its offset."""

import contextlib
import io
import os
import sys
from collections.abc import Generator

import click

from tfwire import records
from tfwire._base.errors import DecodeError
from tfwire._files import foreign
from tfwire._io.whole_file import MAX_DECOMPRESSED, read_all
from tfwire._runtime.backend import messages
from tfwire._tf.files.folders import main_file
from tfwire.protobuf.text_encoding import CEscape
from tfwire.varint import decode

__all__ = ["show"]

_GUESSED_LEVELS = 10  # as in protoc; deeper messages are shown as strings
_MAX_GROUPS = 100
_WIDTHS = {1: 8, 5: 4}


def show(path: str) -> None:
    name = main_file(path) if os.path.isdir(path) else path
    try:
        with open(name, "rb") if path != "-" else contextlib.nullcontext(sys.stdin.buffer) as file:
            data = read_all(file, lambda head: None, MAX_DECOMPRESSED)
        if not foreign.starts_record(data):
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


def _varint(data: bytes, at: int, end: int) -> tuple[int, int]:
    try:
        value, size = decode(data[at : min(at + 10, end)], 0)
    except DecodeError:
        problem = "is cut short" if min(end, len(data)) - at < 10 else "is too long"
        raise DecodeError(f"the varint at byte {at} {problem}", at) from None
    return value, at + size


def _fields(
    data: bytes, at: int, end: int, depth: int, group: int = 0
) -> Generator[tuple[int, int, str], None, int]:
    """The offset, depth and text of each line. Returns where the fields end."""
    while at < end:
        start = at
        key, at = _varint(data, at, end)
        number, wire_type = divmod(key, 8)
        if wire_type == 4 and number == group != 0:
            yield start, depth - 1, "}"
            return at
        if not 0 < number < 1 << 29 or wire_type in (4, 6, 7) or depth > _MAX_GROUPS:
            problem = "nests too deeply" if depth > _MAX_GROUPS else "is not a valid tag"
            raise DecodeError(f"byte {start} {problem}", start)
        if wire_type == 0:
            value, at = _varint(data, at, end)
            yield start, depth, f"{number}: {value}"
            continue
        if wire_type == 3:
            yield start, depth, f"{number} {{"
            at = yield from _fields(data, at, end, depth + 1, number)
            continue
        size, at = _varint(data, at, end) if wire_type == 2 else (_WIDTHS[wire_type], at)
        if at + size > min(end, len(data)):
            if wire_type == 2 and at + size <= end + (depth == 0) * size:
                yield from _cut(data, start, at, number, size, depth)
            raise DecodeError(
                f"field {number} at byte {start} needs {size:,} bytes, and "
                f"{min(end, len(data)) - at:,} are left; the data is truncated or damaged",
                start,
            )
        payload, at = data[at : at + size], at + size
        if wire_type != 2:
            yield start, depth, f"{number}: 0x{payload[::-1].hex()}"
        elif payload and depth < _GUESSED_LEVELS and _is_message(payload):
            yield start, depth, f"{number} {{"
            yield from _fields(data, at - size, at, depth + 1)
            yield at, depth, "}"
        else:
            yield start, depth, f'{number}: "{CEscape(payload, as_utf8=False)}"'
    if group:
        raise DecodeError(f"group {group} has no end by byte {at}", at)
    return at


def _cut(
    data: bytes, start: int, at: int, number: int, size: int, depth: int
) -> Generator[tuple[int, int, str], None, None]:
    """What is sound in a field that the end of the file cuts, if that starts like a message."""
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
