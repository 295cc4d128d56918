"""Gets the bytes of one message out of a stream, and stops early at a file that is not one."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from functools import partial

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_gzip, is_zstd
from tfwire._io.compression import Stream
from tfwire._io.streams import Readable, Rewound, read_some, read_up_to
from tfwire._runtime.shared.wire import scan

__all__ = ["HEAD", "MAX_DECOMPRESSED", "read_all"]

HEAD = 1 << 16  # how much of a file `check_head` sees
MAX_DECOMPRESSED = 1 << 30
_MAX_SIZE = (1 << 32) - 1  # what the parser takes


def read_all(
    file: Readable, check_head: Callable[[bytes], None], max_decompressed_bytes: int
) -> bytes:
    """The rest of the file, with gzip or zstd undone. `check_head` sees its start first."""
    read = partial(read_up_to, file)
    head = read(HEAD)
    if not (is_gzip(head) or _is_zstd(head)):
        check_head(head)
        return head if len(head) < HEAD else _read_plain(file, head)

    kind = "gzip" if is_gzip(head) else "zstd"
    stream = Stream(Rewound(head, read).read, None, 0, compression=kind, padded=True)
    head = stream.read(HEAD)
    if not stream.fault:
        check_head(head)
    data = read_up_to(Rewound(head, stream.read), max_decompressed_bytes + 1)
    if stream.fault:
        raise DecodeError(stream.fault)
    if len(data) > max_decompressed_bytes:
        raise DecodeError(
            f"the file decompresses to more than the limit of {max_decompressed_bytes} bytes; "
            f"{'gunzip' if kind == 'gzip' else 'unzstd'} it first"
            + advise(", or pass a larger {max_decompressed_bytes}")
        )
    return data


def _is_zstd(head: bytes) -> bool:
    """Zstandard's signature is also a sound start of a message, with field 5 set to 6069."""
    if not is_zstd(head):
        return False
    stream = Stream(io.BytesIO(head).read, None, 0, compression="zstd")
    if stream.read(1) or not stream.fault:
        return True
    return len(head) == HEAD or not _is_message(head)


def _is_message(data: bytes) -> bool:
    try:
        return bool(scan(data))
    except DecodeError:
        return False


def _read_plain(file: Readable, head: bytes) -> bytes:
    if isinstance(file, io.FileIO) and (size := os.fstat(file.fileno()).st_size) > HEAD:
        # One read of the known size, so that the bytes are never copied.
        if size - file.seek(-len(head), os.SEEK_CUR) <= _MAX_SIZE:
            return file.readall()
    elif (
        len(data := read_up_to(Rewound(head, partial(read_some, file)), _MAX_SIZE + 1)) <= _MAX_SIZE
    ):
        return data
    raise DecodeError("the file has 4 GiB or more, which is above the limit for one message")
