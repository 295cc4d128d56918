"""Follows a string back through a graph, its variables and its calls, to where it comes from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tfwire._tf.tensors import dtypes
from tfwire.graph._model import attr_functions, node_of
from tfwire.graph._read import VARIABLES

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef

__all__ = ["Flow", "Origins", "Place", "data_inputs"]

Place: TypeAlias = tuple[str, str]  # a function, or "" for the top level, and a name in it

_MOST_PLACES = 2000  # the most nodes to visit for one string, so that time stays linear
# The ops that pass a string on or build one, and the inputs that it is made of.
_PASS_ON = dict.fromkeys(
    ["Identity", "PlaceholderWithDefault", "ReadVariableOp", "Reshape"], slice(1)
)
_BUILD = {
    "Pack": slice(None),
    "Select": slice(1, None),
    "SelectV2": slice(1, None),
    "ShardedFilename": slice(1),
    "StringJoin": slice(None),
}


class Origins(NamedTuple):
    given: set[Place]
    """The origins that a loader feeds: asset paths and the saver's file name."""
    constants: list[NodeDef]
    is_built: bool
    """Whether the string is built from its origins, as by StringJoin, and not just passed on."""
    is_open: bool
    """Whether the string may also come from an input or a computation."""


def data_inputs(node: NodeDef) -> list[str]:
    return [each for each in node.input if not each.startswith("^")]


class Flow:
    def __init__(self, graph: GraphDef, given: Collection[Place]) -> None:
        self._given = given
        self._functions = {each.signature.name: each for each in graph.library.function}
        bodies = [*((name, f.node_def) for name, f in self._functions.items()), ("", graph.node)]
        self.nodes = [(function, node) for function, body in bodies for node in body]
        self._by_place = {(function, node.name): node for function, node in self.nodes}
        self._passed = defaultdict[Place, list[Place | None]](list)  # None: unknown
        self._assigned = defaultdict[Place, list[Place | None]](list)
        for function, node in self.nodes:
            self._note_calls(function, node)
        for function, node in self.nodes:
            kinds = [node.attr[key].type for key in ("T", "dtype") if key in node.attr]
            if dtypes.STRING in kinds and ("Assign" in node.op or "Scatter" in node.op):
                self._note_write(function, node)

    def _note_calls(self, function: str, node: NodeDef) -> None:
        inputs = [(function, node_of(each)) for each in data_inputs(node)]
        if node.op.endswith(("If", "Case")):
            inputs = inputs[1:]
        elif not node.op.endswith("PartitionedCall") and node.op not in self._functions:
            inputs = []
        named = (name for value in node.attr.values() for name in attr_functions(value))
        for callee in filter(self._functions.__contains__, [node.op, *named]):
            for at, argument in enumerate(self._functions[callee].signature.input_arg):
                self._passed[callee, argument.name].append(inputs[at] if at < len(inputs) else None)

    def _note_write(self, function: str, node: NodeDef) -> None:
        handle, *values = [(function, node_of(each)) for each in data_inputs(node)] or [("", "")]
        is_plain = node.op in ("Assign", "AssignVariableOp")
        for place, found in self._reach(handle, into_variables=False):
            if found is not None and found.op in VARIABLES:
                self._assigned[place] += values if is_plain else [None]

    def _reach(
        self, start: Place, *, into_variables: bool
    ) -> Iterator[tuple[Place, NodeDef | None]]:
        """Each place that `start` comes from, with its node, or None if it is fed or unknown."""
        pending: list[Place | None] = [start]
        seen: set[Place] = set()
        while pending:
            place = pending.pop()
            if place is None or len(seen) > _MOST_PLACES:
                yield ("", ""), None
                pending *= place is None
            elif place not in seen:
                seen.add(place)
                node = None if place in self._given else self._by_place.get(place)
                sources = (
                    self._passed.get(place, []) if node is None and place not in self._given else []
                )
                if node is not None:
                    sources = (
                        self._sources(place, node)
                        if into_variables or node.op not in VARIABLES
                        else []
                    )
                if node is not None or not sources:
                    yield place, node
                pending += sources

    def _sources(self, place: Place, node: NodeDef) -> list[Place | None]:
        if node.op in VARIABLES:
            return self._assigned.get(place) or [None]
        if inputs := _PASS_ON.get(node.op) or _BUILD.get(node.op):
            return [(place[0], node_of(each)) for each in data_inputs(node)[inputs]]
        # In a function, a constant's value may be `$name`, which each caller fills in.
        is_fixed = node.op == "Const" and not any(each.placeholder for each in node.attr.values())
        return [] if is_fixed else [None]

    def origins(self, function: str, reference: str) -> Origins:
        reached = list(self._reach((function, node_of(reference)), into_variables=True))
        nodes = [node for _, node in reached if node is not None]
        return Origins(
            {place for place, _ in reached if place in self._given},
            [node for node in nodes if node.op == "Const"],
            any(node.op in ("ShardedFilename", "StringJoin") for node in nodes),
            any(node is None and place not in self._given for place, node in reached),
        )
