"""A fault in a length-delimited stream is placed in the stream."""

import io
import os

import pytest

import tfwire
from tfwire.protobuf import proto

FRAME = b"\x09\x0a\x07abcdefg"


def read_all(stream):
    while proto.parse_length_prefixed(tfwire.NodeDef, stream) is not None:
        pass


@pytest.mark.parametrize(
    ("tail", "offset"),
    [
        pytest.param(b"\x05\x12\x00\x0a\x01\xff", 3, id="a bad field"),
        pytest.param(FRAME[:5], 5, id="a cut message"),
        pytest.param(b"\x80", 1, id="a cut prefix"),
        pytest.param(b"\xff" * 5 + b"\x7f", 6, id="a huge prefix"),
    ],
)
def test_the_place_of_a_fault(tail, offset):
    with pytest.raises(tfwire.DecodeError, match="the message that starts at 5000") as caught:
        read_all(io.BytesIO(FRAME * 500 + tail))
    assert caught.value.offset == 5000 + offset


@pytest.mark.skipif(os.name == "nt", reason="needs a non-blocking pipe")
def test_a_pipe_has_no_place_and_no_data_yet_is_not_its_end():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with open(reader, "rb", buffering=0) as stream:
        with pytest.raises(BlockingIOError):
            read_all(stream)
        os.write(writer, FRAME[:5])
        os.close(writer)
        with pytest.raises(tfwire.DecodeError, match=r"^Truncated message"):
            read_all(stream)
