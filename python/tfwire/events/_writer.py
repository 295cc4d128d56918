"""Writes a training log."""

from __future__ import annotations

import math
import operator
import os
import socket
import struct
import time
import weakref
from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, Self, SupportsFloat, SupportsIndex

from tfwire._runtime.backend import varint
from tfwire.events import _values
from tfwire.events._log_file import LogFile
from tfwire.tensorflow.core.framework.summary_pb2 import Summary
from tfwire.tensorflow.core.util.event_pb2 import Event

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["Writer"]

_TIME = struct.Struct("<BdB")  # the key of an Event's time, the time, and the key of its step
_FLOAT = struct.Struct("<f")
_MOST_TAGS = 10_000  # how many tags `_head` caches
_SERIALS = count()


class Writer:
    """Writes a new event file in `logdir`, which is made if need be.

    What is logged reaches the file within `flush_secs`, and at once on `flush`, `close` and exit.
    A worker process writes each event at once. Threads may share a Writer; processes may not.
    `wall_time` is now, unless it is given.
    """

    def __init__(self, logdir: str | os.PathLike[str], *, flush_secs: float = 5.0) -> None:
        os.makedirs(logdir, exist_ok=True)
        now = time.time()
        # Readers take a run's files in order of name.
        name = f"{int(now):010}.{socket.gethostname()}.{os.getpid()}.{next(_SERIALS):06}"
        self.path = os.path.join(logdir, f"events.out.tfevents.{name}")
        source = {"writer": "tfwire.events"}
        first = Event(wall_time=now, file_version="brain.Event:2", source_metadata=source)
        self._log = LogFile(self.path, first.SerializeToString(), flush_secs)
        self._at_exit = weakref.finalize(self, self._log.close)
        self._heads: dict[str, bytes] = {}

    def scalar(
        self, tag: str, value: SupportsFloat, step: SupportsIndex, *, wall_time: float | None = None
    ) -> None:
        """Logs a number, which is rounded to 32 bits."""
        number = float(value)
        try:
            packed = _FLOAT.pack(number)
        except OverflowError:
            packed = _FLOAT.pack(math.copysign(math.inf, number))
        self._add((self._heads.get(tag) or self._head(tag)) + packed, step, wall_time)

    def histogram(
        self,
        tag: str,
        value: ArrayLike,
        step: SupportsIndex,
        *,
        bins: int = 30,
        wall_time: float | None = None,
    ) -> None:
        """Logs how some numbers fall into `bins` buckets of equal width."""
        self._add(_summary(_values.histogram(tag, value, bins)), step, wall_time)

    def image(
        self,
        tag: str,
        value: ArrayLike | bytes,
        step: SupportsIndex,
        *,
        wall_time: float | None = None,
    ) -> None:
        """Logs a PNG's bytes or, with Pillow, an array of (height, width[, channels]).

        Integers run from 0 to 255, and floats are clipped to 0 to 1.
        """
        self._add(_summary(_values.image(tag, value)), step, wall_time)

    def text(
        self, tag: str, value: str, step: SupportsIndex, *, wall_time: float | None = None
    ) -> None:
        """Logs a string, which TensorBoard shows as Markdown."""
        self._add(_summary(_values.text(tag, value)), step, wall_time)

    def hparams(self, mapping: Mapping[str, Any]) -> None:
        """Logs the run's settings. What is not a boolean, a number or a string is kept as text."""
        self._add(_summary(_values.hparams(mapping)), 0, None)

    def flush(self) -> None:
        """Hands everything so far to the operating system, so that it outlives the process."""
        self._log.flush()

    def close(self) -> None:
        self._log.close()
        self._at_exit.detach()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _head(self, tag: str) -> bytes:
        """The summary of a scalar, less the four bytes of its value, which come last."""
        if not isinstance(tag, str):
            raise TypeError(f"a tag is a str, not {type(tag).__name__}")
        if len(self._heads) >= _MOST_TAGS:
            self._heads.clear()
        head = self._heads[tag] = _summary(Summary.Value(tag=tag, simple_value=0))[: -_FLOAT.size]
        return head

    def _add(self, summary: bytes, step: SupportsIndex, wall_time: float | None) -> None:
        if not -(1 << 63) <= (whole := operator.index(step)) < 1 << 63:
            raise ValueError(f"the step {whole} does not fit in 64 bits")
        when = time.time() if wall_time is None else wall_time
        self._log.add(_TIME.pack(0x09, when, 0x10) + varint.encode(whole) + summary)


def _summary(value: Summary.Value) -> bytes:
    """An Event with only a summary, of one value."""
    return Event(summary={"value": [value]}).SerializeToString()
