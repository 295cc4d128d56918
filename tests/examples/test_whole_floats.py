"""Whole numbers that come as doubles, such as the ids of a pandas column with a gap."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tfwire import EncodeError, examples

TIMES = [1700000001.0, 1700000060.0]


@pytest.mark.parametrize(
    "data",
    [
        {"t": TIMES},
        {"t": [1700000001, float("nan"), float("inf"), None]},
        {"t": np.array([[0.0, 0.0]] * 70_000 + [TIMES])},
        {"t": [[TIMES]]},
        {"t": examples.Ragged(values=np.array(TIMES), offsets=np.array([0, 2]))},
        pa.table({"t": pa.chunked_array([[[1.0]], [TIMES], [[2.0]]])}),
        pd.DataFrame({"t": [1700000001, None]}),
    ],
)
def test_they_are_refused_if_one_would_change(tmp_path, data):
    with pytest.raises(EncodeError, match=r"'t'.* 1700000001 into 1700000000; convert it to int64"):
        examples.write(tmp_path / "a", data)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "batches",
    [
        [[2.0**24, -(2.0**40), 3.0]],
        [np.float32(TIMES)],
        [[*TIMES, 0.5]],
        [TIMES, [0.5]],
        [[0.5], TIMES],
        [[6.02e23]],
    ],
)
def test_other_floats_are_rounded_however_they_are_batched(batches):
    file = io.BytesIO()
    examples.write(file, ({"t": batch} for batch in batches))
    (found,) = examples.read_numpy(io.BytesIO(file.getvalue()), {"t": "float32"})
    assert found["t"].tolist() == np.concatenate(batches).astype(np.float32).tolist()
