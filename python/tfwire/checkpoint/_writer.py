"""Writes a checkpoint, a tensor at a time."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from tfwire._base.errors import Error
from tfwire._io.atomic import AtomicFile
from tfwire._io.file_set import commit_together
from tfwire._runtime.backend import checkpoint as backend
from tfwire._tf.files.folders import forget_fingerprint
from tfwire._tf.tensors import dtypes
from tfwire.checkpoint._table import table_bytes
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto, BundleHeaderProto
from tfwire.varint import encode_array

if TYPE_CHECKING:
    from tfwire._tf.tensors.arrays import Array

__all__ = ["Bundle", "as_array", "stored_key", "write", "writing"]

_CHUNK = 1 << 20  # small enough to stay in the processor's cache from checksum to write


def write(
    prefix: str | os.PathLike[str], arrays: Mapping[str, Any] | Iterable[tuple[str, Any]]
) -> None:
    """Writes `PREFIX.index` and one data file, which appear only if all goes well.

    `arrays` is a mapping or pairs, and is read once. It takes every dtype that `read` gives.
    """
    with writing(prefix) as bundle:
        for key, array in arrays.items() if hasattr(arrays, "items") else arrays:
            bundle.add(stored_key(key), array)


def stored_key(key: str) -> bytes:
    if not isinstance(key, str):
        raise TypeError(f"a key is a str, not {type(key).__name__}")
    if key[:1] in ("", "\0"):
        raise Error(f"{key!r} cannot be a key, since it is empty or starts with a NUL")
    return key.encode(errors="surrogateescape")


def as_array(value: Any) -> tuple[Array, int]:
    """The value as an array, and the number of its dtype."""
    import numpy as np

    from tfwire._tf.tensors.arrays import dtype_number

    array = np.asarray(value)
    if array.dtype.kind in "SU" and not isinstance(value, np.ndarray):
        array = np.asarray(value, object)  # NumPy's strings would lose their trailing zeros
    return array, dtype_number(array.dtype)


class Bundle:
    """The data file as it grows, and the entries of its index."""

    def __init__(self, file: BinaryIO) -> None:
        header = BundleHeaderProto(num_shards=1, version={"producer": 1})
        self.table = {b"": header.SerializeToString()}
        self._file, self._size = file, 0

    def add(self, key: bytes, value: Any) -> None:
        import numpy as np

        from tfwire._tf.tensors.arrays import as_string

        try:
            array, dtype = as_array(value)
            strings = (
                list(map(as_string, array.reshape(-1).tolist())) if dtype == dtypes.STRING else []
            )
        except TypeError as error:
            raise TypeError(f"tensor {key.decode(errors='replace')!r}: {error}") from None
        entry = BundleEntryProto(dtype=dtype, shape={"dim": [{"size": n} for n in array.shape]})
        if dtype == dtypes.STRING:
            lengths = np.array(list(map(len, strings)), np.uint64)
            words = b"".join(n.to_bytes(8 if n >> 32 else 4, "little") for n in lengths.tolist())
            crc = backend.crc32c(words)
            rest = backend.mask(crc).to_bytes(4, "little") + b"".join(strings)
            entry.crc32c = backend.mask(backend.crc32c(rest, crc))
            self.add_raw(key, entry, encode_array(lengths) + rest)
            return
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder("="))
        self.add_raw(
            key, entry, np.ascontiguousarray(array).reshape(-1).view(np.uint8), checksum=True
        )

    def add_raw(
        self, key: bytes, entry: BundleEntryProto, data: Any, *, checksum: bool = False
    ) -> None:
        """Appends encoded bytes. Fills in `entry`'s location and, with `checksum`, its checksum."""
        if key in self.table:
            raise Error(f"the key {key.decode(errors='replace')!r} is given twice")
        view, crc = memoryview(data), 0
        for start in range(0, len(view), _CHUNK):
            chunk = view[start : start + _CHUNK]
            crc = backend.crc32c(chunk, crc) if checksum else 0
            self._file.write(chunk)
        if checksum:
            entry.crc32c = backend.mask(crc)
        entry.shard_id, entry.offset, entry.size = 0, self._size, len(view)
        self.table[key] = entry.SerializeToString()
        self._size += len(view)


@contextmanager
def writing(prefix: str | os.PathLike[str]) -> Iterator[Bundle]:
    prefix = os.fspath(prefix)
    if os.path.isdir(prefix) or not os.path.basename(prefix):
        example = os.path.join(prefix, "ckpt")
        raise Error(f"{prefix} is a folder; name the start of the files, such as {example!r}")
    prefix = prefix.removesuffix(".index")
    os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
    digits = "[0-9]" * 5

    def members() -> list[str]:
        return [index.path, *glob.glob(f"{glob.escape(prefix)}.data-{digits}-of-{digits}")]

    with ExitStack() as stack:  # which discards both after a failure
        stack.enter_context(index := AtomicFile(f"{prefix}.index"))
        stack.enter_context(data := AtomicFile(f"{prefix}.data-00000-of-00001"))
        yield (bundle := Bundle(data.file))
        index.file.write(table_bytes(bundle.table))
        forget_fingerprint(index.path)
        commit_together(prefix, [index, data], members)
