"""A graph folded by name scope, with its calls followed."""

from __future__ import annotations

import contextlib
import math
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, TypeAlias

from tfwire._base.errors import DecodeError
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import known_shape
from tfwire.graph._model import ancestors, attr_functions, node_of
from tfwire.graph._read import VARIABLES

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef

__all__ = ["Outline", "Scope"]

_Place: TypeAlias = tuple[str, str]  # a function, or "" for the top level, and a name in it
_CROWD = 12  # more children than this are grouped by how their names start
_DEEPEST = 60


@dataclass(eq=False)
class Scope:
    name: str
    ops: Counter[str] = field(default_factory=Counter)
    """Op counts at any depth. `nbytes` counts constants, and variables first used in the scope."""
    nbytes: int = 0
    children: list[Scope] = field(default_factory=list)


class Outline:
    """The nodes that `roots` need, or all. A function appears once, where it is first called."""

    def __init__(self, graph: GraphDef, roots: Iterable[str] | None, depth: int) -> None:
        self._names: dict[_Place, list[str]] = {}
        self._nodes: dict[_Place, NodeDef] = {}
        self._aliases: dict[_Place, list[_Place]] = {}  # of arguments and of plain calls
        self._expand(graph, roots)
        self._inputs = {
            place: self._sources(place[0], node.input) for place, node in self._nodes.items()
        }
        self._bytes = {place: _size(node) for place, node in self._nodes.items()}
        for place, sources in self._inputs.items():
            for source in (each for each in sources if self._nodes[each].op in VARIABLES):
                self._bytes[place] += self._bytes.pop(source, 0)
                self._names.pop(source, None)
        self._shown_in: dict[_Place, Scope] = {}
        self.root = self._fold(
            "", [(place, names) for place, names in self._names.items()], min(depth, _DEEPEST)
        )

    def _expand(self, graph: GraphDef, roots: Iterable[str] | None) -> None:
        functions = {each.signature.name: each for each in graph.library.function}
        top = {node.name: node for node in graph.node}
        needed = ancestors(
            map(node_of, top if roots is None else roots),
            lambda name: map(node_of, top[name].input if name in top else ()),
        )
        pending: deque[tuple[str, list[str], Iterable[NodeDef]]] = deque(
            [("", [], [top[name] for name in top if name in needed])]
        )
        while pending:
            function, scope, body = pending.popleft()
            for node in body:
                place, names = (function, node.name), (scope + node.name.split("/"))[:_DEEPEST]
                named = [
                    node.op,
                    *(name for value in node.attr.values() for name in attr_functions(value)),
                ]
                is_plain = node.op.endswith("PartitionedCall") or node.op in functions
                inputs = [(function, node_of(each)) for each in node.input if each[:1] != "^"]
                for callee in filter(None, (functions.pop(name, None) for name in named)):
                    name, arguments = callee.signature.name, callee.signature.input_arg
                    pending.append((name, names[:-1] if is_plain else names, callee.node_def))
                    for argument, given in zip(reversed(arguments), reversed(inputs), strict=False):
                        self._aliases[name, argument.name] = [given]
                    if is_plain:
                        self._aliases[place] = [
                            (name, node_of(each)) for each in callee.ret.values()
                        ]
                if place not in self._aliases:
                    self._nodes[place], self._names[place] = node, names

    def _sources(self, function: str, references: Iterable[str]) -> list[_Place]:
        places = [(function, node_of(each)) for each in references if each[:1] != "^"]
        for _ in range(_DEEPEST):
            if not any(place in self._aliases for place in places):
                break
            places = list(
                dict.fromkeys(
                    each for place in places for each in self._aliases.get(place, [place])
                )
            )
        return [place for place in places if place in self._nodes]

    def _fold(self, name: str, members: list[tuple[_Place, list[str]]], depth: int) -> Scope:
        while (
            name
            and len({tuple(rest[:1]) for _, rest in members}) == 1
            and all(len(rest) > 1 for _, rest in members)
        ):
            name, members = (
                f"{name}/{members[0][1][0]}",
                [(place, rest[1:]) for place, rest in members],
            )
        scope = Scope(name, Counter(self._nodes[place].op for place, _ in members))
        scope.nbytes = sum(self._bytes.get(place, 0) for place, _ in members)
        self._shown_in |= {place: scope for place, _ in members}
        if depth and any(rest for _, rest in members) and (len(members) > 1 or not name):
            scope.children = [self._fold(*group, depth - 1) for group in _groups(members)]
        return scope

    def edges(self) -> Iterator[tuple[Scope, Scope]]:
        """The data edges between the innermost scopes that are shown, each once."""
        shown = self._shown_in
        pairs = (
            (source, place) for place in shown for source in self._inputs[place] if source in shown
        )
        return iter(
            dict.fromkeys((shown[a], shown[b]) for a, b in pairs if shown[a] is not shown[b])
        )


def _groups(
    members: list[tuple[_Place, list[str]]],
) -> list[tuple[str, list[tuple[_Place, list[str]]]]]:
    """Groups nodes by the next part of their name or, past `_CROWD` groups, by stem: `conv2_*`."""
    by_name: dict[str, list[tuple[_Place, list[str]]]] = {}
    for place, rest in members:
        by_name.setdefault(rest[0] if rest else "(itself)", []).append((place, rest))
    stems = {name: name for name in by_name}
    if len(by_name) > _CROWD:
        words = {name: re.sub(r"_\d+\Z", "", name).split("_") for name in by_name}
        shared = sum(
            1
            for _ in takewhile(
                lambda column: len(set(column)) == 1, zip(*words.values(), strict=False)
            )
        )
        stems = {name: "_".join(each[: shared + 1]) for name, each in words.items()}
    alike: dict[str, list[str]] = {}
    for name, stem in stems.items():
        alike.setdefault(stem, []).append(name)
    groups = []
    for stem, names in alike.items():
        # A group that holds everything would only repeat its parent.
        if len(names) > 1 and len(alike) > 1:
            groups.append((f"{stem}*", [member for name in names for member in by_name[name]]))
        else:
            groups += [
                (name, [(place, rest[1:]) for place, rest in by_name[name]]) for name in names
            ]
    loose = [members[0][0] for _, members in groups if len(members) == 1]
    if len(loose) > _CROWD:
        groups = [group for group in groups if len(group[1]) > 1]
        groups.append(("(other nodes)", [(place, []) for place in loose]))
    return groups


def _size(node: NodeDef) -> int:
    if node.op == "Const" and "value" in node.attr:
        return node.attr["value"].tensor.ByteSize()
    if node.op in VARIABLES and "shape" in node.attr and "dtype" in node.attr:
        with contextlib.suppress(DecodeError):
            return math.prod(known_shape(node.attr["shape"].shape)) * dtypes.width(
                node.attr["dtype"].type
            )
    return 0
