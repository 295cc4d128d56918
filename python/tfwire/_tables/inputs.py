"""Gets payloads from a table, from a file of messages, or from one message in text or JSON."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError, EncodeError, Error
from tfwire._base.signatures import is_binary
from tfwire._files.foreign import PARQUET_MAGIC
from tfwire._files.load import load
from tfwire._io.compression import Stream
from tfwire._io.sources import Source
from tfwire._io.streams import Readable, Rewound
from tfwire._tables.options import TABLES, Job, suffix_of, table_named
from tfwire._tables.parquet import read_parquet
from tfwire._tables.read_csv import CsvReader, is_header
from tfwire.columns._encode import encoded
from tfwire.columns._files import header_size
from tfwire.messages._frames import loads
from tfwire.messages._open import AmbiguousError, Opened, opened
from tfwire.protobuf.message import Message
from tfwire.records._datasets import Shard

__all__ = ["loaded", "payloads_of"]

_HEAD = 1 << 16
# How text format and a JSON object start, which base64 and hex do not.
_DOCUMENT = re.compile(r'\s*(?:#|[\w.\[\]/]+\s*[:{<]|\{\s*["}])', re.ASCII)


def loaded(given: Any, cls: Any, job: Job) -> Any:
    return load(
        given,
        cls,
        allow_unknown_field=job.lenient,
        max_depth=job.decoding["max_depth"],
        max_decompressed_bytes=min(job.reading["max_decompressed_bytes"], 2**31),
    )


def payloads_of(source: Source, cls: Any, job: Job) -> Iterator[bytes]:
    """The content says what the file is; its name counts only where that leaves doubt."""
    with source.open() as read:
        head = read(_HEAD)
        file = Rewound(head, read, source.name)
        start, compression = _start(head)
        kind: str | None = job.format
        if kind == "auto":
            kind = _tell(source.name, head, start, cls.DESCRIPTOR)
        if kind == "document":
            yield Message.SerializePartialToString(loaded(file, cls, job))
        elif kind not in TABLES:
            yield from _framed(source, file, cls, job, is_text=not is_binary(start))
        elif job.reading["shard"]:
            raise Error(f"{source.name}: only TFRecord files are read in shards")
        elif kind == "parquet":
            with _naming(source.name):
                path = source.path if source.path and os.path.isfile(source.path) else None
                yield from _from_parquet(path or file, cls, job)
        elif kind == "jsonl":
            with _opened(Source(file), cls, "jsonl", job) as found:
                yield from found.payloads()
        else:
            reader = CsvReader(
                source.name,
                cls,
                lenient=job.lenient,
                skip_bad=job.reading["skip_bad"],
                max_depth=job.decoding["max_depth"],
                longest=job.reading["max_record_bytes"],
            )
            with _naming(source.name):
                yield from reader.payloads(_Plain(file, compression, job))


def _start(head: bytes) -> tuple[bytes, str | None]:
    """The first plain bytes, and the compression. Text such as `hb,id` can start as zlib does."""
    probe = Stream(io.BytesIO(head).read, None, 0)
    start = probe.read(_HEAD)
    is_compressed = start or probe.compression == "gzip"
    return (start, probe.compression) if is_compressed and is_binary(head) else (head, None)


def _tell(name: str, head: bytes, start: bytes, root: Any) -> str | None:
    """A table's format, "document" for one message in text or JSON, or None."""
    if head.startswith(PARQUET_MAGIC):
        return "parquet"
    text, named = start.decode("utf-8-sig", "replace"), table_named(name)
    first, *rest = re.split(r"[\r\n]", text, maxsplit=1)
    if named == "csv" and is_header(first, root):
        return "csv"
    if is_binary(start):
        return None
    line, _, more = text.lstrip().partition("\n")
    if line.startswith("{") and line.strip() != "{":
        if named or (more.strip() and _is_json(line)):
            return "jsonl"
        # One line reads the same either way, but more may follow one that outruns the sample.
        if len(start) == _HEAD and not more and line[1] == '"' and suffix_of(name) != ".json":
            return "jsonl"
    # A length and a tag can spell a short name and a line's end.
    if rest and len(first) > 2 and is_header(first, root):
        return "csv"
    if _DOCUMENT.match(text) and not (named == "csv" and text.lstrip()[0] != "{"):
        return "document"
    return named if named != "parquet" else None


