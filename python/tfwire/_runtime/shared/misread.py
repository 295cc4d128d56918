"""Recognises the data that is most often given to a message by mistake."""

import codecs
import re

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_binary, is_gzip

__all__ = ["parse_error", "wrong_class"]

_LOOKED_AT = 1024
_TEXT = rb"\s*(#[^\r\n]*+\s*+)*+[A-Za-z_]\w*\s*[:{<]"
_JSON = rb"\s*\{\s*[\"}]"


def parse_error(message: str, offset: int, path: str, data: bytes, too_deep: bool) -> DecodeError:
    """The error for `data`. The advice that ends `message` is replaced if there is better."""
    if too_deep:
        message += advise("; pass a higher {max_depth} to allow it")
    elif found := _kind(data[:_LOOKED_AT].removeprefix(codecs.BOM_UTF8)):
        message = f"{message.rpartition('; ')[0]}; the data looks like {found}"
    return DecodeError(message, offset, path)


def _kind(head: bytes) -> str | None:
    if is_gzip(head):
        return "gzip" + advise("; use gzip.decompress or tfwire.load")
    if is_binary(head):
        return None
    if re.match(_TEXT, head):
        return "text format" + advise("; use text_format.Parse or tfwire.load")
    if re.match(_JSON, head):
        return "JSON" + advise("; use json_format.Parse or tfwire.load")
    return None


def wrong_class(wanted: str, given: object) -> TypeError:
    """The error for `given` where a message of the type `wanted` belongs."""
    name = getattr(getattr(type(given), "DESCRIPTOR", None), "full_name", None)
    error = f"expected a message of the same class, {wanted}, not {name or type(given).__name__}"
    if name == wanted:
        error += " of another runtime or pool; tfwire.cast converts it"
    return TypeError(error)
