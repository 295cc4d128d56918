"""Compares tensors: the constants of a graph and the variables of a checkpoint."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import Error
from tfwire._tf.tensors.shapes import describe_shape, known_shape
from tfwire.graph._constants import aligned_values
from tfwire.ops._attrs import describe_tensor
from tfwire.ops._diff._matching import align, one_sided
from tfwire.ops._results import Difference

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tfwire.checkpoint import TensorInfo
    from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto

__all__ = ["compare_checkpoints", "compare_tensors"]

_CHUNK = 1 << 18  # elements widened at a time
_BITS = "only the signs of zeros or the bits of NaNs differ"


def compare_tensors(a: TensorProto, b: TensorProto) -> tuple[str, float | None]:
    """How two unequal tensors differ, and their largest change if they have one."""
    before, after = describe_tensor(a), describe_tensor(b)
    try:
        if (shape := known_shape(a.tensor_shape)) != known_shape(b.tensor_shape):
            return f"{before} -> {after}", None
        return _compare_arrays(before, after, *aligned_values(a, b), math.prod(shape))
    except Error as error:
        return f"{before} -> {after}, with values that cannot be compared: {error}", None


def compare_checkpoints(a: str | None, b: str | None) -> Iterator[Difference]:
    """The differences between the checkpoints at two prefixes. None is one that holds nothing."""
    from tfwire.checkpoint._reader import OBJECT_GRAPH, Checkpoint

    ours, theirs = (None if prefix is None else Checkpoint(prefix) for prefix in (a, b))
    listings = ({} if side is None else side.tensors for side in (ours, theirs))
    for key, old, new in align(*listings):
        if key == OBJECT_GRAPH:  # how Python objects nest, and no weight
            continue
        if old is None or new is None or ours is None or theirs is None:
            yield Difference("weight", one_sided(old), key, _describe(old) or _describe(new))
            continue
        before, after = _describe(old), _describe(new)
        if old.shape != new.shape or {old.dtype, new.dtype} & {"resource", "variant"}:
            if (before, old.checksum) != (after, new.checksum):
                yield Difference("weight", "changed", key, f"{before} -> {after}")
            continue
        # Equal checksums would not show that a data file is missing or damaged.
        detail, largest = _compare_arrays(
            before, after, ours[key], theirs[key], math.prod(old.shape)
        )
        if detail:
            yield Difference("weight", "changed", key, detail, largest_change=largest)


def _describe(info: TensorInfo | None) -> str:
    return "" if info is None else f"{info.dtype} {describe_shape(info.shape)}"


def _compare_arrays(
    before: str, after: str, a: NDArray[Any], b: NDArray[Any], size: int
) -> tuple[str, float | None]:
    """How two arrays differ ("" if not), and the largest change. `before` is like `int32 [2]`.

    The arrays have one shape, and their last values repeat until there are `size`.
    """
    import numpy as np

    are_strings = a.dtype == object
    if are_strings != (b.dtype == object):
        return f"{before} -> {after}", None
    count, largest = 0, 0.0
    # A quantised array is a record of one integer.
    flat_a, flat_b = ((x.view(x.dtype[0]) if x.dtype.names else x).reshape(-1) for x in (a, b))
    plain = before == after and not are_strings
    if plain and np.array_equal(flat_a.view(np.uint8), flat_b.view(np.uint8)):
        return "", None
    pieces = [(slice(start, start + _CHUNK), 1) for start in range(0, a.size, _CHUNK)]
    for piece, times in [*pieces, (slice(-1, None), size - a.size)]:
        x, y = flat_a[piece], flat_b[piece]
        if are_strings:
            count += times * int(np.count_nonzero(x != y))
        elif (gaps := _gaps(x, y)).size:
            count += times * gaps.size
            largest = float(np.maximum(largest, gaps.max()))  # unlike max(), this keeps a NaN
    if before == after and not count:
        return ("", None) if are_strings else (_BITS, 0.0)
    if before != after:
        text = f"{before} -> {after}, {count:,} of {size:,} values differ"
    elif size == 1:
        text = " -> ".join(repr(x[0][:200]) if are_strings else str(x[0]) for x in (flat_a, flat_b))
    else:
        text = f"{count:,} of {size:,} values differ"
    return text, None if are_strings else largest


def _gaps(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """The absolute differences at the places where two flat arrays of numbers differ."""
    import numpy as np

    if x.dtype == y.dtype and x.dtype.kind in "iu":
        # Exact, where float64 would lose the low bits of 64-bit integers.
        x, y = x[x != y], y[x != y]
        return np.array(np.maximum(x, y).astype(np.uint64) - np.minimum(x, y).astype(np.uint64))
    wide = np.complex128 if "c" in (x.dtype.kind, y.dtype.kind) else np.float64
    with np.errstate(all="ignore"):
        x, y = x.astype(wide), y.astype(wide)
        differ = (x != y) & ~(np.isnan(x) & np.isnan(y))
        return np.array(np.abs(x[differ] - y[differ]))
