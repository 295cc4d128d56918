"""Between `TensorProto` and NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, SupportsInt, TypeAlias, cast

import numpy as np

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError, EncodeError
from tfwire._runtime.backend import messages
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import known_shape
from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto
from tfwire.varint import decode_array

__all__ = [
    "Array",
    "as_string",
    "dtype_number",
    "listed_values",
    "reshape",
    "split_strings",
    "string_lengths",
    "to_numpy",
    "to_tensor",
]

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# TensorFlow stores these dtypes in a typed field such as `bool_val`, never in `tensor_content`.
_ALWAYS_LISTED = {"bool", "uint16", "complex64", "complex128", "int4", "uint4", "int2", "uint2"}


def to_numpy(tensor: TensorProto, *, max_expanded_bytes: int = dtypes.MAX_EXPANDED) -> Array:
    """The tensor's values, as `tf.make_ndarray` gives them.

    An array over `tensor_content` is read-only and shares its memory. Strings are `bytes` in an
    array of objects. A tensor may list fewer values than its shape holds, and the last one then
    repeats; such a tensor is refused if the array would take more than `max_expanded_bytes`.
    """
    if getattr(getattr(tensor, "DESCRIPTOR", None), "name", None) != "TensorProto":
        raise TypeError(
            f"expected a TensorProto, such as attr['value'].tensor, not {type(tensor).__name__}"
        )
    dtype = dtypes.numpy_dtype(tensor.dtype)
    shape = known_shape(tensor.tensor_shape)
    count = math.prod(shape)
    wanted = f"{count} {dtypes.name(tensor.dtype)} values of shape {list(shape)}"

    if content := _content(tensor):
        if dtype.hasobject:
            return reshape(split_strings(content, *string_lengths(content, count)), shape)
        if len(content) != count * dtype.itemsize:
            raise DecodeError(
                f"tensor_content has {len(content)} bytes, but {wanted} need "
                f"{count * dtype.itemsize}; the dtype or the shape is wrong",
                path="tensor_content",
            )
        return reshape(np.frombuffer(content, dtype), shape)

    field = dtypes.typed_field(tensor.dtype)
    values = listed_values(tensor, tensor.dtype)
    if len(values) > count:
        raise DecodeError(f"{field} has {len(values)} values, more than the {wanted}", path=field)
    if len(values) < count:
        if count * dtype.itemsize > max_expanded_bytes:
            raise DecodeError(
                f"the tensor lists {len(values)} of its {wanted}, which would take "
                f"{count * dtype.itemsize} bytes, above the limit of {max_expanded_bytes}"
                + advise("; pass a larger {max_expanded_bytes} if that is intended"),
                path="tensor_shape",
            )
        listed, values = values, np.zeros(count, dtype)
        if len(listed):
            values[: len(listed)] = listed
            values[len(listed) :] = listed[-1:]
        elif dtype.hasobject:
            values.fill(b"")
    return reshape(values, shape)


def _content(tensor: Any) -> bytes | memoryview:
    if type(tensor) is not TensorProto:  # such as one of google's protobuf
        return memoryview(tensor.tensor_content)
    return messages.field_view(cast("Any", tensor), "tensor_content")


def listed_values(tensor: TensorProto, number: int) -> Array:
    """The tensor's typed field for dtype `number`, such as `float_val`, as a flat array."""
    dtype, field = dtypes.numpy_dtype(number), dtypes.typed_field(number)
    listed = getattr(tensor, field)
    if dtype.hasobject:
        return np.fromiter(listed, object, len(listed))
    if field == "float8_val":
        return np.frombuffer(bytearray(listed), dtype)
    values: Array = np.asarray(listed)
    if field == "half_val":
        return values.astype(np.uint16).view(dtype)
    if dtype.kind == "c":
        if len(values) % 2:
            raise DecodeError(f"{field} has {len(values)} numbers, which are not pairs", path=field)
        return values.astype(np.finfo(dtype).dtype, copy=False).view(dtype)
    return values.astype(dtype, copy=False)


