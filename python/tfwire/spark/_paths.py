"""Finds files as Spark's own sources do."""

import contextlib
import fnmatch
import glob
import os
import posixpath
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pyarrow import fs

from tfwire._base.errors import Error
from tfwire._io.file_set import interrupted_in, settle
from tfwire._io.sources import without_shard

__all__ = ["File", "find_files", "is_hidden", "locate"]

# In a pattern: an escaped character, a set of characters, or any one character.
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^]\\])+\]|.", re.DOTALL)


@dataclass
class File:
    """A file that `tfwire.records` can open as often as it needs."""

    system: Any
    path: str
    size: int

    def __enter__(self) -> Any:
        self._open = self.system.open_input_file(self.path)
        return self._open

    def __exit__(self, *exception: object) -> None:
        vars(self).pop("_open").close()  # an open file cannot be sent to a task


def locate(path: str) -> tuple[Any, str]:
    """The file system and the path on it. As in Hadoop, `%`, `#` and `?` are parts of a name."""
    if not (uri := re.fullmatch(r"(\w[\w+.-]+):(?://([^/]*)|(?=/))(.*)", path, re.DOTALL)):
        return fs.LocalFileSystem(), os.path.abspath(path).replace(os.sep, "/")
    scheme, host, inner = uri.groups("")
    # pyarrow's settings for an object store. It refuses any that it does not know.
    settings = re.search(r"\?\w+=.*", inner) if re.fullmatch("s3|gc?s|abfss?", scheme) else None
    inner, query = (inner[: settings.start()], settings[0]) if settings else (inner, "")
    inner = posixpath.normpath("/" + inner.lstrip("/"))
    system, inner = fs.FileSystem.from_uri(f"{scheme}://{host}{quote(inner)}{query}")
    return system, inner.rstrip("/") or inner


def find_files(paths: list[str], recursive: bool | None, only: str) -> list[File]:
    """The files that Spark's own sources would read, except that they recurse only on request."""
    wanted = [_for_fnmatch(each) for each in _alternatives(only)]
    files = []
    for path in paths:
        system, pattern = locate(path)
        matches = {e.path: e for each in _alternatives(pattern) for e in _matches(system, each)}
        if not matches:
            raise FileNotFoundError(f"{path}: there is no such file or folder")
        for _, entry in sorted(matches.items()):
            guessed = is_hidden(entry) and not pattern.endswith(f"/{entry.base_name}")
            if entry.is_file:
                found = [] if guessed else [entry]
            else:
                # By default, do not recurse into a matched hidden folder, like `_temporary`.
                found = _listed(system, entry.path, not guessed if recursive is None else recursive)
            files += [
                File(system, file.path, file.size)
                for file in found
                if any(fnmatch.fnmatchcase(file.base_name, each) for each in wanted)
            ]
    for stem in {without_shard(file.path) for file in files if _is_local(file.system)}:
        settle(stem)  # raises for a set that `_entries` could not finish
    if recursive:  # only then does Spark read a file once, however many paths lead to it
        return list({(file.system.type_name, file.path): file for file in files}.values())
    return files


def is_hidden(entry: Any) -> bool:
    name: str = entry.base_name
    marked = name.startswith("_") and "=" not in name
    return marked or name.startswith(".") or name.endswith("._COPYING_")


def _is_local(system: Any) -> bool:
    return isinstance(system, fs.LocalFileSystem)


def _entries(system: Any, folder: str) -> list[Any]:
    """What a folder holds, once any rewrite of `NAME@N` that a kill cut off is finished."""
    for stem in interrupted_in(glob.escape(folder)) if _is_local(system) else ():
        with contextlib.suppress(Error):  # it matters only if the set is among the files to read
            settle(stem)
    return sorted(system.get_file_info(fs.FileSelector(folder)), key=lambda entry: entry.path)


def _listed(system: Any, folder: str, recursive: bool) -> list[Any]:
    """A folder's data files. Unless `recursive`: those in `day=1` folders if any, else its own."""
    own, below = [], []
    for entry in (entry for entry in _entries(system, folder) if not is_hidden(entry)):
        if entry.is_file:
            own.append(entry)
        elif entry.type == fs.FileType.Directory and (recursive or "=" in entry.base_name):
            below += _listed(system, entry.path, recursive)
    if recursive:
        return sorted(own + below, key=lambda entry: entry.path.split("/"))
    return below or own


def _matches(system: Any, pattern: str) -> list[Any]:
    """The files and folders that a pattern without braces matches."""
    if not any(token[0] in "*?[" for token in _TOKEN.findall(pattern)):
        path = re.sub(r"\\(.)", r"\1", pattern)
        if _is_local(system):
            settle(without_shard(path))
        entry = system.get_file_info(path)
        return [] if entry.type == fs.FileType.NotFound else [entry]
    parent, last = posixpath.split(pattern)
    name = _for_fnmatch(last)
    return [
        entry
        for folder in _matches(system, parent)
        if folder.type == fs.FileType.Directory
        for entry in _entries(system, folder.path)
        if fnmatch.fnmatchcase(entry.base_name, name)
    ]


def _alternatives(pattern: str) -> list[str]:
    """The patterns without braces that `{a,b}` and the like stand for."""
    outer = []
    done: list[str] = []
    current = [""]
    for token in _TOKEN.findall(pattern):
        if token == "{":
            outer.append((done, current))
            done, current = [], [""]
        elif token == "," and outer:
            done, current = done + current, [""]
        elif token == "}" and outer:
            ends = done + current
            done, starts = outer.pop()
            current = [start + end for start in starts for end in ends]
        elif token == "[":
            raise ValueError(f"{pattern}: a [ is not closed; write \\[ for the character")
        else:
            current = [start + token for start in current]
    if outer:
        raise ValueError(f"{pattern}: a {{ is not closed; write \\{{ for the character")
    return current


def _for_fnmatch(pattern: str) -> str:
    """Converts a Hadoop glob for `fnmatch`, which lacks backslash escapes and `[^a]`."""
    return "".join(
        glob.escape(token[-1]) if token[0] == "\\" else re.sub(r"^\[\^", "[!", token)
        for token in _TOKEN.findall(pattern)
    )
