"""Each framing is written as others write it, and read within the limits."""

import io
import json
import random
import shutil
import subprocess
import sys

import pytest

import tfwire
from tests.columns.shop import ORDERS, OURS, PAYLOADS, THEIRS
from tests.support.framings import MANY, PACKS, written
from tests.support.pages import ROOT
from tfwire import messages

OWN = [OURS.Order.FromString(payload) for payload in PAYLOADS]


@pytest.mark.parametrize("format", ["message", *MANY[:-1]])
def test_the_bytes_are_those_of_other_writers(format):
    count = 1 if format == "message" else 3
    for items in (ORDERS, OWN, PAYLOADS):
        assert messages.write(file := io.BytesIO(), iter(items[:count]), format=format) == count
        assert file.getvalue() == written(format, ORDERS[:count])


def test_json_lines_are_those_of_google(tmp_path):
    for items in (ORDERS, OWN):
        messages.write(tmp_path / "a.jsonl", items)
        lines = (tmp_path / "a.jsonl").read_bytes(), written("jsonl", ORDERS)
        ours, theirs = (list(map(json.loads, each.splitlines())) for each in lines)
        assert ours == theirs


@pytest.mark.parametrize(("tool", "suffix"), [("gzip", ".gz"), ("zstd", ".zst")])
def test_the_real_compressors(tool, suffix, tmp_path):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")

    def run(data, *flags):
        return subprocess.run([tool, "-c", *flags], input=data, capture_output=True).stdout

    rng = random.Random(0)
    wrote = [THEIRS.Order(token=rng.randbytes(999) * rng.randrange(99)) for _ in range(60)]
    for format in ("be32", "tfrecord"):
        data, path = written(format, wrote), tmp_path / f"a{suffix}"
        messages.write(path, wrote, format=format)
        assert run(path.read_bytes(), "-d") == data
        joined = run(data[:100_001]) + run(b"") + run(data[100_001:])
        assert list(messages.read(io.BytesIO(joined), THEIRS.Order)) == wrote
        with pytest.raises(tfwire.DecodeError, match=f"{tool} stream is truncated"):
            list(messages.read(io.BytesIO(joined[:-2]), THEIRS.Order))
    assert tfwire.records.count(path) == len(wrote)
    tfwire.save(OWN[0], path)
    assert run(path.read_bytes(), "-d") == PAYLOADS[0]
    assert tfwire.load(io.BytesIO(run(PAYLOADS[0])), OURS.Order) == OWN[0]


@pytest.mark.parametrize("format", ["message", *MANY])
@pytest.mark.parametrize("compression", ["gzip", "zstd"])
@pytest.mark.parametrize("limit", ["max_record_bytes", "max_decompressed_bytes"])
def test_the_limits(format, compression, limit):
    wrote = [THEIRS.Order(card="x" * 5000)] * (1 if format == "message" else 2)
    data = PACKS[compression](written(format, wrote))
    assert list(messages.read(io.BytesIO(data), THEIRS.Order, **{limit: 11_000})) == wrote
    with pytest.raises(tfwire.DecodeError, match=limit):
        list(messages.read(io.BytesIO(data), THEIRS.Order, **{limit: 4000}))


@pytest.mark.parametrize("format", MANY)
def test_progress_counts_each_byte_once(format):
    data, seen = PACKS["gzip"](written(format, ORDERS)), []
    assert list(messages.read(io.BytesIO(data), THEIRS.Order, progress=seen.append)) == ORDERS
    assert sum(seen) == len(data)


def test_a_bad_row_is_named_or_skipped():
    data = written("delimited", ORDERS) + b"\x01\xff" + written("delimited", ORDERS)
    with pytest.raises(tfwire.DecodeError, match="row 3"):
        list(messages.read(io.BytesIO(data), THEIRS.Order))
    with pytest.warns(tfwire.records.DamageWarning, match="row 3"):
        assert list(messages.read(io.BytesIO(data), OURS.Order, skip_bad=True)) == OWN * 2


@pytest.mark.parametrize(
    ("name", "items", "format", "words"),
    [
        *(("a.zst", [OWN[0], 5], format, "message or bytes") for format in MANY),
        ("a", OWN, "message", "there are more"),
        ("a", [], "message", "there are none"),
        ("a.jsonl", PAYLOADS, "auto", "do not say their type"),
        ("a.jsonl", [OWN[0], OURS.Line()], "auto", "one type"),
        ("a.jsonl", [OURS.Order.FromString(b"\xe0\x12\x07")], "auto", "row 0: field 300"),
        ("a.jsonl.gz", OWN, "be32", "JSON lines"),
        ("a.PARQUET", OWN, "auto", "a table"),
        ("a.csv.gz", OWN, "delimited", "a table"),
    ],
)
def test_a_failed_write_loses_nothing(name, items, format, words, tmp_path):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises((tfwire.EncodeError, TypeError, ValueError), match=words):
        messages.write(tmp_path / name, items, format=format)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_save_gives_a_table_no_wire_bytes(tmp_path):
    for name in ("a.parquet", "a.csv.gz"):
        with pytest.raises(ValueError, match="a table"):
            tfwire.save(OWN[0], tmp_path / name)
    tfwire.save(OWN[0], tmp_path / "a.jsonl")
    assert list(messages.read(tmp_path, OURS.Order)) == OWN[:1]


GROWTH = """
import sys
from tests.support.memory import _peak
from tfwire import messages
from tfwire.protobuf.type_pb2 import EnumValue

def run(count):
    for format in sys.argv[2:]:
        messages.write(sys.argv[1], [EnumValue(name="x" * 50_000)] * count, format=format)
        assert sum(1 for _ in messages.read(sys.argv[1], EnumValue)) == count
    return _peak()

small = run(100)
assert run(1000) - small < 15 << 20
"""


@pytest.mark.skipif(tfwire.backend != "rust" or sys.platform != "linux", reason="slow elsewhere")
def test_memory_is_flat_at_ten_times_the_size(tmp_path):
    subprocess.run([sys.executable, "-c", GROWTH, tmp_path / "a.zst", *MANY], cwd=ROOT, check=True)