def reshape(values: Array, shape: tuple[int, ...]) -> Array:
    """Reshapes `values`. A shape that NumPy cannot hold, such as rank 100, is a DecodeError."""
    try:
        return values.reshape(shape)
    except ValueError as error:
        raise DecodeError(f"NumPy cannot hold the shape {list(shape)}: {error}") from None


def string_lengths(data: bytes | memoryview, count: int) -> tuple[Array, int]:
    """The `count` varints that open a stored tensor of strings, and the position after them."""
    last_bytes = np.flatnonzero(np.frombuffer(data[: 10 * count], np.uint8) < 0x80)
    if len(last_bytes) < count:
        raise DecodeError(f"{len(data)} bytes do not hold the lengths of {count} strings")
    end = int(last_bytes[count - 1]) + 1 if count else 0
    return decode_array(bytes(data[:end]), np.uint64), end


def split_strings(data: bytes | memoryview, lengths: Array, position: int) -> Array:
    """The strings of those lengths that fill `data` from `position` on."""
    sizes = lengths.tolist()
    if sum(sizes) != len(data) - position:
        raise DecodeError(
            f"the lengths of the strings add up to {sum(sizes)} bytes, "
            f"but {len(data) - position} are stored"
        )
    strings = np.empty(len(sizes), object)
    for index, size in enumerate(sizes):
        strings[index] = bytes(data[position : position + size])
        position += size
    return strings


def to_tensor(
    array: object = None,
    dtype: object = None,
    shape: Iterable[SupportsInt] | None = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
    *,
    values: object = None,
) -> TensorProto:
    """An array, a scalar or nested lists as the tensor that `tf.make_tensor_proto` makes.

    `dtype` is a NumPy dtype, a name such as "bfloat16" or "qint8", or a `DataType` number. Without
    it an array keeps its type, and Python's floats and ints become float32 and, if they fit, int32.

    The values fill `shape` in order, and if they are too few the last one repeats. With
    `verify_shape` they must have that shape already; with `allow_broadcast` they must fill it or be
    a single value. `values` is TensorFlow's name for `array`. A TensorProto is returned as it is.
    """
    if (array is None) == (values is None):
        raise TypeError("pass the values once, as the first argument or as values=, and not None")
    if verify_shape and allow_broadcast:
        raise ValueError("pass verify_shape or allow_broadcast, not both")
    array = values if array is None else array
    if isinstance(array, TensorProto):
        return array
    number = None if dtype is None else dtype_number(dtype)
    if hasattr(array, "__array__") or isinstance(array, memoryview):
        given = np.asarray(array)
    else:
        given = _from_python(array, number)
    if number is None:
        number = dtype_number(given.dtype)
    if shape is None:
        return _encode(given, number, given.shape)

    sizes = _sizes(shape)
    count = math.prod(sizes)
    if isinstance(array, list | tuple) and given.size == count == 0:
        given = given.reshape(sizes)  # no list has the shape [0, 3]
    if allow_broadcast and given.shape in ((), (1,)):
        given = given.reshape(1)[:count]
    elif (verify_shape and given.shape != sizes) or (allow_broadcast and given.size != count):
        raise TypeError(f"the values have the shape {list(given.shape)}, not {list(sizes)}")
    if given.size > count:
        raise ValueError(f"the shape {list(sizes)} holds {count} values, not {given.size}")
    return _encode(given, number, sizes)


def _sizes(shape: Iterable[SupportsInt]) -> tuple[int, ...]:
    try:
        sizes = tuple(int(size) for size in shape)
    except TypeError:
        raise TypeError(f"shape must be a list of known sizes, not {shape!r}") from None
    if min(sizes, default=0) < 0 or math.prod(size or 1 for size in sizes) >= 1 << 63:
        raise ValueError(f"the shape {list(sizes)} has a negative size, or 2**63 elements or more")
    return sizes


