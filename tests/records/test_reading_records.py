"""Paths, file objects, compression, shards and reading by index."""

import gzip
import io
import os
import pickle
import random
import zlib

import fsspec
import pytest

import tfwire
from tests.support.records import flip, framed, save
from tfwire import records
from tfwire.records import _blocks

PAYLOADS = [b"abc", b"", random.Random(0).randbytes(300), b"\0" * 40]
DATA = framed(*PAYLOADS)


def read(data, **options):
    return list(records.read(io.BytesIO(data), **options))


def test_the_bytes_that_tensorflow_writes():
    assert read(bytes.fromhex("0300000000000000 b099490e 616263 6e57f121")) == [b"abc"]
    assert read(b"") == read(gzip.compress(b"")) == read(zlib.compress(b"")) == []


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zlib.compress])
@pytest.mark.parametrize("chunk", [1, 13, 100, 1 << 19])
def test_compression_is_told_from_the_content(compress, chunk, monkeypatch):
    monkeypatch.setattr(_blocks, "_CHUNK", chunk)
    assert read(compress(DATA)) == PAYLOADS
    # Joined streams, one of them empty, that part in the middle of a record.
    assert read(compress(DATA + DATA[:7]) + compress(b"") + compress(DATA[7:])) == PAYLOADS * 2


@pytest.mark.parametrize("length", [0x8B1F, 0x9C78, 0x0178])
def test_a_plain_file_that_starts_like_a_compressed_one(length):
    assert read(framed(bytes(length))) == [bytes(length)]


def test_a_record_longer_than_a_chunk():
    payloads = [b"a", random.Random(1).randbytes(600_000), b"b"]
    assert read(gzip.compress(framed(*payloads), 1)) == payloads


def test_paths_globs_folders_and_lists(tmp_path):
    first, second = save(tmp_path / "a[0].rec", b"1"), save(tmp_path / "b.rec", b"2", b"3")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".b.rec.crc").write_text("crc")
    for paths in (tmp_path, f"{tmp_path}/*.rec", f"{tmp_path}/**", [first, str(second)]):
        assert list(records.read(paths)) == [b"1", b"2", b"3"]
        assert records.count(paths) == 3
    (tmp_path / "_committed").write_text("{}")
    assert records.count(tmp_path) == 3


def test_nothing_to_read_is_an_error_at_once(tmp_path):
    for paths, reason in [
        (tmp_path / "none", "No such file"),
        (tmp_path / "*.rec", "No file matches"),
        (tmp_path, "holds no files"),
        ("memory://bucket/a", "fsspec.open_files"),
        ([], "empty"),
    ]:
        with pytest.raises(FileNotFoundError, match=reason):
            records.read(paths)


def test_wrong_arguments(tmp_path):
    path = save(tmp_path / "a", b"1")
    with pytest.raises(TypeError, match="BytesIO"):
        records.read(DATA)
    with pytest.raises(TypeError, match="'rb'"):
        records.read(io.StringIO())
    with pytest.raises(TypeError, match="'compression'"):
        records.read(path, compression="gzip")
    with pytest.raises(ValueError, match="0 <= i < n"):
        records.read(path, shard=(2, 2))


def test_a_file_object_is_read_from_its_position_and_left_open():
    file = io.BytesIO(b"junk" + DATA)
    file.seek(4)
    assert list(records.read(file)) == PAYLOADS
    assert not file.closed


def test_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(DATA))
    os.close(writer)
    with open(reader, "rb", buffering=0) as file:
        assert list(records.read(file)) == PAYLOADS


def test_a_file_that_gives_a_byte_at_a_time():
    class Slow(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 1))

    assert list(records.read(Slow(DATA))) == PAYLOADS


def test_fsspec(tmp_path):
    root = f"memory://{tmp_path.name}"
    for name in ("a.rec", "b.rec.gz"):
        with fsspec.open(f"{root}/{name}", "wb") as file, records.Writer(file) as writer:
            writer.write(name.encode())
    assert list(records.read(fsspec.open_files(f"{root}/*"))) == [b"a.rec", b"b.rec.gz"]
    assert records.Indexed(fsspec.open(f"{root}/a.rec"))[0] == b"a.rec"
    with fsspec.open(f"{root}/b.rec.gz") as file:
        assert gzip.decompress(file.read()) == framed(b"b.rec.gz")


@pytest.mark.parametrize("files", [1, 3, 4, 7])
@pytest.mark.parametrize("shares", [1, 2, 3, 8])
def test_shards_hold_every_record_once(files, shares, tmp_path, monkeypatch):
    monkeypatch.setattr(_blocks, "_CHUNK", 70)
    everything = [bytes([file, row]) for file in range(files) for row in range(10)]
    for file in range(files):
        save(tmp_path / str(file), *everything[10 * file :][:10])
    shards = [list(records.read(tmp_path, shard=(i, shares))) for i in range(shares)]
    assert sorted(payload for shard in shards for payload in shard) == everything
    assert all(shard == sorted(shard) for shard in shards)
    assert max(map(len, shards)) - min(map(len, shards)) <= 2


def test_progress_counts_the_bytes_of_the_file():
    sizes = []
    read(packed := gzip.compress(DATA), progress=sizes.append)
    assert sum(sizes) == len(packed)


def test_by_index(tmp_path):
    save(tmp_path / "a", *PAYLOADS), save(tmp_path / "b"), save(tmp_path / "c", b"last")
    indexed = pickle.loads(pickle.dumps(records.Indexed(tmp_path)))
    assert list(indexed) == [*PAYLOADS, b"last"]
    assert (len(indexed), indexed[-1], indexed[2::-2]) == (5, b"last", [PAYLOADS[2], b"abc"])
    assert list(records.Indexed(tmp_path / "a", shard=(1, 2))) == PAYLOADS[1::2]
    with pytest.raises(IndexError, match="hold 5"):
        indexed[5]


def test_an_index_refuses_a_compressed_or_changed_file(tmp_path):
    with pytest.raises(tfwire.Error, match="gzip file cannot be read by index"):
        records.Indexed(io.BytesIO(gzip.compress(DATA)))
    indexed = records.Indexed(path := save(tmp_path / "a", *PAYLOADS))
    for changed in (flip(DATA, 13), DATA[:5], b"\xff" * 100):
        path.write_bytes(changed)
        with pytest.raises(tfwire.DecodeError, match="has changed"):
            indexed[0]


def test_folders_inside_a_folder_are_not_left_out_in_silence(tmp_path):
    save(tmp_path / "day=1" / "part-0", b"a")
    save(tmp_path / "_temporary" / "part-0", b"c")
    with pytest.raises(FileNotFoundError, match=r"not read \(day=1\); .*\*\*"):
        records.count(tmp_path)
    save(tmp_path / "part-0", b"b")
    with pytest.warns(UserWarning, match=r"not read \(day=1\)"):
        assert list(records.read(tmp_path)) == [b"b"]
    assert sorted(records.read(f"{tmp_path}/**/")) == [b"a", b"b"]


def test_another_kind_of_file_in_a_folder_is_named_with_a_way_round_it(tmp_path):
    save(tmp_path / "train.tfrecord-00000-of-00001", b"a")
    (tmp_path / "dataset_info.json").write_text('{"name": "pets", "splits": []}')
    with pytest.raises(tfwire.DecodeError, match=r"dataset_info.json.*name a pattern"):
        records.count(tmp_path)
    assert records.count(tmp_path / "*.tfrecord*") == 1
