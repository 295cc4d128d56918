"""No command writes over a file that it reads."""

import os
import sys

import numpy as np
import pytest

import tfwire
from tests.support import bundles
from tests.support.command import error, output
from tests.support.records import example, save, simple
from tests.support.small_models import frozen_graph, saved_model
from tests.support.system import symlink


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "data/a.parquet", example(id=[1]))
    save(tmp_path / "logs/run/events.out.tfevents.1.csv", simple("loss", 0, 1.0))
    tfwire.save(frozen_graph(), "graph.npz")
    os.makedirs("model/variables")
    tfwire.save(saved_model(), "model")
    for prefix in "c", "model/variables/variables":
        bundles.write(tmp_path / prefix, {"w": np.ones(2, np.float32)})
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "c"')
    return tmp_path


def refused(folder, *arguments):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    return "name another output" in error(*arguments) and contents() == before


@pytest.mark.parametrize(
    ("command", "given", "target"),
    [
        ("records", "data/a.parquet", "data/a.parquet"),
        ("records", "data", "logs/../data/a.parquet"),
        ("records", "d*/*", "data/a.parquet"),
        ("scalars", "logs", "logs/run/events.out.tfevents.1.csv"),
        ("weights", "graph.npz", "./graph.npz"),
    ],
)
def test_an_input_by_its_name(folder, command, given, target):
    assert refused(folder, command, given, "-o", target)


@pytest.mark.parametrize("link", [symlink, os.link])
@pytest.mark.parametrize(
    ("given", "behind"),
    [
        ("c", "c.index"),
        ("c.index", "c.data-00000-of-00001"),
        (".", "checkpoint"),
        ("model", "model/saved_model.pb"),
        ("model", "model/variables/variables.data-00000-of-00001"),
    ],
)
def test_a_part_of_a_model_through_a_link(folder, link, given, behind):
    link(behind, "w.npz")
    assert refused(folder, "weights", given, "-o", "w.npz")


def test_the_file_behind_standard_input(folder, monkeypatch):
    with open("data/a.parquet") as file:
        file.buffer.raw.name = "<stdin>"
        monkeypatch.setattr(sys, "stdin", file)
        assert refused(folder, "records", "-", "-o", "data/a.parquet")


def test_a_shard_that_a_set_of_another_count_would_remove(folder):
    parquet = pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pytest.importorskip("pyarrow").table({"x": [1]}), "t-00000-of-00001")
    assert refused(folder, "records", "t-00000-of-00001", "-o", "t@2")


def test_the_schema_of_a_conversion(folder):
    (folder / "set.pb").write_bytes(b"")
    schema = "--type", "A", "--descriptor-set", "set.pb"
    assert refused(folder, "convert", "graph.npz", "set.pb", *schema)


def test_an_earlier_export_beside_the_input_is_replaced(folder):
    (folder / "c.npz").write_bytes(b"old")
    output("weights", "c", "-o", "c.npz")
    with np.load("c.npz") as found:
        assert found["w"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("given", "target"),
    [
        ("graph.npz", "./graph.npz"),
        ("model", "model"),
        ("model", "model/saved_model.pb"),
        ("model/saved_model.pb", "model"),
    ],
)
def test_a_conversion_onto_itself(folder, given, target):
    assert refused(folder, "convert", given, target, "--to", "binary")
