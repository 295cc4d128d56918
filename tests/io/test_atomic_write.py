"""A file is replaced whole or not at all."""

import os
import socket
import stat
import struct
import subprocess
import sys
import zipfile

import pytest

from tests.support.process import ROOT
from tests.support.system import WINDOWS, not_windows, symlink
from tfwire._io.atomic import AtomicFile


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def run(script, path):
    prelude = "import sys; from tests.support.disasters import cap_files, kill\n"
    prelude += "from tfwire._io.atomic import AtomicFile\n"
    command = [sys.executable, "-c", prelude + script, path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_the_mode_is_kept_and_a_link_is_followed(old):
    old.chmod(0o640)
    mode, link = old.stat().st_mode, old.with_name("link")
    symlink(old.name, link)
    with AtomicFile(link) as file:
        file.write(b"new")
        assert old.read_bytes() == b"old"
    assert link.is_symlink()
    assert (old.read_bytes(), old.stat().st_mode) == (b"new", mode)


def test_a_new_file_gets_the_usual_mode_under_the_longest_name(old):
    new = "\\\\?\\" * WINDOWS + str(old.with_name("n" * 255))  # which lifts the limit on a path
    with AtomicFile(new):
        pass
    assert os.stat(new).st_mode == old.stat().st_mode


def test_an_exception_leaves_the_old_file_alone(old):
    with pytest.raises(KeyboardInterrupt), AtomicFile(old) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"old", ["old"])


@pytest.mark.parametrize("size", [200, 200_000])
def test_running_out_of_room_leaves_the_old_file_alone(old, size):
    script = "cap_files(100)\n"
    result = run(script + f"with AtomicFile(sys.argv[1]) as f: f.write(bytes({size}))", old)
    assert f"File too large: {str(old)!r}" in result.stderr
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"old", ["old"])


def test_a_kill_leaves_the_old_file_whole(old):
    script = "with AtomicFile(sys.argv[1]) as f: f.write(bytes(99999)); kill()"
    assert run(script, old).returncode in (-9, 9)
    assert old.read_bytes() == b"old"


def test_the_null_device_is_written_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    replace(os.devnull)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode) and not os.listdir()


@not_windows("pipes in folders")
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with AtomicFile(tmp_path / "pipe") as file:
            file.write(b"new")
        assert reader.read() == b"new"
    assert (tmp_path / "pipe").is_fifo()


linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc or extended attributes")
ACL = "system.posix_acl_access"


def set_acl(path, name=ACL):
    """As acl(5) has it: the owner, the user 4321 and the mask get rw, and the rest nothing."""
    rules = [(1, 6, -1), (2, 6, 4321), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    try:
        os.setxattr(path, name, b"\2\0\0\0" + b"".join(struct.pack("<HHi", *r) for r in rules))
    except OSError:
        pytest.skip("the file system has no ACLs")


def access(path):
    found = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return found.st_uid, found.st_gid, found.st_mode, attributes


def replace(path):
    with AtomicFile(path) as file:
        file.write(b"new")


@linux
def test_the_owner_the_acl_and_other_attributes_are_those_of_the_last_moment(old):
    with AtomicFile(old):
        set_acl(old)
        os.setxattr(old, "user.origin", b"run 7")
        if os.geteuid() == 0:
            os.chown(old, 1234, 5678)
        before = access(old)
    assert (old.read_bytes(), access(old)) == (b"", before)


@linux
def test_a_folders_default_acl_goes_only_to_a_new_file(old):
    set_acl(old.parent, "system.posix_acl_default")
    old.with_name("plain").write_bytes(b"")
    before = access(old)
    replace(old)
    replace(old.with_name("new"))
    assert access(old) == before
    assert access(old.with_name("new")) == access(old.with_name("plain"))


def refuse(*arguments):
    raise PermissionError


@linux
def test_an_acl_that_cannot_be_kept_does_not_open_the_file_to_its_group(old, monkeypatch):
    set_acl(old)
    monkeypatch.setattr(os, "setxattr", refuse)
    replace(old)
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@not_windows("groups in a mode")
@pytest.mark.parametrize(
    ("member", "before", "after"),
    [(True, 0o660, 0o660), (False, 0o660, 0o600), (False, 0o664, 0o644), (False, 0o606, 0o600)],
)
def test_a_user_who_cannot_give_the_file_away(old, monkeypatch, member, before, after):
    if os.geteuid():
        pytest.skip("only root can make another user's file")
    chown = os.chown
    chown(old, 1234, 5678)
    old.chmod(before)
    monkeypatch.setattr(os, "chown", lambda *a: chown(*a) if member and a[1] == -1 else refuse())
    replace(old)
    assert (old.stat().st_gid == 5678, stat.S_IMODE(old.stat().st_mode)) == (member, after)


@linux
@pytest.mark.parametrize("mode", ["ab", "wb"])
@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"])
def test_a_name_for_an_open_file_is_written_through(old, folder, mode):
    with old.with_name("log").open(mode, buffering=0) as log:
        old.with_name("link").symlink_to(f"{folder}/{log.fileno()}")
        log.write(b"<")
        replace(f"{folder}/{log.fileno()}")
        replace(old.with_name("link"))
        log.write(b">")
    assert old.with_name("log").read_bytes() == b"<newnew>"


@linux
def test_a_file_that_another_process_has_open_is_added_to(old):
    with old.open("ab") as log:
        run(
            "with AtomicFile(sys.argv[1]) as f: f.write(b'new')",
            f"/proc/{os.getpid()}/fd/{log.fileno()}",
        )
        log.write(b">")
    assert old.read_bytes() == b"oldnew>"


@not_windows("/dev/fd")
def test_a_file_that_is_open_for_reading_is_not_written(old):
    with old.open("rb") as file, pytest.raises(OSError, match="/dev/fd/"):
        replace(f"/dev/fd/{file.fileno()}")
    assert old.read_bytes() == b"old"


@not_windows("/dev/fd")
def test_standard_output_may_be_a_socket():
    near, far = socket.socketpair()
    with near, far:
        replace(f"/dev/fd/{near.fileno()}")
        assert far.recv(9) == b"new"


@not_windows("/dev/fd")
def test_an_archive_is_sound_in_a_file_that_is_open_for_appending(tmp_path):
    with (
        (tmp_path / "a").open("ab") as log,
        AtomicFile(f"/dev/fd/{log.fileno()}") as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        archive.writestr("name", b"new")
    with zipfile.ZipFile(tmp_path / "a") as archive:
        assert archive.read("name") == b"new"


def test_an_error_names_the_target_and_not_the_temporary_file(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        AtomicFile(tmp_path / "absent" / "file")
    assert caught.value.filename == str(tmp_path / "absent" / "file")
