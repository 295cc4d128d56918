"""`tfwire records`: inspects, verifies and exports TFRecord files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice
from typing import Any, Unpack

import click

from tfwire import records
from tfwire._base.wording import count
from tfwire._io.arrow import to_pyarrow
from tfwire._io.own_input import refuse_own_input
from tfwire._io.parallel import thread_count
from tfwire._io.sources import Source, missing_shards, resolve, shard_names
from tfwire._tables.options import table_named
from tfwire._tables.parquet import need_pyarrow, write_parquet
from tfwire.cli import _data, _parquet, _typed
from tfwire.cli import _output as out
from tfwire.cli._options import json_option, limit_option
from tfwire.cli._rows import row_of, type_of
from tfwire.cli._types import type_options
from tfwire.messages import Format
from tfwire.messages._json import document_of
from tfwire.records._blocks import MAX_FEATURES, Block, DamageWarning, Options, blocks
from tfwire.records._datasets import of_split

__all__ = ["command", "is_log", "print_summary", "summarise"]

_EVENT = "tensorflow.Event"


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--count", "count_only", is_flag=True, help="Print only the number of records.")
@click.option(
    "--head", type=click.IntRange(0), metavar="N", help="Print the first N records as JSON lines."
)
@click.option("--verify", "check", is_flag=True, help="List every damaged place; exit 1 if any.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Export to this .parquet file or, with --type, .jsonl or .csv. "
    "Parquet is exported to TFRecords, and NAME@8 is eight shards.",
)
@click.option(
    "--feature",
    "--field",
    "names",
    metavar="NAME",
    multiple=True,
    help="Export only this. May be repeated.",
)
@click.option(
    "--text", metavar="NAME", multiple=True, help="Export this as strings. May be repeated."
)
@click.option(
    "--list", "lists", metavar="NAME", multiple=True, help="Export this as lists. May be repeated."
)
@click.option("--drop-unknown", is_flag=True, help="Export without the fields that --type lacks.")
@_typed.time_unit_option
@_typed.from_option(tables=False)
@click.option("--split", metavar="NAME", help="The split of a TensorFlow Datasets folder.")
@type_options
@_data.reading_options
@limit_option("--max-features", MAX_FEATURES, "The most distinct feature names.")
@json_option
def command(
    paths: tuple[str, ...],
    count_only: bool,
    head: int | None,
    check: bool,
    output: str | None,
    names: tuple[str, ...],
    text: tuple[str, ...],
    lists: tuple[str, ...],
    drop_unknown: bool,
    time_unit: str | None,
    format: Format,
    cls: Any,
    max_features: int,
    as_json: bool,
    **options: Unpack[Options],
) -> None:
    """Inspect, verify or export TFRecord files.

    PATH is a file, a glob, a folder of shards, or - for standard input. With no option, it prints
    the number of records and their features. With --type, a file may have any framing of
    `tfwire convert`. With --output, it may be Parquet.
    """
    if count_only + (head is not None) + check + (output is not None) > 1:
        raise click.UsageError("Choose one of --count, --head, --verify and --output.")
    if (names or text or lists) and output is None:
        what = "--list goes" if lists else "--feature and --text go"
        raise click.UsageError(f"{what} with --output.")
    if (drop_unknown or time_unit) and not (cls and output):
        option = "--drop-unknown" if drop_unknown else "--time-unit"
        raise click.UsageError(f"{option} goes with --type and --output.")
    if format != "auto" and not cls:
        raise click.UsageError("--from goes with --type.")
    sources = of_split(resolve(_data.inputs(paths)), options["split"])
    for target in (output, *shard_names(output or "")):
        refuse_own_input(target, _names(sources))
    for missing in () if check else missing_shards(sources):
        warnings.warn(missing, DamageWarning, stacklevel=1)
    if cls and (text or lists):
        option, what = ("--text", "text") if text else ("--list", "lists")
        raise click.UsageError(f"{option} is for Examples; the type says which fields are {what}.")
    if head is not None:
        if cls:
            rows: Iterator[object] = map(
                document_of, _typed.messages_in(sources, cls, options, format)
            )
        else:
            rows = map(row_of, records.read(sources, **options))
        for row in islice(rows, head):
            out.print_json(row, indent=None)
    elif count_only:
        print(_count(sources, cls, options, format))
    elif check:
        _verify(sources, cls, options, format, as_json)
    elif output is not None:
        if cls:
            given = {"fields": names, "drop_unknown": drop_unknown, "time_unit": time_unit}
            written, columns = _export_typed(sources, cls, format, output, options, given)
        elif _parquet.is_parquet(sources[0]):
            written, columns = _parquet.to_records(sources, names, output)
        else:
            written, columns = _export(sources, options, output, names, text, lists, max_features)
        if as_json:
            out.print_json({"records": written, "columns": columns})
        else:
            what = f"{count(written, 'record')} in {count(len(columns), 'column')}"
            out.line(f"{what}, written to {output}")
    elif cls:
        facts = {"kind": "Records", "type": cls.DESCRIPTOR.full_name, "files": len(sources)}
        facts |= {"records": _count(sources, cls, options, format), "compression": []}
        (out.print_json if as_json else print_summary)(facts)
    else:
        (out.print_json if as_json else print_summary)(summarise(sources, options, max_features))


def is_log(sources: list[Source]) -> bool:
    """Whether the first file has a log's name, or starts with an Event."""
    from tfwire.events._runs import is_log_name

    if is_log_name(os.path.basename(sources[0].name)):
        return True
    return type_of(next(records.read(sources), b"")) == _EVENT


