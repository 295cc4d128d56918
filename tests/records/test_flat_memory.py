"""Streaming holds a few batches, whatever the size of the file."""

import pytest

import tfwire
from tests.support.process import run_python

SCRIPT = """
import collections
import numpy as np
import pyarrow as pa
from tests.support.memory import _peak
from tfwire import examples, records

path = {path!r}
batch = {{"id": np.arange(2000), "x": np.ones((2000, 250), np.float32)}}
for batches in (20, 200):  # of 2 MB
    examples.write(path, [batch] * batches, threads=2)
    assert records.count(path) == 2000 * batches
    features = {{"id": "int64", "x": examples.VarLen("float32")}}
    collections.deque(examples.read_numpy(path, features, threads=2), 0)
    collections.deque(pa.RecordBatchReader.from_stream(examples.read(path, threads=2)), 0)
    print(_peak())
"""


@pytest.mark.skipif(tfwire.backend == "python", reason="too slow for a file of this size")
def test_ten_times_the_file_takes_no_more_memory(tmp_path):
    path = tmp_path / "data"
    small, large = map(int, run_python(SCRIPT.format(path=str(path))).stdout.split())
    path.unlink()
    assert large - small < 40 << 20
