"""`tfwire.events`."""

import fnmatch
import io
import math
import pickle
import random
import struct

import duckdb
import pyarrow as pa
import pytest

import tfwire
from tests.support import corpus
from tests.support.records import (
    LOG,
    UNEVEN,
    VERSION,
    Event,
    flip,
    framed,
    save,
    simple,
    summary,
    tensor,
)
from tests.support.system import has_symlinks
from tfwire import events
from tfwire.records import DamageWarning, _blocks

pl = pytest.importorskip("polars")  # it has no build for free-threaded Python

LOSSES = [["loss", 0, 1.0], ["loss", 1, 0.5], ["loss", 2, 0.25]]
DATA = framed(VERSION, *(simple(*point) for point in LOSSES))
LAST = len(framed(simple(*LOSSES[-1])))


def log(*records):
    return io.BytesIO(framed(VERSION, *records))


def points(*arguments, **options):
    columns = events.scalars(*arguments, **options).to_pydict()
    return list(map(list, zip(columns["tag"], columns["step"], columns["value"], strict=True)))


def test_both_styles_in_one_file():
    source = log(
        simple("loss", 0, 1.0),
        tensor("acc", 0, dtype=1, tensor_content=struct.pack("<f", 0.25)),
        simple("loss", 1, 0.5),
        tensor("acc", 1, dtype=1, float_val=[0.75]),
    )
    assert points(source) == [["loss", 0, 1], ["acc", 0, 0.25], ["loss", 1, 0.5], ["acc", 1, 0.75]]


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ({"dtype": 2, "double_val": [0.1]}, 0.1),
        ({"dtype": 2, "tensor_content": struct.pack("<d", -math.inf)}, -math.inf),
        ({"dtype": 1}, 0.0),
        ({"dtype": 9, "int64_val": [-7]}, -7.0),
        ({"dtype": 19, "half_val": [0x3E00]}, 1.5),
        ({"dtype": 14, "half_val": [0x3FC0]}, 1.5),
        ({"dtype": 1, "float_val": [2], "tensor_shape": {"dim": [{"size": 1}]}}, 2.0),
    ],
)
def test_a_tensor_of_any_real_type(fields, value):
    assert points(log(tensor("a", -5, **fields))) == [["a", -5, value]]


@pytest.mark.parametrize("chunk", [1, 1 << 19])
def test_metadata_on_a_tags_first_point_holds_for_the_rest(chunk, monkeypatch):
    monkeypatch.setattr(_blocks, "_CHUNK", chunk)
    one = {"dtype": 1, "float_val": [1]}
    source = log(
        tensor("a", 0, **one),
        tensor("other", 0, "hparams", **one),
        tensor("a", 1, None, **one),
        tensor("other", 1, None, **one),
    )
    assert points(source) == [["a", 0, 1], ["a", 1, 1]]


def test_other_summaries_are_no_scalars_but_are_events():
    others = [
        summary(0, tag="h", histo={"min": 1}),
        summary(0, tag="i", image={"encoded_image_string": b"PNG"}),
        tensor("t", 0, "text", dtype=7, string_val=[b"hello"]),
        Event(graph_def=b"\x0a\x00"),
    ]
    assert points(log(*others)) == []
    found = list(events.read(log(*others)))
    assert all(isinstance(event, tfwire.Event) for event in found)
    assert [Event.FromString(each.SerializeToString()) for each in found] == [VERSION, *others]


def test_a_declared_scalar_that_is_none_warns():
    pair = {"dtype": 1, "float_val": [1, 2], "tensor_shape": {"dim": [{"size": 2}]}}
    with pytest.warns(DamageWarning, match="'a' that is no scalar"):
        assert points(log(tensor("a", 0, **pair), simple("b", 0, 1))) == [["b", 0, 1]]


def test_a_restart_drops_nothing_unless_asked():
    before = [["loss", 0, 4], ["loss", 1, 3], ["loss", 2, 2]]
    after = [["loss", 1, 2.5], ["loss", 2, 1.5]]
    start = Event(step=1, session_log={"status": 1})
    records = start, *(simple(*p) for p in before), start, *(simple(*p) for p in after)
    assert points(log(*records)) == before + after
    assert points(log(*records), keep="last") == before[:1] + after
    assert points(log(), keep="last") == points(log(), keep="resumed") == []


def test_a_resumed_curve_loses_the_steps_that_the_new_attempt_has_not_reached():
    logged = [["a", 0, 1], ["a", 5, 2], ["b", 7, 3], ["a", 9, 4], ["a", 5, 5], ["a", 6, 6]]
    source = log(*(simple(*point) for point in logged))
    assert points(source, keep="resumed") == [logged[row] for row in (0, 2, 4, 5)]
    with pytest.raises(ValueError, match="'all', 'last' or 'resumed'"):
        events.scalars(log(), keep="first")


def test_no_point_is_sampled_away():
    data = framed(VERSION) + framed(simple("a", 1, 1), simple("bb", 2, 2)) * 6000
    table = pa.table(events.scalars(io.BytesIO(data)))
    assert table["tag"].to_pylist() == ["a", "bb"] * 6000


