"""Reading and writing a caller's file object, which may give or take only part of what is asked."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator
from typing import Any, Protocol

__all__ = [
    "CHUNK",
    "Readable",
    "Rewound",
    "Writable",
    "can_seek",
    "chunks",
    "read_some",
    "read_up_to",
    "require_writable",
    "write_all",
]

CHUNK = 1 << 20


class Readable(Protocol):
    """A file opened for reading bytes."""

    def read(self, size: int, /) -> bytes: ...


class Writable(Protocol):
    """A file opened for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


class Rewound:
    """A stream with its start put back, since a pipe cannot be opened twice."""

    def __init__(self, head: bytes, read: Callable[[int], bytes], name: str = "") -> None:
        self.name, self._head, self._read = name, io.BytesIO(head), read

    def read(self, size: int, /) -> bytes:
        start = self._head.read(size)
        return start + self._read(size - len(start)) if len(start) < size else start


def can_seek(file: Any) -> bool:
    """As `file.seekable()`, which on Windows is true even of a pipe."""
    try:
        raw = getattr(file, "raw", file)
        if isinstance(raw, io.FileIO) and stat.S_ISFIFO(os.fstat(raw.fileno()).st_mode):
            return False
        return bool(file.seekable())
    except AttributeError:  # a member of a streamed tar has the method, but what it asks does not
        return False


def chunks(data: bytes) -> Iterator[bytes]:
    """The data in pieces, between which Ctrl-C can stop whatever compresses or writes them."""
    return (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))


def read_some(file: Readable, size: int) -> bytes:
    """At most `size` bytes, and none only at the end of the file."""
    chunk: bytes | str | None = file.read(size)
    if chunk is None:
        raise BlockingIOError(errno.EAGAIN, "the file has no data yet and is in non-blocking mode")
    if isinstance(chunk, str):
        raise TypeError("the file is open in text mode; open it with 'rb'")
    return chunk


def read_up_to(file: Readable, limit: int) -> bytes:
    """`limit` bytes, or fewer only at the end of the file."""
    gathered = io.BytesIO()
    while (room := limit - gathered.tell()) > 0 and (chunk := read_some(file, min(room, CHUNK))):
        gathered.write(chunk)
    return gathered.getvalue()


def require_writable(target: object) -> None:
    """Refuses a target that is not a path, unless it takes bytes."""
    if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
        raise TypeError(f"expected a path or a file opened with 'wb', not {type(target).__name__}")


def write_all(file: Writable, data: bytes) -> None:
    """Writes every byte, or raises. An object that returns no count has taken them all."""
    while data:
        taken = file.write(data)
        if not taken and isinstance(file, io.RawIOBase):
            raise BlockingIOError(errno.EAGAIN, "the file is full and in non-blocking mode")
        data = data[taken:] if taken and isinstance(taken, int) else b""
