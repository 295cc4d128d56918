"""The weights of a model, wherever it keeps them."""

from __future__ import annotations

import contextlib
import glob
import math
import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import tfwire
from tfwire._tf.files.folders import MODEL_FILES, STATE_FILE
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import known_shape
from tfwire.checkpoint._paths import matching_files
from tfwire.checkpoint._twins import find_twins
from tfwire.graph._model import parts
from tfwire.graph._read import VARIABLES

if TYPE_CHECKING:
    from tfwire.checkpoint import Checkpoint
    from tfwire.ops._stored import Stored

__all__ = [
    "Labels",
    "Weight",
    "constants",
    "declared_variables",
    "distinct",
    "files",
    "labels",
    "open_variables",
    "totals",
    "variables",
]

# The keys of the step and save counters. They are not treated as optimizer state, since a program
# that restores the checkpoint may ask for them.
_COUNTERS = re.compile(r"(.+/)?(global_step|save_counter)(/\.ATTRIBUTES/VARIABLE_VALUE)?")


class Weight(NamedTuple):
    """A tensor of a checkpoint or a graph, without its values."""

    key: str
    dtype: str
    shape: tuple[int, ...]
    nbytes: int
    of_optimizer: bool = False
    copy_of: str | None = None
    """The other key, if this is the second copy of a weight that is stored twice."""

    @property
    def numeric(self) -> bool:
        return dtypes.width(dtypes.NUMBERS.get(self.dtype, 0)) > 0

    @property
    def is_counter(self) -> bool:
        """Whether this is TensorFlow's count of steps or of saves, which is no parameter."""
        return not self.shape and _COUNTERS.fullmatch(self.key) is not None


def files(stored: Stored) -> Iterator[str]:
    """The names that the files of a model and of its checkpoint may have."""
    yield stored.path
    yield from (os.path.join(stored.path, name) for name in (*MODEL_FILES, STATE_FILE))
    if stored.prefix:
        yield from matching_files(stored.prefix)
        for suffix in ".index", ".meta", ".data-*-of-*[0-9]":
            yield from glob.glob(glob.escape(stored.prefix) + suffix)


def open_variables(stored: Stored, *, needed: bool) -> Checkpoint | None:
    """The checkpoint, if there is one. Unless it is `needed`, damage to it is only a warning."""
    try:
        return tfwire.checkpoint.Checkpoint(stored.prefix) if stored.prefix else None
    except tfwire.DecodeError as error:
        if needed or stored.message is None:
            raise
        warnings.warn(str(error), stacklevel=1)
        return None


def variables(checkpoint: Checkpoint) -> list[Weight]:
    """The tensors of a checkpoint."""
    of_optimizer, originals = labels(checkpoint).of_optimizer, {}
    with contextlib.suppress(tfwire.DecodeError):  # as in `labels`
        originals = find_twins(checkpoint).originals
    return [
        Weight(*info[:4], key in of_optimizer, originals.get(key))
        for key, info in checkpoint.tensors.items()
    ]


def distinct(weights: Iterable[Weight]) -> list[Weight]:
    """The weights, without any that is a copy of another of them."""
    by_key = {weight.key: weight for weight in weights}
    return [weight for weight in by_key.values() if weight.copy_of not in by_key]


class Labels(NamedTuple):
    """What else is known of each key."""

    names: Mapping[str, str]
    paths: Mapping[str, str]
    of_optimizer: Collection[str] = ()


def labels(checkpoint: Checkpoint) -> Labels:
    """If the object graph is damaged, each key stands for itself."""
    try:
        return Labels(checkpoint.names, checkpoint.paths, checkpoint.optimizer_keys)
    except tfwire.DecodeError:
        return Labels(*[{key: key for key in checkpoint}] * 2)


def declared_variables(model: Any) -> list[Weight]:
    """The variables of known shape that a model's graphs declare."""
    found = {}
    for _, graph in parts(model):
        for node in graph.node:
            if node.op in VARIABLES and "shape" in node.attr and "dtype" in node.attr:
                with contextlib.suppress(tfwire.DecodeError):
                    shape = known_shape(node.attr["shape"].shape)
                    found[node.name] = _weight(node.name, node.attr["dtype"].type, shape)
    return list(found.values())


def _weight(key: str, dtype: int, shape: tuple[int, ...]) -> Weight:
    dtype = dtypes.base(dtype)
    return Weight(key, dtypes.name(dtype), shape, math.prod(shape) * dtypes.width(dtype))


def constants(model: Any) -> Iterator[tuple[Weight, tfwire.TensorProto]]:
    """The constants of a model. With several meta graphs, each key starts with its graph's tags."""
    graphs = parts(model)
    for meta, graph in graphs:
        scope = ",".join(meta.meta_info_def.tags) + "/" if meta and len(graphs) > 1 else ""
        for name, tensor in tfwire.graph.constants(graph, functions=True).items():
            try:
                shape = known_shape(tensor.tensor_shape)
            except tfwire.DecodeError as error:
                raise tfwire.DecodeError(f"constant {name!r}: {error}") from None
            weight = _weight(scope + name, tensor.dtype, shape)
            if tensor.dtype == dtypes.STRING:
                size = len(tensor.tensor_content) or sum(map(len, tensor.string_val))
                weight = weight._replace(nbytes=size)
            yield weight, tensor


def totals(weights: Iterable[Weight], *, of_optimizer: bool = False) -> dict[str, int]:
    """How many numeric tensors the model or its optimizer has, with their elements and bytes."""
    numeric = [w for w in distinct(weights) if w.numeric and w.of_optimizer == of_optimizer]
    numeric = [w for w in numeric if of_optimizer or not w.is_counter]
    return {
        "count": sum(math.prod(weight.shape) for weight in numeric),
        "bytes": sum(weight.nbytes for weight in numeric),
        "tensors": len(numeric),
    }
