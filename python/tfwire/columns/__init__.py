"""Messages of any type as Arrow's columns, and back, with no Python object for a field.

    table = pyarrow.table(tfwire.columns.decode(payloads, Trade))
    payloads = pyarrow.chunked_array(tfwire.columns.encode(table, Trade))

`cls` is a message class or a descriptor, tfwire's or google's. This needs the Rust extension.
"""

from collections.abc import Iterator
from typing import Any, Unpack, cast

from tfwire._base.module_names import publish as _publish
from tfwire._io.sources import Sources, resolve
from tfwire.columns import _arrow, _convert, _encode, _files
from tfwire.columns._arrow import Payloads, Schema, Table
from tfwire.columns._confluent import Written
from tfwire.columns._options import Decoding, Reading
from tfwire.messages._formats import Format
from tfwire.messages._formats import check_format as _check_format
from tfwire.messages._write import write_batches as _write_batches
from tfwire.records._blocks import DEFAULTS, Options
from tfwire.records._datasets import of_split
from tfwire.records._writer import Compression, Target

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
    """`decode` for files of messages in any framing, a few megabytes at a time.

    `paths`, `format` and the options of files are as for `tfwire.messages.read`. `filename` adds
    the column `_filename`. Nothing is read until the result is used.
    """
    _check_format(format)
    of_files = cast(Options, {name: value for name, value in options.items() if name in DEFAULTS})
    others = cast(
        Decoding, {name: value for name, value in options.items() if name not in DEFAULTS}
    )
    decoder = _convert.Decoder(cls, others, filename=filename)
    sources = of_split(resolve(paths), options.get("split"))

    def batches() -> Iterator[Any]:
        for source in sources:
            yield from _files.decoded(source, decoder, format, of_files)

    return Table(decoder.empty, batches)


def write(
    path: Target,
    table: Any,
    cls: Any,
    *,
    format: Format = "auto",
    compression: Compression = "auto",
    confluent: Written = None,
    threads: int | None = None,
) -> int:
    """Encodes a table, or an iterable of batches, into a file. Returns the number of rows.

    `format` and `compression` are as for `tfwire.messages.write`. After a failure, a path is as it
    was.
    """
    batches = _encode.encoded(table, cls, threads, confluent)
    return _write_batches(path, batches, cls, format=format, compression=compression)


_publish(__name__)
