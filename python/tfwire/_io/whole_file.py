"""Gets the bytes of one message out of a stream, and stops early at a file that is not one."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from functools import partial

from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_gzip
from tfwire._io.compression import Stream
from tfwire._io.streams import Readable, Rewound, read_some, read_up_to

__all__ = ["HEAD", "MAX_DECOMPRESSED", "read_all"]

HEAD = 1 << 16  # how much of a file `check_head` sees
MAX_DECOMPRESSED = 1 << 30
_MAX_SIZE = (1 << 32) - 1  # what the parser takes


def read_all(
    file: Readable, check_head: Callable[[bytes], None], max_decompressed_bytes: int
) -> bytes:
    """The rest of the file, decompressed if it is gzip. `check_head` sees its start first."""
    read = partial(read_up_to, file)
    head = read(HEAD)
    if not is_gzip(head):
        check_head(head)
        return head if len(head) < HEAD else _read_plain(file, head)

    stream = Stream(Rewound(head, read).read, None, 0, compression="gzip", padded=True)
    head = stream.read(HEAD)
    if not stream.fault:
        check_head(head)
    data = read_up_to(Rewound(head, stream.read), max_decompressed_bytes + 1)
    if stream.fault:
        raise DecodeError(stream.fault)
    if len(data) > max_decompressed_bytes:
        raise DecodeError(
            f"the file decompresses to more than the limit of {max_decompressed_bytes} bytes; "
            "gunzip it first, or pass a larger max_decompressed_bytes to tfwire.load"
        )
    return data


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
