"""Keeps an output from replacing an input."""

import contextlib
import os
import sys
from collections.abc import Iterable
from typing import Any

from tfwire._base.errors import Error
from tfwire._io.sources import Source

__all__ = ["name_of", "refuse_own_input"]


def name_of(file: Any) -> str:
    if isinstance(file, str | os.PathLike):
        return os.fsdecode(file)
    return str(getattr(file, "name", "the output"))


def refuse_own_input(target: Any, inputs: Iterable[str | Source]) -> None:
    """Fails if a path or open file is an input under any name. `<stdin>` is standard input."""
    if not (own := _identity(target)):
        return
    for each in inputs:
        if isinstance(each, Source):
            name, file = each.name, each.path or each._given
        else:
            name, file = each, sys.stdin if each == "<stdin>" else each
        if _identity(file) == own:
            output = name_of(target)
            what = "an input" if output == name else f"the same file as the input {name}"
            raise Error(f"{output}: this is {what}; name another output")


def _identity(file: Any) -> object:
    """What two names of one regular file have in common, or None for anything else."""
    with contextlib.suppress(OSError, AttributeError, ValueError):
        place = os.fspath(file) if isinstance(file, str | os.PathLike) else file.fileno()
        if os.path.isfile(place):
            status = os.stat(place)
            # Every inode number is zero on some network drives. Only paths tell files apart there.
            return (
                (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(name_of(file))
            )
    return None
