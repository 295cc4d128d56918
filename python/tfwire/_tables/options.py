"""The options of `convert`, and the format that an output's name asks for."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, cast, get_args

from tfwire._io.compression import compression_named
from tfwire.columns import _options
from tfwire.columns._confluent import Written
from tfwire.columns._options import Decoding, Reading
from tfwire.messages import Format
from tfwire.records import _blocks
from tfwire.records._blocks import Options

__all__ = ["TABLES", "Converting", "From", "Job", "To", "suffix_of", "table_named"]

From: TypeAlias = Literal[Format, "csv", "parquet"]
To: TypeAlias = Literal[From, "binary", "text", "json"]

TABLES = ("parquet", "csv", "jsonl")
_SUFFIXES = {".parquet": "parquet", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


class Converting(Reading, total=False):
    """The keyword arguments of `convert`."""

    filename: bool
    """Add the column `_filename`."""
    drop_unknown: bool
    """Leave the fields that the schema lacks out of a table, text or JSON."""
    allow_unknown_field: bool
    """Skip the input's columns, or fields of text and JSON, that the schema lacks."""
    schema_id: Written
    """Put Confluent's header, with this id or GUID, before each message."""


class Job:
    """The checked options of one conversion. `to` is "one" if the target's name is to decide
    between binary, text and JSON.
    """

    def __init__(self, target: str, format: str, to: str, given: Converting) -> None:
        _check("format", format, get_args(From))
        _check("to", to, get_args(To))
        rest: dict[str, Any] = dict(given)
        self.format = format
        self.to = {"auto": _named(target), "message": "binary"}.get(to, to)
        self.is_one = self.to in ("one", "binary", "text", "json")
        self.filename: bool = rest.pop("filename", False)
        self.lenient: bool = rest.pop("allow_unknown_field", False)
        self.schema_id: Written = rest.pop("schema_id", None)
        self.reading = cast(
            Options, {name: rest.pop(name, value) for name, value in _blocks.DEFAULTS.items()}
        )
        if rest.pop("drop_unknown", False):
            rest["unknown"] = "drop"
        self.for_tables = any(map(given.get, _FOR_TABLES))
        if self.reading["skip_bad"]:
            rest.setdefault("on_error", "null")
        self.decoding = _options.checked(cast(Decoding, {"enums": "name", **rest}))


_FOR_TABLES = (
    "fields",
    "rows",
    "parents",
    "json",
    "defaults",
    "enums",
    "time_unit",
    "headers",
    "filename",
)


def suffix_of(name: str) -> str:
    """The suffix in lower case, or the one before that of a compression."""
    return os.path.splitext(os.path.splitext(name)[0] if compression_named(name) else name)[
        1
    ].lower()


def table_named(name: str) -> str | None:
    return _SUFFIXES.get(suffix_of(name))


def _named(target: str) -> str:
    if table := table_named(target):
        return table
    is_records = ".tfrec" in os.path.basename(target).lower()
    return "tfrecord" if is_records and suffix_of(target) not in (".json", ".pbtxt") else "one"


def _check(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(choices)}")
