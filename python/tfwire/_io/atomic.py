"""Writes a file so that readers see the old content or the new, and a failure loses nothing."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import stat
import weakref

from tfwire._base import interruptible
from tfwire._io import in_use
from tfwire._io.access import copy_access, copy_windows_acl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO, Protocol

    class _Owned(Protocol):
        def disown(self) -> None: ...


__all__ = ["AtomicFile", "disown_on_fork", "hidden_name", "new_token"]

_ON_FORK: weakref.WeakSet[_Owned] = weakref.WeakSet()


class AtomicFile:
    """A temporary file beside `path` that takes its place on `commit`.

    `with AtomicFile(path) as file:` commits at the end of the block, or discards on an exception.
    A symbolic link is followed, and an existing file keeps who may read and write it.
    A pipe, a device or a name for an open file, such as /dev/stdout, is written directly.
    In a forked child the file is closed, and neither `commit` nor `discard` touches it.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = self.target = self.temporary = os.fspath(path)
        try:
            self._old: os.stat_result | None = os.stat(self.path)
        except FileNotFoundError:
            if not os.path.basename(self.path):
                raise
            self._old = None
        direct = self._old and _open_directly(self.path, self._old.st_mode)
        self._pending = not direct
        self._raw = direct or self._open_temporary()
        self.file: BinaryIO = io.BufferedWriter(self._raw)
        disown_on_fork(self)

    def _open_temporary(self) -> io.FileIO:
        if self._old and not os.access(self.path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self.path)
        self.target, self.token = os.path.realpath(self.path), new_token()
        self.temporary = hidden_name(self.target, self.token, "tmp")
        mode = 0o600 if self._old else 0o666
        try:
            raw = io.FileIO(self.temporary, "x", opener=lambda path, how: os.open(path, how, mode))
        except OSError as error:
            error.filename = self.path
            raise
        if self._old:
            copy_windows_acl(self.target, self.temporary)  # there, `mode` keeps nobody out
        self._mode = stat.S_IMODE((self._old or os.fstat(raw.fileno())).st_mode)
        return raw

    def commit(self) -> None:
        """Puts the new content in place. Does nothing after a `commit` or a `discard`."""
        try:
            if self.prepare():
                in_use.replace(self.temporary, self.target, name=self.path)
                self._pending = False
        finally:
            self.discard()

    def discard(self) -> None:
        """Drops the new content. Does nothing after a `commit` or a `discard`."""
        with contextlib.suppress(OSError):
            self.file.close()
        if self._pending:
            self._pending = False
            with contextlib.suppress(OSError):
                in_use.remove(self.temporary)

    def disown(self) -> None:
        """Leaves the file to another process."""
        self._pending = False
        # Close the raw file, so that the buffer is never flushed: the other process has a copy of
        # the buffered bytes and will write them.
        with contextlib.suppress(OSError):
            self._raw.close()

    def prepare(self, *, sync: bool = False) -> bool:
        """Does all of `commit` but the rename. Returns whether there is a file to rename."""
        try:
            self.file.close()
            if not self._pending:
                return False
            if sync or os.path.isfile(self.target):
                # The old content must outlive a power cut until the new is on the disk.
                interruptible.call(os.path.getsize(self.temporary), _sync, self.temporary)
                with contextlib.suppress(FileNotFoundError):
                    self._mode = copy_access(self.target, self.temporary)
            if stat.S_IMODE(os.stat(self.temporary).st_mode) != self._mode:
                os.chmod(self.temporary, self._mode)
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.path) from None
        return True

    def __enter__(self) -> BinaryIO:
        return self.file

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.commit()
            return
        self.discard()
        full = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if isinstance(error, OSError) and error.errno in full and error.filename is None:
            error.filename = self.path


def new_token() -> str:
    """What makes a hidden name unique."""
    return os.urandom(8).hex()


def hidden_name(beside: str, token: str, suffix: str) -> str:
    """A path that no pattern for finished files matches."""
    return os.path.join(os.path.dirname(beside), f".tfwire-{token}.{suffix}")


def _sync(path: str) -> None:
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


class _Onward(io.FileIO):
    """A file in which a write after a seek would go astray.

    It may be open for appending, or be a pipe on Windows, where a seek seems to succeed.
    """

    def seekable(self) -> bool:
        return False


def _open_directly(path: str, mode: int) -> io.FileIO | None:
    """Opens what exists at `path`, unless it is a file that can be replaced."""
    if not stat.S_ISREG(mode) and not stat.S_ISSOCK(mode):
        return _Onward(path, "w")
    link = path
    while True:
        folder, name = os.path.split(link)
        folder = os.path.realpath(folder)
        if folder == "/dev/fd" or (folder.startswith("/proc/") and folder.endswith("/fd")):
            if folder == "/dev/fd" or folder.startswith(os.path.realpath("/proc/self") + "/"):
                # A duplicate of the descriptor writes on from the same position. Opening a name
                # such as /dev/stdout again would start at a position of its own.
                return _Onward(os.dup(int(name)), "w")
            return _Onward(path, "a")
        if not os.path.islink(link):
            return None if stat.S_ISREG(mode) else io.FileIO(path, "w")
        link = os.path.join(folder, os.readlink(link))


def disown_on_fork(output: _Owned) -> None:
    """Has each forked child call `output.disown`, for as long as `output` lives."""
    _ON_FORK.add(output)


def _disown_all() -> None:
    for output in _ON_FORK:
        output.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
