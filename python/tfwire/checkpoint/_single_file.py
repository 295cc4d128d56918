"""Single-file (V1) checkpoints: each is a table that lists its tensors and holds their values."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, NamedTuple

from tfwire._base.errors import DecodeError
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import known_shape
from tfwire.checkpoint._paths import SHARD, shard_pattern
from tfwire.checkpoint._table import TableFile, check_version
from tfwire.tensorflow.core.util.saved_tensor_slice_pb2 import SavedTensorSlices

if TYPE_CHECKING:
    from tfwire._tf.tensors.arrays import Array
    from tfwire.checkpoint._partitions import Partition
    from tfwire.tensorflow.core.framework.tensor_slice_pb2 import TensorSliceProto

__all__ = ["SingleFiles"]


class _Tensor(NamedTuple):
    dtype: int
    shape: tuple[int, ...]
    slices: list[TensorSliceProto]
    files: list[TableFile]  # one for each slice


class SingleFiles:
    """The files of one checkpoint. A tensor's slices may be spread over several."""

    def __init__(self, prefix: str, paths: list[str], *, verify: bool) -> None:
        self.tensors: dict[str, _Tensor] = {}
        for path in paths:
            try:
                self._list(TableFile(path, verify=verify))
            except DecodeError as error:
                raise DecodeError(f"{path}: {error}", error.offset, error.path) from None
        if lacking := _lacking_shard(paths):
            if paths != [prefix]:
                raise DecodeError(f"{prefix}: its shard {lacking} is missing")
            warnings.warn(
                f"{prefix} is one shard of a checkpoint; for all, name {shard_pattern(prefix)}",
                stacklevel=4,
            )

    def _list(self, file: TableFile) -> None:
        header = SavedTensorSlices.FromString(file.get(b"") or b"")
        if not header.HasField("meta"):
            raise DecodeError(
                "the table lists no tensors; it may be a checkpoint's index that has lost its "
                ".index suffix"
            )
        check_version(header.meta.versions.min_consumer)
        for meta in header.meta.tensor:
            try:
                listed = _Tensor(meta.type, known_shape(meta.shape), [], [])
                tensor = self.tensors.setdefault(meta.name, listed)
                if tensor[:2] != listed[:2]:
                    raise DecodeError("it is listed before with another dtype or shape")
            except DecodeError as error:
                raise DecodeError(f"tensor {meta.name!r}: {error}", path=meta.name) from None
            tensor.slices.extend(meta.slice)
            tensor.files.extend([file] * len(meta.slice))

    def read(self, key: bytes) -> Array:
        """The whole tensor of that name."""
        from tfwire.checkpoint._partitions import join, partitions

        dtype, shape, slices, files = self.tensors[key.decode()]
        stored = zip(partitions(key, shape, slices), files, strict=True)
        # Read the slices first, so that a false, huge shape fails before anything is allocated.
        parts = [
            (part, _read_slice(file, part, dtype))
            for part, file in sorted(stored, key=lambda pair: pair[0].key)
            if all(part.shape)
        ]
        return parts[0][1] if len(parts) == 1 else join(shape, dtype, parts)


def _read_slice(file: TableFile, part: Partition, dtype: int) -> Array:
    from tfwire._tf.tensors.arrays import listed_values, reshape

    dtypes.numpy_dtype(dtype)  # raises here, so that the error does not blame the file
    try:
        stored = file.get(part.key)
        if stored is None:
            raise DecodeError(f"the file lacks its partition {part.extents}")
        values = listed_values(SavedTensorSlices.FromString(stored).data.data, dtype)
        if len(values) != (count := math.prod(part.shape)):
            raise DecodeError(f"{len(values)} values are stored, where {count} are needed")
    except DecodeError as error:
        raise DecodeError(f"in {file.path}, {error}", error.offset) from None
    except FileNotFoundError:
        raise DecodeError(f"its file {file.path} is missing") from None
    return reshape(values if values.flags.writeable else values.copy(), part.shape)


def _lacking_shard(paths: list[str]) -> str | None:
    present = set(paths)
    sets = {(path[: found.start()], found[1]) for path in paths if (found := SHARD.search(path))}
    names = (f"{stem}-{n:05}-of-{total}" for stem, total in sorted(sets) for n in range(int(total)))
    return next((name for name in names if name not in present), None)
