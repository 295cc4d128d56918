"""Finds event files, and names the run that each belongs to."""

import os
from collections.abc import Callable, Iterator

from tfwire.records._sources import Source, Sources, resolve

__all__ = ["as_text", "is_log_name", "logs_in", "logs_of", "runs", "runs_of"]


def runs(path: Sources) -> dict[str, list[str]]:
    """The event files of each run. A run is a folder, named by its path from the root, `"."`."""
    files: dict[str, list[str]] = {}
    for source, run in runs_of(path).items():
        files.setdefault(run, []).append(source.name)
    return files


def runs_of(path: Sources) -> dict[Source, str]:
    """The run of each event file."""
    sources = logs_of(path)
    root = os.path.commonpath([os.path.abspath(source.root) for source in sources])
    folders = (os.path.relpath(os.path.dirname(source.name) or ".", root) for source in sources)
    names = (as_text(os.fsencode(folder.replace(os.sep, "/"))) for folder in folders)
    return dict(zip(sources, names, strict=True))


def as_text(raw: bytes) -> str:
    """The name of a run or a tag, which need not be UTF-8."""
    return raw.decode(errors="backslashreplace")


def logs_of(path: Sources) -> list[Source]:
    """The files that `path` names, where a folder stands for the logs at any depth in it."""

    def fail(error: OSError) -> None:
        raise error

    return resolve(path, lambda root: list(logs_in(root, fail)))


def logs_in(root: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """The event files at any depth. Without `on_error`, an unreadable folder is passed over."""
    visited = set()
    for folder, children, names in os.walk(root, onerror=on_error, followlinks=True):
        # Runs are often linked into one folder, and a link may lead back up.
        real = os.path.realpath(folder)
        children[:] = [] if real in visited else sorted(children)
        if real not in visited:
            yield from (os.path.join(folder, name) for name in sorted(filter(is_log_name, names)))
        visited.add(real)


def is_log_name(name: str) -> bool:
    """Whether TensorBoard would read a file of this name."""
    return "tfevents" in name and not name.endswith(".profile-empty")
