"""Messages of any type as Spark's rows."""

import inspect
from collections.abc import Iterator
from typing import Any, Unpack

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from tfwire.columns._arrow import batches_of
from tfwire.columns._convert import Decoder
from tfwire.columns._options import Decoding, checked
from tfwire.messages._types import own_descriptor, pack, unpack

__all__ = ["FIXED", "Rows", "arrow_schema", "decode"]

# Spark has no finer times, and runs a task on each core.
FIXED: Decoding = {"time_unit": "us", "threads": 1}


def arrow_schema(schema: Any) -> Any:
    """Converts a Spark schema to Arrow's. PySpark 4.2 and later need a time zone for that."""
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(schema, **({"timezone": "UTC"} if takes_zone else {}))


class Rows:
    """A message type and how to decode it, in a form that can be sent to executors."""

    def __init__(self, cls: Any, options: Decoding, filename: bool = False) -> None:
        if fixed := options.keys() & FIXED.keys():
            raise TypeError(f"{min(fixed)} cannot be chosen in Spark")
        self._packed = pack(own_descriptor(cls))
        self._options, self._filename = checked(options | FIXED), filename
        exact = pa.record_batch(self.decoder().empty).schema
        self.schema = from_arrow_schema(pa.schema(map(_signed, exact)))

    def descriptor(self) -> Any:
        return unpack(*self._packed)

    def decoder(self) -> Decoder:
        return Decoder(self.descriptor(), self._options, portable=True, filename=self._filename)


def _signed(field: Any) -> Any:
    """Turns uint32 into int64 and uint64 into decimal, as Spark has no unsigned integers."""
    of = field.type
    if pa.types.is_struct(of):
        of = pa.struct(map(_signed, of))
    elif pa.types.is_map(of):
        of = pa.map_(_signed(of.key_field), _signed(of.item_field))
    elif pa.types.is_list(of):
        of = pa.list_(_signed(of.value_field))
    return field.with_type({pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}.get(of, of))


def decode(frame: Any, column: str, cls: Any, **options: Unpack[Decoding]) -> Any:
    """The data frame with its binary `column` replaced by a column for each field of `cls`.

    The options are those of `tfwire.columns.decode`, but for `time_unit` and `threads`. With
    `rows`, the frame's other columns are repeated for each row of a payload.
    """
    rows = Rows(cls, options)
    if frame.schema[column].dataType.typeName() != "binary":
        raise TypeError(f"the column {column!r} is not binary")
    others = [field for field in frame.schema if field.name != column]
    if taken := {field.name.lower() for field in others} & set(map(str.lower, rows.schema.names)):
        raise ValueError(f"the frame and the message both have {min(taken)!r}; rename or drop it")
    wanted = arrow_schema(rows.schema)

    def convert(batches: Iterator[Any]) -> Iterator[Any]:
        decoder = rows.decoder()
        for batch in batches:
            rest = batch.drop_columns([column])
            for part, first, places in decoder.traced(batches_of(batch[column]) or ()):
                kept = rest.slice(first)
                kept = kept.slice(0, len(part)) if places is None else kept.take(pa.array(places))
                arrays = [*kept.columns, *pa.record_batch(part).cast(wanted).columns]
                yield pa.record_batch(arrays, schema=pa.schema([*rest.schema, *wanted]))

    return frame.mapInArrow(convert, type(frame.schema)([*others, *rows.schema]))
