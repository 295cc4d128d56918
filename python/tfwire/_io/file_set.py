"""Replaces several files under one folder as if they were one.

The new files are complete under hidden names before anything moves. A journal, `.STEM.replacing`,
then lists them. The old files step aside before the new ones come in, so that not even another
program sees some of each. Whoever finds the journal of a killed process finishes the job.
"""

from __future__ import annotations

import contextlib
import errno
import glob
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from tfwire._base.errors import Error
from tfwire._base.interruptible import signals_held
from tfwire._io import in_use
from tfwire._io.atomic import AtomicFile, hidden_name, new_token
from tfwire._io.streams import write_all

__all__ = ["commit_together", "interrupted_in", "settle"]

_SUFFIX = ".replacing"
_ERROR_LOCK_VIOLATION = 33


class _Change(NamedTuple):
    """A line of a journal. `old` and `new` are a file's size and time, or None for no file."""

    name: str
    token: str
    old: list[int] | None
    new: list[int] | None


class _Move(NamedTuple):
    """A change, with the paths that it touches."""

    change: _Change
    place: str
    staged: str
    aside: str


def commit_together(
    stem: str, files: Sequence[AtomicFile], members: Callable[[], Iterable[str]]
) -> None:
    """Puts `files` in place, and removes the other `members` of the set that they replace.

    All lie in or below the folder of `stem`, the path by which readers `settle` the set. The name
    of the first file is never vacant, so a reader can find the set by it. The caller discards
    `files` after a failure.
    """
    is_replacing = any(map(os.path.exists, members()))
    staged = [file for file in files if file.prepare(sync=is_replacing)]
    folder = os.path.dirname(stem)
    with _locked(stem, create=True) as journal, signals_held():
        earlier = _read(journal, folder)
        if _is_intact(earlier):
            _finish(earlier, folder)
        changes = [
            _Change(_name_in(folder, f.path), f.token, _stamp(f.target), _stamp(f.temporary))
            for f in staged
        ]
        kept = {path for file in files for path in (_unfollowed(file.path), file.target)}
        changes += [
            _Change(_name_in(folder, path), new_token(), _stamp(path), None)
            for path in members()
            if _unfollowed(path) not in kept and (os.path.isfile(path) or os.path.islink(path))
        ]
        moves = [_move(change, folder) for change in changes]
        try:
            _write(journal, changes)
            if is_replacing:
                os.fsync(journal.fileno())
                _sync(folder)
            _begin(moves)
        except BaseException:
            # If no new file is in place yet, undo the commit by moving the old files back.
            if not staged or os.path.exists(staged[0].temporary):
                for move in moves:
                    if os.path.lexists(move.aside):
                        in_use.replace(move.aside, move.place, name=move.place)
                journal.truncate(0)
            raise
        finally:
            if os.fstat(journal.fileno()).st_size:
                for file in staged:
                    file.disown()  # the journal needs them
        _finish(moves, folder)
        _sweep(earlier)
        journal.truncate(0)


def settle(stem: str) -> None:
    """Waits for a replacement of the set that is under way, or finishes one that a kill cut off."""
    path, folder = _journal_of(stem), os.path.dirname(stem)
    if not os.path.lexists(path):
        return
    try:
        with _locked(stem, create=False) as journal, signals_held():
            if _is_intact(moves := _read(journal, folder)):
                _finish(moves, folder)
                journal.truncate(0)
                return
        problem = "its files have changed since; write it again"
    except OSError as error:
        if not (left := _stamp(path)) or not left[0]:  # finished by another, or never begun
            return
        problem = f"it cannot be finished here ({error.strerror}); read it once as its writer did"
    raise Error(f"{stem}: replacing this set of files was interrupted, and {problem} (see {path})")


def interrupted_in(folders: str) -> list[str]:
    """The stems of the sets that have a journal in the folders that a glob matches."""
    found = glob.glob(os.path.join(folders, f".*{_SUFFIX}"), recursive=True)
    parts = map(os.path.split, found)
    return [os.path.join(folder, name[1:].removesuffix(_SUFFIX)) for folder, name in parts]


def _begin(moves: list[_Move]) -> None:
    """Moves the old files aside, and puts the first new one in place."""
    first = moves[0] if moves and moves[0].change.new else None
    for move in moves:
        is_due = not move.change.new or os.path.exists(move.staged)
        if move is not first and is_due and os.path.lexists(move.place):
            in_use.replace(move.place, move.aside, name=move.place)
    if first and os.path.exists(first.staged):
        in_use.replace(first.staged, first.place, name=first.place)


