"""The order in which a reader gives records, and a place in it that can be saved."""

import io
import operator
import os
import zlib
from collections.abc import Generator, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeAlias

from tfwire._base.errors import Error
from tfwire._io.sources import Source, Sources, resolve
from tfwire._io.streams import can_seek
from tfwire.records._blocks import Block, Options, blocks
from tfwire.records._datasets import of_split
from tfwire.records._shuffle import Loose, shuffled

__all__ = ["Order", "Rows"]

Rows: TypeAlias = Block | Loose
_VERSION = 2  # version 1 has neither "sizes" nor "verify"
_UNKNOWN = -1  # the "sizes" of files of which one is a pipe


class Order:
    """Which records are read, and in what order."""

    def __init__(
        self, paths: Sources, options: Options, shuffle: int | None, seed: int, epoch: int
    ) -> None:
        if shuffle is True:
            raise TypeError("shuffle is the number of records to hold, such as 10_000")
        numbers = {"shuffle": shuffle or 0, "seed": seed, "epoch": epoch}
        self._numbers = {name: operator.index(number) for name, number in numbers.items()}
        for name, number in self._numbers.items():
            if number < 0:
                raise ValueError(f"{name} is {number}; it must not be negative")
        self.sources = of_split(resolve(paths), options.get("split"))
        self._options = options
        blocks(self.sources, options)  # rejects bad options now
        # Local files are measured now, in case one is replaced while it is read. Measuring a remote
        # file means opening it, so that waits until a position is saved or loaded.
        self._early = {each: _size(each) for each in self.sources if each.path or each._borrowed}

    @cached_property
    def _sizes(self) -> int:
        sizes = [self._early[each] if each in self._early else _size(each) for each in self.sources]
        return _UNKNOWN if None in sizes else zlib.crc32(",".join(map(str, sizes)).encode())

    def records(self, start: int) -> Generator[Rows, None, None]:
        """The records after the first `start`, which are read but not decoded."""
        found: Iterator[Rows]
        if self._numbers["shuffle"]:
            found = shuffled(self.sources, self._options, *self._numbers.values())
        else:
            found = blocks(self.sources, self._options)
        left = start
        for rows in found:
            if left < len(rows):
                yield rows[left:] if left else rows
            left = max(left - len(rows), 0)
        if left:
            raise Error(f"the saved position is record {start:,}, past the end of the files")

    def state(self, position: int) -> dict[str, int]:
        index, shares = self._options.get("shard") or (0, 1)
        names = "/".join(os.path.basename(source.name) for source in self.sources)
        return {
            "version": _VERSION,
            "records": position,
            **self._numbers,
            "shard": int(index),
            "shards": int(shares),
            "files": zlib.crc32(os.fsencode(names)),
            "sizes": self._sizes,
            "verify": int(self._options.get("verify", True)),
        }

    def position_in(self, state: Mapping[str, Any]) -> int:
        """The position that `state` holds, if it was saved in this order."""
        position = state.get("records")
        version = state.get("version")
        if version not in (1, _VERSION) or not isinstance(position, int) or position < 0:
            raise ValueError("this is not a state that state_dict gave in this version of tfwire")
        own = self.state(position)
        del own["version"]
        if version == 1 or _UNKNOWN in (state.get("sizes"), own["sizes"]):
            del own["sizes"]
        # With skip_bad, `verify` decides whether a damaged record counts.
        if version == 1 or not self._options.get("skip_bad"):
            del own["verify"]
        for name, value in own.items():
            if (saved := state.get(name)) != value:
                what = {"files": "other files", "sizes": "files of another size"}.get(name)
                what = what or f"{name}={saved}, not {value}"
                raise ValueError(f"the state was saved by a reader with {what}")
        return position


def _size(source: Source) -> int | None:
    """A file's bytes. None for a pipe, or a file such as a `GzipFile` that must be read to tell."""
    if source.path:
        return os.path.getsize(source.path) if os.path.isfile(source.path) else None
    with source._enter() as file:
        if isinstance(size := getattr(file, "size", None), int):  # fsspec's files
            return size
        if not isinstance(file, io.BytesIO | io.FileIO | io.BufferedReader | io.BufferedRandom):
            return None
        if not can_seek(file):
            return None
        place, end = file.tell(), file.seek(0, os.SEEK_END)
        file.seek(place)
        return end
