"""Writes a message in the encoding that a file's name asks for."""

from __future__ import annotations

import os
from typing import Literal, TypeAlias

from tfwire._base.advice import advise
from tfwire._base.errors import EncodeError, Error
from tfwire._files.kinds import family_of
from tfwire._files.suffixes import JSON_LINES, plain_name, refuse_table
from tfwire._io.atomic import AtomicFile
from tfwire._io.compression import compression_named, compressor
from tfwire._io.streams import Writable, chunks, require_writable, write_all
from tfwire.protobuf.message import Message

__all__ = ["Format", "save"]

Format: TypeAlias = Literal["binary", "text", "json"]

_TEXT_SUFFIXES = (".pbtxt", ".txtpb", ".textproto", ".prototxt", ".txt", ".config", ".conf")


def save(
    message: Message,
    target: str | os.PathLike[str] | Writable,
    *,
    format: Format | None = None,
    drop_unknown: bool = False,
) -> None:
    """Writes a message to a path or a binary file. A path is replaced whole or not at all.

    Unless `format` is given, the name decides: `.json` is JSON; `.pbtxt`, `.txtpb`, `.textproto`,
    `.prototxt`, `.txt`, `.config`, `.conf` and a file called `checkpoint` are text; any other is
    binary, but `.jsonl` is a line of JSON and a table's suffix is refused. A path with a further
    `.gz` or `.zst` is compressed. A SavedModel's folder stands for its file, and writing that file
    removes the model's `fingerprint.pb`.

    Text and JSON cannot hold fields that the schema lacks, so a message with any is refused unless
    `drop_unknown` is set.
    """
    if not isinstance(message, Message):
        advice = "tfwire.cast converts one of another runtime"
        if isinstance(target, Message):
            advice = "the message comes first, and then the target"
        raise TypeError(f"expected a tfwire message, not {type(message).__name__}; {advice}")
    if format not in (None, "binary", "text", "json"):
        raise ValueError(f"format must be 'binary', 'text' or 'json', not {format!r}")
    family = family_of(type(message).DESCRIPTOR)
    if not isinstance(target, str | os.PathLike):
        require_writable(target)
        name = str(getattr(target, "name", ""))
        write_all(target, _encode(message, name, format, drop_unknown))
        if family and os.path.isfile(name):
            family.before_replacing(name)
        return

    path = os.fspath(target)
    if family:
        path = family.target_file(path, type(message).DESCRIPTOR, format)
    try:
        data = _encode(message, path, format, drop_unknown)
    except Error as error:
        error.args = (f"{path}: {error}",)
        raise
    compression = compression_named(path)
    deflater = compressor(None if compression == "zlib" else compression)  # `load` has no zlib
    with AtomicFile(path) as file:
        for chunk in chunks(data):
            file.write(deflater.compress(chunk) if deflater else chunk)
        if deflater:
            file.write(deflater.flush())
        file.flush()  # so that a full disk leaves the fingerprint with the old model
        if family:
            family.before_replacing(path)


def _format_of(path: str) -> Format:
    name = plain_name(path)
    if name.endswith((".json", *JSON_LINES)):
        return "json"
    return "text" if name.endswith(_TEXT_SUFFIXES) or name == "checkpoint" else "binary"


def _encode(message: Message, path: str, format: Format | None, drop_unknown: bool) -> bytes:
    format = format or _format_of(path)
    refuse_table(path, format == "json")
    if format == "binary":
        return Message.SerializeToString(message, deterministic=True)

    from tfwire._files.unknown import first_unknown_field

    # The search also imports the built-in type of each Any, which the printers then spell out.
    if (place := first_unknown_field(message)) and not drop_unknown:
        raise EncodeError(
            f"{place} is not in the schema, and {'text' if format == 'text' else 'JSON'} cannot "
            "hold it; save as binary" + advise(", or pass {drop_unknown=True} to leave it out")
        )
    pool = type(message).DESCRIPTOR.file.pool
    if format == "text":
        from tfwire.protobuf import text_format

        return text_format.MessageToString(message, as_utf8=False, descriptor_pool=pool).encode()

    from tfwire.protobuf import json_format

    indent = None if plain_name(path).endswith(JSON_LINES) else 2
    try:
        return (
            json_format.MessageToJson(message, indent=indent, descriptor_pool=pool).encode() + b"\n"
        )
    except json_format.Error as error:
        raise EncodeError(f"{error}; text and binary can hold this message") from error
