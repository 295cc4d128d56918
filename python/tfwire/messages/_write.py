"""Writes batches of payloads in any framing."""

import os
from collections.abc import Iterable
from typing import Any

from tfwire._base.advice import renamed
from tfwire._base.errors import EncodeError
from tfwire._files.suffixes import JSON_LINES, plain_name, refuse_table
from tfwire._runtime.backend import records, varint
from tfwire.messages._formats import Format, check_format
from tfwire.messages._framings import grpc
from tfwire.messages._framings.prefixed import PREFIXES
from tfwire.records._writer import Compression, Output, Target, output_for

__all__ = ["format_for", "write_batches"]


def format_for(target: Target, format: Format) -> Format:
    """The framing to write, which for "auto" the name decides. A table's name is refused."""
    check_format(format)
    given = target if isinstance(target, str | os.PathLike) else getattr(target, "name", "")
    path = os.fsdecode(given) if isinstance(given, str | os.PathLike) else ""
    name = plain_name(path)
    if format == "auto" and name.endswith((*JSON_LINES, ".json")):
        format = "jsonl"
    elif format == "auto":
        format = "tfrecord" if ".tfrec" in name else "delimited"
    refuse_table(path, format == "jsonl")
    return format


def write_batches(
    target: Target,
    batches: Iterable[Any],
    cls: Any = None,
    *,
    format: Format = "auto",
    compression: Compression = "auto",
) -> int:
    """Returns the number of payloads. After a failure, a path is as it was.

    A batch is a list of bytes, or one of the extension's. Only JSON lines need `cls`, and they
    refuse a field that it lacks.
    """
    format = format_for(target, format)
    output, rows = (output_for if format == "tfrecord" else Output)(target, compression), 0
    with output.guard():
        for batch in batches:
            is_list = isinstance(batch, list)
            if (null := _first_null(batch) if is_list else batch._first_null()) is not None:
                error = EncodeError(f"row {rows + null} is null, and a file cannot hold that")
                error.row = rows + null
                raise error
            if format == "message" and rows + len(batch) > 1:
                raise EncodeError(_not_one("more"))
            if format in PREFIXES and not is_list:
                output.write(batch._prefixed(format))
            elif format == "jsonl":
                output.write(_lines(batch if is_list else batch._payloads(), cls, rows))
            else:
                output.write(_framed(batch if is_list else batch._payloads(), format))
            rows += len(batch)
        if format == "message" and not rows:
            raise EncodeError(_not_one("none"))
    output.commit()
    return rows


def _first_null(batch: list[Any]) -> int | None:
    return batch.index(None) if None in batch else None


def _lines(payloads: list[bytes], cls: Any, first_row: int) -> bytes:
    from tfwire.messages._json import lines_of

    if payloads and not cls:
        raise TypeError("JSON lines are made of messages, and bytes do not say their type")
    with renamed({"descriptor_pool": None}):
        return b"".join(lines_of(payloads, cls, first_row)) if payloads else b""


def _not_one(found: str) -> str:
    return f"the file is to hold one message, and there are {found}"


def _framed(payloads: list[bytes], format: Format) -> bytes:
    if format == "tfrecord":
        return records.frame(payloads)
    if format == "grpc":
        return grpc.join(payloads)
    return b"".join(payloads) if format == "message" else varint.join_prefixed(payloads, format)
