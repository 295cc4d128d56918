"""Reads tensors from a checkpoint's data files. NumPy loads late, so that `show` does without."""

from __future__ import annotations

import contextlib
import math
import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import DecodeError
from tfwire._files import foreign
from tfwire._runtime.backend import checkpoint as backend
from tfwire._runtime.backend import varint
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import known_shape
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto

if TYPE_CHECKING:
    from tfwire._tf.tensors.arrays import Array

__all__ = ["Shards"]

_CHUNK = 1 << 18  # checksummed while it is still in the processor's cache
# TensorFlow never overlaps tensors in a data file. If an index could point any number of tensors at
# the same bytes, a small checkpoint could take unbounded time to read and space to export.
_MAX_SHARING = 4


@dataclass(frozen=True)
class Shards:
    """The data files. None stays open, so threads and forked processes can share the reader."""

    prefix: str
    count: int
    big_endian: bool
    verify: bool
    table: Mapping[bytes, bytes]

    def read(self, key: bytes) -> Array:
        """The tensor that the index's table describes under `key`."""
        entry = BundleEntryProto.FromString(self.table[key])
        return self._join(key, entry) if entry.slices else self._read_whole(entry)

    def read_string(self, key: bytes) -> bytes:
        """The value of a string tensor of rank 0."""
        entry = BundleEntryProto.FromString(self.table[key])
        data = self._fill(entry, bytearray, checksum=False)[0]
        try:
            length, end = varint.decode(data, 0)
        except DecodeError as error:
            raise self._damaged(entry, str(error)) from None
        if end + 4 + length != len(data):
            raise self._damaged(entry, "the string's length does not match its size")
        word = length.to_bytes(8 if length >> 32 else 4, "big" if self.big_endian else "little")
        self._check(entry, backend.crc32c(data[end:], backend.crc32c(word)))
        return bytes(data[end + 4 :])

    def read_raw(self, entry: BundleEntryProto) -> Array:
        """The stored bytes of a whole tensor or a partition. A variant's cannot be checked."""
        if entry.dtype == dtypes.STRING:
            self._read_whole(entry)
        is_plain = dtypes.width(entry.dtype) > 0
        data, crc = self._read_bytes(entry, checksum=is_plain)
        if is_plain:
            self._check(entry, crc)
        return data

    @cached_property
    def _claimed(self) -> dict[int, int]:
        """For each data file, the sum of the sizes of the entries that lie within it."""
        spans = defaultdict(list)
        for key, value in self.table.items():
            with contextlib.suppress(DecodeError):  # reported when its tensor is read
                entry = BundleEntryProto.FromString(value)
                if key and not entry.slices and min(entry.offset, entry.size) >= 0:
                    spans[entry.shard_id].append((entry.offset, entry.size))
        claimed = {}
        for shard, found in spans.items():
            with contextlib.suppress(DecodeError, OSError):
                end = self._file_size(shard)
                claimed[shard] = sum(size for offset, size in found if offset + size <= end)
        return claimed

    def _path(self, shard: int) -> str:
        return f"{self.prefix}.data-{shard:05}-of-{self.count:05}"

    def _file_size(self, shard: int) -> int:
        try:
            return os.path.getsize(self._path(shard))
        except FileNotFoundError:
            raise DecodeError(f"its data file {self._path(shard)} is missing") from None

    def _read_whole(self, entry: BundleEntryProto) -> Array:
        from tfwire._tf.tensors.arrays import reshape

        dtype = dtypes.numpy_dtype(entry.dtype)
        shape = known_shape(entry.shape)
        count = math.prod(shape)
        if dtype.hasobject:
            return reshape(self._read_strings(entry, count), shape)
        if entry.size != count * dtype.itemsize:
            raise DecodeError(
                f"the index gives it {entry.size} bytes, but {count} {dtypes.name(entry.dtype)} "
                f"values need {count * dtype.itemsize}"
            )
        data, crc = self._read_bytes(entry, checksum=self.verify)
        self._check(entry, crc)
        if self.big_endian:
            # As integers, because byteswap leaves the bfloat16 of an old ml_dtypes as it is.
            width = dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize
            data.view(f"u{width}").byteswap(inplace=True)
        return reshape(data.view(dtype), shape)

    def _read_strings(self, entry: BundleEntryProto, count: int) -> Array:
        import numpy as np

        from tfwire._tf.tensors.arrays import split_strings, string_lengths

        data = self._read_bytes(entry, checksum=False)[0].data
        try:
            lengths, end = string_lengths(data, count)
            strings = split_strings(data, lengths, end + 4)  # skips the lengths' checksum
        except DecodeError as error:
            raise self._damaged(entry, str(error)) from None
        if self.verify:
            # The checksum takes in each length as 32 bits, or 64 if it needs them.
            order = ">" if self.big_endian else "<"
            words = lengths.astype(f"{order}u8").view(f"{order}u4").reshape(-1, 2)
            kept = np.ones(words.shape, bool)
            kept[:, 0 if self.big_endian else 1] = lengths >> 32 != 0
            self._check(entry, backend.crc32c(data[end:], backend.crc32c(words[kept].tobytes())))
        return strings

    def _read_bytes(self, entry: BundleEntryProto, *, checksum: bool) -> tuple[Array, int]:
        import numpy as np

        return self._fill(entry, lambda size: np.empty(size, np.uint8), checksum=checksum)

    def _fill(
        self, entry: BundleEntryProto, allocate: Callable[[int], Any], *, checksum: bool
    ) -> tuple[Any, int]:
        if min(entry.offset, entry.size) < 0:
            raise DecodeError("the index gives it a negative offset or size")
        size = self._file_size(entry.shard_id)
        if entry.offset + entry.size > size:
            raise self._truncated(entry)
        if (claimed := self._claimed.get(entry.shard_id, 0)) > _MAX_SHARING * size:
            raise DecodeError(
                f"the index puts {claimed} bytes of tensors in the {size} bytes of "
                f"{self._path(entry.shard_id)}; they may share bytes up to {_MAX_SHARING} times "
                "the file's size"
            )
        data = allocate(entry.size)
        rest = memoryview(data)
        crc = 0
        with open(self._path(entry.shard_id), "rb", buffering=0) as file:
            file.seek(entry.offset)
            while rest:
                got = file.readinto(rest[:_CHUNK])
                if not got:
                    raise self._truncated(entry)
                if checksum:
                    crc = backend.crc32c(rest[:got], crc)
                rest = rest[got:]
        return data, crc

    def _check(self, entry: BundleEntryProto, crc: int) -> None:
        if self.verify and backend.mask(crc) != entry.crc32c:
            raise self._damaged(entry, "checksum mismatch")

    def _damaged(self, entry: BundleEntryProto, fault: str) -> DecodeError:
        cause = self._impostor(entry) or "damaged, or belongs to another index"
        return DecodeError(
            f"{fault} at byte {entry.offset} of {self._path(entry.shard_id)}; the file is {cause}",
            entry.offset,
        )

    def _truncated(self, entry: BundleEntryProto) -> DecodeError:
        size = self._file_size(entry.shard_id)
        return DecodeError(
            f"it ends at byte {entry.offset + entry.size} of {self._path(entry.shard_id)}, which "
            f"has {size} bytes; the file is {self._impostor(entry) or 'truncated'}",
            size,
        )

    def _impostor(self, entry: BundleEntryProto) -> str | None:
        with open(self._path(entry.shard_id), "rb") as file:
            return foreign.failed_download(file.read(foreign.HEAD))

    def _join(self, key: bytes, entry: BundleEntryProto) -> Array:
        from tfwire.checkpoint._partitions import join, partitions

        shape = known_shape(entry.shape)
        parts = []
        for part in partitions(key, shape, entry.slices):
            if part.key not in self.table:
                raise DecodeError(f"the index lacks its partition {part.extents}")
            stored = BundleEntryProto.FromString(self.table[part.key])
            if (known_shape(stored.shape), stored.dtype) != (part.shape, entry.dtype):
                raise DecodeError(f"its partition {part.extents} does not fit its shape or dtype")
            parts.append((part, stored))

        # The whole is allocated only if the files are large enough to fill it.
        count = math.prod(shape)
        sizes_of = {stored.shard_id: self._file_size(stored.shard_id) for _, stored in parts}
        for _, stored in parts:
            if stored.offset + stored.size > sizes_of[stored.shard_id]:
                raise self._truncated(stored)
        if count * (dtypes.width(entry.dtype) or 1) > sum(sizes_of.values()):
            raise DecodeError(f"its partitions do not add up to its {count} values")
        return join(shape, entry.dtype, ((part, self._read_whole(e)) for part, e in parts))
