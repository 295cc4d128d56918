"""Takes events to the end of a file, whatever interrupts it."""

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
    """A new file of records, and the events that wait for it.

    An event waits until it is wholly in the file. So after Ctrl-C or a full disk, the next write
    goes on from the byte where the last one stopped.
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
        # Python runs signal handlers only at calls and loops. `_offset` and `_events` are read
        # together, and changed together, with neither in between.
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
                # If this is a handler, the write that it interrupted goes on where it meant to.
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
