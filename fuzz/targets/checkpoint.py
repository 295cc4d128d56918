"""A checkpoint's index is refused with a `tfwire.Error`, or describes the arrays that it gives.

A fuzzer cannot guess a checksum, so the first byte says whether the rest is a whole index, or one
block, plain or Snappy, that is then framed correctly. The same table is also read as a single-file
(V1) checkpoint.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow

import tfwire
from tests.support import bundles
from tfwire import checkpoint
from tfwire._runtime.backend import checkpoint as backend
from tfwire._runtime.pure.checkpoint import decompress_snappy
from tfwire.checkpoint._partitions import partition_key
from tfwire.tensorflow.core.protobuf.tensor_bundle_pb2 import BundleEntryProto, BundleHeaderProto

WHOLE, PLAIN, SNAPPY = range(3)
NUMBERS = np.arange(12, dtype=np.float32).reshape(4, 3)
STRINGS = b"\x02\x02sum.\x0a\x00ab"  # two lengths, their checksum, two strings

_folder = tempfile.TemporaryDirectory()
_prefix = f"{_folder.name}/model"
Path(f"{_prefix}.data-00000-of-00001").write_bytes(NUMBERS.tobytes() + STRINGS)


def seed(rng):
    halves = [[(0, 2), (0, 3)], [(2, 2), (0, 3)]]
    slices = [{"extent": [{"start": at, "length": n} for at, n in half]} for half in halves]
    strings = {"dtype": 7, "offset": NUMBERS.nbytes, "size": len(STRINGS)}
    groups = [
        {b"whole": bundles.entry(NUMBERS)},
        {b"words": BundleEntryProto(shape={"dim": [{"size": 2}]}, **strings)},
        {b"_CHECKPOINTABLE_OBJECT_GRAPH": BundleEntryProto(**strings | {"size": 7})},
        {
            b"w": bundles.entry(NUMBERS, slices=slices),
            partition_key(b"w", halves[0]): bundles.entry(NUMBERS[:2]),
            partition_key(b"w", halves[1]): bundles.entry(NUMBERS[2:], offset=24),
        },
    ]
    entries = {b"": BundleHeaderProto(num_shards=1, endianness=rng.randrange(2))}
    for group in rng.sample(groups, rng.randint(1, 2)):
        entries |= group
    if rng.random() < 0.4:
        entries = dict(
            bundles.single_file_items({"w": NUMBERS}, rng.choice([None, (0, 4), (1, 2)]))
        )
    block = bundles.block((key, entries[key].SerializeToString()) for key in sorted(entries))
    forms = [bundles.table([block]), block, pyarrow.compress(block, "snappy", asbytes=True)]
    form = rng.randrange(3)
    return bytes([form]) + forms[form]


def check(data):
    form, index = int.from_bytes(data[:1]) % 3, data[1:]
    if form == SNAPPY:
        block = backend.decompress_snappy(index)
        assert block == decompress_snappy(index)
        index = block or b""
    table = index if form == WHOLE else bundles.table([index])
    for path in f"{_prefix}.index", f"{_prefix}.v1":
        Path(path).write_bytes(table)
        _read(path.removesuffix(".index"), verify=data[:1] > b"\x7f")


def _read(prefix, verify):
    try:
        opened = checkpoint.Checkpoint(prefix, verify=verify)
    except tfwire.Error:
        return
    with suppress(tfwire.Error):
        assert opened.names.keys() == opened.keys()
    for key, info in opened.tensors.items():
        with suppress(tfwire.Error):
            assert opened[key].shape == info.shape
