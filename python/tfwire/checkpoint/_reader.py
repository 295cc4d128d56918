"""A checkpoint as a mapping: its index is read at once, its tensors on demand."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from tfwire._base.errors import DecodeError, Error
from tfwire._io.file_set import settle
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import known_shape
from tfwire.checkpoint._objects import VARIABLE, attribute_paths, name_based_optimizer_keys
from tfwire.checkpoint._paths import find_prefix, has_index, matching_files
from tfwire.checkpoint._table import check_version, read_table
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto, BundleHeaderProto

if TYPE_CHECKING:
    from tfwire._tf.tensors.arrays import Array
    from tfwire.checkpoint._shards import Shards
    from tfwire.checkpoint._single_file import SingleFiles

__all__ = ["OBJECT_GRAPH", "Checkpoint", "TensorInfo", "read"]

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"


class TensorInfo(NamedTuple):
    """What the index says about a tensor."""

    key: str
    dtype: str
    """TensorFlow's name for the type, such as `float32` or `string`."""
    shape: tuple[int, ...]
    nbytes: int
    """The tensor's size in the data files; 0 for strings that are partitioned or V1."""
    checksum: int | None
    """Its masked CRC-32C, or None if it is stored in partitions or in a V1 checkpoint."""


def read(path: str | os.PathLike[str], *, verify: bool = True) -> Checkpoint:
    """Opens a checkpoint, reading only its index.

    `path` is a prefix, an `.index`, `.data` or `.meta` file, a single-file (V1) checkpoint, a
    folder of checkpoints (the latest is taken) or a SavedModel. Without `verify`, tensors are
    returned even if they are damaged.

    It opens what `tf.train.load_checkpoint` would, and looks further only if that finds nothing:

    - A prefix means `PREFIX.index`, or else the V1 checkpoint of that name.
    - A `checkpoint` file, or its folder, means the latest that it names. If that path is gone, it
      means the checkpoint in the folder whose path best matches the end of the named one.
    - Any other folder means a SavedModel's variables, the checkpoint whose prefix is the folder's
      name, or the only one inside.
    - `net` or `net-?????-of-00002` means all the V1 shards, and a missing one is an error. A
      shard's own name gives that shard alone, with a warning.

    A V1 file checksums blocks of tensors, so a tensor's `checksum` is None. Damage spoils a whole
    block, and in the first block it stops the file from opening.
    """
    return Checkpoint(find_prefix(os.fspath(path)), verify=verify)


