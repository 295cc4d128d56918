"""Opens a message in text format or JSON."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire._base.advice import renamed
from tfwire._base.errors import DecodeError, Error
from tfwire._files import foreign, kinds
from tfwire._files.builtin import find_message
from tfwire.protobuf.message import Message
from tfwire.protobuf.message_factory import GetMessageClass

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor

__all__ = ["parse_text"]

# Comments and strings are matched so that names inside them are not.
_TEXT_TOKEN = re.compile(
    rb"""#[^\r\n]*|"(\w+)"\s*:|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|(\w+)|(\S)"""
)
# JSON starts with `{`, or with a string, number, list or literal for a well-known type. Text format
# starts with a field name or `[extension]`.
_JSON_START = re.compile(
    rb'\s*(?:[-{"\d]|\[\s*[^\sA-Za-z_]|(?:\[\s*)?(?:true|false|null)\s*(?:[],]|$))'
)
_BLANK = re.compile(r"(?:\s++|#[^\r\n]*+)*+")
_WRAPPING = re.compile(rb"\s*(```|//|/\*)")
_TYPE_URL = re.compile(r"type\.googleapis\.com/([\w.]+)")

# The parsers' errors suggest their own options. These are the names that `load` has for them.
_OPTION_NAMES = {
    "allow_unknown_extension": "allow_unknown_field",
    "descriptor_pool": None,
    "ignore_unknown_fields": "allow_unknown_field",
    "max_recursion_depth": "max_depth",
}


def parse_text(data: bytes, wanted: Descriptor | None, lenient: bool, max_depth: int) -> Message:
    """Parses `data` as the wanted type, or as the known type whose fields it starts with."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DecodeError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    start = _BLANK.match(text).end()  # type: ignore[union-attr]
    head = text[start : start + foreign.HEAD].encode()
    if not head:
        raise DecodeError("the file is empty but for spaces and comments")
    if wrapping := _WRAPPING.match(head):
        mark = wrapping[1].decode()
        what = "a Markdown fence" if mark == "```" else "a comment of neither text format nor JSON"
        raise DecodeError(f"the file starts with {mark}, {what}; remove it")
    is_json = "#" not in text[:start] and _JSON_START.match(head) is not None
    opening = f"text that starts {text[start : start + 30].strip()!r}"
    descriptor = wanted or kinds.registered().self_evident(_type_of(head), opening)
    message: Message = GetMessageClass(descriptor)()
    pool = descriptor.file.pool
    for name in set(_TYPE_URL.findall(text)):
        find_message(pool, name)
    try:
        with renamed(_OPTION_NAMES):
            if is_json:
                from tfwire.protobuf import json_format

                json_format.Parse(text, message, lenient, pool, max_depth + 1)
            else:
                from tfwire.protobuf import text_format

                text_format.Parse(
                    text,
                    message,
                    descriptor_pool=pool,
                    allow_unknown_field=lenient,
                    allow_unknown_extension=lenient,
                    max_recursion_depth=max_depth + 1,
                )
        if not Message.ListFields(message):
            raise DecodeError(f"the file is empty: it sets no field of {descriptor.name}")
    except Error as error:
        if wanted and kinds.family_of(wanted) and (found := _type_of(head, wanted)):
            kinds.refuse_other_type(found, wanted)
        raise DecodeError(str(error), path=getattr(error, "path", "")) from error
    return message


def _type_of(head: bytes, favourite: Descriptor | None = None) -> Descriptor | None:
    """The type that has the top-level fields with which this text or JSON starts.

    It is one of the known types, or `favourite` if that does as well as any.
    """
    names = set(_top_level_names(head))
    best, most = None, 0
    for descriptor in itertools.chain(
        [favourite] if favourite else [], kinds.registered().known_types()
    ):
        shared = sum(field.name in names or field.json_name in names for field in descriptor.fields)
        if shared > most and 2 * shared >= len(names):
            best, most = descriptor, shared
        if most == len(names):
            break
    return best


def _top_level_names(head: bytes) -> Iterator[str]:
    depth = -1 if head.lstrip().startswith(b"{") else 0
    word, tokens = b"", 0
    for token in _TEXT_TOKEN.finditer(head):
        key, bare, sign = token.groups(b"")
        if depth == 0 and (key or (word and sign in (b":", b"{", b"<"))):
            yield (key or word).decode()
        tokens += not token[0].startswith(b"#")
        if tokens > 500:
            return
        word = bare
        depth += (sign in (b"{", b"<", b"[")) - (sign in (b"}", b">", b"]"))
