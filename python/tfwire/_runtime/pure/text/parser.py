"""Text to wire bytes."""

import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tfwire._base.nesting import Steps, run
from tfwire._runtime.pure.messages import Message
from tfwire._runtime.pure.messages.tables import Field, Table
from tfwire._runtime.pure.messages.writer import ITEM_END, item_head
from tfwire._runtime.pure.scalars import (
    BOOL,
    DOUBLE,
    END_GROUP,
    FLOAT,
    GROUP,
    RANGES,
    STRING,
    pack,
    varint,
)
from tfwire._runtime.pure.text.tokens import TextFault, Tokens, to_float, to_integer

__all__ = ["to_wire"]

_BOOLS = {"true": 1, "True": 1, "t": 1, "1": 1, "false": 0, "False": 0, "f": 0, "0": 0}
_CLOSERS = {"{": "}", "<": ">"}
_URL_PREFIX = re.compile(r"(?!/)(?!.*%(?![0-9A-Fa-f]{2})).+")
_TYPE_NAME = re.compile(r"(?!.*\.(?![A-Za-z_]))[A-Za-z_][A-Za-z0-9_.]*")


def to_wire(
    text: str,
    cls: Any,
    present: list[int],
    resolve: Callable[[str], Any],
    *,
    merge: bool,
    allow_unknown_extension: bool,
    allow_field_number: bool,
    allow_unknown_field: bool,
    lenient: bool,
    max_depth: int,
) -> bytes:
    """The bytes that, merged into a `cls` whose fields numbered `present` are set, apply `text`.

    With `merge`, a singular field may be given again. Messages may nest `max_depth` levels below
    the root. With `lenient`, as in google's runtime, only a line feed ends a comment, and a
    backslash before "?" is kept. Raises TextFault if the text is wrong.
    """
    tokens = Tokens(text, lenient)
    parser = _Parser(
        tokens,
        resolve,
        merge,
        allow_unknown_extension,
        allow_field_number,
        allow_unknown_field,
        max_depth,
    )
    root = _Scope(cls, bytearray(), set(present), 0)
    run(parser.fields(root, ""))
    return bytes(root.out)


@dataclass
class _Scope:
    """A message being read. One that is being skipped has no class."""

    cls: Any
    out: bytearray
    seen: set[int]
    depth: int


def _names(table: Table) -> dict[str, Field]:
    """The fields by each name that text may use."""
    count, names = table.text_names
    if count != len(table.by_number):  # it grows as extensions are defined
        count = len(table.by_number)
        names = {field.descriptor._text_name: field for field in table.by_name.values()}
        names |= table.by_name
        for field in list(table.extensions.values()):
            names[f"[{field.name}]"] = names[f"[{field.descriptor._text_name}]"] = field
        table.text_names = count, names
    return names


def _delimited(tag: bytes, payload: bytes | bytearray) -> bytes:
    return tag + varint(len(payload)) + payload


