"""An `events.Writer` loses nothing to a signal, a full disk or the end of a worker."""

import contextlib
import errno
import multiprocessing
import subprocess
import sys
import time
from itertools import count

import pytest

from tfwire import events
from tfwire.events import _log_file


def steps(folder):
    return events.scalars(folder)["step"].tolist()


@contextlib.contextmanager
def signal_at(moment, handler):
    """Runs `handler` at that call or return of the log's file, and yields whether it has."""
    moments, ran = count(), []

    def profile(frame, *_):
        is_ours = _log_file.__file__ in (frame.f_code.co_filename, frame.f_back.f_code.co_filename)
        if is_ours and next(moments) == moment:
            ran.append(True)
            handler()

    sys.setprofile(profile)
    try:
        yield ran
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("action", ["interrupt", "log", "close"])
def test_a_signal_may_come_at_any_moment(tmp_path, action):
    def handler():
        writer.scalar("a", 1, 1)
        if action == "log":
            writer.flush()
            writer.scalar("a", 1, 2)
            return
        if action == "close":
            writer.scalar("a", 1, 2)
            writer.close()
        raise KeyboardInterrupt

    for moment in count():
        with events.Writer(tmp_path / str(moment)) as writer:
            writer.scalar("a", 1, 0)
            with contextlib.suppress(KeyboardInterrupt), signal_at(moment, handler) as ran:
                writer.flush()
            if not ran:
                break
            if action == "interrupt":
                writer.scalar("a", 1, 2)
        assert steps(writer.path) == [0, 1, 2]
    assert moment > 10


@pytest.fixture
def disk(monkeypatch):
    """While it `is_full`, a write takes five bytes and fails."""

    class Disk:
        is_full = False
        failures = 0

    def write_all(file, data, real=_log_file.write_all):
        if not Disk.is_full:
            return real(file, data)
        real(file, data[:5])
        Disk.failures += 1
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(_log_file, "write_all", write_all)
    return Disk


def wait_for(condition):
    assert any(condition() or time.sleep(0.01) for _ in range(3000))


@pytest.mark.filterwarnings("ignore::tfwire.records.DamageWarning")
def test_the_timer_tries_again_after_a_full_disk(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(_log_file, "_is_worker", lambda: False)
    with events.Writer(tmp_path, flush_secs=0) as writer:
        disk.is_full = True
        writer.scalar("a", 1, 0)
        wait_for(lambda: disk.failures)
        disk.is_full = False
        wait_for(lambda: steps(tmp_path) == [0])


def test_a_disk_that_stays_full_gives_its_error_and_loses_nothing(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(_log_file, "_is_worker", lambda: False)
    writer = events.Writer(tmp_path)
    disk.is_full = True
    with pytest.raises(OSError, match="No space"):
        for step in range(1000):
            writer.scalar("a" * 10_000, 1, step)
    for call in writer.flush, writer.close:
        with pytest.raises(OSError, match="No space"):
            call()
    disk.is_full = False
    writer.close()
    assert step and steps(tmp_path) == list(range(step))


WORKERS = """
import multiprocessing, sys
from tfwire import events

method, folder = sys.argv[1:]
writers = [events.Writer(folder)] if __name__ == "__mp_main__" else []

def work(step):
    writers.append(events.Writer(folder))
    writers[0].scalar("a", 1, step)

if __name__ == "__main__":
    context = multiprocessing.get_context(method)
    context.set_forkserver_preload([]) if method == "forkserver" else None
    worker = context.Process(target=work, args=[0])
    worker.start()
    worker.join()
    with context.Pool(1) as pool:  # which kills its worker
        pool.map(work, [1, 2])
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_what_a_worker_logged_is_there_when_it_ends(tmp_path, method):
    (tmp_path / "job.py").write_text(WORKERS)
    subprocess.run([sys.executable, tmp_path / "job.py", method, tmp_path / "logs"], check=True)
    assert sorted(steps(tmp_path / "logs")) == [0, 1, 2]
