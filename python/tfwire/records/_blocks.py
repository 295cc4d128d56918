"""Cuts files into blocks of checked records, and decides what damage means."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypedDict

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.wording import count
from tfwire._files import foreign
from tfwire._io.compression import Stream
from tfwire._io.framings.tfrecord import HEADER, OVERHEAD, starts_record
from tfwire._io.sources import Source
from tfwire._runtime.backend import records
from tfwire.records._datasets import INFO, Shard, of_split

__all__ = [
    "CANDIDATE",
    "DEFAULTS",
    "MAX_FEATURES",
    "Block",
    "Cutter",
    "DamageWarning",
    "Options",
    "blocks",
    "blocks_by_file",
    "error_at",
]

MAX_FEATURES = 10_000
_CHUNK = 1 << 19
_MAX_WARNINGS = 10  # for one file; the rest are counted
# What could be a header: a length below 2**40 and a checksum, which are not all zeros.
CANDIDATE = re.compile(rb"(?!\0{12})(?=.{5}\0{3}.{4})", re.DOTALL)


class DamageWarning(UserWarning):
    """Part of a file was unreadable and was left out."""


class Options(TypedDict, total=False):
    """The keyword arguments of every function that reads records."""

    verify: bool
    """Check each payload's checksum (default True). Lengths are always checked."""
    skip_bad: bool
    """Warn of damage and go on from the next sound record, instead of raising."""
    shard: tuple[int, int] | None
    """`(i, n)` reads the i-th of n shares, which between them hold every record once."""
    split: str | None
    """The split to read, such as "train", from a folder of TensorFlow Datasets."""
    max_record_bytes: int
    """The longest record to accept (default 1 GiB)."""
    max_decompressed_bytes: int
    """The most that one compressed file may expand to (default 64 GiB)."""
    progress: Callable[[int], object] | None
    """Called with the number of bytes just read from a file."""


DEFAULTS: Options = {
    "verify": True,
    "skip_bad": False,
    "shard": None,
    "split": None,
    "max_record_bytes": 1 << 30,
    "max_decompressed_bytes": 64 << 30,
    "progress": None,
}


@dataclass(frozen=True, slots=True)
class Block:
    """Some records of one file, and where they came from."""

    source: Source
    compression: str | None
    data: bytes
    starts: memoryview  # of the records in `data`
    numbers: range  # of the records in the file
    base: int
    offsets: memoryview  # of the records in the file, less `base`

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice) -> "Block":
        return Block(
            self.source,
            self.compression,
            self.data,
            self.starts[rows],
            self.numbers[rows],
            self.base,
            self.offsets[rows],
        )

    @property
    def size(self) -> int:
        """The bytes that the block keeps in memory."""
        return len(self.data)

    def part(self) -> tuple[bytes, bytes]:
        """The records as the back end takes them."""
        return self.data, self.starts.tobytes()

    def payloads(self) -> list[bytes]:
        return records.payloads(*self.part())

    def holding(self, payloads: list[bytes]) -> "Block":
        """The same places in the file, with these payloads and no other data."""
        data = records.frame(payloads)
        starts = records.split(data, 0, False, len(data))[0]
        return replace(self, data=data, starts=memoryview(starts).cast("Q"))

    def error(self, row: int, problem: str) -> DecodeError:
        """An error whose text is the record's place followed by `problem`."""
        offset = self.base + self.offsets[row]
        return error_at(self.source, self.compression, self.numbers[row], offset, problem)


def error_at(
    source: Source, compression: str | None, number: int, offset: int, problem: str
) -> DecodeError:
    return DecodeError(f"{source.name}: {_place(number, offset, compression)} {problem}", offset)


def blocks(sources: Sequence[Source], options: Options, *, live: bool = False) -> Iterator[Block]:
    """The records of `sources`. A `live` file may end in a cut or zero-filled record."""
    return chain.from_iterable(blocks_by_file(sources, options, live=live))


