"""Files of messages as columns."""

import gzip
import io
import zlib

import pyarrow as pa
import pytest

import tfwire
from tests.columns.shop import ORDERS, OURS, PAYLOADS, THEIRS
from tests.support.framings import MANY, written
from tfwire import columns

Order = OURS.Order


def delimited(messages):
    return written("delimited", messages)


def payloads(source, **options):
    return list(columns.encode(columns.read(source, Order, **options), Order))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress])
@pytest.mark.parametrize("copies", [0, 1, 30_000])
def test_the_content_decides(pack, copies, tmp_path):
    records = io.BytesIO()
    with tfwire.records.Writer(records) as writer:
        for payload in PAYLOADS:
            writer.write(payload)
    for data in (delimited(ORDERS), records.getvalue()):
        (tmp_path / "data.txt").write_bytes(pack(data * copies))
        assert payloads(tmp_path / "data.txt") == PAYLOADS * copies


def test_a_plain_file_that_starts_like_zlib():
    order = THEIRS.Order(token=b"x" * 100)
    for size in range(130):
        for other in (THEIRS.Order(card="c" * size), THEIRS.Order(cash=1, token=b"t" * size)):
            # With a card of 64 letters, the file is also one sound message.
            format = "delimited" if len(other.card) == 64 else "auto"
            assert len(payloads(io.BytesIO(delimited([other, order])), format=format)) == 2
    line = THEIRS.Line(price=1, codes=[1] * 33)  # its length and first tag are 0x28 and 0x15
    assert len(pa.table(columns.read(io.BytesIO(delimited([line] * 9)), OURS.Line))) == 9


@pytest.mark.parametrize("format", MANY)
def test_each_framing_both_ways(format):
    assert payloads(io.BytesIO(written(format, ORDERS) * 2000)) == PAYLOADS * 2000
    columns.write(file := io.BytesIO(), columns.decode(PAYLOADS, Order), Order, format=format)
    assert format == "jsonl" or file.getvalue() == written(format, ORDERS)
    assert payloads(io.BytesIO(file.getvalue())) == PAYLOADS


def test_a_folder_of_single_messages(tmp_path):
    for number, payload in enumerate(PAYLOADS[::2]):
        (tmp_path / f"{number}.pb").write_bytes(payload)
    assert payloads(tmp_path) == PAYLOADS[::2]


def test_a_bad_line_of_json_can_be_null():
    with pytest.warns(tfwire.records.DamageWarning, match="line 2"):
        table = columns.read(io.BytesIO(b'{"id": 1}\n{\n{"id": 3}'), Order, on_error="null")
        assert pa.table(table)["id"].to_pylist() == [1, None, 3]


def test_writing(tmp_path):
    table = pa.table(columns.decode(PAYLOADS, Order))
    assert columns.write(tmp_path / "a.pb.gz", table.to_batches(2), Order) == 3
    assert gzip.decompress((tmp_path / "a.pb.gz").read_bytes()) == delimited(ORDERS)
    columns.write(tmp_path / "a.tfrecord", columns.read(tmp_path / "a.pb.gz", Order), Order)
    assert list(tfwire.records.read(tmp_path / "a.tfrecord")) == PAYLOADS


@pytest.mark.parametrize("bad", [pa.table({"id": [1, -1]}), None])
def test_a_failed_write_loses_nothing(bad, tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(tfwire.EncodeError, match="row 1"):
        columns.write(tmp_path / "a", bad or columns.decode([b"", None], Order), Order)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (delimited(ORDERS)[:-1], {}, "row 2 at byte .*truncated"),
        (gzip.compress(delimited(ORDERS))[:-9], {}, "gzip stream is truncated"),
        (delimited(ORDERS), {"max_record_bytes": 9}, "raise max_record_bytes"),
        (
            gzip.compress(delimited(ORDERS)),
            {"max_decompressed_bytes": 99},
            "max_decompressed_bytes",
        ),
        (b"\xff" * 11, {"format": "delimited"}, "no length is here"),
        (b"\x28\xb5\x2f\xfd" + bytes(40), {}, "zstd stream"),
    ],
)
def test_a_bad_file_says_why(data, options, words):
    with pytest.raises(tfwire.DecodeError, match=words):
        payloads(io.BytesIO(data), **options)
