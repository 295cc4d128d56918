"""JSON's grammar, read one piece at a time."""

import json
import re
from collections.abc import Iterator

from tfwire._base.nesting import Steps
from tfwire._runtime.shared.json_fault import JsonFault

__all__ = ["Scanner"]

_SPACE = re.compile(r"[ \t\r\n]*")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_PLAIN = re.compile(r'[^"\\\x00-\x1f]*')
_ESCAPE = re.compile(
    r'\\(?:["\\/bfnrt]|u(?ai:d[89ab][0-9a-f]{2}(?-i:\\u)d[c-f][0-9a-f]{2}|(?!d[89a-f])[0-9a-f]{4}))'
)
_ANY_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')  # a lone surrogate too


class Scanner:
    """A position in a text. Between calls, it rests on the first character of a token."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        # For each skipped object, by its position: where the value of its "@type" is.
        self.type_urls: dict[int, int] = {}
        self._move_to(0)

    def _end_of(self, pattern: re.Pattern[str], start: int) -> int:
        match = pattern.match(self.text, start)
        return match.end() if match else start

    def _move_to(self, position: int) -> None:
        self.at = self._end_of(_SPACE, position)

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self._move_to(self.at + len(token))
        return found

    def expect(self, token: str, kind: str) -> None:
        if not self.take(token):
            raise JsonFault(kind, self.at)

    def end(self) -> None:
        if self.peek():
            raise JsonFault("end", self.at)

    def number(self, kind: str) -> str:
        start, end = self.at, self._end_of(_NUMBER, self.at)
        if start == end:
            raise JsonFault(kind, start)
        self._move_to(end)
        return self.text[start:end]

    def any_number(self) -> str:
        """A number, or one of the three words that Python's json module writes for one."""
        words = ("NaN", "Infinity", "-Infinity")
        return next((word for word in words if self.take(word)), "") or self.number("value")

    def string(self, kind: str, lenient: bool = False) -> str:
        text, start = self.text, self.at
        if self.peek() != '"':
            raise JsonFault(kind, start)
        end = plain_end = self._end_of(_PLAIN, start + 1)
        while text.startswith("\\", end):
            escape = (_ANY_ESCAPE if lenient else _ESCAPE).match(text, end)
            if not escape:
                raise JsonFault("escape", end)
            end = self._end_of(_PLAIN, escape.end())
        if not text.startswith('"', end):
            raise JsonFault("open_string", end)
        self._move_to(end + 1)
        return text[start + 1 : end] if end == plain_end else json.loads(text[start : end + 1])

    def members(self, lenient: bool = False) -> Iterator[tuple[str, int]]:
        """Each key of an object, with its position. The caller reads the value."""
        self.expect("{", "object")
        if self.take("}"):
            return
        while True:
            start = self.at
            key = self.string("key", lenient)
            self.expect(":", "colon")
            yield key, start
            if not self.take(","):
                return self.expect("}", "object_end")

    def elements(self) -> Iterator[int]:
        """Each index of a list. The caller reads the value."""
        self.expect("[", "list")
        if self.take("]"):
            return
        index = 0
        while True:
            yield index
            index += 1
            if not self.take(","):
                return self.expect("]", "list_end")

    def skip(self, levels: int, lenient: bool) -> Steps:
        """Checks and passes a value whose brackets nest at most `levels` deep."""
        start, first = self.at, self.peek()
        if first in ("{", "[") and not levels:
            raise JsonFault("depth", start)
        if first == "{":
            for key, _ in self.members(lenient):
                if key == "@type":
                    self.type_urls.setdefault(start, self.at)
                yield self.skip(levels - 1, lenient)
        elif first == "[":
            for _ in self.elements():
                yield self.skip(levels - 1, lenient)
        else:
            self.scalar(lenient)

    def scalar(self, lenient: bool = False) -> str:
        """Passes a value with no brackets, and gives its text with the white space after it."""
        start = self.at
        if self.peek() == '"':
            self.string("value", lenient)
        elif not (self.take("true") or self.take("false") or self.take("null")):
            self.any_number()
        return self.text[start : self.at]
