"""Tells a file's framing, by reading the same leading sample in each."""

import codecs
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.signatures import CONTROL, is_binary
from tfwire._files import foreign
from tfwire._files.fit import outline
from tfwire._files.kinds import describe
from tfwire._io.framings.tfrecord import starts_record
from tfwire._io.wrapping import wrappings_of
from tfwire._runtime.backend import messages, varint
from tfwire._runtime.shared import wire
from tfwire._runtime.shared.json_forms import special_form
from tfwire._runtime.shared.messages import ANY_DEPTH
from tfwire.messages._formats import FRAMINGS, Format
from tfwire.messages._framings import grpc
from tfwire.messages._framings.prefixed import PREFIXES
from tfwire.protobuf.descriptor import Descriptor
from tfwire.protobuf.empty_pb2 import Empty
from tfwire.protobuf.message import Message

__all__ = ["AmbiguousError", "Grade", "Judge", "Sample", "UntoldError", "Verdict"]

_PAYLOADS = 32  # how many are parsed for each framing
_FIELDS = 256  # how many are parsed of a payload that the sample cuts
_UNLIMITED = 1 << 62
# A big-endian length of this many bytes reads, in the framing, as an empty message and a length.
_WIDER = {"delimited": 2, "be32": 8}
_PAIRS = re.compile(rb"(?:(?:\0\0)*+\0\x01){2,}+(?:\0\0)*+")  # a zero for each empty message


class UntoldError(DecodeError):
    """No framing fits the file."""


class AmbiguousError(DecodeError):
    """Several framings fit the file, and would give different messages."""

    candidates: Sequence[Format] = ()


class Grade(IntEnum):
    """How well a payload fits the type, or a framing the file."""

    NONE = 0
    DAMAGED = 1  # a framing that fits for the most part
    VALID = 2  # it parses, but no field is known
    KNOWN = 3  # some fields are known
    CLEAN = 4  # all are


@dataclass(frozen=True)
class Sample:
    """The plain start of a file. `size` is that of all of it, if that is known."""

    data: bytes
    size: int | None

    @property
    def is_whole(self) -> bool:
        return self.size == len(self.data)


@dataclass
class _Cut:
    """The sample, as one framing cuts it."""

    format: Format
    payloads: list[bytes]
    tail: bytes = b""  # the start of a payload that the sample ends in
    tail_size: int = 0  # what its length claims
    accounts: bool = True  # for every byte, as far as the sample shows
    rest: bytes = b""  # all that follows the whole payloads
    is_marked: bool = False  # by what only this framing has

    def gives_the_same(self, other: "_Cut") -> bool:
        return self.payloads == other.payloads and self.tail_size == other.tail_size

    def wider_lengths(self, is_whole: bool) -> int:
        """The bytes in a wider length that would give the same messages less the empty, or 0."""
        pattern = bytes(map(bool, self.payloads))
        fits = _PAIRS.fullmatch(pattern if is_whole else pattern.rstrip(b"\0"))
        return _WIDER.get(self.format, 0) if fits else 0

    @cached_property
    def filled(self) -> list[bytes]:
        return list(filter(None, self.payloads))


@dataclass(frozen=True)
class Verdict:
    """The framings that fit best. More than one would give different messages."""

    grade: Grade
    formats: Sequence[Format] = ()
    wider_lengths: int = 0  # the bytes in the lengths of a framing that fits too, but is not read

    @property
    def has_rivals(self) -> bool:
        return len(self.formats) > 1 or bool(self.wider_lengths)