def _is_json(line: str) -> bool:
    try:
        loads(line)
    except ValueError:
        return False
    return True


def _framed(
    source: Source, file: Readable, cls: Any, job: Job, *, is_text: bool
) -> Iterator[bytes]:
    """`load` has the last word on what may be one message: it takes text, and newer writers."""
    tape = _Tape(file, source.name)
    again = Shard(Source(tape), source.length) if isinstance(source, Shard) else Source(tape)
    header = header_size if job.decoding["confluent"] else None
    may_load = job.format == "auto" and not header
    with ExitStack() as stack:
        try:
            found = stack.enter_context(
                _opened(again, cls, job.format, job, wrapped=True, header=header)
            )
        except DecodeError as error:
            if isinstance(error, AmbiguousError) or not (may_load and (job.is_one or is_text)):
                raise
        else:
            is_loadable = not found.wrapping and found.compression in (None, "gzip")
            if not (may_load and job.is_one and found.format == "message" and is_loadable):
                tape.stop()
                yield from found.payloads()
                return
    yield Message.SerializePartialToString(loaded(tape.rewound(), cls, job))


def _opened(
    source: Source, cls: Any, format: Any, job: Job, **more: Any
) -> AbstractContextManager[Opened]:
    more |= {"allow_unknown_field": job.lenient, "max_depth": job.decoding["max_depth"]}
    return opened(source, cls, format, job.reading | {"split": None}, **more)


def _from_parquet(given: str | Readable, cls: Any, job: Job) -> Iterator[bytes]:
    tables = read_parquet(given, cls.DESCRIPTOR, job.lenient, job.reading["progress"])
    batches = encoded(tables, cls, job.decoding["threads"])
    for row, payload in enumerate(each for batch in batches for each in batch._payloads()):
        if payload is not None:
            yield payload
        elif not job.reading["skip_bad"]:
            cure = advise("; pass {skip_bad=True} to leave out such rows")
            raise EncodeError(f"row {row} is null, and so is no message{cure}")


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.args = (f"{name}: {error}",)
        raise


class _Tape:
    """Keeps what is read until `stop`, since a pipe cannot be opened twice."""

    def __init__(self, file: Readable, name: str) -> None:
        self.name, self._file = name, file
        self._kept: list[bytes] | None = []

    def read(self, size: int, /) -> bytes:
        data = self._file.read(size)
        if self._kept is not None:
            self._kept.append(data)
        return data

    def stop(self) -> None:
        self._kept = None

    def rewound(self) -> Rewound:
        kept, self._kept = self._kept or [], None
        return Rewound(b"".join(kept), self._file.read, self.name)


class _Plain:
    """A file's decompressed bytes, with an error for a fault or past the limit."""

    def __init__(self, file: Readable, compression: str | None, job: Job) -> None:
        progress: Callable[[int], object] | None = job.reading["progress"]
        self._stream = Stream(file.read, progress, 0, compression=compression)
        self._most, self._size = job.reading["max_decompressed_bytes"], 0

    def read(self, size: int, /) -> bytes:
        data = self._stream.read(size)
        self._size += len(data)
        if self._stream.fault and not data:
            raise DecodeError(self._stream.fault, self._size)
        if self._stream.compression and self._size > self._most:
            cure = advise("; raise {max_decompressed_bytes}")
            raise DecodeError(f"the file expands past {self._most:,} bytes{cure}", self._most)
        return data
