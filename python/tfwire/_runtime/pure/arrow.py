"""Exports Arrow streams through pyarrow."""

import atexit
import threading
import time
from collections.abc import Iterator
from typing import Any

from tfwire._runtime.shared.arrow_nodes import from_nodes

__all__ = ["export_stream", "from_nodes"]


def export_stream(empty: Any, batches: Iterator[Any]) -> object:
    """An `arrow_array_stream` capsule of `batches`, which have the same columns as `empty`."""
    import pyarrow as pa

    reader = pa.RecordBatchReader.from_batches(empty.schema, _GATE.guard(batches))
    return reader.__arrow_c_stream__()


class _Gate:
    """Lets readers' threads leave Python before it shuts down, which would kill them mid-call."""

    def __init__(self) -> None:
        self._inside: set[int] = set()
        self._closer: int | None = None
        self._used = False  # whether another thread has read since `close` last looked

    def guard(self, batches: Iterator[Any]) -> Iterator[Any]:
        while True:
            thread = threading.get_ident()
            self._inside.add(thread)
            try:
                if self._closer not in (None, thread):
                    raise RuntimeError("Python is shutting down")
                batch = next(batches, None)
            finally:
                self._used |= thread != threading.main_thread().ident
                self._inside.remove(thread)
            if batch is None:
                return
            yield batch

    def close(self) -> None:
        self._closer = threading.get_ident()
        # pyarrow takes the GIL before and after `guard` runs, so wait for a quiet spell too. Wait
        # ten seconds at most, since a daemon thread may be blocked on a pipe.
        for _ in range(100):
            if not (self._inside or self._used):
                break
            self._used = False
            time.sleep(0.1)


_GATE = _Gate()
atexit.register(_GATE.close)
