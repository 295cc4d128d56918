"""Brings arrays, lists and Arrow columns to the one layout that the encoder takes."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfwire._base.errors import EncodeError
from tfwire._io.arrow import offsets_of
from tfwire.examples._specs import BYTES, FLOAT, INT64, NO_KIND, Ragged

__all__ = ["Flat", "as_arrow", "flatten"]

_Offsets = NDArray[np.int64]
_LISTS = (list, tuple, np.ndarray)
_PACE = 1 << 16
_TIMES = (date, time, timedelta, np.datetime64, np.timedelta64)
# The advice omits floats: a float32 holds the seconds since 1970 only to the nearest 128.
_TIME_ADVICE = "convert it to integers, such as microseconds, or to strings"
_ADVICE = "convert it to integers, floats or bytes"


@dataclass
class Flat:
    """A column as flat values plus levels of offsets, as in Arrow: rows, steps, byte strings."""

    kind: int
    values: NDArray[Any]  # flat; or, if `levels` is empty, of shape (rows, ...)
    levels: list[_Offsets]
    valid: NDArray[np.bool_] | None = None
    # For floats narrowed to 32 bits. `has_fraction`: some value is fractional or beyond int64.
    # `changed`: otherwise, the first whole number that narrowing altered, such as 16777217.
    has_fraction: bool = False
    changed: int | None = None

    def __len__(self) -> int:
        return len(self.levels[0]) - 1 if self.levels else len(self.values)

    def __getitem__(self, rows: slice) -> "Flat":
        if not self.levels:
            return replace(self, values=self.values[rows])
        levels = [self.levels[0][rows.start : rows.stop + 1], *self.levels[1:]]
        return replace(self, levels=levels, valid=None if self.valid is None else self.valid[rows])

    @property
    def is_sequence(self) -> bool:
        return len(self.levels) - (self.kind == BYTES) == 2

    def weights(self) -> _Offsets | int:
        """Rough encoded sizes: the bytes before each row, or one int if all rows have that size."""
        if not self.levels:
            return self.values[:1].nbytes
        position = weight = self.levels[0]
        for offsets in self.levels[1:]:
            position = offsets[position]
            weight = weight + position
        return weight + position * self.values.itemsize

    def buffers(self, start: int, stop: int) -> tuple[bytes, bytes, bytes, bytes]:
        """Some rows, as the back end takes them."""
        rows = slice(start, stop)
        if not self.levels:
            length = (self.values.size // len(self.values)).to_bytes(4, sys.byteorder, signed=True)
            return length * (stop - start), b"", b"", self.values[rows].tobytes()
        counts = []
        for level in self.levels:
            counts.append(np.diff(level[start : stop + 1]))
            start, stop = level[start], level[stop]
        if max(count.max(initial=0) for count in counts) >> 31:
            raise OverflowError
        if self.valid is not None:
            counts[0][~self.valid[rows]] = -1
        packed = [count.astype(np.int32, copy=False).tobytes() for count in counts]
        sizes = packed.pop() if self.kind == BYTES else b""
        return packed[0], b"".join(packed[1:]), sizes, self.values[start:stop].tobytes()


def as_arrow(column: Any) -> Any:
    """A column of Polars, pandas or the like as pyarrow's, and any other as it is."""
    if not hasattr(column, "__arrow_c_stream__") or _is_pyarrow(column):
        return column
    import pyarrow as pa

    return pa.chunked_array(column)


def _is_pyarrow(column: Any) -> bool:
    return type(column).__module__.startswith("pyarrow")


def _paced(items: Sequence[Any]) -> Iterator[Any]:
    """Iterates in slices, so that Ctrl-C can interrupt a C loop that consumes the items."""
    return chain.from_iterable(items[at : at + _PACE] for at in range(0, len(items), _PACE))


def _items(array: NDArray[Any]) -> list[Any]:
    """Like `ravel().tolist()`, but in slices, so that Ctrl-C can interrupt it."""
    pieces = (array.flat[at : at + _PACE].tolist() for at in range(0, array.size, _PACE))
    return list(chain.from_iterable(pieces))


