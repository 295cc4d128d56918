"""Gets the payloads of whatever `show` is given: streamed if many, and mapped if one is large."""

from __future__ import annotations

import contextlib
import mmap
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import click

from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_gzip, is_zstd
from tfwire._files.load import RecordsError, is_worth_mapping, load, main_file, mapped
from tfwire._io.sources import Source
from tfwire._io.whole_file import MAX_DECOMPRESSED, read_all
from tfwire._runtime.shared.wire import MAX_LENGTH
from tfwire.cli._opened import parsed, payloads_in
from tfwire.cli._show._pipes import is_pipe, open_pipe
from tfwire.messages._open import Opened, UntoldError, opened
from tfwire.protobuf.message import Message

__all__ = ["Contents", "contents"]


class Contents(NamedTuple):
    name: str
    type: Any
    """The descriptor, as which each payload is valid; None for --raw."""
    payloads: Iterator[memoryview]
    format: str = "message"
    compression: str | None = None
    wrapping: str | None = None
    path: str | None = None
    """Where the file lies, if it is one message that `load` reads."""

    @property
    def is_many(self) -> bool:
        return self.format != "message"


@contextlib.contextmanager
def contents(
    path: str, cls: Any, format: Any, allow_unknown_field: bool, *, raw: bool
) -> Iterator[Contents]:
    """With neither `cls` nor `raw`, the file must be of a type that `load` knows by its content."""
    wanted = cls and cls.DESCRIPTOR
    with contextlib.ExitStack() as stack:
        pipe = stack.enter_context(open_pipe(path)) if is_pipe(path) else None
        if not pipe and os.path.isdir(path):
            path = main_file(path, wanted)
        found = None
        if cls or raw:
            with contextlib.suppress(UntoldError):  # it may be text, or else `load` says what it is
                options: Any = {"max_record_bytes": MAX_LENGTH}
                opening = opened(
                    Source(pipe or path),
                    cls,
                    format,
                    options,
                    wrapped=True,
                    allow_unknown_field=allow_unknown_field,
                )
                file = stack.enter_context(opening)
                payloads = payloads_in(file, cls, format == "auto")
                if isinstance(payloads, bytes):
                    lone = iter([memoryview(payloads)])
                    found = Contents(file.name, wanted, lone, path=pipe.saved() if pipe else path)
                elif payloads:
                    found = _streamed(file, payloads, cls)
                    if pipe:
                        pipe.stop_copying()
        if not found:
            name, path = (pipe.name, pipe.saved()) if pipe else (path, path)
            found = _bytes(name, path) if raw else _loaded(name, path, cls, allow_unknown_field)
        yield found


def _streamed(file: Opened, payloads: Iterator[bytes], cls: Any) -> Contents:
    if cls:
        payloads = (payload for payload, _ in parsed(file, payloads, cls))
    views = (memoryview(each) for each in payloads)
    layers = file.format, file.compression, file.wrapping
    return Contents(file.name, cls and cls.DESCRIPTOR, views, *layers)


def _loaded(name: str, path: str, cls: Any, allow_unknown_field: bool) -> Contents:
    is_large = is_worth_mapping(path)
    try:
        message = load(path, cls, allow_unknown_field=allow_unknown_field, mmap=is_large)
    except RecordsError as error:
        advice = "leave out --from" if cls else "--field needs --type or --raw for those"
        raise click.ClickException(f"{name}: the file holds records; {advice}") from error

    def payloads() -> Iterator[memoryview]:
        data = mapped(path) if is_large else None
        yield memoryview(data or Message.SerializePartialToString(message))

    return Contents(name, type(message).DESCRIPTOR, payloads(), path=path)


def _bytes(name: str, path: str) -> Contents:
    with open(path, "rb") as file:
        head = file.peek(4)
        compression = "gzip" if is_gzip(head) else "zstd" if is_zstd(head) else None
        if is_worth_mapping(path) and not compression:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        else:
            try:
                data = memoryview(read_all(file, lambda head: None, MAX_DECOMPRESSED))
            except DecodeError as error:
                raise click.ClickException(f"{name}: {error}") from error
    return Contents(name, None, iter([data]), compression=compression)
