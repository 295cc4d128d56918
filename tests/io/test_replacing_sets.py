"""A signal, a kill or an error before any step leaves the old set of files or the new one."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import tfwire
from tests.support.disasters import ctrl_c, disturbed, fail, kill, terminate
from tests.support.system import symlink
from tests.support.writers import SETS, write, write_set
from tfwire import records

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder, scraps=True):
    found = set()
    for name in os.listdir(folder):
        if scraps or not (name.startswith(".tfwire-") or name.endswith(".replacing")):
            with open(os.path.join(folder, name), "rb") as file:
                found.add((name, file.read()))
    return found


@pytest.mark.parametrize(
    ("kind", "disturb"),
    [
        *itertools.product(SETS, [kill, ctrl_c]),
        *itertools.product(["checkpoint", "fewer shards"], [fail, terminate]),
    ],
)
def test_before_every_step(kind, disturb):
    make, read = SETS[kind]
    if "note" in kind:
        pytest.importorskip("pyarrow")

    def fresh(folder, version):
        os.mkdir(folder)
        make(folder, version)
        return contents(folder)

    old, new = fresh("old", 1), fresh("new", 2)
    outcomes = []
    for moment in itertools.count():
        fresh(folder := str(moment), 1)
        if not disturbed(partial(write_set, kind, folder, 2), moment, disturb):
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
    assert disturbed(partial(write, "t@3", b"new"), 3, kill, ["replace"])


@pytest.mark.parametrize("moment", range(2))
def test_a_reader_that_is_killed_while_it_finishes_the_job(moment):
    killed_halfway()
    assert disturbed(partial(records.count, "t@3"), moment, kill, ["replace"])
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
    symlink("far/x", "t-00001-of-00002")
    write("t@2", b"new")
    assert list(records.read("far/x")) == [b"new"] * 3
    assert os.listdir("far") == ["x"]
