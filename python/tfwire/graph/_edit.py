"""Renaming nodes and clearing devices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import Error
from tfwire.graph._model import (
    COLOCATION,
    NAME_RULE,
    NODE_NAME,
    instead_of,
    node_of,
    parts,
)
from tfwire.graph._read import walk
from tfwire.graph._references import Holder, holders, mention, rewrite

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef

__all__ = ["clear_devices", "rename"]


def rename(model: Model, names: Mapping[str, str]) -> None:
    """Rename top-level nodes, given a mapping from old name to new.

    All the names change at once, so two can be swapped. In a SavedModel, a node is renamed in each
    meta graph that has it.
    """
    if not isinstance(names, Mapping) or not all(isinstance(new, str) for new in names.values()):
        raise TypeError("names must map old names to new ones, such as {'Placeholder': 'image'}")
    plans = []
    known: set[str] = set()
    for meta, graph in parts(model):
        present = Counter(node.name for node in graph.node)
        known.update(present)
        changes = {old: names[old] for old in present if old in names and names[old] != old}
        held = list(holders(meta)) if meta is not None else []
        _require_possible(changes, present, held)
        if changes:
            plans.append((graph, held, changes))
    for old in names:
        if old not in known:
            advice = instead_of(old, model, known)
            raise Error(f"cannot rename {old!r}: no top-level node has that name{advice}")
    for plan in plans:
        _apply(*plan)


def clear_devices(model: Model) -> None:
    """Remove every device placement, so that the model loads on any machine. Colocations stay."""
    for _, node in walk(model):
        if node.device:
            node.device = ""
    for meta, _ in parts(model):
        objects = meta.object_graph_def.nodes if meta is not None else ()
        for saved in objects:
            variable = saved.variable
            components = variable.experimental_distributed_variable_components
            places: list[Any] = [saved.resource, variable, *components]
            for placed in places:
                if placed.device:
                    placed.device = ""


def _require_possible(changes: dict[str, str], present: Counter[str], held: list[Holder]) -> None:
    taken = present.keys() - changes.keys()
    for old, new in changes.items():
        refusal = f"cannot rename {old!r} to {new!r}"
        if present[old] > 1:
            raise Error(f"{refusal}: {present[old]} nodes are named {old!r}")
        if not NODE_NAME.fullmatch(new):
            raise Error(f"{refusal}: {NAME_RULE}")
        if new in taken:
            raise Error(f"{refusal}: another node would have that name too")
        taken.add(new)
    for holder in held:
        if (
            holder.entry
            and holder.message is None
            and (name := mention(holder.entry.data, changes))
        ):
            raise Error(
                f"cannot rename {name!r}: {holder.label} names it in a format that tfwire cannot "
                "update; delete that collection from collection_def first"
            )


def _apply(graph: GraphDef, held: list[Holder], changes: dict[str, str]) -> None:
    def change(reference: str) -> str:
        old = node_of(reference)
        return reference.replace(old, changes[old], 1) if old in changes else reference

    locations = {
        COLOCATION + old.encode(): COLOCATION + new.encode() for old, new in changes.items()
    }
    # Assign only what changes: an untouched node is serialized by copying its original bytes.
    for node in graph.node:
        if node.name in changes:
            node.name = changes[node.name]
        for position, reference in enumerate(node.input):
            if node_of(reference) in changes:
                node.input[position] = change(reference)
        if "_class" in node.attr:
            groups = node.attr["_class"].list.s
            for position, group in enumerate(groups):
                if group in locations:
                    groups[position] = locations[group]
    for holder in held:
        if holder.message is not None:
            rewrite(holder.message, change)
            if holder.entry:
                holder.entry.store()
    _move_traces(graph, changes)


def _move_traces(graph: GraphDef, changes: dict[str, str]) -> None:
    """Stack traces are keyed `node@function`, or by the node alone at the top level."""
    keys = {old + end: new + end for old, new in changes.items() for end in ("", "@")}
    tables: list[Any] = [graph.debug_info.name_to_trace_id, graph.debug_info.traces]
    for table in tables:
        moved = {keys[key]: table.pop(key) for key in list(table) if key in keys}
        for key, trace in moved.items():
            if isinstance(trace, int):
                table[key] = trace
            else:
                table[key].CopyFrom(trace)
