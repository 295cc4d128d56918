"""Reads tensors as they are stored: a few bytes can repeat one value billions of times."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from tfwire._base.errors import Error
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import dims, known_shape

if TYPE_CHECKING:
    from tfwire._tf.tensors.arrays import Array
    from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto

__all__ = ["aligned_values", "same_tensor", "stored_values"]


def stored_values(tensor: TensorProto) -> Array:
    """A tensor's first values, flat. The last of them repeats to fill the shape."""
    from tfwire._tf.tensors.arrays import to_numpy
    from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto

    is_complex = dtypes.numpy_dtype(tensor.dtype).kind == "c"
    field = dtypes.typed_field(tensor.dtype)
    listed = getattr(tensor, field)
    count = max(len(listed) // 2 if is_complex else len(listed), 1)
    if count < math.prod(known_shape(tensor.tensor_shape)) and not tensor.tensor_content:
        shape = {"dim": [{"size": count}]}
        tensor = TensorProto(dtype=tensor.dtype, tensor_shape=shape, **{field: listed})
    return to_numpy(tensor).reshape(-1)


def aligned_values(a: TensorProto, b: TensorProto) -> tuple[Array, Array]:
    """Both tensors' stored values, the shorter padded with its last value to equal length."""
    import numpy as np

    both = stored_values(a), stored_values(b)
    size = max(map(len, both))
    x, y = (v if len(v) == size else np.append(v, v[-1:].repeat(size - len(v))) for v in both)
    return x, y


def same_tensor(a: TensorProto, b: TensorProto) -> bool:
    """Whether two tensors have the same type, shape and bits."""
    if a.dtype != b.dtype or dims(a.tensor_shape) != dims(b.tensor_shape):
        return False
    try:
        x, y = aligned_values(a, b)
    except Error:
        return a == b
    return bool(x.tolist() == y.tolist() if x.dtype == object else x.tobytes() == y.tobytes())
