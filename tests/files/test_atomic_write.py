"""A file is replaced whole or not at all."""

import os
import stat
import subprocess
import sys

import pytest

from tfwire._files.atomic import AtomicFile

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses modes, links and signals")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def run(script, path):
    prelude = "import os, resource, sys; from tfwire._files.atomic import AtomicFile\n"
    command = [sys.executable, "-c", prelude + script, path]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_mode_is_kept_and_a_link_is_followed(old):
    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old.name)
    with AtomicFile(link) as file:
        file.write(b"new")
        assert old.read_bytes() == b"old"
    assert link.is_symlink()
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", 0o640)


def test_a_new_file_gets_the_usual_mode_under_the_longest_name(old):
    with AtomicFile(old.with_name("n" * 255)):
        pass
    assert old.with_name("n" * 255).stat().st_mode == old.stat().st_mode


def test_an_exception_leaves_the_old_file_alone(old):
    with pytest.raises(KeyboardInterrupt), AtomicFile(old) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"old", ["old"])


@pytest.mark.parametrize("size", [200, 200_000])
def test_running_out_of_room_leaves_the_old_file_alone(old, size):
    script = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    result = run(script + f"with AtomicFile(sys.argv[1]) as f: f.write(bytes({size}))", old)
    assert f"File too large: '{old}'" in result.stderr
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"old", ["old"])


def test_a_kill_leaves_the_old_file_whole(old):
    script = "with AtomicFile(sys.argv[1]) as f: f.write(bytes(99999)); os.kill(os.getpid(), 9)"
    assert run(script, old).returncode == -9
    assert old.read_bytes() == b"old"


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with AtomicFile(tmp_path / "pipe") as file:
            file.write(b"new")
        assert reader.read() == b"new"
    assert (tmp_path / "pipe").is_fifo()


def test_an_error_names_the_target_and_not_the_temporary_file(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        AtomicFile(tmp_path / "absent" / "file")
    assert caught.value.filename == str(tmp_path / "absent" / "file")
