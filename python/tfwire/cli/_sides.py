"""Opens the two files that `diff --type` compares."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

from tfwire._base.errors import DecodeError
from tfwire._files.load import load
from tfwire._io.sources import Source
from tfwire._runtime.shared.wire import MAX_LENGTH
from tfwire.messages._open import Opened, UntoldError, opened

__all__ = ["one_or_many"]


def one_or_many(
    stack: ExitStack, path: str, cls: Any, format: Any, allow_unknown_field: bool
) -> Any:
    """The message in a file, or an iterator over its many, which lasts as long as `stack`."""
    is_pipe = path == "-" or not (os.path.isfile(path) or os.path.isdir(path))
    copy = _copy(stack, path) if is_pipe else None
    if copy or os.path.isfile(path):
        options: Any = {"max_record_bytes": MAX_LENGTH}
        try:
            file = stack.enter_context(
                opened(Source(copy or path), cls, format, options, wrapped=True)
            )
        except UntoldError:
            pass  # it may be text, or else `load` says what it is
        else:
            if (found := _contents(file, cls, format == "auto")) is not None:
                return found
    if copy:
        copy.seek(0)
    return load(copy or path, cls, allow_unknown_field=allow_unknown_field)


def _copy(stack: ExitStack, path: str) -> Any:
    """A pipe's bytes under its name, in a file that can be read twice."""
    copy: Any = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    pipe = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    copy.seek(0)
    named: Any = stack.enter_context(open(copy.fileno(), "rb", 0, closefd=False))  # noqa: SIM115
    named.name = "<stdin>" if path == "-" else path
    return named


def _contents(file: Opened, cls: Any, is_guessed: bool) -> Any:
    """None for a file that `load` reads better."""
    is_plain = not file.wrapping and file.compression in (None, "gzip", "zstd")
    messages = _parsed(file, cls)
    if file.format == "message":
        return None if is_plain else next(messages)
    if not (is_guessed and is_plain and file.format in ("jsonl", "delimited")):
        return messages
    # An empty file is no list of messages, nor is a JSON document that fits on one line.
    is_json, start = file.format == "jsonl", list[Any]()
    try:
        start.extend(islice(messages, 1 + is_json))
    except DecodeError:
        if start or not (is_json and file.is_small):
            raise
    return chain(start, messages) if len(start) > is_json else None


def _parsed(file: Opened, cls: Any) -> Iterator[Any]:
    for row, payload in enumerate(file.payloads()):
        try:
            yield cls.FromString(payload)
        except DecodeError as error:
            error.args = (f"{file.name}: row {row}: {error}",)
            raise
