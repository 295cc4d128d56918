"""Reads tensors from a checkpoint's data files."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfwire._backend import checkpoint as backend
from tfwire._errors import DecodeError
from tfwire._files import foreign
from tfwire._tensors import dtypes
from tfwire._tensors.arrays import Array, reshape, split_strings, string_lengths
from tfwire._tensors.shapes import known_shape
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto

__all__ = ["Shards"]

_CHUNK = 1 << 18  # checksummed while it is still in the processor's cache
_WHOLE = -1  # the length of an extent that spans its dimension


@dataclass(frozen=True)
class Shards:
    """The data files. None stays open, so threads and forked processes can share the reader."""

    prefix: str
    count: int
    big_endian: bool
    verify: bool

    def read(self, table: Mapping[bytes, bytes], key: bytes) -> Array:
        """The tensor that the index's `table` describes under `key`."""
        entry = BundleEntryProto.FromString(table[key])
        return self._join(table, key, entry) if entry.slices else self._read_whole(entry)

    def _path(self, shard: int) -> str:
        return f"{self.prefix}.data-{shard:05}-of-{self.count:05}"

    def _file_size(self, shard: int) -> int:
        try:
            return os.path.getsize(self._path(shard))
        except FileNotFoundError:
            raise DecodeError(f"its data file {self._path(shard)} is missing") from None

    def _read_whole(self, entry: BundleEntryProto) -> Array:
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
        values = data.view(dtype)
        return reshape(values.byteswap(inplace=True) if self.big_endian else values, shape)

    def _read_strings(self, entry: BundleEntryProto, count: int) -> Array:
        data = self._read_bytes(entry, checksum=False)[0].data
        try:
            lengths, end = string_lengths(data, count)
            strings = split_strings(data, lengths, end + 4)  # a checksum of the lengths is between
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
        if min(entry.offset, entry.size) < 0:
            raise DecodeError("the index gives it a negative offset or size")
        if entry.offset + entry.size > self._file_size(entry.shard_id):
            raise self._truncated(entry)
        data = np.empty(entry.size, np.uint8)
        rest = data.data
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

    def _join(self, table: Mapping[bytes, bytes], key: bytes, entry: BundleEntryProto) -> Array:
        shape = known_shape(entry.shape)
        parts = []
        for piece in entry.slices:
            extents = [
                (e.start, e.length if e.HasField("length") else _WHOLE) for e in piece.extent
            ]
            stored = table.get(_partition_key(key, extents))
            if stored is None:
                raise DecodeError(f"the index lacks its partition {extents}")
            part = BundleEntryProto.FromString(stored)
            region = tuple(slice(at, None if n == _WHOLE else at + n) for at, n in extents)
            sizes = tuple(len(range(n)[span]) for n, span in zip(shape, region, strict=False))
            found = (len(region), known_shape(part.shape), part.dtype)
            if found != (len(shape), sizes, entry.dtype):
                raise DecodeError(f"its partition {extents} does not fit its shape or dtype")
            parts.append((region, part))

        # The whole is allocated only if the files are large enough to fill it.
        count = math.prod(shape)
        sizes_of = {part.shard_id: self._file_size(part.shard_id) for _, part in parts}
        for _, part in parts:
            if part.offset + part.size > sizes_of[part.shard_id]:
                raise self._truncated(part)
        stored_count = sum(math.prod(known_shape(part.shape)) for _, part in parts)
        least_bytes = count * (dtypes.width(entry.dtype) or 1)
        if stored_count != count or least_bytes > sum(sizes_of.values()):
            raise DecodeError(f"its partitions do not add up to its {count} values")
        whole = reshape(np.empty(count, dtypes.numpy_dtype(entry.dtype)), shape)
        filled = np.zeros(shape, bool)
        for region, part in parts:
            whole[*region, ...] = self._read_whole(part)
            filled[region] = True
        if not filled.all():
            raise DecodeError("its partitions overlap and leave a gap")
        return whole


def _partition_key(key: bytes, extents: list[tuple[int, int]]) -> bytes:
    escaped = b"\0\xff".join(part.replace(b"\xff", b"\xff\0") for part in key.split(b"\0"))
    rank = len(extents).to_bytes((len(extents).bit_length() + 7) // 8)
    numbers = b"".join(_ordered(number) for extent in extents for number in extent)
    return b"\0" + escaped + b"\0\1" + bytes([len(rank)]) + rank + numbers


def _ordered(number: int) -> bytes:
    """A signed number in the form whose bytes sort as the numbers do."""
    width = max(number, ~number).bit_length() // 7 + 1
    top_bits = (1 << width) - 1 << 7 * width
    return (number % (1 << 8 * width) ^ top_bits).to_bytes(width)
