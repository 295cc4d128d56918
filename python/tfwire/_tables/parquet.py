"""Reads and writes Parquet, through pyarrow."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from tfwire._base.errors import DecodeError, Error
from tfwire._io.atomic import AtomicFile
from tfwire._io.streams import CHUNK, Readable
from tfwire.columns._arrow import PIECE_BYTES, PIECE_ROWS
from tfwire.columns._pandas import refuse_rounded
from tfwire.columns._paths import fields_of

__all__ = ["need_pyarrow", "read_parquet", "write_parquet"]

_PANDAS_INDEX = "__index_level_"
_MOST_ROWS = PIECE_ROWS // 8  # a dictionary hides how large its rows are


def need_pyarrow() -> Any:
    """pyarrow's Parquet module. Ask for it before any long work."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise Error("Parquet needs a package: pip install pyarrow") from None
    return pyarrow.parquet


def write_parquet(
    schema: Any, batches: Iterator[Any], target: Any, compression: str | None = "snappy"
) -> None:
    """Writes a row group whenever a few batches' worth of memory is held."""
    from tfwire._tables.row_groups import row_groups

    parquet = need_pyarrow()
    with ExitStack() as stack:
        if isinstance(target, str | os.PathLike):
            target = stack.enter_context(AtomicFile(target))
        writer = stack.enter_context(parquet.ParquetWriter(target, schema, compression=compression))
        for group in row_groups(schema, batches):
            writer.write_table(group)
            del group  # before the next is gathered


def read_parquet(
    given: str | Readable, root: Any, lenient: bool, progress: Callable[[int], object] | None
) -> Iterator[Any]:
    """Batches of rows. `lenient` leaves out the columns that are no fields of `root`."""
    parquet = need_pyarrow()
    import pyarrow as pa

    with ExitStack() as stack:
        file: Any
        if isinstance(given, str):
            file = stack.enter_context(open(given, "rb"))
        else:  # Parquet is read from its end, and a pipe has none yet
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(iter(partial(given.read, CHUNK), b""))
        size = file.seek(0, os.SEEK_END)
        try:
            table = parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            known = {*fields_of(root), "_unknown"}
            names = [
                name
                for name in table.schema_arrow.names
                if name in known or not (lenient or name.startswith(_PANDAS_INDEX))
            ]
            if not names:
                raise DecodeError(f"no column is a field of {root.full_name}")
            for index in range(table.num_row_groups):
                group = table.metadata.row_group(index)
                rows = min(group.num_rows * PIECE_BYTES // (group.total_byte_size + 1), _MOST_ROWS)
                for batch in table.iter_batches(rows or 1, [index], use_threads=False):
                    batch = pa.Table.from_batches([batch]).select(names)
                    refuse_rounded(zip(names, batch.columns, strict=True), root, "")
                    if progress:
                        progress(size * len(batch) // table.metadata.num_rows)
                    yield batch
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise DecodeError(f"the Parquet file is truncated or damaged: {error}") from None
