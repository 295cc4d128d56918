"""Turns what a caller names (paths, globs, folders, file objects) into files to read."""

import copy
import errno
import glob
import io
import os
import re
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from pathlib import PurePath
from typing import IO, Any, TypeAlias

from tfwire._base.advice import advise
from tfwire._base.errors import Error
from tfwire._base.wording import listing
from tfwire._io.file_set import interrupted_in, settle
from tfwire._io.streams import can_seek, read_some

__all__ = [
    "Source",
    "Sources",
    "files_in_folder",
    "is_data",
    "missing_shards",
    "resolve",
    "shard_names",
    "shards_of_any_count",
    "without_shard",
]

_One: TypeAlias = str | os.PathLike[str] | IO[bytes] | io.IOBase | AbstractContextManager[Any]
Sources: TypeAlias = "_One | Source | Iterable[_One | Source]"

_SHARD = re.compile(r"(.*-)([0-9]{1,9})(-of-([0-9]{1,9})(?![0-9])[^/\\]*)", re.DOTALL)
_SHARD_SET = re.compile(r"(.*[^/\\])@([1-9][0-9]{0,4})(\.[^/\\@]*)?", re.DOTALL)


class Source:
    """One file, which can be read again unless it is a pipe.

    It is given as a path, as an open file, or as something that opens one in a `with` statement,
    as the items of `fsspec.open_files` do. `root` is the folder that the caller named to reach it,
    or else its own.
    """

    def __init__(self, given: Any, root: str | None = None) -> None:
        if isinstance(given, io.TextIOBase):
            raise TypeError("the file is open in text mode; open it with 'rb'")
        self.path = given if isinstance(given, str) else None
        names = (self.path, getattr(given, "path", None), getattr(given, "name", None))
        self.name = next((name for name in names if isinstance(name, str)), "<file>")
        self.listed = root is not None  # found in a folder, not named by the caller
        self.root = root or os.path.dirname(self.name)
        self._given = given
        self._borrowed = hasattr(given, "read")
        self._origin = given.tell() if self._borrowed and can_seek(given) else 0
        self._spent = False

    @contextmanager
    def open(self) -> Iterator[Callable[[int], bytes]]:
        """Gives a function that reads on from the start, and comes up short only at the end."""
        if self._spent:
            raise Error(
                f"{self.name}: a pipe can be read only once; save it to a file, "
                "or name every feature and its type so that no scan is needed"
            )
        with self._enter() as file:
            seekable = can_seek(file)
            self._spent = not seekable
            position = self._origin

            def read(size: int) -> bytes:
                nonlocal position
                # Two readers may share one file object, so each keeps its own place.
                if seekable and file.tell() != position:
                    file.seek(position)
                data = _read_fully(file, size)
                position += len(data)
                return data

            yield read

    def pieces(self, spans: Iterable[tuple[int, int]]) -> Generator[bytes, None, None]:
        """For each start and size, those bytes of a file that can seek, or fewer at its end."""
        with self._enter() as file:
            if not can_seek(file):
                raise Error(f"{self.name}: a pipe can be read only once; save it to a file")
            for start, size in spans:
                file.seek(self._origin + start)
                yield _read_fully(file, size)

    def _enter(self) -> AbstractContextManager[Any]:
        if self.path is not None:
            return open(self.path, "rb", buffering=0)
        if self._borrowed:
            return nullcontext(self._given)
        # Closing an fsspec OpenFile closes the file that it opened last, which may be another
        # reader's. So each reader gets its own copy.
        opener: AbstractContextManager[Any] = self._given
        return copy.copy(opener) if hasattr(opener, "fobjects") else opener


def is_data(name: str) -> bool:
    """Whether a folder's entry holds data, unlike `_SUCCESS`, `.part-0.crc` and the like."""
    return not name.startswith((".", "_"))


def files_in_folder(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.path for entry in entries if is_data(entry.name) and not entry.is_dir())


def resolve(paths: Sources, files_in: Callable[[str], list[str]] = files_in_folder) -> list[Source]:
    """The files that `paths` names, in order. `files_in` says what a folder stands for."""
    if isinstance(paths, Source):
        return [paths]
    if isinstance(paths, bytes | bytearray | memoryview):
        raise TypeError("expected a path or a file object; wrap data in io.BytesIO")
    if isinstance(paths, str | os.PathLike):
        pattern = os.fspath(paths)
        root = pattern if os.path.isdir(pattern) else None
        return [Source(path, root) for path in _expand(pattern, files_in)]
    if hasattr(paths, "read"):
        return [Source(paths)]
    if isinstance(paths, Iterable):
        items: Iterable[Any] = paths
        sources = [source for one in items for source in resolve(one, files_in)]
        if not sources:
            raise FileNotFoundError("the list of files is empty")
        return sources
    if hasattr(paths, "__enter__"):
        return [Source(paths)]
    raise TypeError(f"expected a path or a file object, not {type(paths).__name__}")


