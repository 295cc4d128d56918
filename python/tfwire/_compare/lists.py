"""Decides which item of one list is which of another."""

import struct
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from hashlib import blake2b
from typing import Any, NamedTuple

from tfwire._compare.subsequence import Pair, common, equals
from tfwire.protobuf.message import Message

__all__ = ["Edit", "Label", "align_messages", "align_scalars", "scalar_key"]

_LABELS = ("name", "id")
_WEIGHED = 144  # the most pairs of neighbours that are weighed for likeness


class Label(NamedTuple):
    """The `name` or `id` that only one item of a list has."""

    field: str
    value: Any


class Edit(NamedTuple):
    """An item that is not the same in both lists, with its index in each list that has it."""

    old: int | None
    new: int | None
    moved: bool = False
    label: Label | None = None


def scalar_key(value: Any) -> Hashable:
    """Floats compare by their bits, as in `==` of messages: NaN is NaN, and -0.0 is not 0.0."""
    return struct.pack("d", value) if isinstance(value, float) else value


def align_scalars(old: Iterable[Any], new: Iterable[Any]) -> list[Edit]:
    """The edits that make `new` of `old`."""
    a, b = list(map(scalar_key, old)), list(map(scalar_key, new))
    return _edits(a, b, a, b, lambda left, right: list(zip(left, right, strict=False)))


def align_messages(old: Sequence[Any], new: Sequence[Any]) -> list[Edit]:
    """The edits that make `new` of `old`. Items with a label go by it, and the rest by content."""
    if len(old) == len(new) and all(x == y for x, y in zip(old, new, strict=True)):
        return []
    fields = type((old or new)[0]).DESCRIPTOR.fields_by_name
    names = [
        name
        for name in _LABELS
        if name in fields and not (fields[name].is_repeated or fields[name].message_type)
    ]
    (a, values_a), (b, values_b) = _survey(old, names), _survey(new, names)
    keys: list[list[Hashable]] = [list(a), list(b)]
    most = 0
    for name in names:
        sides = values_a[name], values_b[name]
        counts = [Counter(side) for side in sides]
        vague = {None} | {value for side in counts for value, n in side.items() if n > 1}
        if (shared := len((counts[0].keys() & counts[1].keys()) - vague)) > most:
            most = shared
            keys = [
                [
                    digest if value in vague else Label(name, value)
                    for digest, value in zip(digests, side, strict=True)
                ]
                for digests, side in zip((a, b), sides, strict=True)
            ]
    return _edits(keys[0], keys[1], a, b, lambda left, right: _most_alike(old, new, left, right))


def _bytes(message: Any) -> bytes:
    return Message.SerializePartialToString(message, deterministic=True)


def _survey(items: Sequence[Any], names: list[str]) -> tuple[list[bytes], dict[str, list[Any]]]:
    """Each item's digest, and its value of each field, which is None if unset."""
    digests = []
    values: dict[str, list[Any]] = {name: [] for name in names}
    for item in items:
        digests.append(blake2b(_bytes(item), digest_size=16).digest())
        for name, found in values.items():
            value = getattr(item, name)
            has_presence = type(item).DESCRIPTOR.fields_by_name[name].has_presence
            is_set = Message.HasField(item, name) if has_presence else value not in ("", b"")
            found.append(value if is_set else None)
    return digests, values


def _edits(
    a: Sequence[Hashable],
    b: Sequence[Hashable],
    content_a: Sequence[Hashable],
    content_b: Sequence[Hashable],
    pair_up: Callable[[list[int], list[int]], list[Pair]],
) -> list[Edit]:
    """`a` and `b` hold keys. `pair_up` says which neighbours with no match became which."""

    def label(key: Hashable) -> Label | None:
        return key if isinstance(key, Label) else None

    kept = common(a, b)
    gaps = list(_gaps(kept, len(a), len(b)))
    moves = equals(
        ((i, a[i]) for left, _ in gaps for i in left),
        ((j, b[j]) for _, right in gaps for j in right),
    )
    edits = [Edit(i, j, True, label(a[i])) for i, j in moves]
    edits += (Edit(i, j, False, label(a[i])) for i, j in kept if content_a[i] != content_b[j])
    places = {edit: edit.new or 0 for edit in edits}
    gone, come = {i for i, _ in moves}, {j for _, j in moves}
    for left, right in gaps:
        changed = pair_up(
            [i for i in left if i not in gone and not label(a[i])],
            [j for j in right if j not in come and not label(b[j])],
        )
        come.update(j for _, j in changed)
        places |= {Edit(i, j): j for i, j in changed}
        became, place = dict(changed), right.start
        for i in left:
            if i in became:
                place = became[i] + 1
            elif i not in gone:
                places[Edit(i, None, False, label(a[i]))] = place
        places |= {Edit(None, j, False, label(b[j])): j for j in right if j not in come}
    # Among many equal items, a value that changed where it stands can pass for one that moved.
    if len(a) == len(b) and not any(map(label, a)):
        in_place = [Edit(i, i) for i in range(len(a)) if a[i] != b[i]]
        if len(in_place) < len(places) + (len(moves) < len(places)):
            return in_place
    return sorted(places, key=lambda edit: (places[edit], edit.new is not None))


def _gaps(kept: list[Pair], n: int, m: int) -> Iterator[tuple[range, range]]:
    i = j = 0
    for stop_a, stop_b in [*kept, (n, m)]:
        if i < stop_a or j < stop_b:
            yield range(i, stop_a), range(j, stop_b)
        i, j = stop_a + 1, stop_b + 1


def _most_alike(
    old: Sequence[Any], new: Sequence[Any], left: list[int], right: list[int]
) -> list[Pair]:
    """Pairs all of the shorter side in order, telling an added item from a changed neighbour."""
    if len(left) == len(right) or not 0 < len(left) * len(right) <= _WEIGHED:
        return list(zip(left, right, strict=False))

    def pieces(message: Any) -> set[bytes]:
        data = _bytes(message)[:256]
        return {data[at : at + 3] for at in range(len(data))}

    x, y = [pieces(old[i]) for i in left], [pieces(new[j]) for j in right]

    @cache
    def best(i: int, j: int) -> tuple[float, list[Pair]]:
        if i == len(x) or j == len(y):
            return 0, []
        score, rest = best(i + 1, j + 1)
        score += len(x[i] & y[j]) / (len(x[i] | y[j]) or 1)
        paired = score, [(left[i], right[j]), *rest]
        spare = (len(x) - i) - (len(y) - j)
        skipped = best(i + (spare > 0), j + (spare < 0)) if spare else paired
        return skipped if skipped[0] > score else paired

    return best(0, 0)[1]
