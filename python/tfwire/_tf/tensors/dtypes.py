"""TensorFlow's `DataType` numbers: their names, widths and NumPy forms."""

from __future__ import annotations

from tfwire._base.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import numpy as np

__all__ = [
    "MAX_EXPANDED",
    "NUMBERS",
    "REFERENCE",
    "STRING",
    "base",
    "name",
    "numpy_dtype",
    "typed_field",
    "width",
]

STRING = 7

# The default limit, in bytes, on an array that a tensor fills by repeating its last value.
MAX_EXPANDED = 1 << 30

REFERENCE = 100  # added to a type's number to make its reference type

# By DataType number: the name, the bytes in an element, the TensorProto field that lists values,
# and the module that defines the array type (for a quantised type, its underlying integer type).
_TYPES = {
    1: ("float32", 4, "float_val", "numpy"),
    2: ("float64", 8, "double_val", "numpy"),
    3: ("int32", 4, "int_val", "numpy"),
    4: ("uint8", 1, "int_val", "numpy"),
    5: ("int16", 2, "int_val", "numpy"),
    6: ("int8", 1, "int_val", "numpy"),
    STRING: ("string", 0, "string_val", ""),
    8: ("complex64", 8, "scomplex_val", "numpy"),
    9: ("int64", 8, "int64_val", "numpy"),
    10: ("bool", 1, "bool_val", "numpy"),
    11: ("qint8", 1, "int_val", "int8"),
    12: ("quint8", 1, "int_val", "uint8"),
    13: ("qint32", 4, "int_val", "int32"),
    14: ("bfloat16", 2, "half_val", "ml_dtypes"),
    15: ("qint16", 2, "int_val", "int16"),
    16: ("quint16", 2, "int_val", "uint16"),
    17: ("uint16", 2, "int_val", "numpy"),
    18: ("complex128", 16, "dcomplex_val", "numpy"),
    19: ("float16", 2, "half_val", "numpy"),
    20: ("resource", 0, "resource_handle_val", ""),
    21: ("variant", 0, "variant_val", ""),
    22: ("uint32", 4, "uint32_val", "numpy"),
    23: ("uint64", 8, "uint64_val", "numpy"),
    24: ("float8_e5m2", 1, "float8_val", "ml_dtypes"),
    25: ("float8_e4m3fn", 1, "float8_val", "ml_dtypes"),
    26: ("float8_e4m3fnuz", 1, "float8_val", "ml_dtypes"),
    27: ("float8_e4m3b11fnuz", 1, "float8_val", "ml_dtypes"),
    28: ("float8_e5m2fnuz", 1, "float8_val", "ml_dtypes"),
    29: ("int4", 1, "int_val", "ml_dtypes"),
    30: ("uint4", 1, "int_val", "ml_dtypes"),
    31: ("int2", 1, "int_val", "ml_dtypes"),
    32: ("uint2", 1, "int_val", "ml_dtypes"),
    33: ("float4_e2m1fn", 1, "float8_val", "ml_dtypes"),
}
_UNKNOWN = ("", 0, "", "")

NUMBERS = {row[0]: number for number, row in _TYPES.items()}


def base(number: int) -> int:
    """The type that a reference type refers to; any other type as it is."""
    return number - REFERENCE if number - REFERENCE in _TYPES else number


def name(number: int) -> str:
    """`float32`, `float32_ref`, `invalid` for 0, or `dtype(77)` for a number of no known type."""
    if number in _TYPES:
        return _TYPES[number][0]
    if base(number) != number:
        return f"{name(base(number))}_ref"
    return f"dtype({number})" if number else "invalid"


def width(number: int) -> int:
    """The bytes in an element, or 0 where that is not fixed or not known."""
    return _TYPES.get(base(number), _UNKNOWN)[1]


def typed_field(number: int) -> str:
    """The field of a TensorProto that lists values of this type, or "" for an unknown type."""
    return _TYPES.get(base(number), _UNKNOWN)[2]


def numpy_dtype(number: int) -> np.dtype[Any]:
    """The dtype that `tf.make_ndarray` gives: `object` for strings, a record if quantised."""
    import numpy as np

    if base(number) == STRING:
        return np.dtype(object)
    label, _, _, home = _TYPES.get(base(number), _UNKNOWN)
    if not number:
        raise Error("the tensor has no dtype; it may be a field that was never set")
    if not home:
        raise Error(f"a tensor of type {name(number)} has no array form")
    if home == "ml_dtypes":
        import ml_dtypes

        if not hasattr(ml_dtypes, label):
            raise Error(f"{label} needs a newer package: pip install --upgrade ml_dtypes")
        scalar: type[np.generic] = getattr(ml_dtypes, label)
        return np.dtype(scalar)
    return np.dtype(label) if home == "numpy" else np.dtype([(label, home)])
