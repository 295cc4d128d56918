"""`tfwire scalars`, and `tfwire show` on training logs."""

import csv
import math
import re

import pyarrow.parquet as pq
import pytest

from tests.support.command import document, error, output, run
from tests.support.records import LOG, UNEVEN, VERSION, Event, save, simple, summary, tensor
from tests.support.system import symlink


@pytest.fixture
def logs(tmp_path):
    falling = [simple("loss", step, 7 - step) for step in range(8)]
    save(tmp_path / "logs/train" / LOG, VERSION, *falling, simple("lr", 0, 0.5))
    others = summary(0, tag="w", histo={}), tensor("note", 0, "text", dtype=7), Event(graph_def=b"")
    again = [simple("loss", step, value) for step, value in [(2, 9), (1, math.nan), (2, 3)]]
    save(tmp_path / "logs/eval" / LOG, VERSION, *again, *others)
    return tmp_path / "logs"


def test_the_summary_has_a_plot_for_each_tag(logs):
    assert [line.split() for line in output("scalars", logs, "--keep=all").splitlines()] == [
        ["run", "tag", "points", "steps", "last", "min", "max", "plot"],
        ["eval", "loss", "3", "1", "to", "2", "3", "3", "9", "!█▁"],
        ["train", "loss", "8", "0", "to", "7", "0", "0", "7", "█▇▆▅▄▃▂▁"],
        ["train", "lr", "1", "0", "to", "0", "0.5", "0.5", "0.5", "▁"],
        [],
        ["12", "points", "of", "2", "tags", "in", "2", "runs"],
    ]


def test_a_long_constant_and_huge_values_plot(tmp_path):
    huge = [tensor("b", n, dtype=2, double_val=[(-1) ** n * 1.7e308]) for n in (1, 2)]
    path = save(tmp_path / LOG, VERSION, *(simple("a", n, 0.1) for n in range(100)), *huge)
    assert re.findall("[▁-█!]+", output("scalars", path)) == ["▁" * 24, "▁█"]


def test_tags_and_restarts(logs):
    found = document("scalars", logs / "eval", "--tag", "lo*", "--keep", "last")
    facts = {"first_step": 1, "last_step": 2, "last": 3, "min": 3, "max": 3}
    assert found == {"points": 2, "series": [{"run": ".", "tag": "loss", "points": 2, **facts}]}


def test_the_summary_follows_a_restart_and_an_export_has_every_point(tmp_path):
    save(tmp_path / LOG, VERSION, *(simple("loss", step, 9) for step in range(10)))
    save(tmp_path / f"{LOG}.2", VERSION, simple("loss", 2, 1))
    _, row, _, total = output("scalars", tmp_path).splitlines()
    assert row.split() == ["loss", "3", "0", "to", "2", "1", "1", "9", "██▁"]
    assert total.startswith("3 points of 1 tag in 1 run; --keep all adds 8 ")
    assert document("scalars", tmp_path)["points"] == 3
    for options, points in ([], 11), (["--keep=resumed"], 3):
        found = document("scalars", tmp_path, "-o", tmp_path / "a.csv", *options)
        assert (found["points"], found["series"][0]["last"]) == (points, 1)
        assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + points


def test_a_stray_file_is_reported_once(logs):
    (logs / "train" / f"{LOG}.md5").write_text("d41d8cd98f00b204e9800998ecf8427e")
    for command in "scalars", "show":
        status, out, err = run(command, logs)
        assert (status, err.count(".md5: not an event file")) == (0, 1) and "loss" in out


def test_an_export_does_not_replace_a_log(tmp_path):
    path = save(tmp_path / "run" / f"{LOG}.csv", VERSION, simple("loss", 0, 1))
    before = path.read_bytes()
    assert "name another output" in error("scalars", tmp_path, "-o", path)
    assert path.read_bytes() == before


def test_no_scalars(tmp_path):
    assert output("scalars", save(tmp_path / LOG, VERSION)) == "0 points of 0 tags in 0 runs\n"


def test_a_cut_log_warns(logs):
    path = logs / "train" / LOG
    path.write_bytes(path.read_bytes()[:-3])
    for command, expected in (("scalars", "8 points"), ("show", "loss")):
        status, out, err = run(command, path)
        assert (status, err.count("truncated")) == (0, 1) and expected in out


def test_export_keeps_a_formula_as_text(tmp_path):
    tags = ["=1+1", " @x", "-a", 'a;=b,"c"\r\n', "é"]
    save(tmp_path / "+run" / LOG, VERSION, *(simple(tag, -1, -0.5) for tag in tags))
    assert "5 points" in output("scalars", tmp_path, "-o", tmp_path / "a.csv")
    with open(tmp_path / "a.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["run", "tag", "step", "wall_time", "value"]
    written = ["'=1+1", "' @x", "'-a", *tags[3:]]
    assert rows == [["'+run", tag, "-1", "99.0", "-0.5"] for tag in written]
    output("scalars", tmp_path, "-o", tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == [
        {"run": "+run", "tag": tag, "step": -1, "wall_time": 99, "value": -0.5} for tag in tags
    ]


def test_show(logs):
    assert document("show", logs) == {
        "kind": "EventLog",
        "runs": ["eval", "train"],
        "files": 2,
        "events": 17,
        "graphs": 1,
        "tags": [
            {"tag": "w", "plugin": "histograms", "values": 1},
            {"tag": "loss", "plugin": "scalars", "values": 11},
            {"tag": "lr", "plugin": "scalars", "values": 1},
            {"tag": "note", "plugin": "text", "values": 1},
        ],
    }
    renamed = (logs / "train" / LOG).rename(logs / "renamed.pb")
    assert re.search(r"(?s)EventLog.*Scalars.*loss +8", output("show", renamed))


def test_show_follows_links_to_runs(logs, tmp_path):
    (tmp_path / "linked").mkdir()
    symlink(logs / "train", tmp_path / "linked/first")
    assert document("show", tmp_path / "linked")["runs"] == ["first"]


def test_wrong_use(logs, tmp_path):
    assert "no scalar's tag matches acc" in error("scalars", logs, "--tag", "acc")
    assert ".csv or .parquet" in error("scalars", logs, "-o", tmp_path / "a.xlsx")
    assert "tfwire records" in error("scalars", save(tmp_path / "data/a", *UNEVEN))
    assert "no files of this kind" in error("scalars", tmp_path / "data")
