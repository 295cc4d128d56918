"""Bytes that were written as base64 or hex, as captures and logs hold them."""

import binascii
import codecs
import io
import re
from collections.abc import Callable

from tfwire._base.errors import DecodeError

__all__ = ["Unwrapped", "wrappings_of"]

_SPACE = b" \t\r\n"
_TEXT = {"hex": re.compile(rb"[0-9A-Fa-f\s:]+"), "base64": re.compile(rb"[\w+/=\s-]+")}
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_PIECE = 1 << 18


def wrappings_of(head: bytes) -> list[str]:
    """The wrappings whose characters alone make up `head`, the likelier first."""
    text = head.removeprefix(codecs.BOM_UTF8).strip()
    return [name for name, pattern in _TEXT.items() if pattern.fullmatch(text)]


class Unwrapped:
    """Reads base64 or hex as the bytes that it stands for.

    Base64 may be URL-safe, may lack its last padding, and may have padding between chunks, as the
    text form of gRPC-Web does.
    """

    def __init__(self, name: str, read: Callable[[int], bytes], wrapping: str) -> None:
        self._name, self._read, self._wrapping = name, read, wrapping
        self._text = read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)  # not yet decoded
        self._plain = io.BytesIO()
        self._has_ended = False

    def read(self, size: int) -> bytes:
        pieces = []
        while size:
            if piece := self._plain.read(size):
                pieces.append(piece)
                size -= len(piece)
            elif self._has_ended:
                break
            else:
                self._plain = io.BytesIO(self._next())
        return b"".join(pieces)

    def _next(self) -> bytes:
        more = self._read(_PIECE)
        self._has_ended = not more
        try:
            if self._wrapping == "hex":
                return binascii.a2b_hex(self._whole((self._text + more).translate(None, b":"), 2))
            *chunks, last = (self._text + more).translate(_FROM_URL_SAFE, _SPACE).split(b"=")
            return b"".join(
                binascii.a2b_base64(chunk + b"=" * (-len(chunk) % 4), strict_mode=True)
                for chunk in filter(None, [*chunks, self._whole(last, 4)])
            )
        except binascii.Error:
            raise DecodeError(f"{self._name}: the {self._wrapping} is damaged or cut") from None

    def _whole(self, text: bytes, group: int) -> bytes:
        """The whole groups of characters. The rest waits for the next piece, if there is one."""
        text = text.translate(None, _SPACE)
        end = len(text) if self._has_ended else len(text) - len(text) % group
        self._text = text[end:]
        return text[:end]
