"""Renames and removes files that others may have open, which Windows refuses.

A virus scanner or an indexer opens each new file for a moment, so a refusal is tried again.
"""

from __future__ import annotations

import os
import stat
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    _T = TypeVar("_T")

__all__ = ["patiently", "remove", "replace"]

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8) if sys.platform == "win32" else ()


def patiently(action: Callable[[], _T]) -> _T:
    """Calls `action`, and again for a second or two while Windows refuses it."""
    for pause in _PAUSES:
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def replace(source: str, target: str, *, name: str) -> None:
    """As `os.replace`. An error has `name`, by which the user knows the file."""
    try:
        patiently(lambda: os.replace(source, target))
    except OSError as error:
        reason = error.strerror
        if sys.platform == "win32" and isinstance(error, PermissionError):
            reason = f"{reason}; Windows replaces no file that is open or mapped, so close it first"
        raise OSError(error.errno, reason, name) from None


def remove(path: str) -> None:
    """As `os.unlink`, but on Windows too it removes a file that is read-only."""
    if sys.platform == "win32" and not os.lstat(path).st_mode & stat.S_IWRITE:
        os.chmod(path, stat.S_IWRITE)
    patiently(lambda: os.unlink(path))
