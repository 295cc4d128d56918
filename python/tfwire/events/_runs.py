"""Finds event files, and names the run that each belongs to."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from tfwire._base.errors import Error
from tfwire._files import foreign
from tfwire._io.compression import Stream
from tfwire._io.framings.tfrecord import HEADER, starts_record
from tfwire._io.sources import Source, Sources, resolve
from tfwire.records._blocks import DEFAULTS, DamageWarning

__all__ = ["as_text", "is_log_name", "logs_in", "logs_of", "run_name", "runs", "runs_of"]

# Links that fork at each level give a small tree more paths than could ever be listed.
_MAX_PATHS_TO_A_FOLDER = 100
# rsync builds a new copy of NAME as `.NAME.Ab3xYz`, or in one of these folders.
_RSYNC_COPY = re.compile(r"\.(.+)\.[0-9A-Za-z]{6}", re.DOTALL)
_RSYNC_FOLDERS = (".~tmp~", ".rsync-partial")


def runs(path: Sources) -> dict[str, list[str]]:
    """The event files of each run. A run is a folder, named by its path from the root, `"."`."""
    files: dict[str, list[str]] = {}
    for source, run in runs_of(logs_of(path)).items():
        files.setdefault(run, []).append(source.name)
    return files


def runs_of(sources: list[Source]) -> dict[Source, str]:
    """The run of each event file."""
    try:
        root = os.path.commonpath([os.path.abspath(source.root) for source in sources])
    except ValueError:  # no folder holds logs that are on two drives
        root = None
    return {source: run_name(source.name, root) for source in sources}


def run_name(file: str, root: str | None) -> str:
    """The path of the file's folder from `root`, or with no root its whole path."""
    folder = os.path.abspath(os.path.dirname(file))
    if root is not None:
        folder = os.path.relpath(folder, root)
    return as_text(os.fsencode(folder.replace(os.sep, "/")))


def as_text(raw: bytes) -> str:
    """The name of a run or a tag, which need not be UTF-8."""
    return raw.decode(errors="backslashreplace")


def logs_of(path: Sources, skip_bad: bool = False) -> list[Source]:
    """The files that `path` names, where a folder stands for the logs at any depth in it.

    A file in a folder that is named like a log but is not one is skipped with a warning. There are
    two exceptions. If no real log is found, it is kept so that reading it raises the reason. With
    `skip_bad`, a log whose start is damaged is kept for its later records.
    """
    strays: dict[str, str] = {}

    def files_in(root: str) -> list[str]:
        os.scandir(root).close()  # the folder that was named must be readable
        files = list(logs_in(root, lambda error: _leave_out(error.filename, _unreadable(error))))
        strays.update((file, fault) for file in files if (fault := _fault(file, skip_bad)))
        return files

    sources = resolve(path, files_in)
    if not (logs := [source for source in sources if source.path not in strays]):
        return sources
    for file, fault in strays.items():
        _leave_out(file, fault)
    return logs


def logs_in(root: str, on_error: Callable[[OSError], None] = lambda error: None) -> Iterator[str]:
    """The event files at any depth, by name. A link to a folder is a run of its own."""
    visits = Counter[Hashable]()
    above: dict[Hashable, None] = {}  # the folders that lead to this one, from the root
    pending = [(root, 0)]
    while pending:
        folder, depth = pending.pop()
        while len(above) > depth:
            above.popitem()
        try:
            status = os.stat(folder)
            # Every inode number is zero on some network drives.
            identity = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)
            if identity in above:
                continue
            names = sorted(os.listdir(folder), key=os.fsencode)
        except OSError as error:
            on_error(error)
            continue
        above[identity] = None
        visits[identity] += 1
        if visits[identity] > _MAX_PATHS_TO_A_FOLDER:
            raise Error(
                f"{root}: links lead to {os.path.realpath(folder)} in more than "
                f"{_MAX_PATHS_TO_A_FOLDER} ways; name the folders of the runs instead"
            )
        paths = [os.path.join(folder, name) for name in names if name not in _RSYNC_FOLDERS]
        yield from filter(_is_log, paths)
        pending += ((path, depth + 1) for path in reversed(paths) if os.path.isdir(path))


def is_log_name(name: str) -> bool:
    """Whether TensorBoard would read a file of this name."""
    return "tfevents" in name and not name.endswith(".profile-empty")


def _is_log(path: str) -> bool:
    """False for pipes, broken links, and what other programs are known to leave beside a log."""
    folder, name = os.path.split(path)
    if not (is_log_name(name) and os.path.isfile(path)):
        return False
    if name.endswith(".gz") and os.path.isfile(path.removesuffix(".gz")):
        return False  # a copy, whose points would count twice
    if (copy := _RSYNC_COPY.fullmatch(name)) and os.path.isfile(os.path.join(folder, copy[1])):
        return False
    # macOS writes `._NAME`, Hadoop `.NAME.crc` and WSL `NAME:Zone.Identifier`.
    return not ((name.startswith(".") or name.endswith("Zone.Identifier")) and _fault(path))


def _fault(path: str, skip_bad: bool = False) -> str | None:
    """Why a file's first bytes are not those of a log, or None if they are or it is empty."""
    try:
        with open(path, "rb") as file:
            stream = Stream(file.read, None, DEFAULTS["max_record_bytes"])
            if starts_record(stream.read(HEADER)) or not file.tell():
                return None
            file.seek(0)
            head = file.read(foreign.HEAD)
    except OSError as error:
        return _unreadable(error)
    # Zeros are damage to a log, and not a file of another kind.
    if head.strip(b"\0") and (found := foreign.identify(head)):
        return f"the file is {found}"
    return None if skip_bad else "not an event file, or damaged from the start"


def _unreadable(error: OSError) -> str:
    return f"it cannot be read ({error.strerror})"


def _leave_out(path: str, fault: str) -> None:
    warnings.warn(f"{path}: {fault}; it was skipped", DamageWarning, stacklevel=1)
