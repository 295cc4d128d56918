"""A signal, a kill or an error before any step leaves the old set of files or the new one."""

import errno
import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfwire
from tfwire import checkpoint, records
from tfwire.cli import main

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="forks"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
STEPS = "open", "fsync", "replace", "unlink"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, payload):
    with records.Writer(path) as writer:
        for _ in range(6):
            writer.write(payload)


def weights(folder, value):
    checkpoint.write(f"{folder}/c", {"a": np.full(3, value), "b": np.full(3, value)})
    if value == 1:  # as if the old one had had more shards
        with open(f"{folder}/c.data-00001-of-00002", "wb") as file:
            file.write(b"old")


def table(path, value):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pa.table({"x": ["a", "b"] if value == 1 else [b"c", b"d"]}), "t.parquet")
    if main(["records", "t.parquet", "-o", path]) == 130:
        raise KeyboardInterrupt


def count(path):
    return lambda folder: records.count(folder + path)


# How version 1 or 2 is written to a folder, and how it is read.
SETS = {
    "checkpoint": (weights, lambda folder: dict(checkpoint.read(folder))),
    "shards": (lambda folder, n: write(f"{folder}/t@3", bytes([n])), count("/t@3")),
    "fewer shards": (lambda folder, n: write(f"{folder}/t@{4 - n}.gz", bytes([n])), count("/t-*")),
    "more shards": (lambda folder, n: write(f"{folder}/t@{n}", bytes([n])), count("")),
    "note added": (lambda folder, n: table(f"{folder}/t@2", 3 - n), count("/t@2")),
    "note removed": (lambda folder, n: table(f"{folder}/t", n), count("/t")),
}


def contents(folder, scraps=True):
    found = set()
    for name in os.listdir(folder):
        if scraps or not (name.startswith(".tfwire-") or name.endswith(".replacing")):
            with open(os.path.join(folder, name), "rb") as file:
                found.add((name, file.read()))
    return found


def disturbed(work, moment, disturb, steps=STEPS):
    """Whether `work`, in a child process, came as far as the step before which it is disturbed."""
    reached, tell = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            clock = itertools.count()

            def watched(step):
                def call(*arguments):
                    if next(clock) == moment:
                        os.write(tell, b"!")
                        disturb()
                    return step(*arguments)

                return call

            for name in steps:
                setattr(os, name, watched(getattr(os, name)))
            work()
        finally:
            os._exit(0)
    os.close(tell)
    os.waitpid(child, 0)
    with open(reached, "rb") as file:
        return bool(file.read())


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fail():
    raise OSError(errno.EIO, "Input/output error")


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def terminate():
    signal.raise_signal(signal.SIGTERM)


@pytest.mark.parametrize(
    ("kind", "disturb"),
    [
        *itertools.product(SETS, [kill, ctrl_c]),
        *itertools.product(["checkpoint", "fewer shards"], [fail, terminate]),
    ],
)
def test_before_every_step(kind, disturb):
    make, read = SETS[kind]

    def fresh(folder, version):
        os.mkdir(folder)
        make(folder, version)
        return contents(folder)

    old, new = fresh("old", 1), fresh("new", 2)
    outcomes = []
    for moment in itertools.count():
        fresh(folder := str(moment), 1)
        if not disturbed(lambda: make(folder, 2), moment, disturb):
            break
        seen = contents(folder, scraps=False)
        assert seen <= old or seen <= new  # what another program finds is never a mix
        if disturb not in (kill, fail):
            assert seen in (old, new)
        assert read(folder)
        seen = contents(folder, scraps=False)
        assert seen in (old, new)
        if seen == new:
            assert {name for name, data in contents(folder) - new if data} == set()
        outcomes.append(seen == new)
    assert contents(folder) == new
    assert set(outcomes) == {False, True}


def killed_halfway():
    write("t@3", b"old")
    assert disturbed(lambda: write("t@3", b"new"), 3, kill, ["replace"])


@pytest.mark.parametrize("moment", range(2))
def test_a_reader_that_is_killed_while_it_finishes_the_job(moment):
    killed_halfway()
    assert disturbed(lambda: records.count("t@3"), moment, kill, ["replace"])
    assert list(records.read("t@3")) == [b"new"] * 6


def test_readers_that_finish_the_job_at_once():
    killed_halfway()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: list(records.read("t@3")), range(8))) == [[b"new"] * 6] * 8


def test_writers_take_turns():
    start = threading.Barrier(4)

    def work(number):
        start.wait()
        write(f"t@{number + 2}", bytes([number]))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    (payload,) = set(records.read("."))
    assert len(os.listdir()) == payload[0] + 2


@pytest.mark.parametrize("change", ["written", "deleted"])
@pytest.mark.parametrize("path", ["t@3", "t-*", ".", "t-00000-of-00003"])
def test_a_set_that_changed_after_the_kill_is_refused_until_it_is_written_again(path, change):
    killed_halfway()
    if change == "written":
        write("t-00001-of-00003", b"by another program")
    else:
        os.unlink(next(name for name in os.listdir() if name.endswith(".tmp")))
    before = contents(".")
    with pytest.raises(tfwire.Error, match="t: replacing this set of files was interrupted"):
        records.count(path)
    assert contents(".") == before
    write("t@3", b"third")
    assert list(records.read("t@3")) == [b"third"] * 6
    assert len(os.listdir()) == 3


def test_a_reader_that_may_not_write_refuses(monkeypatch):
    killed_halfway()
    monkeypatch.setattr(os, "replace", lambda *_: fail())
    with pytest.raises(tfwire.Error, match=r"cannot be finished here.*\.t\.replacing"):
        records.count("t@3")


def test_other_sets_stay():
    for name in "t@2.gz", "t-a@2", "tt@2", "t", "t-0-of-1":
        write(name, b"other")
    before = contents(".")
    write("t@3", b"new")
    assert before < contents(".")


def test_a_shard_is_written_through_its_link():
    os.mkdir("far")
    write("far/x", b"old")
    os.symlink("far/x", "t-00001-of-00002")
    write("t@2", b"new")
    assert list(records.read("far/x")) == [b"new"] * 3
    assert os.listdir("far") == ["x"]
