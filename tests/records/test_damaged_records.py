"""Damage is named, or with `skip_bad` stepped over; it is never read as data."""

import gzip
import io
import tracemalloc
import zlib

import pytest

from tests.support.records import example, flip, framed, header
from tfwire import DecodeError, records
from tfwire.records import DamageWarning, _blocks

PAYLOADS = [example(id=[n]).SerializeToString() for n in (10, 11, 12)]
DATA = framed(*PAYLOADS)
SIZE = 31  # of each record


def read(data, **options):
    return list(records.read(io.BytesIO(data), **options))


def until_error(data, **options):
    given = []
    with pytest.raises(DecodeError) as caught:
        given.extend(records.read(io.BytesIO(data), **options))
    return given, caught.value


def test_the_error_names_the_file_the_record_and_the_byte(tmp_path):
    (tmp_path / "bad.tfrecord").write_bytes(flip(DATA, 50))
    expected = r"bad\.tfrecord: data checksum mismatch in record 1 at byte 31"
    with pytest.raises(DecodeError, match=expected):
        records.count(tmp_path)


@pytest.mark.parametrize("chunk", [7, 1 << 19])
def test_any_changed_byte(chunk, monkeypatch):
    monkeypatch.setattr(_blocks, "_CHUNK", chunk)
    for at in range(len(DATA)):
        row, damaged = at // SIZE, flip(DATA, at)
        given, error = until_error(damaged)
        assert (given, error.offset) == (PAYLOADS[:row], row * SIZE)
        assert f"record {row} at byte {row * SIZE}" in str(error)
        with pytest.warns(DamageWarning, match=f"record {row} at byte {row * SIZE}"):
            assert read(damaged, skip_bad=True) == PAYLOADS[:row] + PAYLOADS[row + 1 :]


def test_any_cut():
    for end in range(len(DATA)):
        row = end // SIZE
        if end % SIZE:
            given, error = until_error(DATA[:end])
            assert (given, error.offset) == (PAYLOADS[:row], row * SIZE)
            assert "truncated" in str(error)
            with pytest.warns(DamageWarning, match="truncated"):
                assert read(DATA[:end], skip_bad=True) == PAYLOADS[:row]


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_a_cut_or_changed_compressed_file(compress):
    packed = compress(DATA)
    for end in range(1, len(packed)):
        given, error = until_error(packed[:end])
        assert given == PAYLOADS[: len(given)] and "truncated" in str(error)
    for damaged in (flip(packed, len(packed) - 1), packed + b"junk"):
        given, error = until_error(damaged)
        assert given == PAYLOADS and "stream is damaged" in str(error)
    assert "byte 31 of the decompressed data" in str(until_error(compress(flip(DATA, 50)))[1])


def test_without_verify_only_lengths_are_checked():
    assert read(flip(DATA, SIZE - 1), verify=False) == PAYLOADS
    assert "length checksum" in str(until_error(flip(DATA, SIZE), verify=False)[1])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id,label\n1,cat\n2,dog\n", "not a TFRecord file.*id,label"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"<!DOCTYPE html><html></html>", "web page"),
        (b"\x28\xb5\x2f\xfd" + bytes(20), "zstd stream"),
        (gzip.compress(b"a.tfrecord".ljust(257, b"\0") + b"ustar\0" + bytes(300)), "tar archive"),
    ],
)
def test_another_kind_of_file(data, cause):
    with pytest.raises(DecodeError, match=cause):
        read(data)


def test_skipping_junk_and_zeros_between_records():
    data = DATA[:SIZE] + b"\xff" * 50 + bytes(2_000_000) + DATA[SIZE:]
    with pytest.warns(DamageWarning) as caught:
        assert read(data, skip_bad=True) == PAYLOADS
    assert len(caught) == 1


def test_skipping_from_a_cut_file_into_the_one_joined_to_it():
    with pytest.warns(DamageWarning, match="record 1"):
        assert read(DATA[:50] + DATA, skip_bad=True) == PAYLOADS[:1] + PAYLOADS


def test_records_inside_a_damaged_payload_are_not_taken_for_the_files_own():
    with pytest.warns(DamageWarning, match="record 0"):
        assert read(flip(framed(b"x" + DATA, b"next"), 12), skip_bad=True) == [b"next"]


def test_many_faults_make_few_warnings():
    with pytest.warns(DamageWarning) as caught:
        assert records.count(io.BytesIO(flip(DATA, 50) * 100), skip_bad=True) == 200
    assert len(caught) == 11 and "90 more" in str(caught[-1].message)


def test_a_claimed_length_is_not_allocated(tmp_path):
    (tmp_path / "a").write_bytes(header(1 << 30) + b"abc")
    tracemalloc.start()
    try:
        with pytest.raises(DecodeError, match="truncated"):
            records.count(tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("skip_bad", [False, True])
def test_limits(skip_bad):
    given, error = until_error(DATA + header(2**64 - 1), skip_bad=skip_bad)
    assert given == PAYLOADS and "raise max_record_bytes" in str(error)
    assert "claims 15 bytes" in str(until_error(DATA, max_record_bytes=14, skip_bad=skip_bad)[1])
    error = until_error(gzip.compress(DATA), max_decompressed_bytes=92, skip_bad=skip_bad)[1]
    assert "raise max_decompressed_bytes" in str(error)
    assert read(gzip.compress(DATA), max_record_bytes=15, max_decompressed_bytes=93) == PAYLOADS
