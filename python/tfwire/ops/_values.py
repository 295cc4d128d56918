"""Devices, shapes and constants that fit their attr's type and are malformed all the same."""

from __future__ import annotations

import copy
import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tfwire._base.errors import DecodeError
from tfwire._base.wording import count
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape, dims, known_shape
from tfwire.ops._attrs import AttrRule, describe_tensor

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue
    from tfwire.tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto

__all__ = [
    "NotedShapes",
    "compatible",
    "constant_fault",
    "importer_reads",
    "runtime_reads",
    "shape_fault",
]

_MAX_RANK = 254
_BOOL = dtypes.NUMBERS["bool"]

_WORD, _INDEX = "[A-Za-z][A-Za-z0-9_]*+", r"(?:\*|[0-9]++)"
_DEVICE = re.compile(
    rf"/|(?:/job:(?:\*|{_WORD})|/(?:replica|task|cpu|CPU|gpu|GPU):{_INDEX}"
    rf"|/device:(?:\*|{_WORD})(?::{_INDEX})?)*+"
)
_IMPORTED_PART = re.compile(
    rf"(?::.*)?|job:(?:\*|{_WORD})|(?:replica|task):[0-9]+"
    rf"|(?P<type>(?i:cpu|gpu|tpu|epu|custom)(?::{_INDEX})?|device:(?:\*|{_WORD}):{_INDEX})"
)

# Ops whose first output has the shape in their `shape` attr, each with the last GraphDef version in
# which an empty shape meant unknown and not scalar (-1 for never).
_DECLARED = {
    "Placeholder": 21,
    "PlaceholderV2": -1,
    "PlaceholderWithDefault": -1,
    "TemporaryVariable": -1,
    "Variable": math.inf,
    "VariableV2": -1,
}
_SCALAR_OUTPUT = ("VarHandleOp", "HashTableV2", "MutableHashTableV2", "Rank", "Size")


def runtime_reads(device: str) -> bool:
    """Whether TensorFlow's C++ runtime can parse a device name."""
    return _DEVICE.fullmatch(device) is not None


def importer_reads(device: str) -> bool:
    """Whether Python's importer accepts a device name. It also takes short forms like `CPU:0`."""
    found = [_IMPORTED_PART.fullmatch(part) for part in device.split("/")]
    return all(found) and sum(bool(part and part["type"]) for part in found) < 2


def compatible(a: Sequence[int] | None, b: Sequence[int] | None) -> bool:
    """Whether one tensor can have both shapes."""
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(x == y or min(x, y) < 0 for x, y in zip(a, b, strict=True))


def shape_fault(shape: TensorShapeProto) -> str | None:
    """Why this is no shape, even one with unknown sizes, as a phrase to follow "a shape"."""
    if shape.unknown_rank:
        return "of unknown rank that has sizes" if shape.dim else None
    return _sizes_fault([dim.size for dim in shape.dim])


def _sizes_fault(sizes: Sequence[int]) -> str | None:
    if len(sizes) > _MAX_RANK:
        return f"of {len(sizes)} dimensions; the most is {_MAX_RANK}"
    elements = 1
    for size in sizes:
        if size < -1:
            return f"with the size {size}; an unknown size is -1"
        # TensorFlow multiplies from the left, and stops at an unknown size.
        elements *= max(size, 0)
        if elements >= 1 << 63:
            return f"of 2**63 elements or more, {describe_shape(sizes)}"
    return None


def constant_fault(values: Mapping[str, AttrValue]) -> str | None:
    """Why a constant's tensor cannot be made, as a phrase to follow the attr's name."""
    if not values.keys() >= {"dtype", "value"}:
        return None
    # Read from a copy, or the model would keep a second copy of each `tensor_content`.
    tensor, dtype = copy.copy(values["value"].tensor), values["dtype"].type
    if tensor.dtype != dtype:
        return f"is {describe_tensor(tensor)} but must be {dtypes.name(dtype)}, as attr 'dtype' is"
    try:
        sizes = known_shape(tensor.tensor_shape)
        if not (elements := math.prod(sizes)):
            return (fault := _sizes_fault(sizes)) and f"has a shape {fault}"
        if not (content := tensor.tensor_content):
            return None
        if dtype == dtypes.STRING:
            from tfwire._tf.tensors.arrays import to_numpy

            flat = {"dim": [{"size": elements}]}  # NumPy has fewer dimensions than TensorFlow
            to_numpy(type(tensor)(dtype=dtype, tensor_shape=flat, tensor_content=content))
    except DecodeError as error:
        return f"is no tensor: {error}"
    if (needed := elements * dtypes.width(dtype)) not in (0, len(content)):
        size = len(content)
        return (
            f"has {size} bytes of tensor_content but, as {describe_tensor(tensor)}, needs {needed}"
        )
    if dtype == _BOOL and (odd := content.translate(None, b"\0\1")):
        return f"has the byte {odd[0]} in its tensor_content, but a bool is 0 or 1"
    return None


class NotedShapes:
    """Judges the `_output_shapes` of one graph's nodes, as the importer does."""

    def __init__(self, version: int) -> None:
        from tfwire.tensorflow.core.framework.op_def_pb2 import OpDef

        self._version = version
        self._rule = AttrRule(OpDef.AttrDef(type="list(shape)"))
        # Most nodes repeat the shapes of others, so cache the result by the serialized attr.
        self._read = functools.cache(self._parse)

    def fault(
        self, op: str, values: Mapping[str, AttrValue], noted: AttrValue, outputs: int
    ) -> str | None:
        """How the attr contradicts its node, as a phrase to follow its name."""
        fault, first = self._read(noted.SerializeToString(), outputs)
        if first is not None and not compatible(first, own := self._own_shape(op, values)):
            return f"says {describe_shape(first)} but the node's output is {describe_shape(own)}"
        return fault

    def _parse(self, data: bytes, outputs: int) -> tuple[str | None, Sequence[int] | None]:
        """(fault, first shape) for serialized `_output_shapes` on a node with `outputs` outputs."""
        from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue

        value = AttrValue.FromString(data)
        if not outputs or self._rule.misfit(value):  # an attr of another type is ignored
            return None, None
        shapes = value.list.shape
        if len(shapes) < outputs:
            return f"has {count(len(shapes), 'shape')} for {count(outputs, 'output')}", None
        for shape in shapes[:outputs]:
            if fault := shape_fault(shape):
                return f"has a shape {fault}", None
        return None, dims(shapes[0])

    def _own_shape(self, op: str, values: Mapping[str, AttrValue]) -> Sequence[int] | None:
        if op == "Const" and "value" in values:
            return dims(values["value"].tensor.tensor_shape)
        if op in _DECLARED and "shape" in values:
            sizes = dims(values["shape"].shape)
            return None if sizes == () and self._version <= _DECLARED[op] else sizes
        return () if op in _SCALAR_OUTPUT else None
