"""Finds the layers of a file: a wrapping in text, then a compression, then a framing."""

import io
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._io.compression import Stream
from tfwire._io.framings.tfrecord import starts_record
from tfwire._io.streams import Rewound
from tfwire._io.wrapping import Unwrapped, wrappings_of
from tfwire.messages._formats import Format
from tfwire.messages._tell import AmbiguousError, Grade, Judge, Sample, Verdict

__all__ = ["Layers", "Tape", "Teller"]

_Read = Callable[[int], bytes]
# The sample grows from the first of these to the last for as long as it leaves doubt.
_SAMPLES = (1 << 16, 1 << 20, 1 << 24)
_TAPE = 1 << 26  # the most of a file that is kept for a sample
_LINES = 16


class Tape:
    """Keeps the start of a file, so that even a pipe can be read in several ways."""

    def __init__(self, read: _Read) -> None:
        self._read, self._kept = read, b""
        self._has_ended = False

    def trial(self) -> _Read:
        """A function that reads from the start, and keeps what it reads."""
        at = 0

        def read(size: int) -> bytes:
            nonlocal at
            if (lacking := min(at + size, _TAPE) - len(self._kept)) > 0 and not self._has_ended:
                more = self._read(wanted := max(lacking, _SAMPLES[0] + 1, len(self._kept) // 2))
                self._kept, self._has_ended = self._kept + more, len(more) < wanted
            data = self._kept[at : at + size]
            at += len(data)
            return data

        return read

    def final(self) -> _Read:
        """A function that reads all the file. No trial may follow."""
        kept, self._kept = self._kept, b""
        return io.BytesIO(kept).read if self._has_ended else Rewound(kept, self._read).read


@dataclass(frozen=True)
class Layers:
    wrapping: str | None
    compression: str | None
    verdict: Verdict
    sample: Sample
    fault: str | None = None  # of the compression


class Teller:
    """Tells the layers of one file. A framing other than "auto" is taken as it is named."""

    def __init__(
        self, name: str, path: str | None, tape: Tape, judge: Judge, format: Format, longest: int
    ) -> None:
        self._name, self._path, self._tape = name, path, tape
        self._judge, self._format, self._longest = judge, format, longest

    def layers(self, wrapped: bool) -> tuple[Format, Layers]:
        """The framing and the rest. Base64 and hex are tried only if `wrapped` is set."""
        head = self._tape.trial()(_SAMPLES[0]) if wrapped else b""
        wrappings = wrappings_of(head)
        for size in _SAMPLES:
            found = self._best(wrappings, head, size)
            if found.sample.is_whole or found.fault or not self._is_in_doubt(found):
                break
        if self._format != "auto":
            return self._format, found
        if found.verdict.formats and found.verdict.grade and not found.verdict.has_rivals:
            if found.wrapping and found.verdict.formats[0] == "message":
                self._refuse_lines(head, found.wrapping)
            return found.verdict.formats[0], found
        if found.fault:
            raise DecodeError(f"{self._name}: {found.fault}", len(found.sample.data))
        raise self._judge.refusal(self._name, found.sample, found.verdict)

    def _is_in_doubt(self, found: Layers) -> bool:
        verdict = found.verdict
        return self._format == "auto" and verdict.has_rivals and verdict.grade > Grade.NONE

    def _best(self, wrappings: list[str], head: bytes, size: int) -> Layers:
        plain = self._within(None, size, bool(wrappings))
        tried = []
        for wrapping in wrappings:
            try:
                tried.append(self._within(wrapping, size, True))
            except DecodeError:
                continue
        # Among equals the first wins. A message may be all digits and letters after its first tag,
        # which for field 1 is a line feed.
        tried.insert(0 if head.startswith(b"\n") else len(tried), plain)
        best = max(tried, key=lambda each: each.verdict.grade)
        return best if best.verdict.grade else plain

    def _reader(self, wrapping: str | None) -> _Read:
        read = self._tape.trial()
        return Unwrapped(self._name, read, wrapping).read if wrapping else read

    def _within(self, wrapping: str | None, size: int, has_rivals: bool) -> Layers:
        stream = Stream(self._reader(wrapping), None, self._longest)
        data = stream.read(size)
        is_whole = len(data) < size and not stream.fault
        sample = Sample(data, len(data) if is_whole else None)
        if not stream.compression:
            sample = self._sized(data, size, wrapping)
        elif stream.fault or (stream.compression == "snappy" and not starts_record(data)):
            # A length and a tag can look like any signature, but do not go on like one.
            raw = self._sized(self._reader(wrapping)(size), size, wrapping)
            plain = Layers(wrapping, None, self._judge.verdict(raw, self._format), raw)
            is_sure = len(data) >= 64 or starts_record(data)
            if plain.verdict.grade > Grade.VALID or not (
                is_sure or stream.compression in ("gzip", "zstd")
            ):
                return plain
        is_judged = self._format == "auto" or has_rivals
        verdict = self._judge.verdict(sample, self._format) if is_judged else Verdict(Grade.NONE)
        return Layers(wrapping, stream.compression, verdict, sample, stream.fault)

    def _sized(self, data: bytes, asked: int, wrapping: str | None) -> Sample:
        if len(data) < asked:
            return Sample(data, len(data))
        status = os.stat(self._path) if self._path and not wrapping else None
        return Sample(data, status.st_size if status and stat.S_ISREG(status.st_mode) else None)

    def _refuse_lines(self, head: bytes, wrapping: str) -> None:
        """Messages on lines of their own, decoded as one text, would merge into one message."""
        lines = [line for line in head.splitlines()[:_LINES] if line.strip()]
        if len(head) == _SAMPLES[0] and len(lines) > 2:
            lines.pop()  # it may be cut

        def is_message(line: bytes) -> bool:
            try:
                plain = Unwrapped("", io.BytesIO(line).read, wrapping).read(len(line))
            except DecodeError:
                return False
            return self._judge.is_message(plain)

        if len(lines) > 1 and all(map(is_message, lines)):
            error = AmbiguousError(
                f"{self._name}: the file could be one message in {wrapping}, or one on each line; "
                "put each line in a file of its own"
                + advise(", or pass {format='message'} to read them as one"),
                0,
            )
            error.candidates = ["message"]
            raise error
