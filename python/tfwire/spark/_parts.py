"""Splits a large uncompressed TFRecord file among tasks.

The format has no index. Long records are walked one by one, using their lengths. With short ones,
the cut is the first header past the target from which 4 MiB of headers are sound. If that header
was really inside a record, the task before it fails on a cut record, so no row is silently lost.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from tfwire._io.framings.tfrecord import HEADER, OVERHEAD, starts_record
from tfwire._runtime.backend import records
from tfwire.records._blocks import CANDIDATE
from tfwire.spark._paths import File

__all__ = ["split", "whole_file"]

_WINDOW = 4 << 20
_MOST_HOPS = 64


@dataclass
class _Part:
    """Some bytes of a file, which `tfwire.records` reads as a file."""

    file: File
    start: int
    end: int

    @property
    def name(self) -> str:
        return f"{self.file.path} from byte {self.start} (split_bytes=0 reads it whole)"

    def __enter__(self) -> Any:
        return self.file.__enter__().get_stream(self.start, self.end - self.start)

    def __exit__(self, *exception: object) -> None:
        self.file.__exit__()


def whole_file(part: Any) -> Any:
    """The file behind anything that `split` gave."""
    return part.file if isinstance(part, _Part) else part


def split(file: File, step: int) -> list[Any]:
    """The file, or its parts of about `step` bytes."""
    if not 0 < step < file.size:
        return [file]
    with file as opened:
        cuts = [cut for cut in _cuts(opened, file.size, step) if cut < file.size]
    return [_Part(file, *ends) for ends in pairwise([0, *cuts, file.size])] if cuts else [file]


def _cuts(file: Any, size: int, step: int) -> Iterator[int]:
    at = 0
    while (target := at + step) < size:
        can_probe = True
        while at < target:
            header = file.read_at(HEADER, at)
            if not starts_record(header):
                return  # compressed, or damaged: the reader will say
            length = OVERHEAD + int.from_bytes(header[:8], "little")
            at += length
            if can_probe and length * _MOST_HOPS < step and at < target:
                found = _first_header(file.read_at(_WINDOW, target), size - target)
                if found is not None:
                    at = target + found
                else:
                    can_probe = False
        yield at


def _first_header(window: bytes, left: int) -> int | None:
    at = 0
    while match := CANDIDATE.search(window, at):
        _, end, stop = records.split(window, match.start(), False, left)
        if stop == "end" and end > match.start() and (len(window) < left or end == left):
            return match.start()
        at = max(end, match.start() + 1)
    return None
