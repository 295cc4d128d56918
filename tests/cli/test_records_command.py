"""`tfwire records`, and `tfwire show` on TFRecord files."""

import gzip
import io
import json
import math
import re
import sys

import pyarrow.parquet as pq
import pytest

from tests.support.command import document, error, output, run
from tests.support.records import FRAMES, UNEVEN, VERSION, example, flip, framed, save

IDS = framed(*(example(id=[n]) for n in (10, 11, 12)))


@pytest.fixture
def uneven(tmp_path):
    return save(tmp_path / "in/uneven.tfrecord", *UNEVEN)


@pytest.fixture
def damaged(tmp_path):
    (tmp_path / "bad.tfrecord").write_bytes(flip(IDS, 50))
    return tmp_path / "bad.tfrecord"


def head(path, count=9):
    return list(map(json.loads, output("records", path, "--head", count).splitlines()))


def test_the_summary(uneven):
    assert document("records", uneven) == {
        "kind": "TFRecord",
        "type": "tensorflow.Example",
        "files": 1,
        "compression": ["none"],
        "records": 3,
        "features": {
            "box": {"kind": "float_list", "present_in": 3, "min_len": 0, "max_len": 2},
            "id": {"kind": "int64_list", "present_in": 3, "min_len": 1, "max_len": 1},
            "tag": {"kind": "bytes_list", "present_in": 2, "min_len": 0, "max_len": 1},
        },
        "feature_lists": {},
    }
    assert re.search(r"tag +bytes_list +2 +0 to 1\n", output("records", uneven))
    assert output("records", uneven, uneven.parent, "--count") == "6\n"


def test_show_knows_a_file_or_a_folder_by_its_content(uneven):
    (uneven.parent / "_SUCCESS").touch()
    packed = uneven.with_name("packed.pb")
    packed.write_bytes(gzip.compress(framed(FRAMES)))
    for path in (uneven, packed, uneven.parent):
        assert document("show", path) == document("records", path)
        assert output("show", path) == output("records", path)
    assert re.search(r"(?s)SequenceExample.*gzip.*Feature lists.*frames", output("show", packed))


@pytest.mark.parametrize(
    ("records", "kind"),
    [([], None), ([b"plain text"], None), ([b"\x18\x01"], None), ([VERSION], "tensorflow.Event")],
)
def test_records_of_another_type_are_counted(records, kind, tmp_path):
    summary = document("records", save(tmp_path / "a", *records))
    assert (summary["type"], summary["records"]) == (kind, len(records))
    assert "Records" in output("records", tmp_path / "a")


def test_the_first_rows(uneven, tmp_path):
    assert head(uneven, 2) == [
        {"box": [0.5, 1.5], "id": [10], "tag": ["cat"]},
        {"box": [], "id": [11]},
    ]
    odd = example(a=[0.1, math.nan], b=[b"\xff", b"\x1b[2J"], c=None)
    assert head(save(tmp_path / "a", FRAMES, odd, VERSION, b"text")) == [
        {"context": {"id": [10]}, "feature_lists": {"frames": [[1, -1], [2, -2]]}},
        {"a": [0.1, "NaN"], "b": [{"base64": "/w=="}, "\x1b[2J"], "c": None},
        {"wall_time": 100, "file_version": "brain.Event:2"},
        "text",
    ]


def test_a_name_cannot_drive_the_terminal(tmp_path):
    path = save(tmp_path / "a", example(**{"\x1b[2J\n": [1]}))
    assert "\\x1b[2J\\n" in output("records", path)
    assert "\x1b" not in output("records", path, "--head", 1)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(IDS))))
    assert document("records", "-")["records"] == 3


def test_verify(uneven, damaged):
    assert output("records", uneven, "--verify") == "3 sound records in 1 file; no damage\n"
    fault = f"{damaged}: data checksum mismatch in record 1 at byte 31"
    found = run("records", damaged, uneven, "--verify")
    assert found == (1, f"{fault}\n5 sound records in 2 files\n", "")
    status, out, _ = run("records", damaged, "--verify", "--json")
    assert (status, json.loads(out)) == (1, {"files": 1, "records": 2, "faults": [fault]})


def test_damage_is_an_error_unless_skipped(damaged, tmp_path):
    assert "at byte 31; pass --skip-bad" in error("records", damaged)
    assert error("show", damaged).endswith("at byte 31\n")
    status, _, err = run("records", damaged, "--skip-bad", "-o", tmp_path / "a.parquet")
    assert (status, err.count("warning")) == (0, 1)
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == {"id": [10, 12]}


