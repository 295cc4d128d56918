"""Random schemas, each with an older version that lacks some fields, extensions and enum values."""

import random
from functools import cache

from tests.support.compile import compile_proto

SYNTAXES = ["proto2", "proto3", "2023"]

_KEYS = ["bool", "string", *(f"{kind}{bits}" for bits in (32, 64) for kind in
         ("int", "uint", "sint", "fixed", "sfixed"))]  # fmt: skip
_SCALARS = [*_KEYS, "float", "double", "bytes", "string", "Kind", "Kind"]
# Around each length of a tag. 1000 to 1099 are for extensions.
_NUMBERS = [*range(1, 20), 127, 2047, 2048, 2**18 - 1, 2**18, 2**25 - 1, 2**25, 2**29 - 1]
_MESSAGES = 3
_NEW = " // new"


class _Writer:
    def __init__(self, rng, syntax):
        self.rng, self.syntax = rng, syntax

    def new(self, line):
        return line + _NEW * (self.rng.randrange(4) == 0)

    def type(self, owner):
        """Usually a later message, if it is one, and sometimes any: that makes cycles."""
        if self.rng.randrange(3):
            return self.rng.choice(_SCALARS)
        first = owner + 1 if self.rng.randrange(5) else 0
        return f"M{self.rng.randrange(first, _MESSAGES)}" if first < _MESSAGES else "string"

    def field(self, owner, number, place="message"):
        rng, of, options = self.rng, self.type(owner), []
        if place == "message" and rng.randrange(6) == 0:
            return f"map<{rng.choice(_KEYS)}, {of}> f{number} = {number};"
        singular = {"proto2": ["optional"] * 2, "proto3": ["optional", ""], "2023": ["", ""]}
        label = "" if place == "oneof" else rng.choice([*singular[self.syntax], "repeated"])
        is_message = of.startswith("M")
        if self.syntax == "proto2" and is_message and rng.randrange(3) == 0:
            inside = f"optional {of} a = 1; repeated sint32 b = 2;"
            return f"{label} group G{owner}x{number} = {number} {{ {inside} }}"
        if label == "repeated" and not is_message and of not in ("string", "bytes"):
            packing = ["packed = true", "packed = false"]
            if self.syntax == "2023":
                packing = [
                    f"features.repeated_field_encoding = {e}" for e in ("PACKED", "EXPANDED")
                ]
            options.append(rng.choice(packing))
        elif self.syntax == "2023" and rng.randrange(2):
            if is_message:
                options.append("features.message_encoding = DELIMITED")
            elif not label and place == "message" and of != "Kind":
                options.append("features.field_presence = IMPLICIT")
        name = f"x{owner}_{number}" if place == "extend" else f"f{number}"
        return f"{label} {of} {name} = {number}{''.join(f' [{each}]' for each in options)};"

    def message(self, owner):
        numbers = self.rng.sample(_NUMBERS, self.rng.randint(5 if owner else 8, 12))
        yield f"message M{owner} {{"
        for oneof in range(self.rng.randrange(3)):
            yield f"oneof o{oneof} {{ {self.field(owner, numbers.pop(), 'oneof')}"
            yield self.new(self.field(owner, numbers.pop(), "oneof"))
            yield "}"
        yield self.field(owner, numbers.pop())
        yield from (self.new(self.field(owner, number)) for number in numbers)
        if self.syntax != "proto3" and self.rng.randrange(2):
            yield "extensions 1000 to 1099; }"
            for number in self.rng.sample(range(1000, 1100), 2):
                yield self.new(f"extend M{owner} {{ {self.field(owner, number, 'extend')} }}")
        else:
            yield "}"

    def file(self):
        is_edition = self.syntax == "2023"
        yield f'{"edition" if is_edition else "syntax"} = "{self.syntax}"; package random;'
        yield "enum Kind {"
        if is_edition and self.rng.randrange(2):
            yield "option features.enum_type = CLOSED;"
        yield "ZERO = 0; ONE = 1;"
        yield from (self.new(f"K{abs(number)} = {number};") for number in (2, -3, 64, 2**31 - 1))
        yield "}"
        for owner in range(_MESSAGES):
            yield from self.message(owner)
        label = "optional" * (not is_edition)
        yield f"message Nest {{ {label} Nest inner = 1; {label} M0 root = 2; }}"


def random_lines(seed):
    return _Writer(random.Random(seed), SYNTAXES[seed % 3]).file()


@cache
def random_schema(seed, older=False):
    """tfwire's and google's class of the root. google's pool also has `random.Nest`."""
    text = "\n".join(line for line in random_lines(seed) if not (older and line.endswith(_NEW)))
    return compile_proto(text).M0, compile_proto(text, "google").M0
