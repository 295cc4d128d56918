"""Finds what two lists have in common, in order, in time that is nearly linear."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

__all__ = ["Pair", "common", "equals"]

Pair = tuple[int, int]

# The exact search may take this many steps for each item, and a fixed number more for a whole list.
_STEPS_EACH = 16
_STEPS = 200_000
_RUN_LENGTHS = (1, 4, 16, 64)


def common(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Pair]:
    """Rising pairs of places that hold equal keys: the most there are, unless much has changed."""
    numbers = {key: number for number, key in enumerate(a)}
    shared = numbers.keys() & set(b)
    left = [i for i, key in enumerate(a) if key in shared]
    right = [j for j, key in enumerate(b) if key in shared]
    x, y = [numbers[a[i]] for i in left], [numbers[b[j]] for j in right]
    pairs = _exact(x, y, _STEPS + _STEPS_EACH * len(x))
    return [(left[i], right[j]) for i, j in (_between_anchors(x, y) if pairs is None else pairs)]


def equals(a: Iterable[tuple[int, Hashable]], b: Iterable[tuple[int, Hashable]]) -> list[Pair]:
    """Pairs the place of the nth copy of each key in `a` with that of its nth copy in `b`."""
    places: dict[Hashable, list[int]] = {}
    for j, key in reversed(list(b)):
        places.setdefault(key, []).append(j)
    return [(i, places[key].pop()) for i, key in a if places.get(key)]


def _exact(a: list[int], b: list[int], steps: int) -> list[Pair] | None:
    """A longest common subsequence by Myers's search, or None if that takes too many steps."""
    n, m = len(a), len(b)
    if not (n and m):
        return []
    # After d edits, rounds[d][s] is how far into `a` a path gets that has dropped s items of `a`.
    rounds: list[list[int]] = []
    while steps > 0:
        edits, reached = len(rounds), []
        for dropped in range(edits + 1):
            i = start = _step(rounds[-1], dropped)[0] if edits else 0
            j = i + edits - 2 * dropped
            while i < n and j < m and a[i] == b[j]:
                i += 1
                j += 1
            reached.append(i)
            if i >= n and j >= m:
                return _trace([*rounds, reached], dropped)
            if (steps := steps - 4 - (i - start)) <= 0:
                return None
        rounds.append(reached)
    return None


def _step(before: list[int], dropped: int) -> Pair:
    """Where the best path stands after its last edit, and which path of `before` it continues."""
    if dropped == 0 or (dropped < len(before) and before[dropped] > before[dropped - 1]):
        return before[dropped], dropped
    return before[dropped - 1] + 1, dropped - 1


def _trace(rounds: list[list[int]], dropped: int) -> list[Pair]:
    pairs: list[Pair] = []
    for edits in reversed(range(len(rounds))):
        start, earlier = _step(rounds[edits - 1], dropped) if edits else (0, 0)
        shift = edits - 2 * dropped
        pairs += ((i, i + shift) for i in reversed(range(start, rounds[edits][dropped])))
        dropped = earlier
    return pairs[::-1]


def _between_anchors(a: list[int], b: list[int]) -> list[Pair]:
    """Fixes the runs that occur once in each list, and searches only between them."""
    anchors: list[Pair] = []
    for length in _RUN_LENGTHS:
        anchors = max(anchors, _anchors(a, b, length), key=len)
        if 2 * len(anchors) > min(len(a), len(b)) or len(set(a)) == len(a):
            break
    pairs: list[Pair] = []
    i = j = 0
    for stop_a, stop_b in [*anchors, (len(a), len(b))]:
        x, y = a[i:stop_a], b[j:stop_b]
        found = _exact(x, y, 2 * _STEPS_EACH * (len(x) + len(y)))
        if found is None:
            found = _rising(equals(enumerate(x), enumerate(y)))
        pairs += ((i + left, j + right) for left, right in found)
        pairs.append((stop_a, stop_b))
        i, j = stop_a + 1, stop_b + 1
    return pairs[:-1]


def _anchors(a: list[int], b: list[int], length: int) -> list[Pair]:
    def lone_runs(keys: list[int]) -> list[tuple[int, int]]:
        runs = list(map(hash, zip(*(keys[at:] for at in range(length)), strict=False)))
        counts = Counter(runs)
        return [(at, run) for at, run in enumerate(runs) if counts[run] == 1]

    return _rising([(i, j) for i, j in equals(lone_runs(a), lone_runs(b)) if a[i] == b[j]])


def _rising(pairs: list[Pair]) -> list[Pair]:
    """The most of `pairs`, whose first places rise, in which the second places rise too."""
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    chain, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chain.append(pair)
            wanted -= 1
    return chain[::-1]