def blocks_by_file(
    sources: Sequence[Source], options: Options, *, live: bool = False
) -> Iterator[Iterator[Block]]:
    """The shard's records in each of its files. A file is opened when its first block is due."""
    if unknown := options.keys() - DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    options = DEFAULTS | options
    index, shares = options["shard"] or (0, 1)
    if not 0 <= index < shares:
        raise ValueError(f"shard is {options['shard']}; it must be (i, n) with 0 <= i < n")
    sources = of_split(sources, options["split"])

    def share_of(turn: int, source: Source) -> Iterator[Block]:
        for block in _read(source, options, live):
            if share := block[(index - turn - block.numbers[0]) % shares :: shares]:
                yield share.holding(share.payloads())  # frees the other shares' records

    # Each share gets the same number of whole files, and the files left over are split record by
    # record. With 7 files and 3 shares, each gets 2 files and a third of the last.
    dealt = len(sources) - len(sources) % shares
    return chain(
        (_read(source, options, live) for source in sources[index:dealt:shares]),
        (share_of(turn, source) for turn, source in enumerate(sources[dealt:])),
    )


def _read(source: Source, options: Options, live: bool) -> Iterator[Block]:
    with source.open() as read:
        longest = min(options["max_record_bytes"], options["max_decompressed_bytes"])
        stream = Stream(read, options["progress"], longest)
        cutter = Cutter(source, stream, options, live)
        yield from cutter.blocks()
        if isinstance(source, Shard):
            cutter.expect(source.length)


def _place(number: int, offset: int, compression: str | None) -> str:
    return f"record {number} at byte {offset}{' of the decompressed data' if compression else ''}"


