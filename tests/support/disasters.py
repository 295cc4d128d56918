"""Kills, signals and full disks, and a child process for them to happen in."""

import contextlib
import errno
import io
import itertools
import multiprocessing
import os
import signal
import sys

STEPS = "open", "fsync", "replace", "unlink"


def kill():
    os.kill(os.getpid(), 9)


def fail():
    raise OSError(errno.EIO, "Input/output error")


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def terminate():
    signal.raise_signal(signal.SIGTERM)


def in_child(work, *arguments):
    """The exit status of a process that calls `work`, which must be one that can be pickled."""
    context = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
    child = context.Process(target=work, args=arguments)
    child.start()
    child.join()
    assert child.exitcode != 1, "the child raised an exception"
    return child.exitcode


def disturbed(work, moment, disturb, steps=STEPS):
    """Whether `work` came as far as the call of `os` before which it is disturbed."""
    if disturb in (kill, terminate):
        return in_child(_disturbed_here, work, moment, disturb, steps) != 0
    return _disturbed_here(work, moment, disturb, steps)


def _disturbed_here(work, moment, disturb, steps):
    clock = itertools.count()

    def watched(step):
        def call(*arguments):
            if next(clock) == moment:
                disturb()
            return step(*arguments)

        return call

    with contextlib.ExitStack() as undo:
        handlers = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
        for number, handler in handlers.items():
            undo.callback(signal.signal, number, signal.signal(number, handler))
        for name in steps:
            undo.callback(setattr, os, name, getattr(os, name))
            setattr(os, name, watched(getattr(os, name)))
        with contextlib.suppress(OSError, KeyboardInterrupt):
            work()
    return next(clock) > moment


def cap_files(room, *, kills=False):
    """From now on, a write that takes a file past that size fails or kills the process."""
    if sys.platform != "win32":
        import resource

        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if kills else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        return

    class Capped(io.FileIO):  # Windows has no such limit
        def write(self, data):
            if (left := room - self.tell()) > 0:
                return super().write(memoryview(data).cast("B")[:left])
            if kills:
                kill()
            raise OSError(errno.EFBIG, "File too large")

    io.FileIO = Capped
