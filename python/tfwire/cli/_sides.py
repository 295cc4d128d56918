"""Opens the two files that `diff --type` compares."""

import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from typing import Any

from tfwire._files.load import load
from tfwire._io.sources import Source
from tfwire._runtime.shared.wire import MAX_LENGTH
from tfwire.cli._opened import parsed, payloads_in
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
                opened(
                    Source(copy or path),
                    cls,
                    format,
                    options,
                    wrapped=True,
                    allow_unknown_field=allow_unknown_field,
                )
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
    found = payloads_in(file, cls, is_guessed)
    if found is None:
        return None
    is_lone = isinstance(found, bytes)
    payloads = [found] if isinstance(found, bytes) else found
    messages = (message for _, message in parsed(file, payloads, cls))
    return next(messages) if is_lone or file.format == "message" else messages
