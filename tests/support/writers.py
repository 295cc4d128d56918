"""Ways to write files, in a module that a child process can import quickly."""

import os
import random
import sys

import tfwire
from tests.support.disasters import cap_files


def write(path, payload):
    with tfwire.records.Writer(path) as writer:
        for _ in range(6):
            writer.write(payload)


def command(*arguments):
    from tfwire.cli import main

    if status := main(arguments):
        raise KeyboardInterrupt if status == 130 else OSError


def _weights(folder, value):
    tfwire.checkpoint.write(f"{folder}/c", {"a": [value] * 3, "b": [value] * 3})
    if value == 1:  # as if the old one had had more shards
        with open(f"{folder}/c.data-00001-of-00002", "wb") as file:
            file.write(b"old")


def _table(path, value):
    import pyarrow.parquet

    table = pyarrow.table({"x": ["a", "b"] if value == 1 else [b"c", b"d"]})
    pyarrow.parquet.write_table(table, "t.parquet")
    command("records", "t.parquet", "-o", path)


def _count(path):
    return lambda folder: tfwire.records.count(folder + path)


# How version 1 or 2 of a set of files is written to a folder, and how it is read.
SETS = {
    "checkpoint": (_weights, lambda folder: dict(tfwire.checkpoint.read(folder))),
    "shards": (lambda folder, n: write(f"{folder}/t@3", bytes([n])), _count("/t@3")),
    "fewer shards": (lambda folder, n: write(f"{folder}/t@{4 - n}.gz", bytes([n])), _count("/t-*")),
    "more shards": (lambda folder, n: write(f"{folder}/t@{n}", bytes([n])), _count("")),
    "note added": (lambda folder, n: _table(f"{folder}/t@2", 3 - n), _count("/t@2")),
    "note removed": (lambda folder, n: _table(f"{folder}/t", n), _count("/t")),
}


def write_set(kind, folder, version):
    SETS[kind][0](folder, version)


NOISE = [random.Random(seed).randbytes(3000) for seed in range(20)]
FULL = 28


def write_with_room(code, path, room, kills):
    """Evaluates `code`, which writes `path`, and exits with FULL after an OSError."""
    graph = tfwire.load("graph.pb")
    model = tfwire.SavedModel(meta_graphs=[{"graph_def": graph}])
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    sys.dont_write_bytecode = True
    cap_files(room, kills=kills)
    try:
        eval(code, globals(), {"graph": graph, "model": model, "path": path})
    except OSError:
        os._exit(FULL)
