"""Tensors that are stored in pieces, which both formats describe and key in the same way."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfwire._base.errors import DecodeError
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.arrays import Array, reshape

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.tensor_slice_pb2 import TensorSliceProto

__all__ = ["Partition", "join", "partition_key", "partitions"]

_WHOLE = -1  # the length of an extent that spans its dimension


class Partition(NamedTuple):
    """Where a piece is stored, and where it belongs."""

    key: bytes
    extents: list[tuple[int, int]]
    shape: tuple[int, ...]


def partitions(
    key: bytes, shape: tuple[int, ...], slices: Iterable[TensorSliceProto], *, gaps: bool = False
) -> list[Partition]:
    """The pieces of a tensor. They must be distinct, fit its shape and add up to its size.

    `gaps` allows missing pieces, as TensorFlow 1 can save each piece of a slot under its own key.
    """
    found = []
    for piece in slices:
        extents = [(e.start, e.length if e.HasField("length") else _WHOLE) for e in piece.extent]
        spans = list(zip(extents, shape, strict=False))
        if len(extents) != len(shape) or not all(
            (at, n) == (0, _WHOLE) or 0 <= at <= at + n <= size for (at, n), size in spans
        ):
            raise DecodeError(f"its partition {extents} does not fit its shape")
        sizes = tuple(size if n == _WHOLE else n for (_, n), size in spans)
        found.append(Partition(partition_key(key, extents), extents, sizes))
    if len({part.key for part in found if all(part.shape)}) < sum(all(p.shape) for p in found):
        raise DecodeError("its partitions overlap")
    missing = math.prod(shape) - sum(math.prod(part.shape) for part in found)
    if missing < 0 or (missing and not gaps):
        raise DecodeError(f"its partitions do not add up to its {math.prod(shape)} values")
    return found


def join(shape: tuple[int, ...], dtype: int, parts: Iterable[tuple[Partition, Array]]) -> Array:
    """The whole tensor. The caller has made sure that the files are large enough to fill it."""
    whole = reshape(np.empty(math.prod(shape), dtypes.numpy_dtype(dtype)), shape)
    filled = np.zeros(shape, bool)
    for part, values in parts:
        region: tuple[Any, ...] = tuple(
            slice(at, at + n) for (at, _), n in zip(part.extents, part.shape, strict=True)
        )
        whole[*region, ...] = values
        filled[region] = True
    if not filled.all():
        raise DecodeError("its partitions overlap and leave a gap")
    return whole


def partition_key(key: bytes, extents: list[tuple[int, int]]) -> bytes:
    """The key of the table under which a piece of the tensor `key` is stored."""
    escaped = b"\0\xff".join(part.replace(b"\xff", b"\xff\0") for part in key.split(b"\0"))
    rank = len(extents).to_bytes((len(extents).bit_length() + 7) // 8)
    numbers = b"".join(_ordered(number) for extent in extents for number in extent)
    return b"\0" + escaped + b"\0\1" + bytes([len(rank)]) + rank + numbers


def _ordered(number: int) -> bytes:
    """Encodes a signed number so that the encodings sort bytewise in numeric order."""
    width = max(number, ~number).bit_length() // 7 + 1
    top_bits = (1 << width) - 1 << 7 * width
    return (number % (1 << 8 * width) ^ top_bits).to_bytes(width)
