"""Writing where Windows differs: files in use, read-only files, ACLs and locks."""

import ctypes
import mmap
import os
import stat
import threading
import time

import pytest

import tfwire
from tests.support.system import only_windows
from tests.support.writers import write
from tfwire import records
from tfwire._io import in_use
from tfwire._io.atomic import AtomicFile

pytestmark = only_windows
SHARDS = [f"t-0000{number}-of-00003" for number in range(3)]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("is_mapped", [False, True])
@pytest.mark.parametrize(("path", "held"), [("t", "t"), *(("t@3", each) for each in SHARDS)])
def test_a_file_in_use_is_named_and_nothing_changes(path, held, is_mapped, monkeypatch):
    monkeypatch.setattr(in_use, "_PAUSES", ())
    write(path, b"old")
    before = os.listdir()
    with open(held, "rb") as file:
        holder = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_mapped else file
        if is_mapped:
            file.close()
        with holder, pytest.raises(PermissionError, match=f"open or mapped, so close it.*{held}'"):
            write(path, b"new")
    assert (os.listdir(), list(records.read(path))) == (before, [b"old"] * 6)


@pytest.mark.parametrize(("path", "held"), [("t", "t"), ("t@3", SHARDS[1])])
def test_a_file_that_is_open_for_a_moment_is_waited_for(path, held, monkeypatch):
    write(path, b"old")
    with open(held, "rb") as scanner:
        monkeypatch.setattr(time, "sleep", lambda _: scanner.close())
        write(path, b"new")
        assert scanner.closed
    assert list(records.read(path)) == [b"new"] * 6


def test_a_read_only_shard_of_the_old_set_is_removed():
    write("t@3", b"old")
    os.chmod(SHARDS[2], stat.S_IREAD)
    write("t@2", b"new")
    assert sorted(os.listdir()) == ["t-00000-of-00002", "t-00001-of-00002"]


def test_a_writer_waits_for_the_lock_however_long(monkeypatch):
    import msvcrt

    polls = threading.Semaphore(0)
    monkeypatch.setattr(time, "sleep", lambda _: polls.release())
    with open(".t.replacing", "wb") as journal:
        msvcrt.locking(journal.fileno(), msvcrt.LK_NBLCK, 1)
        (writer := threading.Thread(target=write, args=("t@3", b"new"))).start()
        assert all(polls.acquire(timeout=60) for _ in range(50))
        assert not os.path.exists(SHARDS[0])
    writer.join()
    assert records.count("t@3") == 6


def acl(path, new=None):
    """The file's ACL in Windows' notation, after setting it to `new`."""
    system, dacl = ctypes.WinDLL("advapi32"), 4
    if new:
        made = ctypes.c_void_p()
        parse = system.ConvertStringSecurityDescriptorToSecurityDescriptorW
        assert parse(new, 1, ctypes.byref(made), None) and system.SetFileSecurityW(path, dacl, made)
    found, size, text = ctypes.create_string_buffer(4096), ctypes.c_ulong(), ctypes.c_wchar_p()
    assert system.GetFileSecurityW(path, dacl, found, len(found), ctypes.byref(size))
    spell = system.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert spell(found, 1, dacl, ctypes.byref(text), None)
    return text.value[text.value.index("(") :]


def test_a_private_file_stays_private_even_while_it_is_written():
    tfwire.save(tfwire.GraphDef(), "g.pb")
    usual, private = acl("g.pb"), acl("g.pb", "D:P(A;;FA;;;OW)(A;;FA;;;BA)")
    assert private != usual
    with (output := AtomicFile("g.pb")):
        assert acl(output.temporary) == private
    assert acl("g.pb") == private
