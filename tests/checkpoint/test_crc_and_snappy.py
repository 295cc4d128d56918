"""The back end's checksum and decompressor."""

import random

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfwire._runtime.backend import checkpoint as backend


def test_the_check_values_of_rfc_3720():
    assert backend.crc32c(b"") == 0
    assert backend.crc32c(bytes(32)) == 0x8A9136AA
    assert backend.crc32c(bytes(range(32))) == 0x46DD794E


@pytest.mark.parametrize("size", [2047, 2048, 5000, 70_001, (1 << 21) + 3])
def test_a_long_run_has_the_crc_of_its_short_pieces(size):
    data = random.Random(size).randbytes(size)
    crc = 0
    for start in range(0, size, 1000):
        crc = backend.crc32c(data[start : start + 1000], crc)
    assert backend.crc32c(memoryview(data)) == crc


@given(st.lists(st.tuples(st.binary(max_size=300), st.integers(1, 40))))
def test_snappy_blocks_of_another_implementation(runs):
    plain = b"".join(piece * times for piece, times in runs)
    block = pa.compress(plain, "snappy", asbytes=True)
    assert backend.decompress_snappy(block) == plain
    assert backend.decompress_snappy(block[:-1]) is None


def test_a_copy_with_a_four_byte_distance():
    assert backend.decompress_snappy(b"\x07\x04ab\x13\x02\0\0\0") == b"abababa"


@pytest.mark.parametrize("block", [b"\x02\x00a", b"\x05\x00a\x01\x02", b"\x05\x00a\x01\x00"])
def test_a_malformed_snappy_block(block):
    assert backend.decompress_snappy(block) is None
