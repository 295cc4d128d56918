"""Writes checkpoints from the format's description, including kinds that TensorFlow never would."""

import struct
from pathlib import Path

import numpy as np

from tfwire._runtime.pure.crc import masked_crc32c
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto, BundleHeaderProto
from tfwire.tensorflow.core.util.saved_tensor_slice_pb2 import SavedTensorSlices
from tfwire.varint import encode

_DTYPES = {"float32": 1, "float64": 2, "int32": 3, "complex64": 8, "int64": 9, "bfloat16": 14}


def entry(array, **fields):
    """The index entry of a numeric array; `fields` override what is true."""
    true = {
        "dtype": _DTYPES[array.dtype.name],
        "shape": {"dim": [{"size": size} for size in array.shape]},
        "size": array.nbytes,
        "crc32c": masked_crc32c(array.tobytes()),
    }
    return BundleEntryProto(**true | fields)


def block(items):
    """Entries that share what they can of the key before, and a single restart point."""
    body, previous = b"", b""
    for key, value in items:
        shared = 0
        while shared < min(len(key), len(previous)) and key[shared] == previous[shared]:
            shared += 1
        body += encode(shared) + encode(len(key) - shared) + encode(len(value))
        body += key[shared:] + value
        previous = key
    return body + struct.pack("<II", 0, 1)


def table(blocks, compress=None, last_keys=None):
    """A table file with these data blocks."""
    data = b""

    def add(body):
        nonlocal data
        stored = compress(body) + b"\1" if compress else body + b"\0"
        handle = encode(len(data)) + encode(len(stored) - 1)
        data += stored + struct.pack("<I", masked_crc32c(stored))
        return handle

    last_keys = last_keys or [b"\xff"] * len(blocks)
    handles = [(key, add(body)) for key, body in zip(last_keys, blocks, strict=True)]
    footer = add(block([])) + add(block(handles))
    return data + footer.ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57)


def write_raw(prefix, entries, shards, compress=None, **header):
    """Writes an index of `entries`, three to a block, and a data file for each of `shards`."""
    entries = {b"": BundleHeaderProto(num_shards=len(shards), **header), **entries}
    items = [(key, entries[key].SerializeToString()) for key in sorted(entries)]
    blocks = [block(items[start : start + 3]) for start in range(0, len(items), 3)]
    Path(prefix).parent.mkdir(parents=True, exist_ok=True)
    Path(f"{prefix}.index").write_bytes(table(blocks, compress))
    for number, data in enumerate(shards):
        Path(f"{prefix}.data-{number:05}-of-{len(shards):05}").write_bytes(data)
    return str(prefix)


def write(prefix, arrays, shard_count=1, **options):
    """Deals the arrays out to the shards, with padding before each."""
    shards = [b""] * shard_count
    entries = {}
    for number, (key, values) in enumerate(arrays.items()):
        array, shard = np.asarray(values), number % shard_count
        entries[key.encode()] = entry(array, shard_id=shard, offset=len(shards[shard]) + 3)
        shards[shard] += b"pad" + array.tobytes()
    return write_raw(prefix, entries, shards, **options)


def single_file_items(arrays, rows=None):
    """The entries of a V1 file that holds float32 arrays, or rows (start, length) of matrices."""
    listed, items = [], []
    for name, values in sorted(arrays.items()):
        array = np.asarray(values, np.float32)
        extents, numbers = [{}] * array.ndim, b"\x80\x7f" * array.ndim
        shape = {"dim": [{"size": size} for size in array.shape]}
        if rows:
            start, length = rows
            extents[0] = {"start": start, "length": length}
            numbers = bytes([0x80 + start, 0x80 + length]) + numbers[2:]
            array = array[start : start + length]
        piece = {"extent": extents}
        listed.append({"name": name, "shape": shape, "type": 1, "slice": [piece]})
        rank = bytes([1, array.ndim]) if array.ndim else b"\0"
        data = {"name": name, "slice": piece, "data": {"float_val": array.ravel().tolist()}}
        items.append(
            (b"\0" + name.encode() + b"\0\1" + rank + numbers, SavedTensorSlices(data=data))
        )
    return [(b"", SavedTensorSlices(meta={"tensor": listed})), *items]


def write_single_file(path, items, compress=None):
    """Writes those entries as a V1 checkpoint, two to a block."""
    items = [(key, message.SerializeToString()) for key, message in items]
    groups = [items[start : start + 2] for start in range(0, len(items), 2)]
    Path(path).write_bytes(table([block(g) for g in groups], compress, [g[-1][0] for g in groups]))
    return path
