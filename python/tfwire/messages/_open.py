"""Opens a file of messages in any framing, for the iterators, columns, Spark and the commands."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._io.compression import Stream
from tfwire._io.sources import Source
from tfwire._io.streams import CHUNK, Rewound
from tfwire._io.wrapping import Unwrapped
from tfwire._runtime.backend import varint
from tfwire.messages._formats import Format, check_format
from tfwire.messages._framings import grpc, prefixed
from tfwire.messages._framings.pieces import Pieces
from tfwire.messages._layers import Layers, Tape, Teller
from tfwire.messages._tell import AmbiguousError, Judge, UntoldError
from tfwire.messages._types import own_descriptor
from tfwire.records._blocks import DEFAULTS, DamageWarning, Options, blocks
from tfwire.records._datasets import Shard

__all__ = ["AmbiguousError", "Opened", "UntoldError", "check_options", "opened"]


def check_options(options: Options) -> None:
    if unknown := options.keys() - DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


@contextmanager
def opened(
    source: Source,
    cls: Any,
    format: Format,
    options: Options,
    *,
    wrapped: bool = False,
    header: Callable[[bytes], int] | None = None,
    allow_unknown_field: bool | None = None,
    max_depth: int | None = None,
) -> Iterator["Opened"]:
    """Tells the file's layers. It reads the file once, so that may be a pipe.

    `cls` is a class or descriptor of any runtime, or None to go by the bytes alone. `wrapped` also
    tries base64 and hex. `header` gives the size of what precedes the message in a payload.
    `allow_unknown_field` and `max_depth` are for JSON lines, from a caller that offers them.
    With "auto", it raises `UntoldError` if no framing fits, and `AmbiguousError` if several do.
    """
    check_format(format)
    check_options(options)
    options = DEFAULTS | options
    if format == "auto" and isinstance(source, Shard):
        format = "tfrecord"
    judge = Judge(None if cls is None else own_descriptor(cls), header, wrapped)
    longest = min(options["max_record_bytes"], options["max_decompressed_bytes"])
    with source.open() as read:
        tape = Tape(read)
        format, layers = Teller(source.name, source.path, tape, judge, format, longest).layers(
            wrapped
        )
        if options["shard"] and format != "tfrecord":
            raise ValueError("shard applies to TFRecord files only")
        yield Opened(
            source, cls, format, layers, tape.final(), options, (allow_unknown_field, max_depth)
        )


class Opened:
    """A file whose payloads can be read once, while it is open.

    `compression` is "gzip", "zlib", "zstd", "snappy" or None, and `wrapping` "base64", "hex" or
    None. `is_small` says that the file has only some kilobytes, and `is_one_line` that they are
    one line.
    """

    def __init__(
        self,
        source: Source,
        cls: Any,
        format: Format,
        layers: Layers,
        read: Callable[[int], bytes],
        options: Options,
        for_json: tuple[bool | None, int | None],
    ) -> None:
        self._for_json = for_json
        self.name, self.format = source.name, format
        self.compression, self.wrapping = layers.compression, layers.wrapping
        self.is_small = layers.sample.is_whole
        self.is_one_line = self.is_small and len(layers.sample.data.strip().splitlines()) < 2
        self._source, self._cls, self._options, self._raw = source, cls, options, read

    def payloads(self) -> Iterator[bytes]:
        return (payload for batch in self.batches() for payload in batch)

    def batches(self, *, nulls: bool = False) -> Iterator[list[bytes]]:
        """Lists of payloads, of about a megabyte. With `nulls`, a bad line of JSON gives None."""
        return filter(None, self._lists(nulls))

    def split_by(self, split: Callable[[bytes, str, int], Any], size: int) -> Iterator[Any]:
        """For a framing in `PREFIXES`, the batches that `split` makes of pieces of this size."""
        return prefixed.batches(self._pieces(size), self.format, split)

    def _lists(self, nulls: bool) -> Iterator[list[bytes]]:
        if self.format == "tfrecord":
            return self._records()
        if self.format == "message":
            return self._whole()
        if self.format == "grpc":
            return grpc.batches(self._pieces(), self._failed)
        if self.format != "jsonl":
            return self.split_by(varint.split_prefixed, CHUNK)
        if self._cls is None:
            raise DecodeError(f"{self.name}: the file is JSON lines, which need a message type")
        from tfwire.messages._json import JsonReader

        faults = 0

        def bad(error: DecodeError) -> list[None]:
            nonlocal faults
            if not (nulls or self._options["skip_bad"]):
                raise error from None
            if (faults := faults + 1) <= 10:
                fate = "the row is null" if nulls else "it was skipped"
                more = ", as are any more bad lines" * (faults == 10)
                warnings.warn(f"{error}; {fate}{more}", DamageWarning, stacklevel=2)
            return [None] * nulls

        return JsonReader(self._cls, *self._for_json).batches(self.name, self._pieces(), bad)

    def _failed(self, error: DecodeError) -> None:
        if not self._options["skip_bad"]:
            advice = advise("; pass {skip_bad=True} to read the messages all the same")
            error.args = (f"{error}{advice}",)
            raise error
        warnings.warn(str(error), DamageWarning, stacklevel=2)

    def _read(self) -> Callable[[int], bytes]:
        """Reads what is inside any wrapping, and reports progress in bytes of the file."""
        progress = self._options["progress"]

        def read(size: int) -> bytes:
            data = self._raw(size)
            if progress:
                progress(len(data))
            return data

        return Unwrapped(self.name, read, self.wrapping).read if self.wrapping else read

    def _pieces(self, size: int = CHUNK) -> Pieces:
        longest, most = self._options["max_record_bytes"], self._options["max_decompressed_bytes"]
        stream = Stream(
            self._read(), None, min(longest, most), compression=self.compression, padded=True
        )
        return Pieces(self.name, stream, size, longest, most)

    def _records(self) -> Iterator[list[bytes]]:
        again = Source(Rewound(b"", self._read(), self.name))
        again.listed = self._source.listed
        if isinstance(self._source, Shard):
            again = Shard(again, self._source.length)
        found = blocks([again], self._options | {"split": None, "progress": None})
        return (block.payloads() for block in found)

    def _whole(self) -> Iterator[list[bytes]]:
        pieces, whole = self._pieces(), io.BytesIO()
        while whole.write(pieces.read(whole.tell())):
            pieces.check_size("the message", whole.tell())
        pieces.finish("one message")
        yield [whole.getvalue()]
