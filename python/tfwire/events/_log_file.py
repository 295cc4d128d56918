"""Appends events to a file, and loses none to Ctrl-C or a full disk."""

import _thread
import contextlib
import os
import sys
import threading

from tfwire._io.streams import write_all
from tfwire._runtime.backend import records

__all__ = ["LogFile"]

_BUFFER = 1 << 19
_IMPORTED_BY = os.getpid()


class LogFile:
    """A new event file, with a buffer of the events not yet written.

    An event stays in the buffer until all of it is in the file. So after Ctrl-C or a full disk, the
    next write goes on from the byte where the last one stopped.
    """

    def __init__(self, path: str, first: bytes, flush_secs: float) -> None:
        self._delay = min(max(flush_secs, 0), threading.TIMEOUT_MAX)
        self._events = [first]
        self._offset = 0  # in the file, of the first of `_events`
        self._size = 0  # of `_events`
        self._pid = os.getpid()
        self._is_buffered = not _is_worker()
        self._has_timer = False
        self._lock = threading.RLock()  # a signal handler may log, flush or close
        self._while_open = threading.Lock()  # the timer waits on it
        self._while_open.acquire()
        self._file = open(path, "xb", buffering=0)  # noqa: SIM115
        try:
            self._write()
        except BaseException:
            self._file.close()
            raise

    def add(self, event: bytes) -> None:
        self._require_open()
        with self._lock:
            if self._size >= _BUFFER:
                self._write()  # first, so that a disk that stays full cannot fill the memory
            if self._is_buffered and not self._has_timer:
                self._start_timer()
            self._events.append(event)
            self._size += len(event)
            if not self._has_timer or self._file.closed:
                self.flush()

    def flush(self) -> None:
        self._require_open()
        with self._lock:
            self._write()

    def close(self) -> None:
        """If the last events cannot be written, the file stays open for another try."""
        if os.getpid() != self._pid:
            return
        with self._lock:
            while self._events and not self._file.closed:
                self._write()
            self._file.close()
            with contextlib.suppress(RuntimeError):  # closed before
                self._while_open.release()

    def _require_open(self) -> None:
        if os.getpid() != self._pid:
            raise ValueError("the Writer belongs to the parent process; open one after the fork")
        if self._file.closed:
            raise ValueError("the Writer is closed")

    def _write(self) -> None:
        # A signal handler may re-enter this method, but only at a call or a loop. So there must be
        # no call or loop between reading `_offset` and `_events`, or between updating them.
        file, offset, events = self._file, self._offset, self._events[:]
        if not events:
            return
        data = records.frame(events)
        count, end = len(events), offset + len(data)
        with contextlib.suppress(ValueError):  # a handler has closed the file, so all is written
            place = file.tell()
            try:
                start = file.seek(max(file.seek(0, os.SEEK_END), offset))
                write_all(file, data[start - offset :])
            finally:
                # In a signal handler, restore the position for the write that was interrupted.
                if not file.closed:
                    file.seek(place)
        if self._offset == offset:
            self._offset, self._size = end, 0
            del self._events[:count]

    def _start_timer(self) -> None:
        # Not a `threading.Thread`, whose `start` can turn Ctrl-C into an error of its own locks.
        with contextlib.suppress(RuntimeError):  # no thread starts once Python is exiting
            _thread.start_new_thread(self._write_later, ())
            self._has_timer = True

    def _write_later(self) -> None:
        delay = self._delay
        while not self._while_open.acquire(timeout=delay):
            # If the disk's error lasts, `flush`, `close` or a full buffer raises it.
            with self._lock, contextlib.suppress(OSError):
                self._write()
                self._has_timer = False
                return
            delay = max(delay, 0.1)


def _is_worker() -> bool:
    """Whether this process may end with no clean-up, as a pool's do by `os._exit` or SIGTERM."""
    if process := sys.modules.get("multiprocessing.process"):
        # A worker has no parent yet while it imports the main module.
        is_starting = getattr(process.current_process(), "_inheriting", False)
        if is_starting or process.parent_process():
            return True
    return os.getpid() != _IMPORTED_BY
