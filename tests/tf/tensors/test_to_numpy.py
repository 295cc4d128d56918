"""Tensors in every encoding become arrays."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import tfwire
from tests.support.google import to_google
from tests.support.small_models import tensor

CASES = [
    (tensor(19, [3], half_val=[0x3C00, 0xC000, 0x3400]), np.float16, [1, -2, 0.25]),
    (tensor(14, [3], half_val=[0x3F80, 0xC000, 0x3E80]), ml_dtypes.bfloat16, [1, -2, 0.25]),
    (tensor(14, [2], tensor_content=b"\x80\x3f\0\xc0"), ml_dtypes.bfloat16, [1, -2]),
    (tensor(25, [3], float8_val=b"\x38\xc0"), ml_dtypes.float8_e4m3fn, [1, -2, -2]),
    (tensor(29, [2], int_val=[-8, 7]), ml_dtypes.int4, [-8, 7]),
    (tensor(1, [2, 3], float_val=[1, 2]), np.float32, [[1, 2, 2], [2, 2, 2]]),
    (tensor(1, [2]), np.float32, [0, 0]),
    (tensor(1, [0, 3]), np.float32, np.zeros((0, 3))),
    (tensor(101, [], float_val=[3]), np.float32, 3),
    (tensor(1, [1], float_val=[9], tensor_content=b"\0\0\x80\x3f"), np.float32, [1]),
    (tensor(6, [2], int_val=[300, -1]), np.int8, [44, -1]),
    (tensor(23, [1], uint64_val=[2**64 - 1]), np.uint64, [2**64 - 1]),
    (tensor(10, [3], bool_val=[False, True]), np.bool_, [False, True, True]),
    (tensor(8, [3], scomplex_val=[1, 2, 3, 4]), np.complex64, [1 + 2j, 3 + 4j, 3 + 4j]),
    (tensor(18, [], dcomplex_val=[1, 2]), np.complex128, 1 + 2j),
    (tensor(11, [3], int_val=[-1, 2]), [("qint8", "i1")], [(-1,), (2,), (2,)]),
    (tensor(7, [3], string_val=[b"a", b"b\0"]), object, [b"a", b"b\0", b"b\0"]),
    (tensor(7, [], string_val=[b"a"]), object, b"a"),
    (tensor(7, [2]), object, [b"", b""]),
    (tensor(7, [2], tensor_content=b"\x01\x80\x01a" + b"b" * 128), object, [b"a", b"b" * 128]),
]


@pytest.mark.parametrize(("proto", "dtype", "values"), CASES)
def test_values(proto, dtype, values):
    expected = np.array(values, dtype)
    for source in (proto, type(proto).FromString(proto.SerializeToString()), to_google(proto)):
        found = tfwire.to_numpy(source)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tolist() == expected.tolist()


@pytest.mark.skipif(not hasattr(ml_dtypes, "float4_e2m1fn"), reason="needs a later ml_dtypes")
def test_float4():
    test_values(tensor(33, [], float8_val=b"\x02"), ml_dtypes.float4_e2m1fn, 1)


def test_a_type_that_an_old_ml_dtypes_lacks(monkeypatch):
    monkeypatch.delattr(ml_dtypes, "float4_e2m1fn", raising=False)
    with pytest.raises(tfwire.Error, match=r"float4_e2m1fn needs .* --upgrade ml_dtypes"):
        tfwire.to_numpy(tensor(33, [], float8_val=b"\x02"))


@pytest.mark.parametrize(
    ("proto", "words"),
    [
        (tensor(1, [3], tensor_content=bytes(24)), "tensor_content has 24 bytes.* need 12"),
        (tensor(1, [1 << 60], tensor_content=bytes(4)), "tensor_content has 4 bytes"),
        (tensor(1, [1], float_val=[1, 2]), "float_val has 2 values, more than the 1"),
        (tensor(8, [2], scomplex_val=[1, 2, 3]), "not pairs"),
        (tensor(1, [-1, 3]), "unknown size"),
        (tensor(1, [1 << 20] * 2, float_val=[1]), "limit of 1073741824.*max_expanded_bytes"),
        (tensor(7, [1 << 62]), "max_expanded_bytes"),
        (tensor(1, [1 << 62] * 254), "too many"),
        (tensor(1, [0, 1 << 62, 1 << 62]), "NumPy cannot hold"),
        (tensor(1, [1] * 100), "NumPy cannot hold"),
        (tensor(1, [2] * 255), "255 dimensions"),
        (tensor(7, [1 << 62], tensor_content=b"\x01a"), "lengths of"),
        (tensor(7, [1], tensor_content=b"\x05a"), "add up to 5 bytes, but 1"),
        (tensor(20, []), "resource has no array form"),
        (tensor(0, []), "no dtype; it may be a field that was never set"),
        (tensor(77, []), r"dtype\(77\) has no array form"),
    ],
)
def test_a_faulty_tensor_is_refused(proto, words):
    with pytest.raises(tfwire.Error, match=words):
        tfwire.to_numpy(proto)


def test_the_limit_is_settable_and_spares_values_that_are_really_there():
    filled = tensor(1, [10], float_val=[1])
    assert tfwire.to_numpy(filled, max_expanded_bytes=40).sum() == 10
    with pytest.raises(tfwire.DecodeError, match="40 bytes, above the limit of 39"):
        tfwire.to_numpy(filled, max_expanded_bytes=39)
    assert tfwire.to_numpy(tensor(1, [10], float_val=[1] * 10), max_expanded_bytes=0).sum() == 10


def test_content_is_read_only_uncopied_and_outlives_its_message():
    proto = tfwire.TensorProto.FromString(tfwire.to_tensor(np.ones(1 << 20)).SerializeToString())
    tfwire.to_numpy(tensor(2, []))
    tracemalloc.start()
    array = tfwire.to_numpy(proto)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 10
    assert np.shares_memory(array, tfwire.to_numpy(proto))
    with pytest.raises(ValueError, match="WRITEABLE"):
        array.flags.writeable = True
    proto.Clear()
    del proto
    assert array.sum() == 1 << 20


def test_an_array_of_listed_values_is_the_callers_own():
    proto = tensor(1, [2], float_val=[1, 2])
    tfwire.to_numpy(proto)[0] = 5
    assert proto.float_val == [1, 2]


def test_an_attr_value_is_not_taken_for_its_tensor():
    with pytest.raises(TypeError, match=r"\.tensor, not AttrValue"):
        tfwire.to_numpy(tfwire.AttrValue())
