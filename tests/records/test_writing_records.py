"""`records.Writer`."""

import gc
import gzip
import io
import zlib

import pytest

import tfwire
from tests.support.records import example, framed
from tfwire.records import Writer


@pytest.mark.parametrize(
    ("name", "compression", "expand"),
    [
        ("a", "auto", bytes),
        ("a.GZ", "auto", gzip.decompress),
        ("a.zlib", "auto", zlib.decompress),
        ("a", "gzip", gzip.decompress),
        ("a.gz", None, bytes),
    ],
)
def test_bytes_and_messages_of_any_runtime(name, compression, expand, tmp_path):
    theirs = example(id=[1])
    payload = theirs.SerializeToString()
    with Writer(tmp_path / name, compression=compression) as writer:
        buffer = bytearray(b"abc")
        for record in (b"", buffer, memoryview(b"xy"), theirs, tfwire.Example.FromString(payload)):
            writer.write(record)
        buffer[0] = 0
    assert expand((tmp_path / name).read_bytes()) == framed(b"", b"abc", b"xy", payload, payload)


def test_the_file_appears_only_when_complete(tmp_path):
    writer = Writer(tmp_path / "a")
    writer.write(bytes(600_000))
    assert not (tmp_path / "a").exists()
    writer.close()
    writer.close()
    assert [(path.name, path.stat().st_size) for path in tmp_path.iterdir()] == [("a", 600_016)]
    with pytest.raises(ValueError, match="closed"):
        writer.write(b"")


def test_a_failure_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(TypeError, match="not str"), Writer(tmp_path / "a") as writer:
        writer.write(b"new")
        writer.write("text")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_writer_that_is_never_closed_says_so(tmp_path):
    with pytest.warns(UserWarning, match="never closed"):
        Writer(tmp_path / "a").write(b"x")
        gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_file_that_takes_a_few_bytes_at_a_time():
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:5])

    with Writer(file := Slow()) as writer:
        writer.write(b"abc")
    assert file.getvalue() == framed(b"abc")


@pytest.mark.parametrize("compression", [None, "gzip", "zlib"])
def test_flush_brings_every_record_to_an_open_file(compression, tmp_path):
    def so_far():
        data = (tmp_path / "a").read_bytes()
        return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(data) if compression else data

    with (tmp_path / "a").open("wb") as file, Writer(file, compression=compression) as writer:
        for count in 1, 2:
            writer.write(b"abc")
            writer.flush()
            writer.flush()
            assert so_far() == framed(b"abc") * count
    assert list(tfwire.records.read(tmp_path / "a")) == [b"abc"] * 2
    with pytest.raises(ValueError, match="closed"):
        writer.flush()


def test_flush_does_not_replace_a_path(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with Writer(tmp_path / "a") as writer:
        writer.write(b"abc")
        writer.flush()
        assert (tmp_path / "a").read_bytes() == b"old"
    assert (tmp_path / "a").read_bytes() == framed(b"abc")


def test_an_unknown_compression(tmp_path):
    with pytest.raises(ValueError, match="'lzma'"):
        Writer(tmp_path / "a", compression="lzma")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", [io.StringIO(), b"name.tfrecord"])
def test_a_target_that_takes_no_bytes_is_refused_before_any_record(target):
    with pytest.raises(TypeError, match="a path or a file opened with 'wb'"):
        Writer(target)
