"""Records by number."""

import operator
import threading
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from itertools import groupby
from typing import SupportsIndex, Unpack, overload

from tfwire._base.errors import DecodeError, Error
from tfwire._io.sources import Source, Sources, resolve
from tfwire._runtime.backend import records
from tfwire.records._blocks import Options, blocks

__all__ = ["Indexed"]

# Threads that share a file object share its position, so their reads take turns. The lock is global
# because an instance must pickle and a lock cannot.
_FILE_OBJECTS = threading.Lock()


class Indexed(Sequence[bytes]):
    """The payloads of uncompressed files, as a sequence.

    It reads the files once to find the records, and keeps 8 bytes for each. Given paths, it holds
    no file open, so it can be pickled, or shared by threads and forked processes.
    """

    def __init__(self, paths: Sources, **options: Unpack[Options]) -> None:
        self._verify = options.get("verify", True)
        self._longest = 0
        self._offsets = array("Q")
        self._firsts: list[int] = []
        self._sources: list[Source] = []
        for block in blocks(resolve(paths), options):
            if block.compression:
                raise Error(
                    f"{block.source.name}: a {block.compression} file cannot be read by index; "
                    "decompress it, or read it in order"
                )
            if block.source not in self._sources[-1:]:
                self._firsts.append(len(self._offsets))
                self._sources.append(block.source)
            self._offsets.extend(map(block.base.__add__, block.offsets))
            self._longest = max(self._longest, len(block.data))

    def __len__(self) -> int:
        return len(self._offsets)

    @overload
    def __getitem__(self, index: SupportsIndex) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        return self.take([index])[0]

    def take(self, indices: Iterable[SupportsIndex]) -> list[bytes]:
        """The payloads at `indices`, in that order. Each file is opened once."""
        rows = list(map(self._row, indices))
        found: dict[int, bytes] = {}
        for after, group in groupby(sorted(set(rows)), lambda row: bisect_right(self._firsts, row)):
            source, wanted = self._sources[after - 1], list(group)
            end = self._firsts[after] if after < len(self._firsts) else len(self)
            pieces = source.pieces(self._span(row, end) for row in wanted)
            with nullcontext() if source.path else _FILE_OBJECTS, closing(pieces):
                for row, data in zip(wanted, pieces, strict=True):
                    found[row] = self._payload(source, row, data)
        return [found[row] for row in rows]

    def _row(self, index: SupportsIndex) -> int:
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise IndexError(f"there is no record {row}; the files hold {len(self):,}")
        return row % len(self)

    def _span(self, row: int, end: int) -> tuple[int, int]:
        """Where a record starts, and a size that is enough for it. Its file ends at row `end`."""
        start = self._offsets[row]
        gap = self._offsets[row + 1] - start if row + 1 < end else 0
        return start, min(gap, self._longest) if gap > 0 else self._longest

    def _payload(self, source: Source, row: int, data: bytes) -> bytes:
        if starts := records.split(data, 0, self._verify, self._longest)[0]:
            return records.payloads(data, starts[:8])[0]
        raise DecodeError(
            f"{source.name}: the record at byte {self._offsets[row]} is no longer sound; "
            "the file has changed since it was indexed",
            self._offsets[row],
        )
