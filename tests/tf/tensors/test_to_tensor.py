"""Arrays and Python values become the tensors that TensorFlow would write."""

import ml_dtypes
import numpy as np
import pytest

import tfwire
from tests.support.small_models import tensor
from tfwire.tensorflow_serving.apis.predict_pb2 import PredictRequest


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (1.5, None, tensor(1, [], float_val=[1.5])),
        ([1, 2], None, tensor(3, [2], tensor_content=b"\1\0\0\0\2\0\0\0")),
        ([1 << 40], None, tensor(9, [1], int64_val=[1 << 40])),
        ([], None, tensor(1, [0])),
        ([], "int32", tensor(3, [0])),
        ([True, False], None, tensor(10, [2], bool_val=[True, False])),
        ([["\xe9", b"a\0"]], None, tensor(7, [1, 2], string_val=[b"\xc3\xa9", b"a\0"])),
        (np.array(["a", "bc"]), None, tensor(7, [2], string_val=[b"a", b"bc"])),
        (np.float64(1.5), None, tensor(2, [], double_val=[1.5])),
        (np.array([1, 2], ">i2"), None, tensor(5, [2], tensor_content=b"\1\0\2\0")),
        (np.uint8([[1, 2], [3, 4]]).T, None, tensor(4, [2, 2], tensor_content=b"\1\3\2\4")),
        ([1, 2], np.uint16, tensor(17, [2], int_val=[1, 2])),
        (1, "bfloat16", tensor(14, [], half_val=[0x3F80])),
        (-2.0, 19, tensor(19, [], half_val=[0xC000])),
        ([-8, 7], ml_dtypes.int4, tensor(29, [2], int_val=[-8, 7])),
        (1.0, "float8_e4m3fn", tensor(25, [], float8_val=b"\x38")),
        ([1 + 2j, 3], np.complex64, tensor(8, [2], scomplex_val=[1, 2, 3, 0])),
        ([-1, 2], "qint8", tensor(11, [2], tensor_content=b"\xff\2")),
        (np.array([(3,)], [("quint8", "u1")]), None, tensor(12, [1], int_val=[3])),
    ],
)
def test_encoding(values, dtype, expected):
    assert tfwire.to_tensor(values, dtype) == expected


def test_a_shape():
    assert tfwire.to_tensor(b"pixels", shape=[1]) == tensor(7, [1], string_val=[b"pixels"])
    assert tfwire.to_tensor(values=[1, 2], shape=(3,)) == tensor(3, [3], int_val=[1, 2])
    row = tensor(3, [1, 2], tensor_content=b"\1\0\0\0\2\0\0\0")
    assert tfwire.to_tensor([1, 2], None, [1, 2]) == row
    assert tfwire.to_tensor(row) is row
    assert tfwire.to_tensor(1, shape=[0], allow_broadcast=True) == tensor(3, [0])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"shape": [1]}, ValueError, "holds 1 values, not 2"),
        ({"shape": [0]}, ValueError, "holds 0 values, not 2"),
        ({"shape": [-1, -2]}, ValueError, "negative"),
        ({"shape": [None, 2]}, TypeError, "known sizes"),
        ({"shape": [1, 2], "verify_shape": True}, TypeError, r"\[2\], not \[1, 2\]"),
        ({"shape": [4], "allow_broadcast": True}, TypeError, r"\[2\], not \[4\]"),
        ({"verify_shape": True, "allow_broadcast": True}, ValueError, "not both"),
        ({"values": [1]}, TypeError, "once"),
    ],
)
def test_a_shape_that_does_not_fit_is_refused(options, error, words):
    with pytest.raises(error, match=words):
        tfwire.to_tensor([1, 2], **options)


def test_a_predict_request():
    request = PredictRequest(model_spec={"name": "demo", "version": {"value": 2}})
    request.inputs["x"].CopyFrom(tfwire.to_tensor(np.float32([[1, 2, 3]])))
    assert request.SerializeToString().hex() == (
        "0a0a0a0464656d6f12020802121f0a0178121a080112081202080112020803220c0000803f0000004000004040"
    )


@pytest.mark.parametrize(
    ("values", "dtype", "error"),
    [
        ([1.5], "int32", TypeError),
        (["1"], "float32", TypeError),
        ([1], "string", TypeError),
        ([2], "bool", TypeError),
        (1j, "float32", TypeError),
        ([1, "a"], None, TypeError),
        (["a", 1], None, TypeError),
        (None, None, TypeError),
        (1 << 70, None, TypeError),
        (np.datetime64("2020"), None, TypeError),
        (1, "nonsense", TypeError),
        (1, 77, TypeError),
        ([[1], [2, 3]], None, ValueError),
        (300, "uint8", OverflowError),
        (70000, "int16", OverflowError),
        (-1, "uint32", OverflowError),
        ([-1, 1 << 63], "uint64", OverflowError),
        (8, "int4", OverflowError),
        (np.broadcast_to(np.float32(0), 1 << 29), None, tfwire.EncodeError),
    ],
)
def test_values_that_do_not_fit_are_refused(values, dtype, error):
    with pytest.raises(error):
        tfwire.to_tensor(values, dtype)
