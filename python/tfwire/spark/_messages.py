"""Messages of any type as Spark's rows."""

import inspect
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from tfwire.columns._arrow import batches_of
from tfwire.columns._convert import Decoder, OnError
from tfwire.columns._plan import Enums, Planner, own_descriptor, pack, unpack

__all__ = ["Rows", "arrow_schema", "decode"]


def arrow_schema(schema: Any) -> Any:
    """Converts a Spark schema to Arrow's. PySpark 4.2 and later need a time zone for that."""
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(schema, **({"timezone": "UTC"} if takes_zone else {}))


class Rows:
    """A message type and how to decode it, in a form that can be sent to executors."""

    def __init__(
        self, cls: Any, fields: Iterable[str] | None, enums: Enums, **options: Any
    ) -> None:
        self._packed = pack(own_descriptor(cls))
        self._fields = fields if fields is None or isinstance(fields, str) else list(fields)
        self._enums, self._options = enums, options
        exact = pa.record_batch(self.decoder().empty).schema
        self.schema = from_arrow_schema(pa.schema(map(_signed, exact)))

    def descriptor(self) -> Any:
        return unpack(*self._packed)

    def decoder(self) -> Decoder:
        planner = Planner(self._enums, "us", portable=True)
        return Decoder(self.descriptor(), planner, self._fields, threads=1, **self._options)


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


def decode(
    frame: Any,
    column: str,
    cls: Any,
    *,
    fields: Iterable[str] | None = None,
    enums: Enums = "number",
    on_error: OnError = "raise",
    confluent: bool = False,
) -> Any:
    """The data frame with its binary `column` replaced by a column for each field of `cls`.

    The options are those of `tfwire.columns.decode`.
    """
    rows = Rows(cls, fields, enums, on_error=on_error, confluent=confluent)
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
            for part in decoder.batches(batches_of(batch[column]) or ()):
                decoded = pa.record_batch(part).cast(wanted)
                arrays = [*rest.slice(0, len(part)).columns, *decoded.columns]
                yield pa.record_batch(arrays, schema=pa.schema([*rest.schema, *wanted]))
                rest = rest.slice(len(part))

    return frame.mapInArrow(convert, type(frame.schema)([*others, *rows.schema]))
