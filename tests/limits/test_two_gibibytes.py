"""A field holds less than 2 GiB, and an input less than 4 GiB.

Zeros that are never touched take no memory, so only the tests that write a message need much.
"""

import os

import pytest

import tfwire
from tfwire import AttrValue, GraphDef, TensorProto
from tfwire.varint import encode

LIMIT = 2**31

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sysconf")
    or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 15 << 30,
    reason="needs 16 GB of memory",
)


def test_the_longest_field_is_written_and_read_with_what_follows_it():
    data = TensorProto(tensor_content=bytes(LIMIT - 1), string_val=[b"after"]).SerializeToString()
    assert data.startswith(b"\x22" + encode(LIMIT - 1))
    assert len(data) == 6 + LIMIT - 1 + 7
    tensor = TensorProto.FromString(data)
    assert tensor.string_val == [b"after"]
    tensor.dtype = 4  # uint8
    tensor.tensor_shape.dim.add(size=LIMIT - 1)
    assert tfwire.to_numpy(tensor).shape == (LIMIT - 1,)


def test_a_longer_field_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "tensor.pb"
    path.write_bytes(b"old")
    with pytest.raises(tfwire.EncodeError, match="2 GiB"):
        tfwire.save(TensorProto(tensor_content=bytes(LIMIT)), path)
    assert path.read_bytes() == b"old"


def test_a_child_counts_as_one_field():
    value = AttrValue()
    value.tensor.tensor_content = bytes(LIMIT - 7)  # after a key and five bytes of length
    assert value.ByteSize() == 6 + LIMIT - 1
    value.tensor.tensor_content = bytes(LIMIT - 6)
    with pytest.raises(tfwire.EncodeError, match="2 GiB"):
        value.SerializeToString()


def test_an_input_of_four_gibibytes_is_refused():
    with pytest.raises(tfwire.DecodeError, match="4 GiB"):
        GraphDef.FromString(bytes(2 * LIMIT))


def test_what_could_not_be_read_back_is_not_written():
    tensor = TensorProto(string_val=[bytes(LIMIT // 2)] * 4)
    with pytest.raises(tfwire.EncodeError, match="4 GiB"):
        tensor.SerializeToString()