def summarise(
    sources: list[Source], options: Options, max_features: int = MAX_FEATURES
) -> dict[str, Any]:
    """What the files hold, from one pass over them."""
    summary: dict[str, Any] = {"kind": "TFRecord", "files": len(sources)}
    compressions: dict[str | None, None] = {}

    def note(block: Block) -> Block:
        compressions[block.compression] = None
        return block

    with _data.reading(_names(sources), options) as watched:
        rest = map(note, blocks(sources, watched))
        first = list(islice(rest, 1))
        kind = type_of(first[0][:1].payloads()[0]) if first else None
        if kind in (None, _EVENT):
            summary |= {"type": kind, "records": sum(map(len, chain(first, rest)))}
        else:
            from tfwire.examples._read import schema_of

            schema = asdict(schema_of(chain(first, rest), thread_count(None), max_features))
            summary |= {key: value for key, value in schema.items() if not key.startswith("_")}
    return summary | {"compression": [name or "none" for name in compressions]}


def print_summary(summary: dict[str, Any]) -> None:
    """Prints the result of `summarise` for a person."""
    unknown = "unknown (not Examples or Events)" if summary["records"] else None
    out.fields(
        [
            ("Kind", summary["kind"]),
            ("Type", summary["type"] or unknown),
            ("Files", f"{summary['files']:,}"),
            ("Compression", ", ".join(summary["compression"]) or None),
            ("Records", f"{summary['records']:,}"),
        ]
    )
    for key, title, unit in (
        ("features", "Features", "values"),
        ("feature_lists", "Feature lists", "steps"),
    ):
        if features := summary.get(key):
            rows = [
                (name, info["kind"] or "unset", f"{info['present_in']:,}", _lengths(info))
                for name, info in features.items()
            ]
            out.heading(title)
            out.table(["name", "kind", "records", unit], rows, right=["records"], indent=2)


def _lengths(info: dict[str, Any]) -> str:
    return " to ".join(f"{length:,}" for length in sorted({info["min_len"], info["max_len"]}))


def _names(sources: list[Source]) -> list[str]:
    return [source.name for source in sources]


def _count(sources: list[Source], cls: Any, options: Options, format: Format) -> int:
    with _data.reading(_names(sources), options) as watched:
        if cls:
            return sum(1 for _ in _typed.messages_in(sources, cls, watched, format))
        return records.count(sources, **watched)


def _verify(
    sources: list[Source], cls: Any, options: Options, format: Format, as_json: bool
) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DamageWarning)
        sound = _count(sources, cls, options | {"skip_bad": True}, format)
    faults = missing_shards(sources) + [
        str(each.message).removesuffix("; it was skipped")
        for each in caught
        if each.category is DamageWarning
    ]
    if as_json:
        out.print_json({"files": len(sources), "records": sound, "faults": faults})
    else:
        for fault in faults:
            out.line(fault, colour="red")
        found = f"{count(sound, 'sound record')} in {count(len(sources), 'file')}"
        out.line(found if faults else f"{found}; no damage")
    if faults:
        raise click.exceptions.Exit(1)


def _export_typed(
    sources: list[Source], cls: Any, format: str, output: str, options: Options, flags: Any
) -> tuple[int, list[str]]:
    if not table_named(output):
        raise click.ClickException(f"{output}: the name must end in .jsonl, .csv or .parquet")
    with _data.reading(_names(sources), options, f"Writing {output}") as watched:
        given = {**watched, **flags, "split": None}
        return _typed.export(sources, output, cls, format, "auto", "auto", given)


def _export(
    sources: list[Source],
    options: Options,
    output: str,
    names: tuple[str, ...],
    text: tuple[str, ...],
    lists: tuple[str, ...],
    max_features: int,
) -> tuple[int, list[str]]:
    from tfwire import examples
    from tfwire.examples._specs import BYTES, columns_of

    if not output.lower().endswith(".parquet"):
        raise click.ClickException(
            f"{output}: the name must end in .parquet; .jsonl and .csv need --type"
        )
    need_pyarrow()
    with _data.reading(_names(sources), options, "Finding the features") as watched:
        schema = examples.infer_schema(sources, max_features=max_features, **watched)
    if not (specs := columns_of(schema, names or None)):
        raise click.ClickException("there is no feature to export")
    was_text, was_list = _parquet.noted_columns(sources)
    text += tuple(name for name in specs if name in was_text and specs[name]._kind == BYTES)
    lists += tuple(name for name in specs if name in was_list)
    with (
        _data.reading(_names(sources), options, f"Writing {output}") as watched,
        warnings.catch_warnings(action="ignore", category=DamageWarning),  # the scan gave them
    ):
        write_parquet(
            *to_pyarrow(examples.read(sources, specs, text=text, lists=lists, **watched)), output
        )
    return schema.records, list(specs)