class Checkpoint(Mapping[str, "Array"]):
    """A mapping from key to array, made by `read`. Each look-up reads a new array from the disk."""

    prefix: str
    """The start of the names of the checkpoint's files."""
    shard_count: int
    """How many data files it has."""

    def __init__(self, prefix: str, *, verify: bool = True) -> None:
        self.prefix = prefix
        self._location = prefix if os.path.isabs(prefix) else os.path.join(os.getcwd(), prefix)
        self._verify = verify
        self._keys: dict[str, bytes] = {}
        self._tensors: dict[str, TensorInfo] = {}
        self._single_files: SingleFiles | None = None
        settle(prefix)
        if not has_index(prefix) and (paths := matching_files(prefix)):
            self._list_single_files(paths)
            return
        with open(f"{prefix}.index", "rb") as file:
            data = file.read()
        try:
            self._read_index(data)
        except DecodeError as error:
            raise DecodeError(f"{prefix}.index: {error}", error.offset, error.path) from None

    def _list_single_files(self, paths: list[str]) -> None:
        from tfwire.checkpoint._single_file import SingleFiles

        self._single_files = SingleFiles(self.prefix, paths, verify=self._verify)
        self.shard_count = len(paths)
        for key, (dtype, shape, _, _) in sorted(self._single_files.tensors.items()):
            size = math.prod(shape) * dtypes.width(dtype)
            self._keys[key] = key.encode()
            self._tensors[key] = TensorInfo(key, dtypes.name(dtype), shape, size, None)

    def _read_index(self, data: bytes) -> None:
        self._table = read_table(data)
        header = BundleHeaderProto.FromString(self._table.get(b"", b""))
        if header.num_shards < 1:
            raise DecodeError("the table has no checkpoint header")
        check_version(header.version.min_consumer)
        self.shard_count = header.num_shards
        self._big_endian = header.endianness == BundleHeaderProto.BIG
        for stored_key, value in self._table.items():
            if stored_key[:1] in (b"", b"\0"):  # the header, or a partition
                continue
            key = stored_key.decode(errors="surrogateescape")
            try:
                entry = BundleEntryProto.FromString(value)
                shape = known_shape(entry.shape)
            except DecodeError as error:
                raise DecodeError(f"tensor {key!r}: {error}", path=key) from None
            if entry.slices:
                size, checksum = math.prod(shape) * dtypes.width(entry.dtype), None
            else:
                size, checksum = entry.size, entry.crc32c
            self._keys[key] = stored_key
            self._tensors[key] = TensorInfo(key, dtypes.name(entry.dtype), shape, size, checksum)

    @property
    def tensors(self) -> Mapping[str, TensorInfo]:
        """The dtype, shape and size under each key. It reads no data."""
        return MappingProxyType(self._tensors)

    @cached_property
    def names(self) -> dict[str, str]:
        """The variable's own name, such as `dense/kernel`, for each key.

        An object-based checkpoint has keys such as `layer-0/kernel/.ATTRIBUTES/VARIABLE_VALUE`, and
        keeps the names, which need not be unique, in a tensor. In any other, a key is its own name.
        """
        names = {key: key.removesuffix(VARIABLE) for key in self}
        for node in self._objects.nodes:
            for attribute in node.attributes:
                key = attribute.checkpoint_key
                if attribute.full_name and key in names and key.endswith(VARIABLE):
                    names[key] = attribute.full_name
        return names

    @property
    def paths(self) -> Mapping[str, str]:
        """A distinct name for each key, as the model's author would know it, such as `head/bias`.

        It is the path of attributes that leads to the variable. Where that only counts layers or
        variables, it is the variable's own name, if no other has it.
        """
        return MappingProxyType(self._owners[0])

    @property
    def optimizer_keys(self) -> frozenset[str]:
        """The keys of what only training needs: slots, step counts, learning rates and metrics."""
        return frozenset(self._owners[1])

    @cached_property
    def _owners(self) -> tuple[dict[str, str], set[str]]:
        paths, of_optimizer = attribute_paths(self._objects.nodes, self.names)
        return paths, of_optimizer if self._objects.nodes else name_based_optimizer_keys(self)

    @cached_property
    def _objects(self) -> Any:
        """The object graph, which is empty if the checkpoint is name-based."""
        from tfwire.tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

        info = self._tensors.get(OBJECT_GRAPH)
        if not info or (info.dtype, info.shape) != ("string", ()) or self._single_files:
            return TrackableObjectGraph()
        with self._blaming(OBJECT_GRAPH):
            data = self._shards.read_string(self._keys[OBJECT_GRAPH])
        return TrackableObjectGraph.FromString(data)

    @cached_property
    def _shards(self) -> Shards:
        from tfwire.checkpoint._shards import Shards

        return Shards(self._location, self.shard_count, self._big_endian, self._verify, self._table)

    def __getitem__(self, key: str) -> Array:
        if key not in self._keys:
            missing = KeyError(key)
            missing.add_note("`.names` maps each key of the checkpoint to its variable's own name.")
            raise missing
        with self._blaming(key):
            return (self._single_files or self._shards).read(self._keys[key])

    @contextmanager
    def _blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except Error as error:
            offset = getattr(error, "offset", None)
            raise DecodeError(f"{self.prefix}: tensor {key!r}: {error}", offset, key) from None

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"<Checkpoint {self.prefix!r} with {len(self)} tensors>"