def _encode(values: Array, number: int, shape: tuple[int, ...]) -> TensorProto:
    tensor = TensorProto(dtype=number)
    tensor.tensor_shape.SetInParent()
    for size in shape:
        tensor.tensor_shape.dim.add(size=size)
    if number == dtypes.STRING:
        tensor.string_val.extend([as_string(item) for item in values.ravel().tolist()])
        return tensor

    target = dtypes.numpy_dtype(number)
    if values.size * target.itemsize >= 1 << 31:
        raise EncodeError(
            f"the array takes {values.size * target.itemsize} bytes and a TensorProto holds less "
            "than 2 GiB; split the array"
        )
    values = values.astype(target[0] if target.names else target, copy=False)
    field = dtypes.typed_field(number)
    if 1 < values.size == math.prod(shape) and dtypes.name(number) not in _ALWAYS_LISTED:
        tensor.tensor_content = values.tobytes()
    elif field == "float8_val":
        tensor.float8_val = values.tobytes()
    else:
        getattr(tensor, field).extend(_values_to_list(values.ravel(), field))
    return tensor


def dtype_number(dtype: Any) -> int:
    given = getattr(dtype, "as_datatype_enum", dtype)  # a tf.DType
    if given is float or (isinstance(given, str) and given == "float"):
        name = "float32"  # as in TensorFlow; NumPy means float64
    elif isinstance(given, int):
        name = dtypes.name(dtypes.base(given))
    elif isinstance(given, str) and given in dtypes.NUMBERS:
        name = given
    else:
        try:
            found = np.dtype(given)
        except TypeError:
            raise TypeError(
                f"{dtype!r} is no dtype; pass a NumPy dtype, a name such as 'float32', "
                "or a DataType number"
            ) from None
        if found.kind in "OSTU":
            return dtypes.STRING
        name = found.names[0] if found.names and len(found.names) == 1 else found.name
    if name not in dtypes.NUMBERS:
        raise TypeError(f"TensorFlow has no type for {dtype!r}")
    return dtypes.NUMBERS[name]


def _from_python(value: object, number: int | None) -> Array:
    first = value
    for _ in range(64):  # NumPy's highest rank; a list may hold itself
        if isinstance(first, list | tuple) and first:
            first = first[0]
    if number == dtypes.STRING or (number is None and isinstance(first, str | bytes)):
        # NumPy's own string types would drop trailing zero bytes.
        return np.array(value, object)
    values = np.array(value)
    if number is None:
        if values.dtype.kind in "OSU":
            raise TypeError("the values must be all strings, or all numbers of at most 64 bits")
        if values.dtype == np.float64:
            return values.astype(np.float32)
        if values.dtype == np.int64 and (values == values.astype(np.int32)).all():
            return values.astype(np.int32)
        return values
    name = dtypes.name(number)
    # Large and small ints together come out of NumPy as floats.
    whole = values.dtype.kind in "biu" or all(
        isinstance(item, int | np.integer) for item in np.array(value, object).flat
    )
    if "int" in name:
        fits = whole
    else:
        kinds = "b" if name == "bool" else "biufcV" if "complex" in name else "biufV"
        fits = values.dtype.kind in kinds or not values.size
    if not fits:
        raise TypeError(f"values of type {values.dtype.name} cannot be stored as {name}")
    target = dtypes.numpy_dtype(number)
    target = target[0] if target.names else target
    if target.kind in "iu" and values.size:  # NumPy 1 would let a value that is too large wrap
        exact = values if values.dtype.kind in "biu" else np.array(value, object)
        if int(exact.min()) < np.iinfo(target).min or int(exact.max()) > np.iinfo(target).max:
            raise OverflowError(f"a value is out of range for {name}")
    converted = np.array(value, target)
    # Every NumPy lets the integers of 2 and 4 bits wrap.
    if "int" in name and target.kind not in "iu" and (converted.astype(int) != values).any():
        raise OverflowError(f"a value is out of range for {name}")
    return converted


def as_string(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode()
    if isinstance(item, bytes):
        return item
    raise TypeError(f"a tensor of strings holds str and bytes, not {type(item).__name__}")


def _values_to_list(values: Array, field: str) -> Array:
    if field == "half_val":
        return values.view(np.uint16)
    if values.dtype.kind == "c":
        return values.view(np.finfo(values.dtype).dtype)
    return values.astype(np.int32) if field == "int_val" else values