def _finish(moves: list[_Move], folder: str) -> None:
    """Takes whichever steps are still to be taken."""
    _begin(moves)
    for move in moves:
        if os.path.exists(move.staged):
            in_use.replace(move.staged, move.place, name=move.place)
    if any(move.change.old for move in moves):
        for each in {os.path.dirname(os.path.join(folder, move.change.name)) for move in moves}:
            _sync(each)
    _sweep(moves)


def _sweep(moves: list[_Move]) -> None:
    for move in moves:
        for path in filter(os.path.lexists, (move.staged, move.aside)):
            in_use.remove(path)


def _is_intact(moves: list[_Move]) -> bool:
    """Whether every new file is there, and nobody has since written a file in the place of one."""
    return all(
        _stamp(place) in (None, change.old, change.new)
        and change.new in (_stamp(staged), _stamp(place))
        for change, place, staged, _ in moves
    )


def _stamp(path: str) -> list[int] | None:
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return None
    return [found.st_size, found.st_mtime_ns]


def _unfollowed(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _name_in(folder: str, path: str) -> str:
    return os.path.relpath(_unfollowed(path), os.path.realpath(folder))


def _is_below(folder: str, name: str) -> bool:
    """Whether `name` leads to a file in or below `folder`, through no link and no `..`."""
    parts = name.split(os.sep)
    is_plain = all(part.strip(".") for part in parts)
    return is_plain and _name_in(folder, os.path.join(folder, name)) == name


def _move(change: _Change, folder: str) -> _Move:
    # A symbolic link is written through, but is itself what is removed.
    place = (os.path.realpath if change.new else _unfollowed)(os.path.join(folder, change.name))
    return _Move(change, place, *(hidden_name(place, change.token, e) for e in ("tmp", "old")))


def _journal_of(stem: str) -> str:
    folder, name = os.path.split(stem)
    return os.path.join(folder, f".{name}{_SUFFIX}")


def _write(journal: BinaryIO, changes: list[_Change]) -> None:
    import json

    journal.seek(0)
    journal.truncate()
    write_all(journal, json.dumps([change._asdict() for change in changes]).encode())


def _read(journal: BinaryIO, folder: str) -> list[_Move]:
    """Nothing has moved unless the journal is whole. One that names another folder is not ours."""
    import json

    try:
        changes = [_Change(**line) for line in json.loads(journal.read())]
        if all(
            re.fullmatch("[0-9a-f]+", change.token) and _is_below(folder, change.name)
            for change in changes
        ):
            return [_move(change, folder) for change in changes]
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    return []


@contextlib.contextmanager
def _locked(stem: str, *, create: bool) -> Iterator[BinaryIO]:
    """The journal, which no other thread or process has. It is removed if it is left empty."""
    path = _journal_of(stem)
    flags = os.O_CREAT * create | getattr(os, "O_NOFOLLOW", 0)

    def opener(name: str, how: int) -> int:
        # Windows refuses to open a file while its last holder is removing it.
        return in_use.patiently(lambda: os.open(name, how | flags, 0o666))

    is_ours = False
    while not is_ours:
        journal = open(path, "r+b", buffering=0, opener=opener)  # noqa: SIM115
        try:
            try:
                _lock(journal)
            except OSError as error:
                # Some network drives have no locks, which must not keep a writer from writing.
                if not create or error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):
                    raise
            opened = os.fstat(journal.fileno())
            with contextlib.suppress(FileNotFoundError):  # its last holder removed it
                is_ours = os.path.samestat(opened, os.stat(path))
            if is_ours:
                # In a shared folder, a stranger's journal must not move this user's files.
                if opened.st_size and hasattr(os, "geteuid") and opened.st_uid != os.geteuid():
                    raise PermissionError(errno.EACCES, "another user began it", path)
                yield journal
        finally:
            with journal, contextlib.ExitStack() as stack, contextlib.suppress(OSError):
                stack.callback(_unlock, journal)
                if is_ours and not os.fstat(journal.fileno()).st_size:
                    if sys.platform == "win32":  # which removes no file that anyone has open
                        stack.close()
                        journal.close()
                    os.unlink(path)


def _lock(file: BinaryIO) -> None:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # Not `msvcrt.locking`, which looks once a second and gives up after ten.
        system = ctypes.WinDLL("kernel32", use_last_error=True)
        while not system.LockFile(ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno())), 0, 0, 1, 0):
            if (fault := ctypes.get_last_error()) != _ERROR_LOCK_VIOLATION:
                raise OSError(errno.ENOLCK, ctypes.FormatError(fault), file.name)
            time.sleep(0.01)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)


def _unlock(file: BinaryIO) -> None:
    """Closing is not enough: a forked child may have the file too, and Windows takes its time."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)  # the lock is on the first byte
            msvcrt.locking(file.fileno(), msvcrt.LK_UNLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_UN)


def _sync(folder: str) -> None:
    """Makes a folder's renames outlive a power cut, where the system can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder or ".", os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
