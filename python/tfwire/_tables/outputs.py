"""Writes payloads as a table, as a file of messages, or as one message."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias
from uuid import UUID

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError, EncodeError, Error
from tfwire._files.save import save
from tfwire._io.compression import compression_named
from tfwire._tables.documents import Documents
from tfwire._tables.options import Job
from tfwire._tables.parquet import need_pyarrow, write_parquet
from tfwire._tables.write_text import Row, write_csv_rows, write_json_lines
from tfwire.columns._arrow import native
from tfwire.columns._confluent import COLUMNS, expected_indexes, other_type, prefix
from tfwire.columns._convert import Decoder, gathered
from tfwire.columns._paths import fields_of
from tfwire.messages import write as write_messages
from tfwire.messages._fields import FILENAME
from tfwire.protobuf.message import Message
from tfwire.records._blocks import DamageWarning
from tfwire.records._writer import Output

__all__ = ["Files", "write"]

Files: TypeAlias = Iterable[tuple[str, Iterable[bytes]]]  # the name and payloads of each


def write(
    files: Files, target: Any, name: str, cls: Any, job: Job, compression: Any
) -> tuple[int, list[str]]:
    """Returns the number of rows or messages, and a table's columns."""
    if job.to == "parquet":
        return _parquet(files, target, name, cls, job, compression)
    if job.to in ("csv", "jsonl"):
        return _text(files, target, cls, job, compression)
    parsed = _parsed(files, cls, job)
    header = prefix(cls.DESCRIPTOR, job.schema_id)
    format: Any = job.to
    if not job.is_one:
        payloads = (header + payload for _, _, _, payload, _ in parsed)
        return write_messages(target, payloads, format=format, compression=compression), []
    first = [message for *_, message in islice(parsed, 2)]
    if len(first) != 1:
        cure = advise('; pass {to="delimited"} or {to="jsonl"}, or name a .jsonl, .csv or .parquet')
        found = "more than one" if first else "none"
        raise Error(f"{name}: this format holds one message, and the input has {found}{cure}")
    if header or compression != "auto":
        if job.to in ("text", "json"):
            raise Error(f"{name}: text and JSON take no header, and are compressed by a .gz name")
        payloads = (header + Message.SerializeToString(each, deterministic=True) for each in first)
        return write_messages(target, payloads, format="message", compression=compression), []
    format = None if format == "one" else format
    save(first[0], target, format=format, drop_unknown=job.decoding["unknown"] == "drop")
    return 1, []


def _parquet(
    files: Files, target: Any, name: str, cls: Any, job: Job, compression: Any
) -> tuple[int, list[str]]:
    decoder = Decoder(cls, job.decoding, portable=True, filename=job.filename)
    need_pyarrow()
    import pyarrow as pa

    codec = (compression_named(name) or "snappy") if compression == "auto" else compression
    if codec not in ("snappy", "gzip", "zstd", None):
        raise Error(f"{name}: Parquet is compressed inside, with gzip or zstd but not {codec}")
    rows = 0

    def batches() -> Iterator[Any]:
        nonlocal rows
        for file, payloads in files:
            for batch in _decoded(decoder, gathered(payloads), file):
                rows += len(batch)
                yield pa.record_batch(batch)

    schema = pa.record_batch(decoder.empty).schema
    write_parquet(schema, batches(), target, codec)
    return rows, schema.names


def _decoded(decoder: Decoder, batches: Iterator[Any], file: str) -> Iterator[Any]:
    """Starting threads takes longer than decoding a file of one batch."""
    first = list(islice(batches, 2))
    return decoder.batches(chain(first, batches), file, alone=len(first) < 2)


def _text(files: Files, target: Any, cls: Any, job: Job, compression: Any) -> tuple[int, list[str]]:
    documents = Documents(cls.DESCRIPTOR, job.decoding, "CSV" if job.to == "csv" else "JSON")
    has_headers = job.decoding["headers"]
    extras = [*COLUMNS * has_headers, *documents.parents, *[FILENAME] * job.filename]
    if job.filename and FILENAME in (documents.wanted or fields_of(documents.row_type)):
        raise ValueError(f"a field is named {FILENAME}, and so the file's name has no column")

    def rows() -> Iterator[Row]:
        for file, row, header, _, message in _parsed(files, cls, job):
            try:
                found = documents.of(message)
            except EncodeError as error:
                _refuse(EncodeError(f"{file}: row {row}: {error}"), job)
                continue
            added = _header_columns(header) if has_headers else {}
            if job.filename:
                added[FILENAME] = file.encode(errors="backslashreplace").decode()
            yield from ((parents | added, document) for parents, document in found)

    output = Output(target, compression)
    with output.guard():
        if job.to == "csv":
            written = write_csv_rows(output.write, rows(), documents, extras, cls.DESCRIPTOR)
        else:
            written = write_json_lines(output.write, rows(), documents, extras)
    output.commit()
    return written


def _parsed(files: Files, cls: Any, job: Job) -> Iterator[tuple[str, int, bytes, bytes, Any]]:
    """Each sound payload's file, row, Confluent header, remaining bytes and message."""
    expected = expected_indexes(cls.DESCRIPTOR, job.decoding["confluent"])
    depth = job.decoding["max_depth"]
    for file, payloads in files:
        for row, payload in enumerate(payloads):
            message = cls()
            try:
                start = _header_size(payload, cls, expected) if expected else 0
                Message.MergeFromString(message, body := payload[start:], max_depth=depth)
            except DecodeError as error:
                error.args, error.row = (f"{file}: row {row}: {error}",), row
                _refuse(error, job)
            else:
                yield file, row, payload[:start], body, message


def _refuse(error: Error, job: Job) -> None:
    if job.decoding["on_error"] == "raise":
        raise error
    warnings.warn(f"{error}; it was skipped", DamageWarning, stacklevel=1)


def _header_size(payload: bytes, cls: Any, expected: list[int]) -> int:
    if not (header := native().header(payload)):
        raise DecodeError("it does not start with Confluent's header", 0)
    if header[0] != expected:
        raise DecodeError(other_type(cls.DESCRIPTOR, expected, payload), 0)
    return int(header[1])


def _header_columns(header: bytes) -> dict[str, Any]:
    by_id, by_guid, indexes = COLUMNS
    found = {indexes: native().header(header)[0]}
    if header[0]:
        return {by_guid: str(UUID(bytes=header[1:17])), **found}
    return {by_id: int.from_bytes(header[1:5]), **found}