@dataclass
class _Parser:
    tokens: Tokens
    resolve: Callable[[str], Any]
    merge: bool
    allow_unknown_extension: bool
    allow_field_number: bool
    allow_unknown_field: bool
    max_depth: int

    def fields(self, scope: _Scope, closer: str) -> Steps:
        tokens = self.tokens
        while not tokens.take(closer):
            at = tokens.start
            if tokens.token == "[":
                name = f"[{tokens.bracketed_name()}]"
            elif tokens.at_word():
                name = tokens.token
                tokens.advance()
            elif closer and tokens.token in ("", "}", ">"):
                raise TextFault("close", at, closer)
            else:
                raise TextFault("name", at)
            if scope.cls is None:
                yield from self.values(scope, None, name, at)
            elif name[0] == "[" and scope.cls._table_.full_name == "google.protobuf.Any":
                yield self.any(scope, name[1:-1], at)
            else:
                yield from self.values(scope, self.find(scope.cls, name, at), name, at)
            if tokens.token in (",", ";"):
                tokens.advance()

    def find(self, cls: Any, name: str, at: int) -> Field | None:
        """The field of that name, or None if it is to be skipped."""
        table: Table = cls._table_
        field = _names(table).get(name)
        if field is None and self.allow_field_number and name.isdigit():
            field = table.by_number.get(to_integer(name, RANGES["i"]) or 0)
        if field is not None:
            return field
        if name[0] != "[":
            if not self.allow_unknown_field and name not in cls.DESCRIPTOR._reserved_names:
                raise TextFault("unknown_field", at, table.full_name, name)
        elif not cls.DESCRIPTOR.is_extendable:
            raise TextFault("not_extendable", at, table.full_name, name[1:-1])
        elif not self.allow_unknown_extension:
            raise TextFault("unknown_extension", at, table.full_name, name[1:-1])
        return None

    def values(self, scope: _Scope, field: Field | None, name: str, at: int) -> Steps:
        """Reads what follows the name of a field: a value, or a list of them."""
        tokens = self.tokens
        if field and not field.repeated and not self.merge:
            _refuse_repeat(scope, field, at)
        colon = tokens.take(":")
        if not colon and not (field.is_message if field else tokens.token in ("{", "<", "[")):
            raise TextFault("colon", tokens.start, name)
        listed = (field is None or field.repeated) and tokens.take("[")
        if listed and tokens.take("]"):
            return
        while True:
            if field is None and colon and tokens.token not in _CLOSERS:
                self.skip_scalar()
            elif field is None or field.is_message:
                yield self.child(scope, field)
            else:
                self.scalar(scope, field)
            if not listed or tokens.take("]"):
                return
            if not tokens.take(","):
                raise TextFault("list", tokens.start)

    def block(self, scope: _Scope) -> Steps:
        closer = _CLOSERS.get(self.tokens.token)
        if closer is None:
            raise TextFault("open", self.tokens.start)
        if scope.depth > self.max_depth:
            raise TextFault("depth", self.tokens.start, self.max_depth)
        self.tokens.advance()
        return self.fields(scope, closer)

    def child(self, scope: _Scope, field: Field | None) -> Steps:
        inner = _Scope(field and field.cls, bytearray(), set(), scope.depth + 1)
        yield self.block(inner)
        if field is None:
            return
        scope.seen.add(field.number)
        if field.type == GROUP:
            scope.out += field.tag + inner.out + varint(field.number << 3 | END_GROUP)
        elif field.number >= 2**29:
            # Only an item of a MessageSet can say so. Lower numbers avoid items, which never merge.
            scope.out += _delimited(item_head(field.number), inner.out) + ITEM_END
        else:
            scope.out += _delimited(field.tag, inner.out)

    def any(self, scope: _Scope, url: str, at: int) -> Steps:
        prefix, _, name = url.rpartition("/")
        if not (_URL_PREFIX.fullmatch(prefix) and _TYPE_NAME.fullmatch(name)):
            raise TextFault("type_url", at, url)
        cls = self.resolve(name)
        if cls is None:
            raise TextFault("unknown_type", at, name)
        self.tokens.take(":")
        inner = _Scope(cls, bytearray(), set(), scope.depth + 1)
        yield self.block(inner)
        # An Any is compared by its bytes, so they must not depend on the order of the text.
        packed = cls()
        Message.MergeFromString(packed, inner.out, max_depth=len(inner.out))
        value = Message.SerializePartialToString(packed)
        scope.out += _delimited(b"\x0a", url.encode()) + _delimited(b"\x12", value)
        scope.seen |= {1, 2} if value else {1}

    def scalar(self, scope: _Scope, field: Field) -> None:
        tag = varint(field.number << 3 | field.wire_type)
        if field.layout:
            value = pack(field.layout, [self.number(field, field.layout.code)])
            self.tokens.advance()
        else:
            at, data = self.tokens.start, self.tokens.string()
            if field.type == STRING and not data.isascii():
                try:
                    data.decode()
                except UnicodeDecodeError:
                    raise TextFault("utf8", at, field.name) from None
            value = _delimited(b"", data)
        scope.out += tag + value
        # A default is all zeros on the wire, and without presence it leaves the field unset.
        if field.has_presence or any(value):
            scope.seen.add(field.number)

    def number(self, field: Field, code: str) -> float:
        token, at = self.tokens.token, self.tokens.start
        value: float | None
        if field.enum:
            value = field.enum.by_name.get(token)
            if value is None:
                value = to_integer(token, RANGES[code])
            if value is None or (field.enum.allowed and value not in field.enum.allowed):
                raise TextFault("enum", at, field.name, field.enum.full_name)
        elif field.type == BOOL:
            if (value := _BOOLS.get(token)) is None:
                raise TextFault("bool", at, field.name)
        elif field.type in (FLOAT, DOUBLE):
            if (value := to_float(token)) is None:
                raise TextFault("float", at, field.name)
            if field.type == FLOAT:
                return array("f", [value])[0]
        elif (value := to_integer(token, RANGES[code])) is None:
            raise TextFault("integer", at, field.name, RANGES[code][0], RANGES[code][-1])
        return value

    def skip_scalar(self) -> None:
        tokens = self.tokens
        token = tokens.token
        if tokens.at_string():
            tokens.string()
        elif (
            (tokens.at_word() and not token[0].isdigit())
            or to_integer(token, range(-(2**63), 2**64)) is not None
            or to_float(token) is not None
        ):
            tokens.advance()
        else:
            raise TextFault("value", tokens.start)


def _refuse_repeat(scope: _Scope, field: Field, at: int) -> None:
    owner = scope.cls._table_.full_name
    if field.number in scope.seen:
        raise TextFault("duplicate", at, owner, field.name)
    for rival in field.rivals:
        if rival.number in scope.seen:
            oneof = field.descriptor.containing_oneof.name
            raise TextFault("oneof", at, owner, field.name, rival.name, oneof)
