"""The `examples` submodule: records of Example and SequenceExample to flat columns and back.

The grammar is that of `tf.io.parse_example`, which is narrower than protobuf's. A map entry is a
key and then a value; a Feature is nothing or one list; a list of numbers is one packed run or
single values; unknown fields are allowed at the top level only. When a key repeats, the last wins.
The caller rewrites any other valid record in this form.

A kind is the number of a Feature's list field. A column is four buffers: `lengths`, each row's
count of values (of steps, for a feature list); `steps`, each step's count of values; `sizes`, each
byte string's length; and `values`. Counts are i32s. A negative length says why a row has no values.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import Any, TypeAlias

from tfwire._base.errors import DecodeError
from tfwire._runtime.pure import messages, records, varint
from tfwire._runtime.pure.scalars import DELIMITED, I32, START_GROUP, VARINT

__all__ = ["decode", "encode", "scan", "unpack"]

_NO_KIND, _BYTES, _FLOAT, _INT64, _MIXED = range(5)
_ABSENT, _MISTYPED, _MALFORMED = -1, -2, -3

Part: TypeAlias = tuple[bytes, bytes] | list[bytes]  # data and its records' starts, or payloads
Key: TypeAlias = tuple[bytes, bool]  # a name, and whether it is a feature list's
Column: TypeAlias = tuple[bytes, bytes, bytes, bytes | bytearray]


def decode(
    parts: list[Part], wanted: list[tuple[Key, int]]
) -> tuple[int | None, list[tuple[int, int, Column]]]:
    """The first row that is no Example, or else each column with its least and greatest length.

    The keys of `wanted` are distinct. Numbers come in a `bytearray`.
    """
    columns: list[tuple[array[int], array[int], list[Any]]]
    columns = [(array("i"), array("i"), []) for _ in wanted]
    with_lists = any(sequence for (_, sequence), _ in wanted)
    for row, payload in enumerate(_payloads(parts)):
        try:
            entries = _entries(payload, with_lists)
        except DecodeError:
            return row, []
        for (key, kind), (lengths, steps, values) in zip(wanted, columns, strict=True):
            try:
                found, lists = _contents(key, entries[key]) if key in entries else (None, [])
            except DecodeError:
                lengths.append(_MALFORMED)
                continue
            if found is None or (found == _NO_KIND and not key[1]):
                lengths.append(_ABSENT)
            elif found not in (kind, _NO_KIND):
                lengths.append(_MISTYPED)
            else:
                lengths.append(len(lists) if key[1] else len(lists[0]))
                steps.extend(map(len, lists) if key[1] else ())
                values += (value for step in lists for value in step)
    return None, [
        (min(lengths, default=0), max(lengths, default=0), _pack(kind, lengths, steps, values))
        for (_, kind), (lengths, steps, values) in zip(wanted, columns, strict=True)
    ]


def scan(parts: list[Part]) -> tuple[int | None, bool, list[tuple[Key, int, int, int, int, int]]]:
    """The first row that is no Example, whether any has feature lists, and what the rows hold.

    For each key and kind, in no set order, that is the first row that has it, the number of rows,
    and the least and greatest length. A feature list whose steps differ in kind has kind 4.
    """
    seen: dict[tuple[Key, int], tuple[int, int, int, int]] = {}
    sequences = False
    for row, payload in enumerate(_payloads(parts)):
        try:
            for key, body in _entries(payload, True).items():
                kind, lists = _contents(key, body)
                length = len(lists) if key[1] else len(lists[0])
                first, rows, least, most = seen.get((key, kind), (row, 0, length, length))
                seen[key, kind] = first, rows + 1, min(least, length), max(most, length)
        except DecodeError:
            return row, False, []
        sequences = sequences or any(field[:2] == (2, DELIMITED) for field in _fields(payload))
    return None, sequences, [(*key, *counts) for key, counts in seen.items()]


def encode(rows: int, columns: Sequence[tuple[Key, int, Column]]) -> bytes:
    """One framed record for each row. OverflowError if one would reach 2 GiB."""
    with_lists = any(sequence for (_, sequence), _, _ in columns)
    maps: list[tuple[list[bytes], list[bytes]]] = [([], []) for _ in range(rows)]
    for (name, sequence), kind, (lengths, step_lengths, sizes, data) in columns:
        steps = iter(array("i", step_lengths))
        values = iter(_encoded_values(kind, sizes, bytes(data)))
        for entries, length in zip(maps, array("i", lengths), strict=True):
            if length < 0:
                continue
            if sequence:
                features = (_feature(kind, values, count) for count in islice(steps, length))
                body = b"".join(_field(1, feature) for feature in features)
            else:
                body = _feature(kind, values, length)
            entries[sequence].append(_field(1, _field(1, name) + _field(2, body)))
    payloads = [
        _field(1, b"".join(context)) + (_field(2, b"".join(lists)) if with_lists else b"")
        for context, lists in maps
    ]
    if any(len(payload) >> 31 for payload in payloads):
        raise OverflowError("a record would reach 2 GiB")
    return records.frame(payloads)


def unpack(sizes: bytes, values: bytes) -> list[bytes]:
    """The byte strings of a column."""
    return [values[a:b] for a, b in pairwise(accumulate(array("i", sizes), initial=0))]


def _payloads(parts: list[Part]) -> Iterator[bytes]:
    for part in parts:
        yield from part if isinstance(part, list) else records.payloads(*part)


def _fields(data: bytes) -> list[tuple[int, int, Any]]:
    return messages.scan(data)


def _require(condition: object) -> None:
    if not condition:
        raise DecodeError("not an Example")


def _repeated(data: bytes) -> list[bytes]:
    """The items of a message that holds nothing but a repeated field 1."""
    fields = _fields(data)
    _require(all(field[:2] == (1, DELIMITED) for field in fields))
    return [field[2] for field in fields]


def _entries(payload: bytes, with_lists: bool) -> dict[Key, bytes]:
    _require(len(payload) >> 31 == 0)
    entries = {}
    for number, wire_type, body in _fields(payload):
        _require(wire_type != START_GROUP)
        if wire_type == DELIMITED and (number == 1 or (number == 2 and with_lists)):
            for entry in _repeated(body):
                pair = _fields(entry)
                _require([field[:2] for field in pair] == [(1, DELIMITED), (2, DELIMITED)])
                entries[pair[0][2], number == 2] = pair[1][2]
    return entries


def _contents(key: Key, body: bytes) -> tuple[int, list[list[Any]]]:
    """The kind of a feature or feature list, and the values of each of its steps."""
    features = [_values(feature) for feature in (_repeated(body) if key[1] else [body])]
    kinds = {kind for kind, _ in features} - {_NO_KIND}
    kind = _MIXED if len(kinds) > 1 else max(kinds, default=_NO_KIND)
    return kind, [values for _, values in features]


def _values(feature: bytes) -> tuple[int, list[Any]]:
    """A Feature's kind and values. Numbers stay unsigned integers, which keeps every NaN intact."""
    if not feature:
        return _NO_KIND, []
    (kind, wire_type, body), *rest = _fields(feature)
    _require(kind <= _INT64 and wire_type == DELIMITED and not rest)
    if kind == _BYTES:
        return kind, _repeated(body)
    fields = _fields(body)
    if [field[:2] for field in fields] != [(1, DELIMITED)]:
        _require(all(field[:2] == (1, I32 if kind == _FLOAT else VARINT) for field in fields))
        return kind, [field[2] for field in fields]
    packed = fields[0][2]
    if kind == _FLOAT:
        _require(len(packed) % 4 == 0)
        return kind, array("I", packed).tolist()
    values, position = [], 0
    while position < len(packed):
        value, position = varint.decode(packed, position)
        values.append(value)
    return kind, values


def _pack(kind: int, lengths: array[int], steps: array[int], values: list[Any]) -> Column:
    if kind == _BYTES:
        sizes = array("i", map(len, values)).tobytes()
        return lengths.tobytes(), steps.tobytes(), sizes, b"".join(values)
    numbers = bytearray(array("I" if kind == _FLOAT else "Q", values))
    return lengths.tobytes(), steps.tobytes(), b"", numbers


def _field(number: int, body: bytes) -> bytes:
    return bytes([number << 3 | DELIMITED]) + varint.encode(len(body)) + body


def _encoded_values(kind: int, sizes: bytes, data: bytes) -> list[bytes]:
    if kind == _BYTES:
        return [_field(1, value) for value in unpack(sizes, data)]
    if kind == _FLOAT:
        return [data[start : start + 4] for start in range(0, len(data), 4)]
    return [varint.encode(value) for value in array("Q", data)]


def _feature(kind: int, values: Iterator[bytes], count: int) -> bytes:
    if kind == _NO_KIND:
        return b""
    body = b"".join(islice(values, count))
    return _field(kind, _field(1, body) if body and kind != _BYTES else body)
