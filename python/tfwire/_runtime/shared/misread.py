"""Recognises the data that is most often given to a message by mistake."""

import codecs
import re

from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_binary, is_gzip

__all__ = ["parse_error", "wrong_class"]

_LOOKED_AT = 1024
_TEXTS = {
    rb"\s*(#[^\r\n]*+\s*+)*+[A-Za-z_]\w*\s*[:{<]": "text format; use text_format.Parse",
    rb"\s*\{\s*[\"}]": "JSON; use json_format.Parse",
}


def parse_error(message: str, offset: int, path: str, data: bytes) -> DecodeError:
    """The error for `data`. The advice that ends `message` is replaced if there is better."""
    if found := _kind(data[:_LOOKED_AT].removeprefix(codecs.BOM_UTF8)):
        message = f"{message.rpartition('; ')[0]}; the data looks like {found} or tfwire.load"
    return DecodeError(message, offset, path)


def _kind(head: bytes) -> str | None:
    if is_gzip(head):
        return "gzip; use gzip.decompress"
    if is_binary(head):
        return None
    return next((kind for start, kind in _TEXTS.items() if re.match(start, head)), None)


def wrong_class(wanted: str, given: object) -> TypeError:
    """The error for `given` where a message of the type `wanted` belongs."""
    name = getattr(getattr(type(given), "DESCRIPTOR", None), "full_name", None)
    error = f"expected a message of the same class, {wanted}, not {name or type(given).__name__}"
    if name == wanted:
        error += " of another runtime or pool; tfwire.cast converts it"
    return TypeError(error)