def test_export(uneven, tmp_path):
    target = tmp_path / "a.parquet"
    assert "3 records in 3 columns" in output("records", uneven, "-o", target)
    assert pq.read_table(target).to_pydict() == {
        "box": [[0.5, 1.5], [], [2.5]],
        "id": [10, 11, 12],
        "tag": [[b"cat"], None, []],
    }
    found = document("records", uneven, "-o", target, "--feature", "tag", "--text", "tag")
    assert found == {"records": 3, "columns": ["tag"]}
    assert pq.read_table(target).to_pydict() == {"tag": [["cat"], None, []]}


def test_a_failed_export_keeps_the_old_file(tmp_path):
    path = save(tmp_path / "in/a", example(s=[b"ok"]), example(s=[b"\xff"]))
    (target := tmp_path / "a.parquet").write_bytes(b"old")
    assert re.search("record 1 .* not UTF-8", error("records", path, "-o", target, "--text", "s"))
    assert [each.read_bytes() for each in tmp_path.iterdir() if each.is_file()] == [b"old"]


def test_wrong_use(uneven, tmp_path, monkeypatch):
    target = tmp_path / "a.parquet"
    assert "No such file" in error("records", tmp_path / "none")
    assert "Choose one" in error("records", uneven, "--count", "--verify")
    assert "go with --output" in error("records", uneven, "--text", "tag")
    assert "must end in .parquet" in error("records", uneven, "-o", tmp_path / "a.csv")
    assert "no record has 'x'" in error("records", uneven, "-o", target, "--feature", "x")
    assert "raise --max-features" in error("records", uneven, "--max-features", 2)
    assert "raise --max-record-bytes" in error("records", uneven, "--max-record-bytes", 2)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "pip install pyarrow" in error("records", uneven, "-o", target)


@pytest.mark.parametrize(("present", "absent"), [((0, 1, 3), 2), ((1, 2, 4), 3), ((0, 1, 2), 3)])
def test_a_missing_shard_is_named(present, absent, tmp_path):
    paths = [save(tmp_path / f"a-{n:05}-of-00004.rec", example(id=[n])) for n in present]
    missing = f"{tmp_path / f'a-{absent:05}-of-00004.rec'}: missing from a set of 4 shards"
    for given in ([tmp_path], [tmp_path / "a-*"], paths):
        status, out, _ = run("records", *given, "--verify", "--json")
        assert (status, json.loads(out)["faults"]) == (1, [missing])
    assert "no damage" in output("records", paths[0], "--verify")
    save(tmp_path / f"a-{absent:05}-of-00004.rec")
    assert "no damage" in output("records", *paths, "--verify")


@pytest.mark.filterwarnings("default::tfwire.records.DamageWarning")
def test_other_uses_warn_of_missing_shards(tmp_path):
    save(tmp_path / "a-0-of-999999999", b"")
    status, out, err = run("records", tmp_path, "--count")
    assert (status, out) == (0, "1\n")
    assert "a-5-of-999999999 and more: missing" in err


def test_a_wide_export_is_as_small_as_pyarrows(tmp_path, monkeypatch):
    monkeypatch.setattr("tfwire.examples._read._TASK_CELLS", 300 * 200)
    rows = [{"id": [n], f"f{n % 299}": [[n], [b"x"], [0.5, 1.5]][n % 299 % 3]} for n in range(1500)]
    source = save(tmp_path / "in", *(example(**row) for row in rows))
    output("records", source, "-o", tmp_path / "a.parquet")
    table = pq.read_table(tmp_path / "a.parquet")
    assert [
        {name: v if isinstance(v, list) else [v] for name, v in row.items() if v is not None}
        for row in table.to_pylist()
    ] == rows
    pq.write_table(table, tmp_path / "b.parquet")
    assert (tmp_path / "a.parquet").stat().st_size < 1.2 * (tmp_path / "b.parquet").stat().st_size

    monkeypatch.setattr("tfwire._tables.row_groups._GROUP_BYTES", 300_000)
    output("records", source, "-o", tmp_path / "a.parquet")
    file = pq.ParquetFile(tmp_path / "a.parquet")
    assert file.num_row_groups > 1
    assert file.read() == table


def test_an_export_does_not_replace_its_input(tmp_path):
    path = save(tmp_path / "a.parquet", *UNEVEN)
    before = path.read_bytes()
    assert "this is an input" in error("records", tmp_path, "-o", path)
    assert path.read_bytes() == before
