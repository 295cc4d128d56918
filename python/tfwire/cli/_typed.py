"""Files of messages whose type the user has named."""

import json
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import click

import tfwire
from tfwire._files.load import RecordsError
from tfwire._files.unknown import first_unknown_field
from tfwire._io.atomic import AtomicFile
from tfwire._io.csv_file import Bare, Cell, write_csv
from tfwire._io.sources import Source
from tfwire._runtime.shared.json_forms import special_form
from tfwire.cli import _data
from tfwire.columns._convert import Decoder
from tfwire.columns._files import decoded
from tfwire.columns._options import Decoding
from tfwire.columns._paths import choice, field_named, fields_of, message_of
from tfwire.protobuf import json_format
from tfwire.records._blocks import DamageWarning, Options

__all__ = ["document_of", "export", "messages_in", "one_or_many"]

# Well-known types whose JSON may be a string that holds a number, such as "-3s" or "NaN".
_NUMBERS = ("Duration", "Int64Value", "UInt64Value", "DoubleValue", "FloatValue")


def messages_in(sources: Sequence[Source], cls: Any, options: Options) -> Iterator[Any]:
    """The messages of TFRecord or length-delimited files."""
    for source in sources:
        for row, payload in enumerate(tfwire.messages.payloads(source, cls, **options)):
            try:
                yield cls.FromString(payload)
            except tfwire.DecodeError as error:
                problem = f"{source.name}: row {row}: {error}"
                if not options.get("skip_bad"):
                    raise click.ClickException(problem) from error
                warnings.warn(f"{problem}; it was skipped", DamageWarning, stacklevel=1)


def one_or_many(path: str, cls: Any, allow_unknown_field: bool) -> Any:
    """The message in a file or, if it is a TFRecord file, an iterator over its messages."""
    try:
        return tfwire.load(path, cls, allow_unknown_field=allow_unknown_field)
    except RecordsError:
        return messages_in([Source(path)], cls, {})


def document_of(message: Any, *, defaults: bool = False) -> Any:
    pool = type(message).DESCRIPTOR.file.pool
    return json_format.MessageToDict(message, defaults, True, descriptor_pool=pool)


def export(
    sources: Sequence[Source],
    cls: Any,
    fields: Sequence[str],
    options: Options,
    output: str,
    drop_unknown: bool,
) -> tuple[int, list[str]]:
    """Writes the file that the suffix asks for. Returns the number of rows, and the columns."""
    suffix = output.lower().rpartition(".")[2]
    if suffix not in ("csv", "jsonl", "ndjson", "parquet"):
        raise click.ClickException(f"{output}: the name must end in .jsonl, .csv or .parquet")
    decoding: Decoding = {
        "enums": "name",
        "fields": fields or None,
        "on_error": "null" if options.get("skip_bad") else "raise",
        "unknown": "drop" if drop_unknown else "keep",
    }
    try:
        decoder = Decoder(cls, decoding, portable=True)
    except ValueError as error:
        raise click.ClickException(str(error)) from error
    wanted = choice(fields) if fields else None
    if suffix == "parquet":
        return _write_parquet(sources, decoder, options, output)
    names = list(wanted or fields_of(cls.DESCRIPTOR))

    def messages() -> Iterator[Any]:
        for source in sources:
            for row, message in enumerate(messages_in([source], cls, options)):
                if not (fields or drop_unknown) and (place := first_unknown_field(message)):
                    raise click.ClickException(
                        f"{source.name}: row {row}: {place} is not in the schema, and "
                        f"{'CSV' if suffix == 'csv' else 'JSON'} cannot hold it; "
                        "write .parquet, or pass --drop-unknown to leave it out"
                    )
                yield message

    documents = (
        _pruned(document_of(message, defaults=suffix == "csv"), cls.DESCRIPTOR, wanted)
        for message in messages()
    )
    if suffix == "csv":
        paths = dict(_flat(cls.DESCRIPTOR, wanted, ()))
        names = [".".join(path) or "value" for path in paths]
        cells = ([_cell(each, *column) for column in paths.items()] for each in documents)
        return write_csv(output, names, cells), names
    rows = 0
    with AtomicFile(output) as file:
        for document in documents:
            file.write(json.dumps(document).encode() + b"\n")
            rows += 1
    return rows, names


def _write_parquet(
    sources: Sequence[Source], decoder: Decoder, options: Options, output: str
) -> tuple[int, list[str]]:
    _data.need_pyarrow()
    import pyarrow as pa

    rows = 0

    def batches() -> Iterator[Any]:
        nonlocal rows
        for source in sources:
            for batch in decoded(source, decoder, "auto", options):
                rows += len(batch)
                yield pa.record_batch(batch)

    schema = pa.record_batch(decoder.empty).schema
    _data.write_parquet(schema, batches(), output)
    return rows, schema.names


def _pruned(value: Any, described: Any, wanted: Any) -> Any:
    """The JSON of a message with only the wanted fields. A type with its own form stays whole."""
    if wanted is None or special_form(described):
        return value
    kept = {}
    for name in (name for name in wanted if name in value):
        field, inner = field_named(described, name), wanted[name]
        of = message_of(field)
        if inner is None:
            kept[name] = value[name]
        elif not field.is_repeated:
            kept[name] = _pruned(value[name], of, inner)
        elif isinstance(value[name], list):
            kept[name] = [_pruned(item, of, inner) for item in value[name]]
        else:
            kept[name] = {key: _pruned(item, of, inner) for key, item in value[name].items()}
    return kept


def _flat(
    described: Any, wanted: Any, outer: tuple[Any, ...]
) -> Iterator[tuple[tuple[str, ...], bool]]:
    """The path of each column of a CSV, and whether it is of numbers."""
    fields = fields_of(described)
    if special_form(described) or described in outer or not fields or len(outer) > 50:
        yield (), described.full_name.removeprefix("google.protobuf.") in _NUMBERS
        return
    for name, inner in (wanted or dict.fromkeys(fields)).items():
        field = fields[name]
        if field.message_type and not field.is_repeated:
            below = _flat(field.message_type, inner, (*outer, described))
            yield from (((name, *path), is_number) for path, is_number in below)
        else:
            yield (name,), field.cpp_type not in (field.CPPTYPE_STRING, field.CPPTYPE_ENUM)


def _cell(value: Any, path: tuple[str, ...], is_number: bool) -> Cell:
    for name in path:
        value = value.get(name) if value else None
    if value is None or (isinstance(value, str) and not is_number):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return Bare(value if isinstance(value, str) else json.dumps(value))
