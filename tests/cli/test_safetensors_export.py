"""An export holds what the safetensors package would have written."""

import ml_dtypes
import numpy as np
import pytest

from tfwire.cli._export import export

safetensors = pytest.importorskip("safetensors")
PLAIN = "?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8"
EXTRAS = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2


def test_every_type_and_shape(tmp_path):
    from safetensors.numpy import save

    values = np.random.default_rng(0).integers(0, 9, 300_000)
    arrays = {
        f"é/{np.dtype(dtype).name}{shape}": np.resize(values, shape).astype(dtype)
        for dtype in (*PLAIN, *EXTRAS)
        for shape in ((), (0, 2), (3,), (3, 100_000))
    }
    export(list(arrays), arrays.values(), str(tmp_path / "w.safetensors"))
    found = safetensors.deserialize((tmp_path / "w.safetensors").read_bytes())
    assert dict(found) == dict(safetensors.deserialize(save(arrays)))
