"""The body of a gRPC call: frames of a flag, a big-endian length of 4 bytes, and a payload.

Bit 0 of the flag says that the payload is compressed. In gRPC-Web, bit 7 marks the trailers.
"""

import io
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote_to_bytes

from tfwire._base.errors import DecodeError
from tfwire._io.compression import Stream, by_signature
from tfwire._io.streams import CHUNK, read_up_to
from tfwire.messages._framings.pieces import Pieces

__all__ = ["HEADER", "batches", "is_marked", "join", "split"]

HEADER = struct.Struct(">BI")
_COMPRESSED, _TRAILERS = 1, 0x80
_TRAILER = re.compile(rb"^(grpc-status|grpc-message)[ \t]*:(.*)", re.IGNORECASE | re.MULTILINE)
_STATUSES = (
    *("OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND"),
    *("ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION"),
    *("ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS"),
    "UNAUTHENTICATED",
)
_STATUS_NAMES = {b"%d" % code: f"{code} ({name})" for code, name in enumerate(_STATUSES)}


def split(data: bytes, longest: int) -> tuple[list[int], list[bytes], int, int | None]:
    """The flags of the whole frames at the start of `data`, and then as `varint.split_prefixed`."""
    flags: list[int] = []
    bodies: list[bytes] = []
    end = 0
    while end < len(data):
        if data[end] & ~(_COMPRESSED | _TRAILERS):
            return flags, bodies, end, None
        if (start := end + HEADER.size) > len(data):
            break
        flag, length = HEADER.unpack_from(data, end)
        if length > longest or start + length > len(data):
            return flags, bodies, end, length
        flags.append(flag)
        bodies.append(data[start : (end := start + length)])
    return flags, bodies, end, 0


def is_marked(frames: Iterable[tuple[int, bytes]]) -> bool:
    """Whether the first frame that has a flag bears it out, with trailers or with compression."""
    flag, body = next((frame for frame in frames if frame[0]), (0, b""))
    if flag & _COMPRESSED:
        return by_signature(body[:16]) in ("gzip", "zlib", "zstd")
    return _TRAILER.search(body) is not None


def join(payloads: list[bytes]) -> bytes:
    return b"".join(HEADER.pack(0, len(payload)) + payload for payload in payloads)


def batches(pieces: Pieces, failed: Callable[[DecodeError], None]) -> Iterator[list[bytes]]:
    """Lists of payloads. `failed` is told of trailers that report an error."""
    claimed: int | None = 0
    expanded = 0
    while pieces.fill(claimed or 0):
        flags, bodies, end, claimed = split(pieces.data, pieces.longest)
        if not any(flags):
            yield bodies
            pieces.advance(end, len(bodies))
        else:
            rest, pieces.data = pieces.data[end:], b""
            batch: list[bytes] = []
            size = 0
            try:
                for flag, body in zip(flags, bodies, strict=True):
                    plain = _decompressed(body, pieces) if flag & _COMPRESSED else body
                    if flag & _COMPRESSED:
                        pieces.check_expansion(expanded := expanded + len(plain))
                    if not flag & _TRAILERS:
                        batch.append(plain)
                    elif problem := _failure(plain):
                        failed(pieces.error(problem))
                    pieces.advance(HEADER.size + len(body), not flag & _TRAILERS)
                    if (size := size + len(plain)) >= CHUNK:
                        yield batch
                        batch, size = [], 0
            except DecodeError:
                yield batch
                raise
            yield batch
            pieces.data = rest
        if claimed is None:
            raise pieces.error("no frame is here; the file is damaged, or not of gRPC frames")
        pieces.check_length(claimed)
    pieces.finish("gRPC frames")


def _decompressed(body: bytes, pieces: Pieces) -> bytes:
    """A header of the call names the compression, and a body lacks it, so the content decides."""
    if not body:
        return b""
    if (compression := by_signature(body[:16])) in (None, "snappy"):
        raise pieces.error("the gRPC frame is compressed, but not with gzip, deflate or zstd")
    stream = Stream(io.BytesIO(body).read, None, 0, compression=compression)
    plain = read_up_to(stream, min(pieces.longest, pieces.most) + 1)
    if stream.fault:
        raise pieces.error(f"in the gRPC frame, {stream.fault}")
    pieces.check_size("the decompressed frame", len(plain))
    return plain


def _failure(trailers: bytes) -> str | None:
    found = {name.lower(): value.strip() for name, value in _TRAILER.findall(trailers)}
    if (status := found.get(b"grpc-status", b"0")) == b"0":
        return None
    said = unquote_to_bytes(found.get(b"grpc-message", b"")[:500]).decode(errors="replace")
    name = _STATUS_NAMES.get(status) or ascii(status[:20].decode(errors="replace"))
    return f"the call failed with grpc-status {name}{f': {said!r}' if said else ''}"
