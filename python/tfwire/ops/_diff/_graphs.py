"""Compares two graphs, node by node and function by function.

TensorFlow numbers the functions that it generates, and the numbers differ from save to save. So two
functions correspond when corresponding nodes call them. Those that no node calls are paired by
content, and failing that by what is left of their names without the numbers.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING

from tfwire.graph._constants import same_tensor
from tfwire.ops._attrs import describe, describe_tensor
from tfwire.ops._diff._matching import align, one_sided, pair_by
from tfwire.ops._diff._side import Scope, Side, masked, meaningful
from tfwire.ops._diff._weights import compare_tensors
from tfwire.ops._results import Difference

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue, NameAttrList
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef

__all__ = ["GraphComparison"]

# What two uncalled functions must share to be paired, from the surest sign to the weakest.
_SIGNS: list[Callable[[Side, str], Hashable]] = [
    lambda side, name: (_stem(name), side.digest(name)),
    lambda side, name: _stem(name),
    lambda side, name: re.sub(r"\d+", "", name),
    lambda side, name: side.digest(name),
]


class GraphComparison:
    """Iterate once for the differences."""

    def __init__(self, a: Side, b: Side) -> None:
        self._a, self._b = a, b
        self._pairs: set[tuple[str, str]] = set()
        self._pending: deque[tuple[str, str]] = deque()
        # The functions with no partner yet, in the order in which they were numbered.
        self._single_a, self._single_b = (
            dict.fromkeys(sorted(side.functions, key=lambda name: (len(name), name)))
            for side in (a, b)
        )

    def __iter__(self) -> Iterator[Difference]:
        yield from self._compare_nodes(Scope(self._a.graph.node), Scope(self._b.graph.node), "")
        yield from self._compare_pending()
        # Pair the functions that no unpaired one calls first, since that also pairs their callees.
        for callers_only in True, False:
            for sign in _SIGNS:
                self._pair_singles(sign, callers_only)
                yield from self._compare_pending()
        yield from (Difference("function", "removed", name) for name in self._single_a)
        yield from (Difference("function", "added", name) for name in self._single_b)

    def _pair_singles(self, sign: Callable[[Side, str], Hashable], callers_only: bool) -> None:
        candidates = []
        for side, singles in (self._a, self._single_a), (self._b, self._single_b):
            called = {c for name in singles for c in side.callees(name)} if callers_only else ()
            candidates.append([name for name in singles if name not in called])
        ours, theirs = candidates
        for old, new in pair_by(
            ours, theirs, lambda n: sign(self._a, n), lambda n: sign(self._b, n)
        ):
            self._correspond(old, new)

    def _correspond(self, old: str, new: str) -> bool:
        """Whether two names, of ops or functions, stand for the same thing. Pairs new functions."""
        ours, theirs = old in self._a.functions, new in self._b.functions
        if not (ours and theirs):
            return old == new and ours == theirs
        if (old, new) in self._pairs:
            return True
        if old not in self._single_a and new not in self._single_b:
            return self._a.digest(old) == self._b.digest(new)
        self._single_a.pop(old, None)
        self._single_b.pop(new, None)
        self._pairs.add((old, new))
        self._pending.append((old, new))
        return True

    def _compare_pending(self) -> Iterator[Difference]:
        while self._pending:
            old, new = self._pending.popleft()
            a, b = self._a.scope(old), self._b.scope(new)
            for what, before, after in align(a.interface(), b.interface()):
                if before != after:
                    yield Difference("function", "changed", old, f"{what}: {before} -> {after}")
            attrs = meaningful(self._a.functions[old].attr), meaningful(self._b.functions[new].attr)
            for attr, first, second in self._changed_attrs(*attrs):
                yield Difference("function", "changed", old, _change(first, second), attr=attr)
            yield from self._compare_nodes(a, b, old)

    def _compare_nodes(self, a: Scope, b: Scope, function: str) -> Iterator[Difference]:
        has_calls = bool(self._a.functions or self._b.functions)
        for name, old, new in align(a.nodes, b.nodes):
            if old is None or new is None:
                node = b.nodes[name] if old is None else old
                yield Difference("node", one_sided(old), name, _summary(node), function)
                continue
            if not has_calls and old == new:
                continue
            details = []
            if not (same_op := self._correspond(old.op, new.op)):
                details.append(f"op: {old.op} -> {new.op}")
            if (before := a.inputs(old)) != (after := b.inputs(new)):
                details.append(f"inputs: [{', '.join(before)}] -> [{', '.join(after)}]")
            if old.device != new.device:
                details.append(f"device: {old.device or 'none'} -> {new.device or 'none'}")
            yield from (Difference("node", "changed", name, d, function) for d in details)
            if same_op:
                yield from self._compare_attrs(name, old, new, function)

    def _compare_attrs(
        self, name: str, a: NodeDef, b: NodeDef, function: str
    ) -> Iterator[Difference]:
        for attr, old, new in self._changed_attrs(self._a.attrs(a), self._b.attrs(b)):
            if old is None or new is None:
                yield Difference("attr", one_sided(old), name, _change(old, new), function, attr)
            elif old.HasField("tensor") and new.HasField("tensor"):
                detail, largest = compare_tensors(old.tensor, new.tensor)
                kind, attr = ("weight", "") if a.op == "Const" else ("attr", attr)
                yield Difference(kind, "changed", name, detail, function, attr, largest)
            else:
                yield Difference("attr", "changed", name, _change(old, new), function, attr)

    def _changed_attrs(
        self, a: Mapping[str, AttrValue], b: Mapping[str, AttrValue]
    ) -> list[tuple[str, AttrValue | None, AttrValue | None]]:
        return [
            (name, old, new)
            for name, old, new in sorted(align(a, b))
            if old is None or new is None or not self._same_attr(name, old, new)
        ]

    def _same_attr(self, name: str, a: AttrValue, b: AttrValue) -> bool:
        kind = a.WhichOneof("value")
        if kind == "func" and b.HasField("func"):
            return self._same_call(a.func, b.func)
        if kind == "list" and len(a.list.func) == len(b.list.func) > 0:
            # `_same_call` also pairs functions, so it must run even after a mismatch.
            results = list(map(self._same_call, a.list.func, b.list.func))
            return all(results)
        if a == b:
            return True
        plain = masked(name, a)
        if plain is not None and plain == masked(name, b):
            return True
        return kind == "tensor" and b.HasField("tensor") and same_tensor(a.tensor, b.tensor)

    def _same_call(self, a: NameAttrList, b: NameAttrList) -> bool:
        corresponds = self._correspond(a.name, b.name)
        return corresponds and not self._changed_attrs(meaningful(a.attr), meaningful(b.attr))


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


def _change(old: AttrValue | None, new: AttrValue | None) -> str:
    return " -> ".join("absent" if value is None else describe(value) for value in (old, new))


def _summary(node: NodeDef) -> str:
    if node.op == "Const" and "value" in node.attr:
        return f"Const {describe_tensor(node.attr['value'].tensor)}"
    return node.op
