"""Gives one decoded feature its shape, as NumPy or Arrow, and finds a row that does not fit."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfwire._io import arrow as _arrow
from tfwire._tf.backend import examples
from tfwire.examples._specs import BYTES, FeatureList, FixedLen, FixedLenSequence, Ragged, Spec

__all__ = ["ABSENT", "MALFORMED", "MISTYPED", "Column"]

ABSENT, MISTYPED, MALFORMED = -1, -2, -3  # in place of a row's length


class Column:
    """One feature of one task, as the back end laid it out."""

    def __init__(self, spec: Spec, decoded: tuple[int, int, tuple[bytes, bytes, bytes, Any]]):
        self.spec = spec
        self.least, self.most, (self._lengths, self._steps, self._sizes, self._data) = decoded

    @property
    def lengths(self) -> NDArray[np.int32]:
        return np.frombuffer(self._lengths, np.int32)

    def first_fault(self, nullable: bool) -> int | None:
        """The first row that does not fit the spec."""
        spec = self.spec
        wrong = None
        if isinstance(spec, FixedLen):
            if not self.least == self.most == spec._size:
                wrong = self.lengths != spec._size
                if nullable or spec.default is not None:
                    wrong &= self.lengths != ABSENT
        elif isinstance(spec, FixedLenSequence):
            wrong = (self.lengths < ABSENT) | (self._counts() % spec._size != 0)
        elif self.least < ABSENT:
            wrong = self.lengths < ABSENT
        if wrong is not None and wrong.any():
            return int(wrong.argmax())
        return self._first_not_text() if spec.dtype == "utf8" else None

    def to_numpy(self) -> Callable[[slice], NDArray[Any] | Ragged]:
        """A function from a range of rows to their batch."""
        spec = self.spec
        if isinstance(spec, FixedLen):
            return self._dense(spec).__getitem__
        values: NDArray[Any] | Ragged = self._values()
        if isinstance(spec, FeatureList):
            values = Ragged(values, _arrow.offsets_of(np.frombuffer(self._steps, np.int32)))
        whole = Ragged(values, _arrow.offsets_of(self._counts()))
        if isinstance(spec, FixedLenSequence):
            return lambda rows: _pad(_cut(whole, rows.start, rows.stop), spec)
        return lambda rows: _cut(whole, rows.start, rows.stop)

    def to_arrow(self) -> _arrow.Node:
        spec = self.spec
        valid = self.lengths >= 0 if self.least < 0 else None
        # For byte strings, `leaves` holds their sizes, so the code below treats them like numbers.
        is_bytes = spec._kind == BYTES
        data = self._data
        leaves: NDArray[Any]
        leaves = np.frombuffer(self._sizes, np.int32) if is_bytes else self._values()
        single = isinstance(spec, FixedLen) and not spec.shape
        counts = None if single else self._counts()
        if isinstance(spec, FixedLen) and valid is not None and spec.default is not None:
            leaves, valid = self._dense(spec).ravel(), None
            counts = np.full(len(self.lengths), spec._size)
            if is_bytes:
                strings = [s.encode() for s in leaves] if spec.dtype == "utf8" else leaves
                leaves, data = np.array(list(map(len, strings))), b"".join(strings)
        elif single and valid is not None:
            present, leaves = leaves, np.zeros(len(valid), leaves.dtype)
            leaves[valid] = present
        leaf_valid = valid if single else None
        if is_bytes:
            kind = "utf8" if spec.dtype == "utf8" else "binary"
            array = _arrow.node(kind, data, leaves, leaf_valid)
        else:
            array = _arrow.node(spec.dtype, leaves, None, leaf_valid)
        if isinstance(spec, FeatureList):
            array = _arrow.node("list", array, np.frombuffer(self._steps, np.int32))
        return array if single else _arrow.node("list", array, counts, valid)

    def _counts(self) -> NDArray[np.int32]:
        return np.maximum(self.lengths, 0) if self.least < 0 else self.lengths

    def _values(self) -> NDArray[Any]:
        if self.spec._kind != BYTES:
            # An empty buffer need not be aligned.
            dtype = self.spec.dtype
            return np.frombuffer(self._data, dtype) if self._data else np.empty(0, dtype)
        strings = examples.unpack(self._sizes, self._data)
        items = map(bytes.decode, strings) if self.spec.dtype == "utf8" else strings
        return np.fromiter(items, object, len(strings))

    def _dense(self, spec: FixedLen) -> NDArray[Any]:
        values = self._values()
        if spec.shape:
            values = values.reshape(-1, *spec.shape)
        if self.least >= 0:
            return values
        present = self.lengths >= 0
        dense = np.empty((len(present), *spec.shape), values.dtype)
        dense[...] = spec._default()
        dense[present] = values
        return dense

    def _first_not_text(self) -> int | None:
        if self._data.isascii():
            return None
        for index, string in enumerate(examples.unpack(self._sizes, self._data)):
            try:
                string.decode()
            except UnicodeDecodeError:
                levels = [np.frombuffer(self._steps, np.int32)] if self._steps else []
                for lengths in (*levels, self._counts()):
                    index = int(np.searchsorted(np.cumsum(lengths), index, "right"))
                return index
        return None


def _cut(whole: Ragged, start: int, stop: int) -> Ragged:
    """Some rows of `whole`."""
    offsets = whole.offsets[start : stop + 1]
    first, last = int(offsets[0]), int(offsets[-1])
    inner = whole.values
    values = _cut(inner, first, last) if isinstance(inner, Ragged) else inner[first:last]
    return Ragged(values, offsets - first)


def _pad(batch: Ragged, spec: FixedLenSequence) -> NDArray[Any]:
    values: Any = batch.values
    rows = np.diff(batch.offsets) // spec._size
    padded = np.empty((len(rows), rows.max(initial=0), *spec.shape), values.dtype)
    zero = spec._array(b"" if spec._kind == BYTES else 0, ())
    padded[...] = zero if spec.default is None else spec._default()
    padded[np.arange(padded.shape[1]) < rows[:, None]] = values.reshape(-1, *spec.shape)
    return padded
