"""Python's dicts, lists and scalars, read as if they were JSON text."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfwire._base.nesting import Steps
from tfwire._runtime.pure.json.scanner import Scanner
from tfwire._runtime.shared.json_fault import JsonFault
from tfwire._runtime.shared.json_values import BUILT_INS, lenient_token, plain, plain_key, token

__all__ = ["Values"]


class _Place(NamedTuple):
    given: Any
    value: Any
    depth: int


class Values(Scanner):
    """A position is an index into `places`, the keys and values that have been met."""

    def __init__(self, root: Any, most_levels: int) -> None:
        super().__init__("")
        self.most_levels = most_levels
        self.places: list[_Place] = []
        self._visit(root, 0)

    def _visit(self, given: Any, depth: int) -> None:
        self.at = len(self.places)
        self.places.append(_Place(given, plain(given), depth))

    def _value(self, kind: str, *types: type) -> Any:
        value = self.places[self.at].value
        if type(value) not in types:
            raise JsonFault(kind, self.at)
        return value

    def _token(self) -> str:
        value = self.places[self.at].value
        if type(value) is str:
            return '"'
        return token(value) if type(value) in BUILT_INS else ""

    def _depth_inside(self) -> int:
        depth = self.places[self.at].depth
        if depth >= self.most_levels:
            raise RecursionError("the values nest too deeply")
        return depth + 1

    def peek(self) -> str:
        return self._token()[:1]

    def take(self, token: str) -> bool:
        return self._token() == token

    def end(self) -> None:
        pass

    def number(self, kind: str) -> str:
        value = self._value(kind, int, float)
        if type(value) is float and not math.isfinite(value):
            raise JsonFault(kind, self.at)
        return token(value)

    def string(self, kind: str, lenient: bool = False) -> str:
        text: str = self._value(kind, str)
        try:
            text.encode()
        except UnicodeEncodeError:
            raise JsonFault("surrogate", self.at) from None
        return text

    def members(self, lenient: bool = False) -> Iterator[tuple[str, int]]:
        items, depth = list(self._value("object", dict).items()), self._depth_inside()
        for key, value in items:
            self._visit(plain_key(key), depth)
            member = self.string("key"), self.at
            self._visit(value, depth)
            yield member

    def elements(self) -> Iterator[int]:
        items, depth = self._value("list", list, tuple), self._depth_inside()
        for index, item in enumerate(items):
            self._visit(item, depth)
            yield index

    def skip(self, levels: int, lenient: bool) -> Steps:
        start, (_, value, depth) = self.at, self.places[self.at]
        if type(value) is dict and "@type" in value:
            self._visit(value["@type"], depth)
            self.type_urls[start] = self.at
        yield from ()

    def scalar(self, lenient: bool = False) -> str:
        return lenient_token(self.places[self.at].given)