class Judge:
    """Judges samples against a type or, with none, against the wire format alone.

    `header` gives the size of what comes before the message in a payload. In a `captured` file, one
    short gRPC frame is taken for that, though it is also four empty delimited messages and a fifth.
    """

    def __init__(
        self, root: Descriptor | None, header: Callable[[bytes], int] | None, captured: bool
    ) -> None:
        self._root, self._header, self._captured = root, header, captured
        self._class = (root or Empty.DESCRIPTOR)._concrete_class

    def verdict(self, sample: Sample, named: Format = "auto") -> Verdict:
        """With a `named` framing, only that one is judged."""
        data = sample.data
        if not data:
            return Verdict(Grade.VALID if sample.is_whole else Grade.NONE, ["delimited"])
        if starts_record(data):
            return Verdict(Grade.CLEAN, ["tfrecord"])
        cuts = [cut for cut in _cuts(sample, named) if cut]
        if marked := [cut.format for cut in cuts if cut.is_marked]:
            return Verdict(Grade.CLEAN, marked)
        fits = [(self._grade(cut), cut) for cut in cuts if cut.accounts]
        if named in ("auto", "jsonl") and self._is_json_line(sample):
            fits.append((Grade.CLEAN, _Cut("jsonl", [])))
        best = max((grade for grade, _ in fits), default=Grade.NONE)
        if named == "auto" and not data.strip(b"\0"):
            # Empty messages, or a download that never came.
            return Verdict(Grade.NONE, [cut.format for grade, cut in fits if grade])
        if named == "auto" and best < Grade.CLEAN and _foreign(data):
            return Verdict(Grade.NONE)
        if best > Grade.DAMAGED:
            formats = self._distinct([cut for grade, cut in fits if grade == best], cuts)
            if formats == ["message"] and best < Grade.CLEAN and self._root:
                formats += self._truncated(data, cuts)
            wider = (cut.wider_lengths(sample.is_whole) for cut in cuts if [cut.format] == formats)
            return Verdict(best, formats, next(wider, 0))
        # Reading a damaged file reports the damage, and its place.
        if damaged := [cut for cut in cuts if self._good_bytes(cut)]:
            chosen = max(damaged, key=lambda cut: (self._good_bytes(cut), -len(cut.payloads)))
            return Verdict(Grade.DAMAGED, [chosen.format])
        return Verdict(Grade.NONE)

    def refusal(self, name: str, sample: Sample, verdict: Verdict) -> DecodeError:
        """The error for a verdict that does not name just one framing."""
        if not verdict.formats:
            return UntoldError(f"{name}: {self._appearance(sample)}", 0)
        kinds = " or ".join(FRAMINGS[each] for each in verdict.formats)
        choices = " or ".join(filter(None, (advise("{format}", format=f) for f in verdict.formats)))
        advice = f"; pass {choices}" if choices else ""
        problem = f"could be {kinds}"
        if verdict.wider_lengths:
            problem = (
                f"could be messages after {verdict.wider_lengths}-byte lengths, which tfwire does "
                f"not read, or {kinds} with an empty one before each"
            )
            advice += " for the latter" if advice else ""
        if not verdict.grade:
            problem = "starts with nothing but zero bytes, so is damaged or of empty messages"
        error = AmbiguousError(f"{name}: the file {problem}{advice}", 0)
        error.candidates = verdict.formats
        return error

    def is_message(self, payload: bytes) -> bool:
        return self._payload(payload) >= (Grade.KNOWN if self._root else Grade.VALID)

    def _appearance(self, sample: Sample) -> str:
        data = sample.data
        if found := _foreign(data):
            advice = advise("; if it only starts like one, name its framing with {format}")
            return f"the file is {found}{advice}"
        if not is_binary(data):
            problem = f"the file is text that starts {data[:30]!r}, and not JSON lines"
            if self._captured or not wrappings_of(data):
                return problem
            return problem + advise("; if it is base64 or hex, tfwire.convert decodes it")
        kind = describe(self._root) if self._root else "a message"
        for cut in reversed(_cuts(sample, "auto")):  # fixed lengths can pass for varints
            if cut and cut.accounts and cut.format != "message" and cut.filled:
                advice = advise("; to read it so all the same, pass {format}", format=cut.format)
                return f"the file looks like {FRAMINGS[cut.format]}, but not each is {kind}{advice}"
        return (
            f"the file, which starts {data[:12].hex(' ')}, is not {kind} nor a run of them in any "
            "known framing; it is damaged, or of another type"
        )

    def _distinct(self, fits: list[_Cut], cuts: list[_Cut]) -> list[Format]:
        """The framings of `fits`, less those that repeat or misread another."""
        kept: list[_Cut] = []
        for cut in fits:
            if not any(cut.gives_the_same(each) for each in kept):
                kept.append(cut)
        formats = [cut.format for cut in kept]
        # As varints, the zeros of 00 00 00 05 are three empty messages. A file with just so many
        # before each of several messages has fixed lengths, even if it is cut among the zeros.
        for varints in (cut for cut in kept if cut.format == "delimited" and cut.filled):
            for fixed in (cut for cut in cuts if cut.format in ("be32", "grpc")):
                if fixed.filled == varints.filled:
                    is_sure = len(fixed.filled) > 1 or (self._captured and fixed.format == "grpc")
                    if is_sure and (fixed.accounts or not any(fixed.rest)):
                        return [fixed.format]
                    if not any(fixed.rest) and fixed.format not in formats:
                        formats.append(fixed.format)
        return formats

    def _truncated(self, data: bytes, cuts: list[_Cut]) -> list[Format]:
        """The framings that explain an unknown first field as the length of a cut message."""
        _, _, _, end = next(outline(data), (0, 0, 0, 0))
        if self._header or self._start(data[:end], _UNLIMITED) == Grade.CLEAN:
            return []
        return [
            cut.format
            for cut in cuts
            if not (cut.accounts or cut.payloads)
            and (self._start(cut.tail, cut.tail_size) or Grade.NONE) >= Grade.KNOWN
        ]

    def _grade(self, cut: _Cut) -> Grade:
        """The grade of a framing that accounts for the bytes."""
        grades = []
        for payload in islice(cut.filled, _PAYLOADS):
            grades.append(self._payload(payload))
            if not grades[-1]:
                return Grade.NONE
        if cut.tail and (last := self._start(cut.tail, cut.tail_size)) is not None:
            grades.append(last)
        if not grades or not min(grades):
            return Grade.NONE if grades or not cut.payloads else Grade.VALID
        return Grade.CLEAN if min(grades) == Grade.CLEAN else min(max(grades), Grade.KNOWN)

    def _good_bytes(self, cut: _Cut) -> int:
        """The bytes in payloads of the type, or 0 if they are no more than the others."""
        least = Grade.KNOWN if self._root else Grade.VALID
        judged = [(self._payload(each), len(each)) for each in islice(cut.filled, _PAYLOADS)]
        if cut.format == "message":
            (whole,) = cut.payloads or [cut.tail]
            is_cut = self._start(whole, _UNLIMITED) == (Grade.CLEAN if self._root else least)
            return len(whole) if is_cut and is_binary(whole) else 0
        good = [size for grade, size in judged if grade >= least]
        if not good or 2 * len(good) < len(judged):
            return 0
        return sum(map(len, cut.filled)) * len(good) // len(judged) + len(cut.tail)

    def _payload(self, payload: bytes) -> Grade:
        return self._parsed(payload[self._header(payload) :] if self._header else payload)

    def _parsed(self, data: bytes) -> Grade:
        message: Any = self._class()
        try:
            Message.MergeFromString(message, data, max_depth=ANY_DEPTH)
        except DecodeError:
            return Grade.NONE
        if not (unknown := len(messages.unknown_bytes(message))):
            return Grade.CLEAN
        return Grade.KNOWN if unknown < len(data) and Message.ListFields(message) else Grade.VALID

    def _start(self, data: bytes, size: int) -> Grade | None:
        """The grade of the start of a payload of `size` bytes. None if too little is there."""
        first = end = self._header(data) if self._header else 0
        grades = []
        try:
            for _ in range(_FIELDS):
                number, kind, start, stop = wire.read_span(data, end, len(data))
                if kind == wire.START_GROUP:
                    stop = wire.read_value(data, start, len(data), number, kind, len(data))[1]
                if stop > size or kind == wire.END_GROUP:
                    return Grade.NONE
                if stop > len(data):  # judge the field by its tag, with a value of zeros
                    zeros = bytes(wire.FIXED_WIDTHS.get(kind, 1))
                    grades.append(self._parsed(varint.encode(number << 3 | kind) + zeros))
                    break
                end = stop
        except wire.Short:
            pass
        except wire.WireFault:
            return Grade.NONE
        if end > first:
            grades.append(self._parsed(data[first:end]))
        if len(set(grades)) > 1:
            return Grade.KNOWN if min(grades) else Grade.NONE
        return grades[0] if grades else None

    def _is_json_line(self, sample: Sample) -> bool:
        text = sample.data.removeprefix(codecs.BOM_UTF8).lstrip()
        if not text.startswith(b"{") and not (self._root and special_form(self._root)):
            return not text and sample.is_whole and len(sample.data) < 6
        line, ending, _ = text.partition(b"\n")
        if CONTROL.search(text):
            return False
        if not (ending or sample.is_whole):
            return True
        with suppress(ValueError, RecursionError):
            json.loads(line.decode(), parse_int=str)
            return True
        return False


