"""Takes a data frame of pandas, whose own types lack maps and integers that can be null."""

import sys
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from tfwire._base.errors import EncodeError
from tfwire._runtime.shared.json_forms import special_form
from tfwire.columns._paths import field_named, fields_of, is_map
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor

__all__ = ["from_pandas", "refuse_rounded"]

_WIDE = (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64)


def from_pandas(given: Any, root: Descriptor) -> Any:
    """A data frame as a table of pyarrow's. Anything else is returned as it is.

    pandas holds a map as `[("a", 1)]` or `{"a": 1}`, and pyarrow takes neither for one.
    It does find the type of `[{"key": "a", "value": 1}]`.
    """
    if "pandas" not in sys.modules or not isinstance(given, sys.modules["pandas"].DataFrame):
        return given
    import pyarrow as pa

    frame, leads = given.copy(deep=False), _leading_to_maps(root)
    for place, (name, column) in enumerate(given.items()):
        if name in leads and column.dtype == object:
            frame.isetitem(place, column.map(lambda value, at=leads[name]: _field(value, at)))
    # pandas' own export uses a pool of threads, which fails once the main thread has ended.
    # It also keeps or drops an index by its values, where its name should decide.
    table = pa.Table.from_pandas(frame, preserve_index=any(frame.index.names), nthreads=1)
    refuse_rounded(zip(table.column_names, table.columns, strict=True), root, "")
    return table


def refuse_rounded(columns: Iterable[tuple[str, Any]], message: Descriptor, outer: str) -> None:
    """pandas makes doubles of integers that have a null among them: 2**60 + 1 becomes 2**60."""
    import pyarrow as pa

    for name, column in columns:
        if name not in fields_of(message):
            continue
        field, path = field_named(message, name), outer + name
        if pa.types.is_list(column.type):
            column = pa.chunked_array(
                [chunk.flatten() for chunk in column.chunks], column.type.value_type
            )
        if field.message_type and pa.types.is_struct(column.type):
            inner = zip([each.name for each in column.type], column.flatten(), strict=True)
            refuse_rounded(inner, field.message_type, f"{path}.")
        if field.message_type and special_form(field.message_type) == "Wrapper":
            field = field.message_type.fields[0]
        is_wide = field.cpp_type in _WIDE and column.type == pa.float64()
        if is_wide and (abs(column.to_numpy()) >= 2**53).any():
            error = EncodeError(
                f"column {path}: pandas holds these integers as floats, which rounds those past "
                "2**53; make the frame with table.to_pandas(types_mapper=pandas.ArrowDtype)"
            )
            error.path = path
            raise error


@lru_cache(maxsize=256)
def _leading_to_maps(message: Descriptor) -> dict[str, FieldDescriptor]:
    """The fields that are maps or may hold one, by the names of their columns."""
    fields = {name: field_named(message, name) for name in fields_of(message)}
    return {name: field for name, field in fields.items() if _leads_to_map(field)}


def _leads_to_map(first: FieldDescriptor) -> bool:
    seen, pending = set[Descriptor](), [first]
    for field in pending:
        if is_map(field):
            return True
        if (of := field.message_type) is not None and of not in seen:
            seen.add(of)
            pending += [field_named(of, name) for name in fields_of(of)]
    return False


def _field(value: Any, field: FieldDescriptor) -> Any:
    of: Any = field.message_type
    if not field.is_repeated:
        return _message(value, of)
    if is_map(field) and isinstance(value, Mapping):
        value = list(value.items())
    if not isinstance(value, list | tuple | sys.modules["numpy"].ndarray):
        return value
    return [_message(_entry(item) if is_map(field) else item, of) for item in value]


def _entry(item: Any) -> Any:
    is_pair = isinstance(item, tuple | list) and len(item) == 2
    return {"key": item[0], "value": item[1]} if is_pair else item


def _message(value: Any, of: Descriptor) -> Any:
    if not isinstance(value, dict):
        return value
    leads = _leading_to_maps(of)
    return value | {name: _field(value[name], leads[name]) for name in leads.keys() & value.keys()}