def missing_shards(sources: list[Source]) -> list[str]:
    """A sentence for each set of `NAME-00002-of-00004` files of which its folder lacks some.

    A file that was named alone is taken to be all that was wanted.
    """
    sets: dict[tuple[str, str, int], list[tuple[Source, str]]] = {}
    for source in sources:
        if source.path and (match := _SHARD.fullmatch(source.path)):
            sets.setdefault((match[1], match[3], int(match[4])), []).append((source, match[2]))
    found = []
    for (stem, suffix, total), members in sets.items():
        if len(members) == 1 and not members[0][0].listed:
            continue
        numbers = {int(digits) for _, digits in members}
        first = int(total in numbers and 0 not in numbers)  # some writers count from 1
        width = min(len(digits) for _, digits in members)
        others = (n for n in range(first, first + total) if n not in numbers)
        paths = (f"{stem}{number:0{width}}{suffix}" for number in others)
        if absent := list(islice((path for path in paths if not os.path.exists(path)), 6)):
            names = ", ".join(absent[:5]) + (" and more" if absent[5:] else "")
            found.append(f"{names}: missing from a set of {total:,} shards")
    return found


def shard_names(path: str) -> list[str]:
    """The files that `NAME@8` or `NAME@8.gz` stands for, and none for any other path."""
    if not (match := _SHARD_SET.fullmatch(path)):
        return []
    stem, total, suffix = match[1], int(match[2]), match[3] or ""
    return [f"{stem}-{number:05}-of-{total:05}{suffix}" for number in range(total)]


def shards_of_any_count(path: str) -> list[str]:
    """The files there are that `NAME@8` would stand for with some number in place of its 8."""
    if not (match := _SHARD_SET.fullmatch(path)):
        return []
    digits = "[0-9]" * 5
    return glob.glob(f"{glob.escape(match[1])}-{digits}-of-{digits}{glob.escape(match[3] or '')}")


def without_shard(path: str) -> str:
    """The path less any `-00002-of-00004`."""
    match = _SHARD.fullmatch(path)
    return match[1][:-1] + match[3].removeprefix(f"-of-{match[4]}") if match else path


def _expand(pattern: str, files_in: Callable[[str], list[str]]) -> list[str]:
    shards = shard_names(pattern)
    settle(without_shard(shards[0] if shards else pattern))
    if shards and not os.path.exists(pattern) and any(map(os.path.exists, shards)):
        if absent := [path for path in shards if not os.path.exists(path)]:
            reason = f"The set lacks {listing(absent)}"
            raise FileNotFoundError(errno.ENOENT, reason, pattern)
        return shards
    matches = [pattern] if os.path.exists(pattern) else _matches(pattern)

    def files_at(path: str) -> list[str]:
        if not os.path.isdir(path):
            return [path]
        # A wildcard does not lead into `_temporary`, where a failed job leaves its shards.
        guessed = set(PurePath(path).parts) - set(PurePath(pattern).parts)
        if not all(map(is_data, guessed)):
            return []
        for stem in interrupted_in(glob.escape(path)) if files_in is files_in_folder else ():
            settle(stem)
        return files_in(path)

    # `**` matches a folder as well as the files in it.
    files = dict.fromkeys(file for path in matches for file in files_at(path))
    below = _passed_over(pattern) if files_in is files_in_folder else ""
    if files:
        if below:
            warnings.warn(f"{pattern}: {below}", stacklevel=4)
        return list(files)
    if below:
        reason = f"The folder holds no files, and {below}"
    elif matches:
        reason = "The folder holds no files of this kind"
    elif "://" in pattern:
        reason = "A URL is not a path" + advise("; pass fsspec.open_files(url) instead")
    else:
        reason = "No file matches" if glob.escape(pattern) != pattern else os.strerror(errno.ENOENT)
    raise FileNotFoundError(errno.ENOENT, reason, pattern)


def _matches(pattern: str) -> list[str]:
    """What a glob matches. A set that cannot be settled is an error only if it is among that."""
    faults = {}
    for stem in interrupted_in(os.path.dirname(pattern)):
        try:
            settle(stem)
        except Error as error:
            faults[stem] = error
    matches = sorted(glob.glob(pattern, recursive=True))
    for stem in faults.keys() & map(without_shard, matches) if faults else ():
        raise faults[stem]
    return matches


def _passed_over(path: str) -> str:
    """Advice, if the path is a folder with folders in it."""
    if not os.path.isdir(path):
        return ""
    with os.scandir(path) as entries:
        names = sorted(entry.name for entry in entries if is_data(entry.name) and entry.is_dir())
    if not names:
        return ""
    everything = os.path.join(glob.escape(path), "**", "")
    return f"the folders in it are not read ({listing(names)}); {everything!r} includes them"


def _read_fully(file: Any, size: int) -> bytes:
    pieces = []
    while size and (piece := read_some(file, size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