def _foreign(data: bytes) -> str | None:
    return foreign.identify(data[: foreign.HEAD])


def _cuts(sample: Sample, named: Format) -> list[_Cut | None]:
    return [_cut(sample, each) for each in FRAMINGS if named in ("auto", each)]


def _cut(sample: Sample, format: Format) -> _Cut | None:
    data, flags = sample.data, list[int]()
    if format == "message":
        if sample.is_whole:
            return _Cut(format, [data])
        return _Cut(format, [], data, sample.size or _UNLIMITED)
    if format == "grpc":
        flags, payloads, end, claimed = grpc.split(data, _UNLIMITED)
        start = end + grpc.HEADER.size
    elif format in PREFIXES:
        payloads, end, claimed = varint.split_prefixed(data, format, _UNLIMITED)
        start = varint.decode(data, end)[1] if claimed and format == "delimited" else end + 4
    else:
        return None
    accounts = end == len(data) or not (
        sample.is_whole
        or claimed is None
        or claimed > wire.MAX_LENGTH
        or start + claimed > (sample.size or _UNLIMITED)
    )
    tail = data[start:] if claimed else b""
    frames = zip([*flags, *data[end : end + 1]], [*payloads, tail], strict=False)
    is_marked = format == "grpc" and grpc.is_marked(frames)
    return _Cut(format, payloads, tail, claimed or 0, accounts, data[end:], is_marked)
