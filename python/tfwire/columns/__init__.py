"""Messages of any type as Arrow's columns, and back, with no Python object for a field.

    table = pyarrow.table(tfwire.columns.decode(payloads, Trade))
    payloads = pyarrow.chunked_array(tfwire.columns.encode(table, Trade))

`cls` is a message class or a descriptor, tfwire's or google's. This needs the Rust extension.
"""

import os
from collections.abc import Iterator
from typing import Any, Unpack, cast

from tfwire._base.errors import EncodeError
from tfwire._base.module_names import publish as _publish
from tfwire._io.sources import Sources, resolve
from tfwire._runtime.backend import records as _records
from tfwire.columns import _arrow, _convert, _encode, _files
from tfwire.columns._arrow import Payloads, Schema, Table
from tfwire.columns._confluent import Written
from tfwire.columns._files import Format, Framing
from tfwire.columns._options import Decoding, Reading
from tfwire.records._blocks import DEFAULTS, Options
from tfwire.records._datasets import of_split
from tfwire.records._writer import Compression, Output, Target, output_for

__all__ = ["Payloads", "Schema", "Table", "decode", "encode", "headers", "read", "schema", "write"]


def schema(cls: Any, *, filename: bool = False, **options: Unpack[Decoding]) -> Schema:
    """The schema of what `decode` or `read` gives with these options."""
    return Schema(_convert.Decoder(cls, options, filename=filename).empty)


def decode(payloads: Any, cls: Any, **options: Unpack[Decoding]) -> Table:
    """A row for each payload or, with `rows`, for each message at a path in them.

    `payloads` is an iterable of bytes, or a binary array of Arrow's. A null gives a row of nulls.
    Whatever the schema lacks is kept in a last column, `_unknown`, which `encode` puts back.
    """
    decoder = _convert.Decoder(cls, options)
    batches = list(decoder.batches(_batches(payloads)))
    return Table(decoder.empty, lambda: batches)


def headers(payloads: Any) -> Table:
    """What Confluent's header says of each payload, whatever its type. Nothing else is decoded.

    The columns are `_schema_id`, `_schema_guid` and `_message_indexes`. A header has an id or a
    GUID, and all three are null for a payload that has no header.
    """
    native = _arrow.native()
    batches = [native.headers(*piece[:3]) for piece in _arrow.pieces(_batches(payloads))]
    return Table(native.headers(native.no_payloads(), 0, 0), lambda: filter(len, batches))


def _batches(payloads: Any) -> Iterator[Any]:
    if isinstance(payloads, bytes | bytearray | memoryview | str):
        raise TypeError("this function takes many payloads; put this one in a list")
    return _arrow.batches_of(payloads) or _convert.gathered(payloads)


def encode(
    table: Any, cls: Any, *, confluent: Written = None, threads: int | None = None
) -> Payloads:
    """A payload for each row, as upb writes it with `deterministic=True`.

    Columns match fields by name, and are cast where nothing is lost; a double rounds into a float.
    Anything else raises an EncodeError that names the column and the row.
    A null leaves its field unset.

    `confluent` is a schema's id or GUID, and puts Confluent's header before each payload. If the
    registered file differs from yours, pair it with the type's message indexes: `(7, [1, 0])`.
    """
    batches = list(_encode.encoded(table, cls, threads, confluent))
    return Payloads(_arrow.native().no_payloads(), lambda: batches)


def read(
    paths: Sources,
    cls: Any,
    *,
    format: Format = "auto",
    filename: bool = False,
    **options: Unpack[Reading],
) -> Table:
    """`decode` for files of length-delimited messages or TFRecords, a few megabytes at a time.

    The content tells the two apart, and whether they are compressed. With `format="message"` each
    file is one message. `filename` adds the column `_filename`. `paths` and the other options are
    as for `tfwire.records.read`. Nothing is read until the result is used.
    """
    _files.check_format(format)
    of_files = cast(Options, {name: value for name, value in options.items() if name in DEFAULTS})
    others = cast(
        Decoding, {name: value for name, value in options.items() if name not in DEFAULTS}
    )
    if format == "message":  # threads share the payloads of a file, and here there is one
        others["threads"] = 1
    decoder = _convert.Decoder(cls, others, filename=filename)
    sources = of_split(resolve(paths), options.get("split"))

    def batches() -> Iterator[Any]:
        for source in sources:
            yield from decoder.batches(_files.payloads_in(source, format, of_files), source.name)

    return Table(decoder.empty, batches)


def write(
    path: Target,
    table: Any,
    cls: Any,
    *,
    format: Framing = "auto",
    compression: Compression = "auto",
    confluent: Written = None,
    threads: int | None = None,
) -> int:
    """Encodes a table, or an iterable of batches, into a file. Returns the number of rows.

    A name with ".tfrec" in it gets TFRecords, and any other length-delimited messages. One that
    ends in `.gz` or `.zlib` is compressed. After a failure, a path is as it was.
    """
    _files.check_format(format, Framing)
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else getattr(path, "name", "")
    is_records = format == "tfrecord" or (
        format == "auto" and ".tfrec" in os.path.basename(str(name)).lower()
    )
    batches = _encode.encoded(table, cls, threads, confluent)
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
