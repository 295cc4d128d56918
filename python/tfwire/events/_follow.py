"""Gives scalars as a job writes them."""

import os
import struct
import time
import warnings
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple, Unpack

from tfwire.events._runs import logs_in, run_name
from tfwire.events._scalars import Collector
from tfwire.events._tail import Reading, Tail
from tfwire.records._blocks import DEFAULTS, Options, blocks

__all__ = ["Point", "follow"]

_NUMBERS = struct.Struct("qdd")


class Point(NamedTuple):
    """One row of `Scalars`."""

    run: str
    tag: str
    step: int
    wall_time: float
    value: float


def follow(
    logdir: str | os.PathLike[str],
    tags: str | Iterable[str] | None = None,
    *,
    interval: float = 1.0,
    timeout: float | None = None,
    **options: Unpack[Options],
) -> Iterator[Point]:
    """The scalars that a log or a tree of runs holds, and then each new one.

    It looks for new records, files and runs every `interval` seconds, and ends once no file has
    grown for `timeout` seconds, or never. `tags` is as in `scalars`. No point comes twice,
    though its file be renamed, replaced or copied within its run.
    """
    root, collector = os.fspath(logdir), Collector(tags)
    if options.get("shard") or options.get("split"):
        raise ValueError("shard and split do not apply to a log that is followed")
    blocks([], options)  # rejects bad options now
    settings = DEFAULTS | options
    if not os.path.exists(root):
        warnings.warn(f"{root}: it does not exist yet; waiting for it", stacklevel=2)

    def generate() -> Iterator[Point]:
        tails: dict[str, Tail] = {}
        given = _Given()
        grown = time.monotonic()
        while True:
            is_file = os.path.isfile(root)
            tails = {
                path: tails.get(path)
                or Tail(path, "." if is_file else run_name(path, root), settings, not is_file)
                for path in ([root] if is_file else list(logs_in(root)))
                if os.path.exists(path)  # a folder that moves during the search is listed twice
            }
            given.set_paths(tails)
            for tail in tails.values():
                before = tail.bytes_read
                for reading, block in tail.new_blocks():
                    collector.add(reading.run, block)
                    columns = (column.tolist() for column in collector.take())
                    for series, *numbers in zip(*columns, strict=True):
                        point = Point._make((*collector.names[series], *numbers))
                        if given.add(point, reading):
                            yield point
                if tail.bytes_read != before:
                    grown = time.monotonic()
            left = interval if timeout is None else grown + timeout - time.monotonic()
            if timeout is not None and left <= 0:
                return
            time.sleep(min(interval, left))

    return generate()


class _Given:
    """The points already yielded, kept as hashes of content, since a file may be renamed."""

    def __init__(self) -> None:
        self._first: dict[int | tuple[str, int], Reading] = {}
        self._shared: dict[Reading, list[int]] = {}  # the points that another run had first
        self._paths: Container[str] = ()

    def set_paths(self, paths: Container[str]) -> None:
        """Notes which logs exist. A lost one may have moved, so no run gives its points again."""
        self._paths = paths
        for reading in [each for each in self._shared if each.path not in paths]:
            self._first.update(dict.fromkeys(self._shared.pop(reading), reading))

    def add(self, point: Point, reading: Reading) -> bool:
        """Whether the point is new."""
        key = hash((point.tag, _NUMBERS.pack(*point[2:])))
        first = self._first.setdefault(key, reading)
        # Two runs may hold the same point. But if the first one's file is gone, it has moved here.
        if first.run != reading.run and first.path in self._paths:
            first = self._first.setdefault((reading.run, key), reading)
            if first is reading:
                self._shared.setdefault(reading, []).append(key)
        return first is reading
