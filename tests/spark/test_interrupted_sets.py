"""The files that Spark is given after a writer of `NAME@N` was killed among its renames."""

import subprocess
import sys

import pytest

from tfwire import Error, examples, records

pytest.importorskip("pyspark")

from tfwire.spark._paths import find_files

pytestmark = pytest.mark.spark

KILLED = """
import os, sys
from tfwire import records

def die(event, args):
    if event == "os.rename" and str(args[1]).endswith("t-00002-of-00004"):
        os._exit(9)

sys.addaudithook(die)
with records.Writer(sys.argv[1]) as writer:
    for _ in range(8):
        writer.write(b"new")
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "day=1").mkdir()
    examples.write(folder / "t@4", {"old": range(4)})
    assert subprocess.run([sys.executable, "-c", KILLED, folder / "t@4"]).returncode == 9
    assert len(list(folder.glob("t-*"))) == 2
    return folder


@pytest.mark.parametrize("pattern", ["", "day=1", "*/t-*", "day=1/t-0000{3,2,1,0}-of-00004"])
def test_the_whole_new_set_is_read(folder, pattern):
    files = find_files([f"{folder.parent}/{pattern}"], None, "*")
    assert list(records.read(files)) == [b"new"] * 8


def test_a_set_that_cannot_be_finished_is_an_error_only_if_it_is_read(folder):
    next(folder.glob(".*.tmp")).unlink()
    (folder / "other").touch()
    with pytest.raises(Error, match="interrupted"):
        find_files([str(folder)], None, "*")
    assert len(find_files([f"{folder}/o*"], None, "*")) == 1
