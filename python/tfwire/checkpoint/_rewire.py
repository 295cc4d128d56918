"""Keeps an object graph in step with dropped and renamed tensors.

TensorFlow restores by following attribute names from the root, and reads a key only once it has
come to its object. So to rename `net/old`, the edge `old` has to change, and not just the key.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tfwire._base.errors import Error
from tfwire.checkpoint._objects import ATTRIBUTES, public_name
from tfwire.checkpoint._reader import Checkpoint

__all__ = ["keys_by_object", "rewired"]

_Route = tuple[str, ...]  # attribute names, from the root
_MOST_STEPS = 100  # of a route; comparing routes takes the square of their length


class _Step(NamedTuple):
    label: str
    """The attribute as a key or a path spells it."""
    name: str
    node: int


def keys_by_object(checkpoint: Checkpoint) -> dict[str, list[str]]:
    """The keys of each object. A table `t` has `t/.ATTRIBUTES/table-keys` and `...table-values`."""
    found: dict[str, list[str]] = {}
    for key in checkpoint:
        if ATTRIBUTES in key:
            found.setdefault(_start(key), []).append(key)
    return found


def rewired(
    checkpoint: Checkpoint, new_keys: Mapping[str, str], renamed: Mapping[str, str]
) -> bytes:
    """The edited object graph, serialized.

    `new_keys` maps each surviving key to its new key, and `renamed` maps each renamed key to the
    name that the user called it by.
    """
    graph, members = copy.deepcopy(checkpoint._objects), keys_by_object(checkpoint)
    tree = _Tree(graph.nodes)
    routes: list[_Route] = []
    moves: dict[_Route, _Route] = {}
    for at, node in enumerate(graph.nodes):
        # Of a table or an iterator, the graph may record only how its keys begin.
        recorded = node.attributes[0].checkpoint_key if node.attributes else ""
        keys = members.get(_start(recorded)) or [recorded] * (recorded in checkpoint)
        if not keys:
            continue
        key, starts = keys[0], {_start(new_keys.get(each, "")) for each in keys}
        if len(starts) > 1:
            raise Error(
                f"TensorFlow restores the {len(keys)} tensors of {_start(key)!r} together; "
                "drop or rename them all, by that name"
            )
        if key not in new_keys:
            del node.attributes[:]
            continue
        old, new = _start(renamed.get(key) or checkpoint.paths[key]), starts.pop()
        steps = tree.follow(old, at)
        routes.append(tuple(step.name for step in steps or tree.follow(_start(key), at)))
        if key not in renamed:
            continue
        if steps:
            moves[routes[-1]] = _new_route(steps, new)
        for attribute in node.attributes:
            attribute.checkpoint_key = new + attribute.checkpoint_key.removeprefix(_start(key))
            if attribute.full_name == old:
                attribute.full_name = new
    tree.move(dict(_of_whole_objects(moves, routes, tree)))
    return bytes(graph.SerializeToString())


def _start(key: str) -> str:
    return key.rpartition(ATTRIBUTES)[0] if ATTRIBUTES in key else key


def _new_route(steps: list[_Step], new: str) -> _Route:
    """The attribute names for the path `new`.

    Parts shared with the old path at either end keep their real names: renaming `a/kernel` to
    `b/kernel` keeps Keras 3's attribute `_kernel`.
    """
    head: _Route = ()
    tail: _Route = ()
    for step in reversed(steps):
        if not new.endswith(f"/{step.label}"):
            break
        new, tail = new.removesuffix(f"/{step.label}"), (step.name, *tail)
    for step in steps:
        if not new.startswith(f"{step.label}/"):
            break
        new, head = new.removeprefix(f"{step.label}/"), (*head, step.name)
    # In a key, `..` is a dot and `.S` a slash.
    parts = (part.split("..") for part in new.split("/"))
    route = *head, *(".".join(x.replace(".S", "/") for x in part) for part in parts), *tail
    if "" in route or len(route) > _MOST_STEPS:
        raise Error(f"{new!r} is no path of up to {_MOST_STEPS} attributes, such as 'net/kernel'")
    return route


def _of_whole_objects(
    moves: dict[_Route, _Route], routes: list[_Route], tree: _Tree
) -> Iterator[tuple[_Route, _Route]]:
    """Moves the object `a` itself if all its variables, say `a/kernel` and `a/bias`, move to `b`.

    Other ways to the object, such as Keras's `layer-0`, then still lead to its variables.
    """

    def owners(old: _Route, new: _Route) -> list[tuple[_Route, _Route]]:
        found = []
        while old[-1] == new[-1] and min(len(old), len(new)) > 1:
            old, new = old[:-1], new[:-1]
            found.append((old, new))
        return found[::-1]

    held = Counter(route[:end] for route in routes for end in range(1, len(route) + 1))
    going = Counter(pair for move in moves.items() for pair in owners(*move))
    claimed: dict[_Route, _Route] = {}
    for move in moves.items():
        whole = (
            (old, new)
            for old, new in owners(*move)
            if going[old, new] == held[old]
            and tree.find(new) is None
            and claimed.setdefault(new, old) == old
        )
        yield next(whole, move)


class _Tree:
    """The edges of an object graph, by name."""

    def __init__(self, nodes: Any) -> None:
        self._nodes = nodes
        self._edges: list[dict[str, int]] = [
            {c.local_name: c.node_id for c in node.children if 0 <= c.node_id < len(nodes)}
            for node in nodes
        ]
        self._labels = [
            {
                label: _Step(label, name, child)
                for spell in (public_name, lambda x: x.replace(".", "..").replace("/", ".S"), str)
                for name, child in edges.items()
                for label in [spell(name)]
            }
            for edges in self._edges
        ]

    def follow(self, path: str, end: int) -> list[_Step]:
        """The steps of a path, or none unless it leads to `end`. A name may hold slashes."""
        steps, at, label = [], 0, ""
        for part in path.split("/", _MOST_STEPS):
            label += part
            if step := self._labels[at].get(label):
                steps.append(step)
                at, label = step.node, ""
            else:
                label += "/"
        return steps if at == end and not label else []

    def find(self, route: _Route) -> int | None:
        at = 0
        for name in route:
            if name not in self._edges[at]:
                return None
            at = self._edges[at][name]
        return at

    def move(self, moves: dict[_Route, _Route]) -> None:
        """Moves objects to new routes. All are detached before any is attached, so two can swap."""
        edges = self._edges
        places = [(self.find(old[:-1]) or 0, old[-1], new) for old, new in moves.items()]
        moving = [(new, edges[parent][name]) for parent, name, new in places]
        for parent, name, _ in places:
            edges[parent].pop(name, None)
        for route, node in sorted(moving, key=lambda each: len(each[0])):
            at = 0
            for name in route[:-1]:
                at = edges[at].setdefault(name, len(edges))
                if at == len(edges):
                    edges.append({})
                    self._nodes.add()
                if self._nodes[at].HasField("has_checkpoint_values"):
                    self._nodes[at].has_checkpoint_values.value = True  # or restoring skips it
            there = edges[at].get(route[-1], node)
            if there != node and self._holds_tensors(there):
                raise Error(f"the attribute {'/'.join(route)!r} is taken; drop or rename it too")
            edges[at][route[-1]] = node
        for node, children in zip(self._nodes, edges, strict=True):
            del node.children[:]
            for name, child in children.items():
                node.children.add(local_name=name, node_id=child)

    def _holds_tensors(self, start: int) -> bool:
        pending, seen = [start], {start}
        while pending:
            if self._nodes[at := pending.pop()].attributes:
                return True
            pending += (unseen := set(self._edges[at].values()) - seen)
            seen |= unseen
        return False
