"""Writes TFRecord files."""

import os
import warnings
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Literal, Protocol, Self, TypeAlias

from tfwire._io.atomic import AtomicFile, disown_on_fork
from tfwire._io.compression import compression_named, compressor
from tfwire._io.file_set import commit_together, settle
from tfwire._io.framings.tfrecord import OVERHEAD
from tfwire._io.sources import shard_names, shards_of_any_count, without_shard
from tfwire._io.streams import chunks, require_writable, write_all
from tfwire._runtime.backend import records

__all__ = ["Compression", "Output", "Target", "Writer", "note_of", "output_for"]

Compression: TypeAlias = Literal["auto", "gzip", "zlib", "zstd"] | None
Target: TypeAlias = str | os.PathLike[str] | IO[bytes]

_BUFFER = 1 << 19


class _Message(Protocol):
    def SerializeToString(self) -> bytes: ...


class Output:
    """Takes framed records to a file, which a failure at any point leaves as it was."""

    note: Callable[[dict[str, int]], bytes] | None = None
    """Given the size of each file by its name, makes the note that goes with them, or b""."""

    def __init__(self, target: Target, compression: str | None) -> None:
        is_path = isinstance(target, str | os.PathLike)
        name = target if is_path else getattr(target, "path", None)
        kind: str | None = compression
        if kind == "auto":
            kind = compression_named(name) if isinstance(name, str | os.PathLike) else None
        self._deflater = compressor(kind)
        self._atomic = None
        if isinstance(target, str | os.PathLike):
            self._atomic = AtomicFile(target)
            self._forgotten = weakref.finalize(self, _forget, self._atomic)
            target = self._atomic.file
        require_writable(target)
        self._file = target
        self.closed = self.inherited = False
        disown_on_fork(self)

    def write(self, framed: bytes) -> None:
        with self.guard():
            if not self._deflater:
                write_all(self._file, framed)
                return
            for chunk in chunks(framed):
                write_all(self._file, self._deflater.compress(chunk))

    def flush(self) -> None:
        with self.guard():
            if self._deflater:
                write_all(self._file, self._deflater.flush(zlib.Z_SYNC_FLUSH))
            if hasattr(self._file, "flush"):
                self._file.flush()

    def finish(self) -> None:
        """Writes the last bytes, which leaves `commit` only to put the file in place."""
        with self.guard():
            if deflater := self._deflater:
                self._deflater = None
                write_all(self._file, deflater.flush())
            if self._atomic:
                self._file.flush()

    def commit(self) -> None:
        self.finish()
        with self.guard():
            if self._atomic:
                path = self._atomic.path
                self._replace([self._atomic], lambda: [path] if os.path.isfile(path) else [])
        self.discard()

    def _replace(self, files: list[AtomicFile], old: Callable[[], list[str]]) -> None:
        """Puts `files` and their note in the place of the `old` files and theirs."""
        first = files[0]
        stem, note = without_shard(first.path), note_of(first.path)
        sizes = {
            os.path.basename(file.path): os.path.getsize(file.temporary)
            for file in files
            if file.temporary != file.path  # not a pipe
        }
        text = self.note(sizes) if self.note and sizes else b""
        # The note beside the files describes the whole set. A writer of one shard, such as one
        # worker of many, must not remove it.
        is_whole = isinstance(self, _Shards) or stem == first.path
        with ExitStack() as stack:
            if text:
                stack.enter_context(noted := AtomicFile(note)).write(text)
                files = [*files, noted]
            elif not isinstance(self, _Shards) and not (is_whole and os.path.exists(note)):
                first.commit()
                return
            commit_together(
                stem, files, lambda: [*found, note] if (found := old()) or self.note else []
            )

    def discard(self) -> None:
        self.closed = True
        if self._atomic:
            self._forgotten.detach()
            self._atomic.discard()

    def disown(self) -> None:
        """Leaves the file to another process."""
        self.inherited = not self.closed
        self.closed = True
        if self._atomic:
            self._forgotten.detach()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Discards the file if the block raises."""
        try:
            yield
        except BaseException:
            self.discard()
            raise


class _Shards(Output):
    """Deals records to several files in turn. None appears until all are written."""

    def __init__(self, name: str, compression: Compression) -> None:
        self._name, paths = name, shard_names(name)
        kind = compression_named(without_shard(paths[0])) if compression == "auto" else compression
        self._outputs: list[Output] = []
        self._count = 0
        self._atomic = None
        self.closed = self.inherited = False
        with self.guard():
            self._outputs.extend(Output(path, kind) for path in paths)
        disown_on_fork(self)

    def write(self, framed: bytes) -> None:
        payloads = records.payloads(framed, records.split(framed, 0, False, len(framed))[0])
        total = len(self._outputs)
        with self.guard():
            for turn in range(min(total, len(payloads))):
                output = self._outputs[(self._count + turn) % total]
                output.write(records.frame(payloads[turn::total]))
        self._count += len(payloads)

    def flush(self) -> None:
        self._each(Output.flush)

    def commit(self) -> None:
        self._each(Output.finish)
        with self.guard():
            files = [output._atomic for output in self._outputs if output._atomic]
            self._replace(files, lambda: shards_of_any_count(self._name))
        self.discard()

    def discard(self) -> None:
        self.closed = True
        for output in self._outputs:
            output.discard()

    def _each(self, step: Callable[[Output], None]) -> None:
        with self.guard():
            for output in self._outputs:
                step(output)


def output_for(target: Target | Output, compression: Compression) -> Output:
    """The output of a file, or of the shards that `NAME@8` stands for."""
    if isinstance(target, Output):
        return target
    if isinstance(target, str | os.PathLike):
        name = os.fsdecode(target)
        if shard_names(name) and not os.path.exists(name):
            return _Shards(name, compression)
        settle(name)
    return Output(target, compression)


def note_of(file: str) -> str:
    """The hidden file that says more about the columns of a file of records, or of its set."""
    folder, name = os.path.split(without_shard(file))
    return os.path.join(folder, f".{name}.columns.json")


def _forget(file: AtomicFile) -> None:
    file.discard()
    warnings.warn(f"{file.path} was not written: its Writer was never closed", stacklevel=1)


class Writer:
    """Writes records to a path or a binary file object.

    A path appears, or is replaced, only on `close` or at the end of a `with` block that raised
    nothing. A file object is left open. With `compression="auto"`, a name that ends in `.gz` gets
    gzip, `.zlib` zlib and `.zst` zstd. `NAME@8` deals the records to eight shards. Only the
    process that made a Writer can use it.
    """

    def __init__(self, path: Target, *, compression: Compression = "auto") -> None:
        self._output = output_for(path, compression)
        self._pending: list[bytes] = []
        self._size = 0

    def write(self, record: bytes | bytearray | memoryview | _Message) -> None:
        """Adds a record: bytes, or a message of any runtime."""
        if self._output.closed:
            raise self._closed_error()
        if isinstance(record, bytes | bytearray | memoryview):
            payload = bytes(record)
        elif hasattr(record, "SerializeToString"):
            payload = record.SerializeToString()
        else:
            raise TypeError(f"a record is bytes or a message, not {type(record).__name__}")
        self._pending.append(payload)
        self._size += OVERHEAD + len(payload)
        if self._size >= _BUFFER:
            self._drain()

    def flush(self) -> None:
        """Hands every record so far to the file, and flushes it. A path still waits for `close`."""
        if self._output.closed:
            raise self._closed_error()
        self._drain()
        self._output.flush()

    def close(self) -> None:
        """Completes the file. Does nothing if it is complete, or if a write has failed."""
        if not self._output.closed:
            self._drain()
            self._output.commit()

    def _closed_error(self) -> ValueError:
        if self._output.inherited:
            return ValueError("the Writer belongs to the parent process; open one after the fork")
        return ValueError("the Writer is closed")

    def _drain(self) -> None:
        with self._output.guard():
            pending, self._pending, self._size = self._pending, [], 0
            self._output.write(records.frame(pending))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.close()
        else:
            self._output.discard()
