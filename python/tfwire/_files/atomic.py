"""Writes a file so that readers see the old content or the new, and a failure loses nothing."""

from __future__ import annotations

import contextlib
import errno
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

__all__ = ["AtomicFile"]


class AtomicFile:
    """A temporary file beside `path` that takes its place on `commit`.

    `with AtomicFile(path) as file:` commits at the end of the block, or discards on an exception.
    A library that wants a name, not a file object, can write to `temporary` instead of `file`.
    A symbolic link is followed, and an existing file keeps its mode and, where allowed, its owner.
    A pipe or a device cannot be replaced, so it is written directly.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        try:
            self._old: os.stat_result | None = os.stat(self.path)
        except FileNotFoundError:
            if not os.path.basename(self.path):
                raise
            self._old = None
        self._pending = self._old is None or stat.S_ISREG(self._old.st_mode)
        if not self._pending:
            self.temporary = self.path
            self.file: BinaryIO = open(self.path, "wb")  # noqa: SIM115
            return
        if self._old and not os.access(self.path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), self.path)
        self._target = os.path.realpath(self.path)
        # Hidden and unlike the target's name, so that no pattern for finished files matches it.
        name = f".tfwire-{os.urandom(8).hex()}.tmp"
        self.temporary = os.path.join(os.path.dirname(self._target), name)
        mode = 0o600 if self._old else 0o666
        try:
            self.file = open(  # noqa: SIM115
                self.temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)
            )
        except OSError as error:
            error.filename = self.path
            raise
        self._mode = stat.S_IMODE((self._old or os.fstat(self.file.fileno())).st_mode)

    def commit(self) -> None:
        """Puts the new content in place. Does nothing after a `commit` or a `discard`."""
        try:
            self.file.close()
            if self._pending:
                self._replace()
                self._pending = False
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.path) from None
        finally:
            self.discard()

    def discard(self) -> None:
        """Drops the new content. Does nothing after a `commit` or a `discard`."""
        with contextlib.suppress(OSError):
            self.file.close()
        if self._pending:
            self._pending = False
            with contextlib.suppress(OSError):
                os.unlink(self.temporary)

    def _replace(self) -> None:
        if self._old:
            # The old content must outlive a power cut until the new is on the disk.
            with open(self.temporary, "rb+") as file:
                os.fsync(file.fileno())
            if hasattr(os, "chown"):
                with contextlib.suppress(OSError):
                    os.chown(self.temporary, self._old.st_uid, self._old.st_gid)
        if stat.S_IMODE(os.stat(self.temporary).st_mode) != self._mode:
            os.chmod(self.temporary, self._mode)
        os.replace(self.temporary, self._target)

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