def _cast(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """Like `astype`, but in slices, so that Ctrl-C can interrupt it."""
    if array.dtype == dtype:
        return array
    result: NDArray[Any] = np.empty(array.shape, dtype)
    for rows in _steps(array):
        result[rows] = array[rows]
    return result


def _steps(array: NDArray[Any]) -> Iterator[slice]:
    step = max(_PACE // max(array[:1].size, 1), 1)
    return (slice(at, at + step) for at in range(0, len(array), step))


def flatten(column: Any) -> Flat:
    """Any column as a `Flat`. The text of an EncodeError continues "the column 'x' ..."."""
    if isinstance(column, Ragged):
        return _from_ragged(column)
    if _is_pyarrow(column):
        return _from_arrow(column)
    if isinstance(column, np.ma.MaskedArray):
        return _from_list(column.tolist())
    if isinstance(column, list | tuple | range):
        return _from_list(column)
    array = np.asarray(column)
    if not array.ndim:
        raise EncodeError(f"is one {type(column).__name__}, not a value for each record")
    if array.dtype.kind == "O" and array.ndim == 1:
        return _from_list(_items(array))
    if array.dtype.kind in "OSUT":
        width = array[:1].size
        return _nest(_leaves(_items(array)), np.arange(len(array) + 1, dtype=np.int64) * width)
    return _numbers(array)


def _numbers(array: NDArray[Any]) -> Flat:
    if array.dtype.kind == "u" and array.size and array.max() > np.iinfo(np.int64).max:
        raise EncodeError(f"holds {array.max()}, which does not fit an int64")
    if array.dtype.kind in "biu":
        return Flat(INT64, _cast(array, np.int64), [])
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        advice = _TIME_ADVICE if array.dtype.kind in "mM" else _ADVICE
        raise EncodeError(f"has the type {array.dtype}; {advice}")
    try:
        with np.errstate(over="raise"):
            narrow = _cast(array, np.float32)
    except FloatingPointError:
        raise EncodeError("holds a number that does not fit a float32") from None
    return Flat(FLOAT, narrow, [], None, *_rounding(array, narrow))


def _rounding(wide: NDArray[Any], narrow: NDArray[Any]) -> tuple[bool, int | None]:
    """`Flat.has_fraction` and `Flat.changed`. NaN and infinity, which mark gaps, are neither."""
    changed = None
    for rows in _steps(wide) if wide.itemsize > narrow.itemsize else ():
        finite = np.isfinite(wide[rows])
        values = wide[rows][finite]
        # Values beyond int64, such as 6.02e23, are whole but are not ids, so they may be rounded.
        if (values != np.trunc(values)).any() or (np.abs(values) >= 2.0**63).any():
            return True, None
        if changed is None and len(lost := values[values != narrow[rows][finite]]):
            changed = int(lost[0])
    return False, changed


def _leaves(items: list[Any]) -> Flat:
    """Single values, with no level for rows yet."""
    types = set(map(type, _paced(items)))
    if not types:
        return Flat(NO_KIND, np.empty(0, np.int64), [])
    if all(issubclass(kind, str | bytes | bytearray) for kind in types):
        strings = [item.encode() if isinstance(item, str) else item for item in items]
        sizes = np.fromiter(map(len, _paced(strings)), np.int64, len(strings))
        joined = io.BytesIO()
        joined.writelines(_paced(strings))
        return Flat(BYTES, np.frombuffer(joined.getvalue(), np.uint8), [offsets_of(sizes)])
    names = ", ".join(sorted(kind.__name__ for kind in types))
    # Before the numbers, since NumPy's timedelta64 counts as an integer, whatever its unit.
    if any(issubclass(kind, _TIMES) for kind in types):
        raise EncodeError(f"holds {names}; {_TIME_ADVICE}")
    if not all(issubclass(kind, Real | np.bool_) for kind in types):
        raise EncodeError(f"holds {names}; a feature's values are all numbers or all strings")
    whole = all(issubclass(kind, Integral | np.bool_) for kind in types)
    try:
        numbers = map(int, _paced(items)) if whole else _paced(items)
        return _numbers(np.fromiter(numbers, np.int64 if whole else float, len(items)))
    except OverflowError:
        raise EncodeError("holds an integer that does not fit an int64") from None


def _nest(inner: Flat, offsets: NDArray[Any], valid: NDArray[np.bool_] | None = None) -> Flat:
    outer = replace(inner, levels=[offsets.astype(np.int64), *inner.levels], valid=valid)
    if len(outer.levels) - (outer.kind == BYTES) > 2:
        raise EncodeError("has lists more than two deep, which a SequenceExample cannot hold")
    return outer


def _from_list(rows: Any) -> Flat:
    valid = np.fromiter((row is not None for row in rows), bool, len(rows))
    items = [row for row in rows if row is not None]
    if any(isinstance(item, np.ndarray) and item.ndim > 1 for item in items):
        raise EncodeError(
            "has rows that are arrays of several dimensions; use each row's ravel() for one "
            "feature of an Example, or its tolist() for a feature list of a SequenceExample"
        )
    levels: list[NDArray[Any]] = []
    while items and len(levels) < 3 and all(isinstance(item, _LISTS) for item in items):
        levels.append(np.fromiter(map(len, _paced(items)), np.int64, len(items)))
        items = list(chain.from_iterable(item for item in items))  # a generator lets Ctrl-C in
    counts = valid.astype(np.int64)
    counts[valid] = levels.pop(0) if levels else 1
    flat = _leaves(items)
    for lengths in reversed(levels):
        flat = _nest(flat, offsets_of(lengths))
    return _nest(flat, offsets_of(counts), valid)


def _from_ragged(column: Ragged) -> Flat:
    offsets = np.asarray(column.offsets)
    if isinstance(column.values, Ragged):
        inner, count = _from_ragged(column.values), len(column.values.offsets) - 1
    else:
        values = np.asarray(column.values, None if hasattr(column.values, "dtype") else object)
        if values.ndim != 1:
            raise EncodeError("is a Ragged whose values are not flat")
        inner = _leaves(_items(values)) if values.dtype.kind in "OSUT" else _numbers(values)
        count = len(values)
        if inner.kind == NO_KIND and hasattr(column.values, "dtype"):
            inner = Flat(BYTES, np.empty(0, np.uint8), [np.zeros(1, np.int64)])
    if offsets.ndim != 1 or offsets.dtype.kind not in "iu" or not len(offsets):
        raise EncodeError("is a Ragged whose offsets are not a list of integers")
    if offsets[0] != 0 or offsets[-1] != count or (offsets[1:] < offsets[:-1]).any():
        raise EncodeError(f"is a Ragged whose offsets do not rise from 0 to {count}")
    return _nest(inner, offsets)


def _from_arrow(array: Any, outermost: bool = True) -> Flat:
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    tensor = array.type if isinstance(array.type, pa.FixedShapeTensorType) else None
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.cast(_plain(array.type.value_type)).take(array.indices)
    valid = None
    if array.null_count:
        if not outermost:
            raise EncodeError("has a null inside a list, which an Example cannot hold")
        valid = array.is_valid().to_numpy(zero_copy_only=False)
    kind = array.type
    if hasattr(kind, "value_field") and not pa.types.is_map(kind):
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        items = array.flatten()
        if tensor and tensor.permutation and len(items):
            items = items.take(_logical_order(tensor, len(items)))
        return _nest(_from_arrow(items, False), offsets_of(lengths), valid)
    present = array.cast(_plain(kind))
    present = present if valid is None else present.drop_null()
    if pa.types.is_null(kind):
        flat = _leaves([])
    elif pa.types.is_large_binary(present.type):
        _, ends, data = present.buffers()
        offsets = np.frombuffer(ends or bytes(8), np.int64)[present.offset :][: len(present) + 1]
        flat = Flat(BYTES, np.frombuffer(data or b"", np.uint8), [offsets])
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        flat = _numbers(present.to_numpy(zero_copy_only=False))
    else:
        advice = _TIME_ADVICE if pa.types.is_temporal(kind) else _ADVICE
        raise EncodeError(f"has the type {kind}; {advice}")
    if not outermost or (valid is None and flat.kind in (INT64, FLOAT)):
        return flat
    return _nest(flat, np.arange(len(array) + 1) if valid is None else offsets_of(valid), valid)


def _logical_order(tensor: Any, size: int) -> NDArray[np.int64]:
    """Where each of the `size` values of a column of permuted tensors is stored."""
    axes = np.array(tensor.permutation)
    if (np.argsort(axes) != axes).any():
        raise EncodeError(
            f"holds tensors with the permutation {tensor.permutation}, which is ambiguous, since "
            "pyarrow's from_numpy_ndarray stores the inverse of what Arrow's specification means; "
            "pass the NumPy array itself, or make the column from a contiguous copy"
        )
    return np.arange(size).reshape(-1, *tensor.shape).transpose(0, *(axes + 1)).ravel()


def _plain(kind: Any) -> Any:
    """One Arrow type for all the kinds of string, and any other type as it is."""
    import pyarrow as pa

    strings = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.binary_view()]
    return pa.large_binary() if kind in strings or pa.types.is_fixed_size_binary(kind) else kind
