"""Standard input and other pipes, which can be neither mapped nor read twice."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from typing import IO

import click

import tfwire
from tfwire._io.streams import CHUNK, read_some

__all__ = ["Pipe", "is_pipe", "on_disk", "open_pipe"]


def is_pipe(path: str) -> bool:
    return path == "-" or (
        os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    )


class Pipe:
    """A pipe that copies what is read to a temporary file, until `stop_copying`."""

    def __init__(self, name: str, file: IO[bytes], copy: IO[bytes]) -> None:
        self.name, self._file, self._copy = name, file, copy
        self._is_copied = True

    def read(self, size: int) -> bytes:
        data = read_some(self._file, size)
        if self._is_copied:
            self._copy.write(data)
        return data

    def stop_copying(self) -> None:
        self._is_copied = False

    def saved(self) -> str:
        """Reads to the end, and returns the path of a file that has it all."""
        while self.read(CHUNK):
            pass
        self._copy.close()
        return self._copy.name


@contextlib.contextmanager
def open_pipe(path: str) -> Iterator[Pipe]:
    """Errors in the block name the pipe, and not its copy."""
    name = "<stdin>" if path == "-" else path
    with (
        contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file,
        _temporary_folder() as folder,
        open(os.path.join(folder, "input"), "wb") as copy,
    ):
        try:
            yield Pipe(name, file, copy)
        except tfwire.Error as error:
            error.args = (str(error).replace(copy.name, name),)
            raise
        except click.ClickException as error:
            raise click.ClickException(error.message.replace(copy.name, name)) from error


@contextlib.contextmanager
def _temporary_folder() -> Iterator[str]:
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="tfwire-")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if os.path.exists(folder):  # Windows removes no file while a message still maps it
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            atexit.register(gc.collect)  # which runs first


@contextlib.contextmanager
def on_disk(path: str) -> Iterator[str]:
    """The path itself, or that of a copy if it is a pipe."""
    if not is_pipe(path):
        yield path
        return
    with open_pipe(path) as pipe:
        yield pipe.saved()
