"""Message methods as functions, which no field can hide, and length-delimited streams."""

import errno
from typing import TYPE_CHECKING, TypeVar

from tfwire import varint
from tfwire.protobuf.message import DecodeError, Message, _methods_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, SupportsRead, SupportsWrite

__all__ = [
    "byte_size",
    "clear_field",
    "clear_message",
    "parse",
    "parse_length_prefixed",
    "serialize",
    "serialize_length_prefixed",
]

_M = TypeVar("_M", bound=Message)

_MAX_SIZE = (1 << 32) - 1
_MAX_PREFIX = 10
_CHUNK = 1 << 24  # so that a damaged length cannot reserve much more than the stream holds


class _StreamError(DecodeError, ValueError):
    """google's runtime raises ValueError for a stream that ends too soon."""


def serialize(message: Message, deterministic: bool | None = None) -> bytes:
    """The message in the binary format."""
    return _methods_of(message).SerializeToString(message, deterministic=deterministic)


def parse(message_class: type[_M], payload: "ReadableBuffer") -> _M:
    """A new message from the binary format."""
    message = message_class()
    _methods_of(message).ParseFromString(message, payload)
    return message


def serialize_length_prefixed(message: Message, output: "SupportsWrite[bytes]") -> None:
    """Writes the message's size as a varint, then the message."""
    payload = serialize(message)
    for part in (varint.encode(len(payload)), payload):
        written = output.write(part)
        if written != len(part):
            raise TypeError(f"the stream took {written} of {len(part)} bytes; use a buffered one")


def parse_length_prefixed(message_class: type[_M], input_bytes: "SupportsRead[bytes]") -> _M | None:
    """Reads what `serialize_length_prefixed` wrote, and no more; None at the end of the stream.

    An error gives its place in the stream if that can `tell` it.
    """
    frame = _Frame(input_bytes)
    try:
        payload = frame.payload(message_class)
    except DecodeError as error:
        raise frame.placed(error, frame.taken) from None
    try:
        return None if payload is None else parse(message_class, payload)
    except DecodeError as error:
        raise frame.placed(error, frame.taken - len(payload or b"") + (error.offset or 0)) from None


class _Frame:
    """One message of a length-delimited stream.

    The reader in `_io.framings.delimited` cannot serve here: it reads ahead, and the caller may
    want the bytes that follow the message.
    """

    def __init__(self, stream: "SupportsRead[bytes]") -> None:
        self._stream = stream
        self.taken = 0

    def _read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        if chunk is None:
            raise BlockingIOError(errno.EAGAIN, "the stream is non-blocking and has no data yet")
        self.taken += len(chunk)
        return chunk

    def payload(self, message_class: type[Message]) -> bytes | None:
        prefix = self._read(1)
        if not prefix:
            return None
        while prefix[-1] & 0x80 and len(prefix) < _MAX_PREFIX:
            if not (byte := self._read(1)):
                raise _StreamError("Truncated message: the stream ends inside a length prefix")
            prefix += byte
        size, _ = varint.decode(prefix)
        if size > _MAX_SIZE:
            raise _StreamError(
                f"a length prefix of {size} bytes is over the limit of 4 GiB; "
                "the stream is damaged or is not length-delimited"
            )
        chunks = []
        missing = size
        while missing:
            if not (chunk := self._read(min(missing, _CHUNK))):
                raise _StreamError(
                    f"Truncated message: the stream ends {size - missing} bytes into "
                    f"a {message_class.DESCRIPTOR.full_name} of {size} bytes"
                )
            chunks.append(chunk)
            missing -= len(chunk)
        return b"".join(chunks)

    def placed(self, error: DecodeError, within: int) -> DecodeError:
        """The error, for a fault that lies so many bytes into the frame."""
        try:
            start = self._stream.tell() - self.taken  # type: ignore[attr-defined]
        except (AttributeError, OSError):
            return error
        error.offset = start + within
        error.args = (
            f"at byte {error.offset} of the stream, in the message that starts at {start}: {error}",
        )
        return error


def byte_size(message: Message) -> int:
    """The length of the message in the binary format."""
    return _methods_of(message).ByteSize(message)


def clear_message(message: Message) -> None:
    """Clears every field."""
    _methods_of(message).Clear(message)


def clear_field(message: Message, field_name: str) -> None:
    """Clears a field, or whichever field of a oneof is set."""
    _methods_of(message).ClearField(message, field_name)
