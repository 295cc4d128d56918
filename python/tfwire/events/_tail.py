"""Reads the new records of a file that grows, and that may be replaced at any time."""

import os
import warnings
from collections.abc import Iterator

from tfwire._base.errors import DecodeError
from tfwire._io.compression import Stream
from tfwire._io.framings.tfrecord import OVERHEAD
from tfwire._io.sources import Source
from tfwire.records._blocks import Block, Cutter, DamageWarning, Options

__all__ = ["Reading", "Tail"]

_OVERLAP = 256  # bytes that are read again, to see that a file is still the same


class _Replaced(Exception):
    """The file no longer holds what was read from it."""


class _Patient(Cutter):
    def report_cut(self) -> None:
        """Ignores a cut record, which may still be being written, unless decompression failed."""
        if self.stream.fault:
            super().report_cut()


class Reading:
    """Identifies one pass over a file. A replaced file is read again under a new `Reading`."""

    def __init__(self, path: str, run: str) -> None:
        self.path, self.run = path, run


class Tail:
    """Follows the file at one path, which is open only while it is read.

    `is_found` means that a search of a folder found the file. It is then skipped if it is no log.
    """

    def __init__(self, path: str, run: str, options: Options, is_found: bool) -> None:
        self.bytes_read = 0
        self._source = Source(path)
        self._run = run
        self._options = options
        self._is_found = is_found
        self._is_stray = False
        self._version: object = None  # of the file, when it was last read
        self._restart()

    def new_blocks(self) -> Iterator[tuple[Reading, Block]]:
        """The records since the last call, or all of them if the file has been replaced."""
        try:
            status = os.stat(self._source.name)
            version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            # A stream tells its compression from the first bytes, so it waits for those.
            if version != self._version and status.st_size >= OVERHEAD:
                self._version = version
                yield from self._blocks()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            self._version = None
            self._restart()
        except (DecodeError, PermissionError) as error:
            if not self._is_found or (isinstance(error, DecodeError) and error.offset):
                raise
            if not self._is_stray:
                warnings.warn(f"{error}; it was skipped", DamageWarning, stacklevel=1)
            self._is_stray = True
            if isinstance(error, PermissionError):  # on Windows, a copier may hold it for a while
                self._version = None
            self._restart()

    def _restart(self) -> None:
        self._reading = Reading(self._source.name, self._run)
        self._position = 0
        self._last = b""  # the bytes before `_position`
        self._cutter: _Patient | None = None

    def _blocks(self) -> Iterator[tuple[Reading, Block]]:
        # Start over after a cut compressed stream, or after zeros that a copier may fill later.
        if self._cutter and (self._cutter.stream.fault or self._last.endswith(bytes(OVERHEAD))):
            self._restart()
        options = self._options
        while True:
            try:
                if self._cutter is None:
                    stream = Stream(self._read, options["progress"], options["max_record_bytes"])
                    self._cutter = _Patient(self._source, stream, options, live=True)
                yield from ((self._reading, block) for block in self._cutter.blocks())
                return
            except _Replaced:
                self._restart()

    def _read(self, size: int) -> bytes:
        overlap = len(self._last)
        last, data = self._source.pieces(
            [(self._position - overlap, overlap), (self._position, size)]
        )
        if last != self._last:
            raise _Replaced
        self._last = (last + data[-_OVERLAP:])[-_OVERLAP:]
        self._position += len(data)
        self.bytes_read += len(data)
        return data