class Cutter:
    """The state of one pass over one file. If the file grows, `blocks` can be called again."""

    def __init__(self, source: Source, stream: Stream, options: Options, live: bool) -> None:
        self.source = source
        self.stream = stream
        self.options = options
        self.live = live
        self.data = b""
        self.base = 0  # the offset of `data` in the file
        self.at = 0  # the position in `data` of the next record
        self.number = 0  # of the next record; a damaged stretch counts as one
        self.faults = 0
        self.searched = 0  # the end of the last damaged record that was searched for headers

    def blocks(self) -> Iterator[Block]:
        verify = self.options["verify"]
        limit = min(self.options["max_record_bytes"], 1 << 62)
        while True:
            found, self.at, stop = records.split(self.data, self.at, verify, limit)
            if starts := memoryview(found).cast("Q"):
                numbers = range(self.number, self.number + len(starts))
                self.number = numbers.stop
                compression = self.stream.compression
                yield Block(self.source, compression, self.data, starts, numbers, self.base, starts)
            if stop == "limit":
                raise self._error(
                    f"{self._here()} claims {self._length():,} bytes, above the limit of "
                    f"{limit:,}" + advise("; raise {max_record_bytes} to read it")
                )
            if stop != "end":
                if not self._pass_damage(stop):
                    break
            elif not self._complete():
                self.report_cut()
                break
        if self.faults > _MAX_WARNINGS:
            self._warn(f"{self.faults - _MAX_WARNINGS:,} more damaged places were skipped")

    def expect(self, length: int) -> None:
        """Reports a file that ended after another number of records, unless damage explains it."""
        if self.number == length or self.faults:
            return
        problem = f"the shard holds {count(self.number, 'record')}, but {INFO} lists {length:,}"
        if not self.options["skip_bad"]:
            raise self._error(
                f"{problem}; copy it again"
                + advise(", or pass {skip_bad=True} to read it as it is")
            )
        self._warn(problem)

    def _length(self) -> int:
        return int.from_bytes(self.data[self.at : self.at + 8], "little")

    def _here(self) -> str:
        return _place(self.number, self.base + self.at, self.stream.compression)

    def _error(self, text: str) -> DecodeError:
        return DecodeError(f"{self.source.name}: {text}", self.base + self.at)

    def _warn(self, text: str) -> None:
        warnings.warn(f"{self.source.name}: {text}", DamageWarning, stacklevel=2)

    def _complete(self) -> bool:
        """Reads a fresh chunk, or just the rest of a record that the last one cut."""
        held = len(self.data) - self.at
        if not held:
            return self._fill(_CHUNK)
        return self._fill((HEADER if held < HEADER else OVERHEAD + self._length()) - held)

    def _fill(self, size: int) -> bool:
        """Drops what is before `at` and reads up to `size` bytes. False if there were none."""
        pieces = [self.data[self.at :]] if self.at < len(self.data) else []
        held = len(pieces)
        self.base += self.at
        end = self.base + len(self.data) - self.at
        limit = self.options["max_decompressed_bytes"]
        self.at = 0
        # Read in chunks, so that a damaged length cannot reserve more memory than the file holds.
        while size and (piece := self.stream.read(min(size, _CHUNK))):
            pieces.append(piece)
            size -= len(piece)
            end += len(piece)
            if self.stream.compression and end > limit:
                raise self._error(
                    f"the {self.stream.compression} stream expands past the limit of {limit:,} "
                    "bytes" + advise("; raise {max_decompressed_bytes} to read it")
                )
        self.data = b"".join(pieces)
        return len(pieces) > held

    def report_cut(self) -> None:
        if self.stream.fault:
            self._report(self._error(f"{self.stream.fault} in {self._here()}"), self.live)
        elif self.data:
            what = f"the file is truncated: it ends {len(self.data):,} bytes into {self._here()}"
            self._report(self._error(what), self.live)

    def _pass_damage(self, checksum: str) -> bool:
        """Reports a wrong checksum and moves past it. False if nothing readable follows."""
        here = self._here()
        error = self._error(f"{checksum} checksum mismatch in {here}")
        if checksum == "length" and not self.base + self.at:
            advice = "; to leave it out, name a pattern such as 'FOLDER/*.tfrecord*'"
            error = self._error(self._not_records() + (advice if self.source.listed else ""))
        size = HEADER if checksum == "length" else OVERHEAD + self._length()
        if self.live and not self.options["skip_bad"]:
            if not self._zeros_from(self.at + size - 1):
                self._report(error, False)
            self._warn(f"{here} is incomplete and only zeros follow; the rest was read")
            return False
        self._report(error, False)
        self.number += 1
        if checksum == "data" and self._ends_as_claimed(size):
            self.at += size
            return True
        self.at += 1
        return self._find_header()

    def _not_records(self) -> str:
        found = foreign.identify(self.data[: foreign.HEAD])
        if found and found != foreign.RECORDS:
            return f"the file is {found}"
        return (
            f"not a TFRecord file, or damaged from the start: the length checksum of "
            f"{self._here()} does not match (the data starts with {self.data[:24]!r})"
        )

    def _ends_as_claimed(self, size: int) -> bool:
        """False if a damaged record may be a cut one, with sound records in its place."""
        # Bytes before `searched` were already searched for records. Searching them again could take
        # quadratic time.
        if self.base + self.at < self.searched:
            return True
        if len(self.data) < self.at + size + HEADER:
            self._fill(HEADER)
        following = self.data[self.at + size : self.at + size + HEADER]
        if not following or starts_record(following):
            return True
        self.searched = self.base + self.at + size
        return False

    def _report(self, error: DecodeError, expected: bool) -> None:
        if not (expected or self.options["skip_bad"]):
            advice = advise("; pass {skip_bad=True} to read what is sound") if error.offset else ""
            raise DecodeError(f"{error}{advice}", error.offset)
        self.faults += 1
        if self.faults <= _MAX_WARNINGS:
            warnings.warn(f"{error}; it was skipped", DamageWarning, stacklevel=2)

    def _zeros_from(self, start: int) -> bool:
        while self.data.count(0, start) == len(self.data) - start:
            start, self.at = 0, len(self.data)
            if not self._fill(_CHUNK):
                return True
        return False

    def _find_header(self) -> bool:
        while True:
            for match in CANDIDATE.finditer(self.data, self.at):
                self.at = match.start()
                if starts_record(self.data[self.at : self.at + HEADER]):
                    return True
            self.at = max(self.at, len(self.data) - HEADER + 1)
            if not self._fill(_CHUNK):
                return False
