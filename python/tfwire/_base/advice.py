"""Words an error's advice for whoever has to follow it: a Python program, or a command.

Advice is worded once, as its error is made. Nothing rewrites a finished message, which may quote a
file or a path.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

__all__ = ["Flags", "advise", "in_shell", "renamed"]

Flags = Mapping[str, Collection[str] | None]
"""A command's flags, each with its choices, or None if it has no fixed ones."""

# Arguments whose flag is not their own name with dashes.
_FLAGS = {"fields": "--field", "format": "--from", "include": "-I", "parents": "--parent"}

# Not a ContextVar, since a command's worker threads make errors too.
_flags: Flags | None = None
_names: ContextVar[Mapping[str, str | None] | None] = ContextVar("names", default=None)


def advise(text: str, /, *, shell: str | None = None, **values: str) -> str:
    """The advice, or "" where it cannot be followed. So `text` starts with its own "; ".

    Each argument is in braces. `"; pass {skip_bad=True}"` gives `; pass skip_bad=True` in Python,
    `; pass --skip-bad` in a command that has that flag, and nothing in any other command. A keyword
    gives a value that is not fixed: `advise("; pass {format}", format=found)`.

    A text with no argument is for Python alone. `shell` replaces `text` in a command.
    """
    if _flags is not None:
        if shell is None and "{" not in text:
            return ""
        text = text if shell is None else shell
    worded, *rest = text.split("{")
    for piece in rest:
        argument, _, after = piece.partition("}")
        name, equals, value = argument.partition("=")
        if name in values:
            equals, value = "=", repr(values[name])
        offered = (_names.get() or {}).get(name, name)
        if offered is None:
            return ""
        spelled = offered + equals + value if _flags is None else _flag(offered, value, _flags)
        if spelled is None:
            return ""
        worded += spelled + after
    return worded


def _flag(name: str, value: str, flags: Flags) -> str | None:
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if flag not in flags:
        return None
    if value in ("", "True"):
        return flag
    value, choices = value.strip("'\""), flags[flag]
    return f"{flag} {value}" if choices is None or value in choices else None


@contextmanager
def in_shell(flags: Flags) -> Iterator[None]:
    """Within the block, in every thread, advice is for a command that has these flags."""
    global _flags
    before, _flags = _flags, flags
    try:
        yield
    finally:
        _flags = before


@contextmanager
def renamed(names: Mapping[str, str | None]) -> Iterator[None]:
    """For a function that has other names for its callee's arguments. None is one that it lacks."""
    outer = _names.get() or {}
    own = {theirs: ours and outer.get(ours, ours) for theirs, ours in names.items()}
    token = _names.set({**outer, **own})
    try:
        yield
    finally:
        _names.reset(token)
