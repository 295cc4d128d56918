"""Copies a checkpoint with some tensors changed."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from tfwire._base.errors import DecodeError, Error
from tfwire._base.wording import did_you_mean
from tfwire._tf.files.folders import model_of
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape, known_shape
from tfwire.checkpoint._objects import ATTRIBUTES, VARIABLE
from tfwire.checkpoint._reader import OBJECT_GRAPH, Checkpoint, read
from tfwire.checkpoint._rewire import keys_by_object, rewired
from tfwire.checkpoint._twins import find_twins
from tfwire.checkpoint._writer import Bundle, as_array, stored_key, writing
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto

__all__ = ["Keys", "edit"]


def edit(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    set: Mapping[str, Any] | None = None,
    drop: Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
) -> None:
    """Writes the checkpoint `source` under the prefix `target`, which may be its own, with changes.

    A tensor is named by its key, its path or, if no other has that, its own name. `set` gives new
    values of the same shape and dtype. A weight that is stored twice is set in both places.
    `rename` by a path or a key renames the attribute that TensorFlow restores. `drop` and `rename`
    take a table or an iterator whole. Everything is checked before anything is written.
    """
    checkpoint, values = read(source), set or {}
    keys = Keys(checkpoint)
    changed, renamed = keys.each(values), keys.each(rename or {}, objects=True)
    dropped = keys.each([drop] if isinstance(drop, str) else drop, objects=True)
    if clash := sorted(dropped.keys() & (changed.keys() | renamed.keys())):
        raise Error(f"{clash[0]!r} is both dropped and changed")
    if OBJECT_GRAPH in changed or OBJECT_GRAPH in renamed:
        raise Error(f"{OBJECT_GRAPH} is kept up to date for you, and can only be dropped")
    for key, name in changed.items():
        _check_value(checkpoint, key, name, values[name])
    changed = _with_twins(checkpoint, changed, values)
    new_keys = {
        key: _new_key(key, (rename or {})[renamed[key]]) if key in renamed else key
        for key in checkpoint
        if key not in dropped
    }
    if shared := [key for key, uses in Counter(new_keys.values()).items() if uses > 1]:
        raise Error(f"two tensors would have the key {shared[0]!r}")
    if moved := [key for key in checkpoint if new_keys.get(key) != key]:
        _refuse_to_break_model(
            moved[0], checkpoint.prefix, os.fspath(target).removesuffix(".index")
        )
    rewire = moved and OBJECT_GRAPH in new_keys and checkpoint._objects.nodes
    graph = rewired(checkpoint, new_keys, renamed) if rewire else None
    with writing(target) as bundle:
        for key, new in new_keys.items():
            if key in changed:
                bundle.add(stored_key(new), values[changed[key]])
            elif key == OBJECT_GRAPH and graph:
                bundle.add(stored_key(new), graph)
            else:
                _copy(checkpoint, key, stored_key(new), bundle)


class Keys:
    """Finds keys by any of their names."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._prefix, self._uses = checkpoint.prefix, Counter(checkpoint.names.values())
        self._objects = keys_by_object(checkpoint)
        self.by_name = {
            name: key for key, name in checkpoint.names.items() if self._uses[name] == 1
        }
        self.by_name = {key.removesuffix(VARIABLE): key for key in checkpoint} | self.by_name
        self.by_name |= {path: key for key, path in checkpoint.paths.items()}
        self.by_name |= {key: key for key in checkpoint}

    def each(self, names: Iterable[str], *, objects: bool = False) -> dict[str, str]:
        """Maps each named tensor's key to the name. With `objects`, a table gives all its keys."""
        found: dict[str, str] = {}
        for name in names:
            if name in self.by_name:
                keys = [self.by_name[name]]
            elif objects and name in self._objects:
                keys = self._objects[name]
            else:
                problem = "several tensors are" if self._uses[name] else "no tensor is"
                advice = (
                    "; use its path or key"
                    if self._uses[name]
                    else did_you_mean(name, self.by_name)
                )
                raise Error(f"{self._prefix}: {problem} called {name!r}{advice}")
            for key in keys:
                if (first := found.setdefault(key, name)) != name:
                    raise Error(f"{first!r} and {name!r} are the same tensor")
        return found


def _with_twins(
    checkpoint: Checkpoint, changed: dict[str, str], values: Mapping[str, Any]
) -> dict[str, str]:
    """`changed`, and the other copy of each weight in it that is stored twice."""
    if not changed:
        return changed
    originals, unsure = find_twins(checkpoint)
    if (doubtful := unsure & changed.keys()) and doubtful != unsure:
        raise Error(
            f"{changed[min(doubtful)]!r} is stored twice, and only the model's graph tells which "
            "tensor is its copy; edit the SavedModel's folder, with its saved_model.pb"
        )
    both = dict(changed)
    for second, first in originals.items():
        if first in changed and second in changed:
            a, b = (as_array(values[changed[key]])[0] for key in (first, second))
            if a.tolist() != b.tolist() if a.dtype == object else a.tobytes() != b.tobytes():
                raise Error(
                    f"{changed[first]!r} and {changed[second]!r} are one weight, stored twice, "
                    "and their new values differ; give only one of them"
                )
        elif first in changed or second in changed:
            both[first] = both[second] = changed[first if first in changed else second]
    return both


def _check_value(checkpoint: Checkpoint, key: str, name: str, value: Any) -> None:
    array, dtype = as_array(value)
    info = checkpoint.tensors[key]
    if (dtypes.name(dtype), array.shape) != (info.dtype, info.shape):
        raise Error(
            f"{name!r} is {info.dtype} {describe_shape(info.shape)}, and its new value is "
            f"{dtypes.name(dtype)} {describe_shape(array.shape)}"
        )


def _new_key(old: str, new: str) -> str:
    """The key after a rename. It keeps the old suffix, such as `/.ATTRIBUTES/VARIABLE_VALUE`."""
    stored_key(new)
    _, mark, attribute = old.rpartition(ATTRIBUTES)
    return new.partition(ATTRIBUTES)[0] + mark + attribute if mark else new


def _refuse_to_break_model(key: str, source: str, target: str) -> None:
    meta = f"{target}.meta"
    if model := model_of(source) or model_of(target) or (os.path.isfile(meta) and meta):
        raise Error(
            f"{model} restores {key!r} by that key, and would not load without it; "
            "checkpoint.write makes a checkpoint of any tensors"
        )


def _copy(checkpoint: Checkpoint, key: str, new: bytes, bundle: Bundle) -> None:
    from tfwire.checkpoint._partitions import partition_key, partitions

    if checkpoint._single_files or checkpoint._big_endian:
        bundle.add(new, checkpoint[key])
        return
    old, table = checkpoint._keys[key], checkpoint._table
    entry = BundleEntryProto.FromString(table[old])
    with checkpoint._blaming(key):
        if not entry.slices:
            bundle.add_raw(new, entry, checkpoint._shards.read_raw(entry))
            return
        bundle.table[new] = table[old]
        parts = partitions(old, known_shape(entry.shape), entry.slices, gaps=True)
        for part in {each.key: each for each in parts}.values():
            if part.key not in table:
                raise DecodeError(f"the index lacks its partition {part.extents}")
            stored = BundleEntryProto.FromString(table[part.key])
            bundle.add_raw(
                partition_key(new, part.extents), stored, checkpoint._shards.read_raw(stored)
            )
