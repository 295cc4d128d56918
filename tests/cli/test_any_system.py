"""Commands do the same on every system, whatever its shell, encoding, drives and pipes."""

import io
import json
import os
import subprocess
import sys

import pytest

import tfwire
from tests.support.command import document, error, output
from tests.support.records import example, framed
from tests.support.small_models import frozen_graph
from tests.support.system import only_windows
from tfwire import checkpoint, events, records

TFWIRE = [sys.executable, "-m", "tfwire"]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log(folder, tag="loss"):
    with events.Writer(folder) as writer:
        for step in range(2):
            writer.scalar(tag, step, step)


def test_a_pipe_gets_utf8_and_line_feeds():
    log("logs", "重み")
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = subprocess.run([*TFWIRE, "scalars", "logs"], env=legacy, capture_output=True).stdout
    assert "重み".encode() in out and "▁█\n".encode() in out and b"\r" not in out
    err = subprocess.run([*TFWIRE, "show", "重み"], env=legacy, capture_output=True).stderr
    assert err.startswith("tfwire: error: 重み: ".encode()) and b"\r" not in err


@pytest.mark.parametrize("command", ["show", "graph", "weights", "check", "audit"])
def test_wildcards_that_the_shell_left_name_one_file(command):
    tfwire.save(frozen_graph(), "a.pb")
    assert output(command, "*.p?") == output(command, "a.pb")
    assert "*.txt: No file matches" in error(command, "*.txt")
    tfwire.save(frozen_graph(), "b.pb")
    assert "*.pb: several files match; name one: a.pb, b.pb" in error(command, "*.pb")


def test_wildcards_in_the_inputs_of_diff_and_convert():
    tfwire.save(frozen_graph(), "a.pb")
    output("convert", "*.pb", "b.pbtxt")
    assert output("diff", "a*", "b*") == output("diff", "a.pb", "b.pbtxt")
    assert "this is an input" in error("convert", "a*", "a.pb")


@only_windows
@pytest.mark.parametrize("command", ["show", "graph", "weights", "check", "records", "scalars"])
def test_a_quote_that_a_backslash_escaped_is_explained(command):
    assert "put no \\ before a closing quote" in error(command, 'my model" --json')


@only_windows
@pytest.mark.parametrize("name", ["NUL", "nul.tfrecord", "a/nul "])
def test_a_dataset_cannot_name_a_device_as_its_shard(name):
    split = {"name": "train", "shardLengths": ["1"], "filepathTemplate": name}
    os.mkdir("set")
    with open("set/dataset_info.json", "w") as file:
        json.dump({"name": "pets", "splits": [split]}, file)
    assert "is a device on Windows" in error("records", "set")


def test_brackets_in_a_name_are_not_a_pattern():
    for name, count in ("a[1]", 2), ("a1", 3):
        checkpoint.write(f"{name}/c[1]", {"w": [0.0] * count})
        checkpoint.write(f"{name}/c1", {"w": [0.0] * 5})
        with open(f"{name}.tfrecord", "wb") as file:
            file.write(framed(*[example(id=[1])] * count))
    assert document("show", "a[1].tfrecord")["records"] == 2
    assert document("records", "a[1].tfrecord")["records"] == 2
    assert document("show", "a[1]/c[1]")["parameters"]["count"] == 2


def test_the_pattern_of_an_option_is_not_matched_against_files():
    log("logs")
    assert document("scalars", "l*", "--tag", "lo*")["points"] == 2
    os.mkdir("Conv2D")
    assert "Conv3D" in output("ops", "Conv?D")


def test_a_pipe_that_claims_to_seek_is_read_once():
    class Claiming(io.FileIO):  # as every pipe on Windows
        def seekable(self):
            return True

    source, sink = os.pipe()
    with open(sink, "wb") as file:
        file.write(framed(b"a", b"b"))
    with Claiming(source) as file:
        assert list(records.read(file)) == [b"a", b"b"]


def test_the_copy_of_a_pipe_is_removed_though_it_was_mapped(tmp_path):
    graph = frozen_graph()
    graph.node[0].attr["padding"].s = bytes(9 << 20)
    data, temporary = graph.SerializeToString(), os.environ | {"TMPDIR": str(tmp_path)}
    for flags in [], ["--raw"]:
        command = [*TFWIRE, "show", "-", *flags]
        result = subprocess.run(command, input=data, env=temporary, capture_output=True)
        assert (result.returncode, result.stderr, os.listdir()) == (0, b"", [])


@only_windows
def test_logs_on_two_drives_are_named_by_their_whole_paths(tmp_path):
    log("a"), log("b")
    other = f"\\\\?\\{tmp_path / 'b'}"  # to Python, `\\?\C:` is another drive than `C:`
    found = list(events.runs(["a", other]))
    assert found == [(tmp_path / "a").as_posix(), other.replace("\\", "/")]
