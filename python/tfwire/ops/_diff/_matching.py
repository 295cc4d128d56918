"""Lining up the parts of two models."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

__all__ = ["align", "one_sided", "pair_by"]

_T = TypeVar("_T")


def align(a: Mapping[str, _T], b: Mapping[str, _T]) -> Iterator[tuple[str, _T | None, _T | None]]:
    """Each key of either mapping, with its value in each; those of `a` come first."""
    for key, value in a.items():
        yield key, value, b.get(key)
    for key, value in b.items():
        if key not in a:
            yield key, None, value


def one_sided(old: object) -> str:
    """The word for a part that only one model has."""
    return "added" if old is None else "removed"


def pair_by(
    a: Iterable[str],
    b: Iterable[str],
    key_a: Callable[[str], Hashable],
    key_b: Callable[[str], Hashable],
) -> Iterator[tuple[str, str]]:
    """Pairs names whose keys are equal, one to one and in order."""
    waiting = defaultdict[Hashable, list[str]](list)
    for name in reversed(list(b)):
        waiting[key_b(name)].append(name)
    for name in a if waiting else ():
        if partners := waiting.get(key_a(name)):
            yield name, partners.pop()
