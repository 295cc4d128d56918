"""Turns Parquet into TFRecords, and keeps what is needed to turn them back.

An Example has no strings, and no scalars that differ from lists of one value. So the names of such
columns go in a hidden JSON file beside the records, with each file's size to tell if it is stale.
"""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

import click

import tfwire
from tfwire._base.wording import listing
from tfwire._files.foreign import PARQUET_MAGIC
from tfwire._io.own_input import refuse_own_input
from tfwire._io.sources import Source, shards_of_any_count
from tfwire._tables.parquet import need_pyarrow
from tfwire.records._writer import note_of, output_for

__all__ = ["is_parquet", "noted_columns", "to_records"]

_OTHER_SUFFIXES = (".parquet", ".csv", ".json", ".jsonl")


def is_parquet(source: Source) -> bool:
    if not (source.path and os.path.isfile(source.path)):
        return False
    with source.open() as read:
        return read(len(PARQUET_MAGIC)) == PARQUET_MAGIC


def to_records(sources: list[Source], names: Sequence[str], output: str) -> tuple[int, list[str]]:
    """Writes a record for each row. Returns their number and the columns."""
    if output.lower().endswith(_OTHER_SUFFIXES):
        raise click.ClickException(f"{output}: Parquet becomes TFRecords; name it as such")
    for replaced in shards_of_any_count(output):
        refuse_own_input(replaced, (source.name for source in sources))
    parquet = need_pyarrow()
    import pyarrow as pa

    def batches() -> Iterator[Any]:
        for source in sources:
            with reading(source), parquet.ParquetFile(source.path) as file:
                if absent := [name for name in names if name not in file.schema_arrow.names]:
                    raise click.ClickException(f"{source.name}: it has no column {listing(absent)}")
                for field in file.schema_arrow:
                    if not names or field.name in names:
                        types.setdefault(field.name, field.type)
                yield from file.iter_batches(4096, columns=list(dict.fromkeys(names)) or None)

    @contextlib.contextmanager
    def reading(source: Source) -> Iterator[None]:
        try:
            yield
        except pa.ArrowException as error:
            raise click.ClickException(f"{source.name}: {error}") from None

    def leaf(kind: Any) -> Any:
        return leaf(kind.value_type) if hasattr(kind, "value_type") else kind

    def note(sizes: dict[str, int]) -> bytes:
        strings = (pa.string(), pa.large_string(), pa.string_view())
        text = [name for name, kind in types.items() if leaf(kind) in strings]
        lists = [name for name, kind in types.items() if pa.types.is_nested(kind)]
        facts = {"text": text, "lists": lists, "sizes": sizes}
        return json.dumps(facts).encode() if text or lists else b""

    types: dict[str, Any] = {}
    target = output_for(output, "auto")
    target.note = note
    with target.guard():
        return tfwire.examples.write(cast(Any, target), batches()), list(types)


def noted_columns(sources: list[Source]) -> tuple[set[str], set[str]]:
    """The columns that were text, and those that were lists, in the tables behind every file."""
    notes: dict[Path, Any] = {}
    try:
        for source in sources:
            if (path := Path(note_of(source.name))) not in notes:
                notes[path] = json.loads(path.read_bytes())
            if notes[path]["sizes"][os.path.basename(source.name)] != os.path.getsize(source.name):
                return set(), set()
        text, lists = ([set(note[key]) for note in notes.values()] for key in ("text", "lists"))
        return set.intersection(*text), set.union(*lists)
    except (OSError, ValueError, LookupError, TypeError):
        return set(), set()
