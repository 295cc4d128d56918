"""The tokens of text format, and the values that they spell."""

import re

__all__ = ["TextFault", "Tokens", "to_float", "to_integer"]

_TOKEN = (
    r"([A-Za-z_][A-Za-z0-9_+-]*+"
    r"|(?:[0-9+-]|\.[0-9])[A-Za-z0-9_.+-]*+"
    r'|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
    r"|'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'"
    r"|.?)"
)
_NAME_PART = r"([A-Za-z0-9_.~!$&()*+,;=%/-]*+)"
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))"
)
_LETTERS = dict(zip("abfnrtv?'\"\\", b"\a\b\f\n\r\t\v?'\"\\", strict=True))


class TextFault(Exception):
    """The text is wrong. The arguments are a kind, an index into the text, and names.

    `tfwire.protobuf._formats.text_errors` lists the kinds and puts them into words.
    """


class Tokens:
    """A cursor: `token` lies from `start` to `end`, and is empty at the end of the text."""

    def __init__(self, text: str, lenient: bool) -> None:
        space = r"\s*+(?:#[^\n]*+\s*+)*+" if lenient else r"\s*+(?:#[^\r\n]*+\s*+)*+"
        self._token, self._name_part = re.compile(space + _TOKEN), re.compile(space + _NAME_PART)
        self._lenient = lenient
        self.text = text
        self.end = 0
        self.advance()

    def advance(self) -> None:
        match = self._token.match(self.text, self.end)
        assert match
        self.token: str = match[1]
        self.start, self.end = match.span(1)

    def take(self, token: str) -> bool:
        """Steps over `token` if it is next."""
        found = self.token == token
        if found:
            self.advance()
        return found

    def at_string(self) -> bool:
        return self.token.startswith(('"', "'"))

    def at_word(self) -> bool:
        first = self.token[:1]
        return first.isascii() and (first.isalnum() or first == "_")

    def bracketed_name(self) -> str:
        """Reads an extension's name or a type URL, dropping the space and comments in it."""
        name = bytearray()
        while (match := self._name_part.match(self.text, self.end)) and match[1]:
            name += match[1].encode()
            self.end = match.end()
        self.advance()
        if not name:
            raise TextFault("name", self.start)
        if not self.take("]"):
            raise TextFault("bracket", self.start)
        return name.decode()

    def string(self) -> bytearray:
        """Reads one or more adjacent literals."""
        if not self.at_string():
            raise TextFault("string", self.start)
        value = bytearray()
        while self.at_string():
            if len(self.token) == 1:
                raise TextFault("unterminated", self.start)
            done = self.start + 1
            for escape in _ESCAPE.finditer(self.text, done, self.end - 1):
                value += self.text[done : escape.start()].encode()
                value += b"\\?" if self._lenient and escape[5] == "?" else _unescape(escape)
                done = escape.end()
            value += self.text[done : self.end - 1].encode()
            self.advance()
        return value


def _unescape(escape: re.Match[str]) -> bytes:
    octal, hexadecimal, short, long, letter = escape.groups()
    try:
        if octal or hexadecimal:
            return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
        if short or long:
            return chr(int(short or long, 16)).encode()
    except (ValueError, OverflowError):
        raise TextFault("escape", escape.start()) from None
    if letter in "xuU":
        raise TextFault("escape", escape.start())
    # As in google's parser, any other backslash stands for itself: think of Windows paths.
    return bytes([_LETTERS[letter]]) if letter in _LETTERS else escape[0].encode()


def _is_octal(token: str) -> bool:
    digits = token.removeprefix("-")
    return digits[:1] == "0" and digits[1:2].isdigit()


def to_integer(token: str, allowed: range) -> int | None:
    """The value of an integer in C's or Python's spelling, if it is in `allowed`."""
    try:
        value = int(token, 8 if _is_octal(token) and "_" not in token else 0)
    except ValueError:
        return None
    return value if token.isascii() and value in allowed else None


def to_float(token: str) -> float | None:
    """The value of a float in Python's spelling, with or without C's suffix."""
    if token.isascii() and not _is_octal(token):
        for spelling in (token, token[:-1]) if token.endswith(("f", "F")) else (token,):
            try:
                return float(spelling)
            except ValueError:
                pass
    return None