def test_a_cut_or_zero_filled_tail_keeps_the_good_points():
    for lost in range(1, LAST):
        for tail in (b"", bytes(lost), bytes(4096)):
            with pytest.warns(DamageWarning, match="truncated|incomplete"):
                assert points(io.BytesIO(DATA[:-lost] + tail)) == LOSSES[:2]
    with pytest.warns(DamageWarning, match="only zeros follow"):
        assert points(io.BytesIO(DATA + bytes(1_000_000))) == LOSSES
    with pytest.warns(DamageWarning, match="truncated"):
        assert len(list(events.read(io.BytesIO(DATA[:-1])))) == 3


def test_damage_in_the_middle_is_an_error_unless_skipped():
    damaged = flip(DATA, len(DATA) - LAST - 6)
    with pytest.raises(tfwire.DecodeError, match="checksum mismatch in record 2"):
        events.scalars(io.BytesIO(damaged))
    with pytest.warns(DamageWarning):
        assert points(io.BytesIO(damaged), skip_bad=True) == LOSSES[::2]


def test_tags_are_names_or_globs():
    records = [simple(tag, 0, 0) for tag in ("train/loss", "eval/loss", "p[0]", "lr")]
    assert [p[0] for p in points(log(*records), "*/loss")] == ["train/loss", "eval/loss"]
    assert [p[0] for p in points(log(*records), ["lr", "p[0]"])] == ["p[0]", "lr"]


def test_tags_match_as_in_fnmatch():
    rng = random.Random(0)

    def words(letters, number):
        return {"".join(rng.choices(letters, k=rng.randint(1, 5))) for _ in range(number)}

    tags = sorted(words("ab[]", 150))
    data = framed(*(simple(tag, 0, 0) for tag in tags))
    for _ in range(100):
        globs = words("aabb*?[]!", 4)
        wanted = [t for t in tags if t in globs or any(fnmatch.fnmatchcase(t, g) for g in globs)]
        assert list(events.scalars(io.BytesIO(data), globs)["tag"]) == wanted


def test_a_tree_of_runs_in_each_library(tmp_path):
    save(tmp_path / LOG, VERSION, simple("a", 0, 1))
    save(tmp_path / "x/train" / LOG, VERSION, simple("a", 1, 2))
    save(tmp_path / "x/train" / f"{LOG}.2", VERSION, simple("é", 2, 3))
    save(tmp_path / "x" / f"{LOG}.profile-empty", b"\xff")
    (tmp_path / "x/hparams.yaml").write_text("{}")
    if has_symlinks():
        (tmp_path / "x/loop").symlink_to(tmp_path)
    rows = [(".", "a", 0, 100, 1), ("x/train", "a", 1, 101, 2), ("x/train", "é", 2, 102, 3)]
    table = events.scalars(tmp_path)
    assert table.column_names == ["run", "tag", "step", "wall_time", "value"]
    assert [tuple(row.values()) for row in pa.table(table).to_pylist()] == rows
    assert pl.DataFrame(table).rows() == duckdb.connect().from_arrow(table).fetchall() == rows
    assert (len(table), table["step"].dtype) == (3, "int64")
    assert {run: len(files) for run, files in events.runs(tmp_path).items()} == {
        ".": 1,
        "x/train": 2,
    }


def test_what_is_no_log(tmp_path):
    with pytest.raises(FileNotFoundError, match="no files of this kind"):
        events.scalars(tmp_path)
    path = save(tmp_path / "data", *UNEVEN)
    for read in (events.scalars, lambda path: list(events.read(path))):
        with pytest.raises(tfwire.DecodeError, match="not an Event; for Examples"):
            read(path)
        with pytest.raises(tfwire.DecodeError, match=r"record 1 .* not an Event"):
            read(log(b"\xff"))


def test_examples_are_told_from_events_in_any_field_order():
    unknown, features = b"\xf8\x07\x01", UNEVEN[0].SerializeToString()
    for payload in unknown + features, b"\x12\x00":
        with pytest.raises(tfwire.DecodeError, match="not an Event; for Examples"):
            events.scalars(io.BytesIO(framed(payload)))
    event = b"\x0a\x00" + simple("a", 1, 2).SerializeToString()
    assert points(io.BytesIO(framed(event))) == [["a", 1, 2]]


@corpus.each(kind="events")
def test_real_files(entry):
    table = events.scalars(path := corpus.path(entry["path"]))
    assert (len(table), len(set(table["tag"]))) == (entry["scalar_points"], entry["scalar_tags"])
    assert sum(1 for _ in events.read(path)) == entry["records"]


def test_the_table_knows_its_columns_and_can_go_to_another_process(tmp_path):
    table = events.scalars(save(tmp_path / LOG, simple("loss", 3, 0.5)))
    assert "step" in table and "loss" not in table
    expected = {"run": ["."], "tag": ["loss"], "step": [3], "wall_time": [103], "value": [0.5]}
    assert pickle.loads(pickle.dumps(table)).to_pydict() == expected
