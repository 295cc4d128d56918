"""Messages of any type as Arrow's columns, and back, with no Python object for a field.

    table = pyarrow.table(tfwire.columns.decode(payloads, Trade))
    payloads = pyarrow.chunked_array(tfwire.columns.encode(table, Trade))

`cls` is a message class or a descriptor, tfwire's or google's. This needs the Rust extension.
"""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

from tfwire._base.errors import EncodeError
from tfwire._base.module_names import publish as _publish
from tfwire._io.sources import Sources, resolve
from tfwire._runtime.backend import records as _records
from tfwire.columns import _arrow, _convert, _files
from tfwire.columns._arrow import Payloads, Schema, Table
from tfwire.columns._convert import OnError, Unknown
from tfwire.columns._files import Format
from tfwire.columns._plan import Enums, Planner, TimeUnit
from tfwire.records._blocks import DEFAULTS, Options
from tfwire.records._datasets import of_split
from tfwire.records._writer import Compression, Output, Target, output_for

__all__ = ["Payloads", "Schema", "Table", "decode", "encode", "read", "schema", "write"]


def schema(
    cls: Any,
    *,
    fields: Iterable[str] | None = None,
    enums: Enums = "number",
    time_unit: TimeUnit = "ns",
) -> Schema:
    """The schema of what `decode` gives with these options."""
    return Schema(_convert.Decoder(cls, Planner(enums, time_unit), fields).empty)


def decode(
    payloads: Any,
    cls: Any,
    *,
    fields: Iterable[str] | None = None,
    threads: int | None = None,
    enums: Enums = "number",
    time_unit: TimeUnit = "ns",
    on_error: OnError = "raise",
    unknown: Unknown = "keep",
    confluent: bool = False,
    max_depth: int = 100,
) -> Table:
    """A row for each payload.

    Args:
        payloads: An iterable of bytes, or a binary array of Arrow's. A null gives a row of nulls.
        fields: Dotted paths, such as "price.units". Only these become columns.
        threads: How many to use; None is one for each core.
        enums: "number", or "name" for strings.
        time_unit: "ns", or "us", which reaches every year but drops the last three digits.
        on_error: "raise" a DecodeError with `row`, `offset` and `path`, or warn and give "null".
        confluent: Skip the header that Confluent's Kafka serializers put before each message.
    """
    decoder = _convert.Decoder(
        cls,
        Planner(enums, time_unit),
        fields,
        on_error=on_error,
        unknown=unknown,
        confluent=confluent,
        max_depth=max_depth,
        threads=threads,
    )
    if isinstance(payloads, bytes | bytearray | memoryview | str):
        raise TypeError("decode takes many payloads; put this one in a list")
    batches = list(decoder.batches(_arrow.batches_of(payloads) or _convert.gathered(payloads)))
    return Table(decoder.empty, lambda: batches)


def encode(table: Any, cls: Any, *, threads: int | None = None) -> Payloads:
    """A payload for each row, as upb writes it with `deterministic=True`.

    Columns match fields by name, and are cast where nothing is lost. Anything else raises an
    EncodeError that names the column and the row. A null leaves its field unset.
    """
    batches = list(_convert.encoded(table, cls, threads))
    return Payloads(_arrow.native().no_payloads(), lambda: batches)


def read(
    paths: Sources,
    cls: Any,
    *,
    format: Format = "auto",
    fields: Iterable[str] | None = None,
    threads: int | None = None,
    enums: Enums = "number",
    time_unit: TimeUnit = "ns",
    on_error: OnError = "raise",
    unknown: Unknown = "keep",
    confluent: bool = False,
    max_depth: int = 100,
    **options: Unpack[Options],
) -> Table:
    """`decode` for files of length-delimited messages or TFRecords, a few megabytes at a time.

    The content tells the two apart, and whether they are compressed. `paths` and `options` are as
    for `tfwire.records.read`. Nothing is read until the result is used.
    """
    _files.check_format(format)
    if strange := options.keys() - DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {min(strange)!r}")
    decoder = _convert.Decoder(
        cls,
        Planner(enums, time_unit),
        fields,
        on_error=on_error,
        unknown=unknown,
        confluent=confluent,
        max_depth=max_depth,
        threads=threads,
    )
    sources = of_split(resolve(paths), options.get("split"))

    def batches() -> Iterator[Any]:
        for source in sources:
            yield from decoder.batches(
                _files.payloads_in(source, format, options), f"{source.name}: "
            )

    return Table(decoder.empty, batches)


def write(
    path: Target,
    table: Any,
    cls: Any,
    *,
    format: Format = "auto",
    compression: Compression = "auto",
    threads: int | None = None,
) -> int:
    """Encodes a table, or an iterable of batches, into a file. Returns the number of rows.

    A name with ".tfrec" in it gets TFRecords, and any other length-delimited messages. One that
    ends in `.gz` or `.zlib` is compressed. After a failure, a path is as it was.
    """
    _files.check_format(format)
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else getattr(path, "name", "")
    is_records = format == "tfrecord" or (
        format == "auto" and ".tfrec" in os.path.basename(str(name)).lower()
    )
    batches = _convert.encoded(table, cls, threads)
    output, rows = (output_for if is_records else Output)(path, compression), 0
    with output.guard():
        for batch in batches:
            if (null := batch._first_null()) is not None:
                error = EncodeError(f"row {rows + null} is null, and a file cannot hold that")
                error.row = rows + null
                raise error
            output.write(_records.frame(batch._payloads()) if is_records else batch._delimited())
            rows += len(batch)
    output.commit()
    return rows


_publish(__name__)
