"""google's tokenizer for text format, which programs use for languages of their own.

tfwire's parsers do not use it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from io import StringIO
from typing import Any, TypeVar

from tfwire.protobuf._formats.text_errors import ParseError
from tfwire.protobuf.descriptor import FieldDescriptor
from tfwire.protobuf.text_encoding import CUnescape

__all__ = ["ParseBool", "ParseEnum", "ParseFloat", "ParseInteger", "TextWriter", "Tokenizer"]

_T = TypeVar("_T")
_TOKEN = re.compile(
    r"""
    \#.*
    | [A-Za-z_] [A-Za-z0-9_+-]*
    | (?: [0-9+-] | \.[0-9] ) [A-Za-z0-9_.+-]*
    | (["']) (?: \\. | (?!\1) [^\\\n] )* (?: \1 | \\?$ )
    | \S
    """,
    re.VERBOSE,
)


class TextWriter(StringIO):
    """A place for `PrintMessage` to write."""

    def __init__(self, as_utf8: bool) -> None:
        super().__init__()


def _integer(text: str) -> int:
    try:
        return int(text, 8 if re.fullmatch(r"-?0\d+", text) else 0)
    except ValueError:
        raise ValueError(f"Couldn't parse integer: {text}") from None


def ParseInteger(text: str, is_signed: bool = False, is_long: bool = False) -> int:
    """A decimal, hexadecimal or octal number that fits 32 bits, or 64 if `is_long`."""
    number, span = _integer(text), 1 << (64 if is_long else 32)
    if not 0 <= number + (span // 2 if is_signed else 0) < span:
        raise ValueError(f"Value out of range: {number}")
    return number


def ParseFloat(text: str) -> float:
    if re.match(r"-?0\d", text):
        raise ValueError(f"Invalid octal float: {text}")
    try:
        named = re.fullmatch(r"(?i)([+-]?(?:inf(?:inity)?|nan))f?", text)
        return float(named[1] if named else text.rstrip("fF"))
    except ValueError:
        raise ValueError(f"Couldn't parse float: {text}") from None


def ParseBool(text: str) -> bool:
    if text not in ("true", "True", "t", "1", "false", "False", "f", "0"):
        raise ValueError('Expected "true" or "false".')
    return text[0] in "tT1"


def ParseEnum(field: FieldDescriptor, value: str) -> int:
    """The number of an enum field's value, which is given as a name or a number."""
    enum = field.enum_type
    assert enum is not None
    if value in enum.values_by_name:
        return enum.values_by_name[value].number
    try:
        number = int(value, 0)
    except ValueError:
        raise ValueError(f'Enum type "{enum.full_name}" has no value named {value}.') from None
    if enum.is_closed and number not in enum.values_by_number:
        raise ValueError(f'Enum type "{enum.full_name}" has no value with number {number}.')
    return number


def _attempt(consume: Callable[[Any], object]) -> Callable[[Any], bool]:
    def attempt(self: Any) -> bool:
        try:
            consume(self)
        except ParseError:
            return False
        return True

    return attempt


class Tokenizer:
    """Splits lines into tokens. `token` is the next, and is empty at the end.

    A `Consume` method takes it or raises ParseError; a `TryConsume` method says whether it took it.
    """

    def __init__(self, lines: Iterable[str], skip_comments: bool = True) -> None:
        self._tokens = self._split(lines, skip_comments)
        self._text = ""
        self._line = self._column = 0
        self._previous = 0, 0
        self.NextToken()

    def _split(self, lines: Iterable[str], skip_comments: bool) -> Iterator[str]:
        for self._line, self._text in enumerate(lines):
            for match in _TOKEN.finditer(self._text):
                if not (skip_comments and match[0][0] == "#"):
                    self._column = match.start()
                    yield match[0]
            self._column = len(self._text)

    def NextToken(self) -> None:
        self._previous = self._line, self._column
        self.token: str = next(self._tokens, "")

    def LookingAt(self, token: str) -> bool:
        return self.token == token

    def AtEnd(self) -> bool:
        return not self.token

    def TryConsume(self, token: str) -> bool:
        found = self.token == token
        if found:
            self.NextToken()
        return found

    def Consume(self, token: str) -> None:
        if not self.TryConsume(token):
            raise self.ParseError(f'Expected "{token}".')

    def _take(self, read: Callable[[str], _T]) -> _T:
        try:
            value = read(self.token)
        except ValueError as error:
            raise self.ParseError(str(error)) from None
        self.NextToken()
        return value

    def _take_if(self, start: str, what: str) -> str:
        if not re.match(start, self.token):
            raise self.ParseError(f"Expected {what}.")
        return self._take(str)

    def ConsumeComment(self) -> str:
        return self._take_if("#", "comment")

    def ConsumeCommentOrTrailingComment(self) -> tuple[bool, str]:
        """Whether the comment follows a token on its line, and the comment."""
        is_trailing = self._previous[0] == self._line and (self._line, self._column) != (0, 0)
        return is_trailing, self.ConsumeComment()

    def ConsumeIdentifier(self) -> str:
        return self._take_if(r"[^\W\d]", "identifier")

    def ConsumeIdentifierOrNumber(self) -> str:
        return self._take_if(r"\w", "identifier or number")

    def ConsumeUrlChars(self) -> str:
        return self._take_if(r"[A-Za-z0-9.~_!$&()*+,;=%-]+$", "URL character(s)")

    def ConsumeInteger(self) -> int:
        return self._take(_integer)

    def ConsumeFloat(self) -> float:
        return self._take(ParseFloat)

    def ConsumeBool(self) -> bool:
        return self._take(ParseBool)

    def ConsumeEnum(self, field: FieldDescriptor) -> int:
        return self._take(lambda token: ParseEnum(field, token))

    def ConsumeByteString(self) -> bytes:
        """Adjacent literals count as one."""
        parts = [self._take(_literal)]
        while self.token.startswith(("'", '"')):
            parts.append(self._take(_literal))
        return b"".join(parts)

    def ConsumeString(self) -> str:
        try:
            return self.ConsumeByteString().decode()
        except UnicodeDecodeError as error:
            raise self.ParseError(f"Couldn't parse string: {error}") from None

    TryConsumeIdentifier = _attempt(ConsumeIdentifier)
    TryConsumeIdentifierOrNumber = _attempt(ConsumeIdentifierOrNumber)
    TryConsumeUrlChars = _attempt(ConsumeUrlChars)
    TryConsumeInteger = _attempt(ConsumeInteger)
    TryConsumeFloat = _attempt(ConsumeFloat)
    TryConsumeByteString = _attempt(ConsumeByteString)

    def ParseErrorPreviousToken(self, message: str) -> ParseError:
        return ParseError(message, self._previous[0] + 1, self._previous[1] + 1)

    def ParseError(self, message: str) -> ParseError:
        return ParseError(f"{self._text!r}: {message}", self._line + 1, self._column + 1)


def _literal(token: str) -> bytes:
    if not token.startswith(("'", '"')):
        raise ValueError(f"Expected string but found: {token!r}")
    if len(token) < 2 or token[-1] != token[0]:
        raise ValueError(f"String missing ending quote: {token!r}")
    return CUnescape(token[1:-1])


TextWriter.__module__ = Tokenizer.__module__ = "tfwire.protobuf.text_format"
