"""Cutting a graph down to what some of its outputs need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any

from tfwire._base.errors import Error
from tfwire.graph._model import (
    INIT_COLLECTIONS,
    INIT_SIGNATURE,
    ancestors,
    attr_functions,
    callees,
    colocations,
    instead_of,
    node_of,
    parts,
    tags_of,
)
from tfwire.graph._references import Entry, entries, holders, mention, references, rewrite

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

__all__ = ["prune"]

# What a loader runs or feeds, whichever outputs are asked for later.
_INIT_COLLECTIONS = (*INIT_COLLECTIONS, "table_initializer")


def prune(model: Model, outputs: str | Iterable[str]) -> None:
    """Keep only the nodes and functions that `outputs`, names of nodes or tensors, need.

    A node needs its inputs, its control inputs and the nodes that it is colocated with. A meta
    graph also keeps what loading it needs: init ops, assets and, while a saved variable is in use,
    the saver with all that it restores. Its signatures and collections lose what was removed.
    """
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    if not all(isinstance(name, str) for name in names):
        raise TypeError("outputs must be the names of nodes or tensors, such as ['logits']")
    roots = list(map(node_of, names))
    if not roots:
        raise Error("cannot prune to no outputs; name at least one node")
    graphs = parts(model)
    plans = [(meta, graph, _Plan(meta, graph, roots)) for meta, graph in graphs]
    for meta, graph, plan in plans:
        _retain(graph.node, plan.has_node)
        if meta is not None:
            _prune_signatures(meta, plan.kept)
            _prune_collections(meta, plan)
            if meta.HasField("saver_def") and not _is_whole(meta.saver_def, plan.kept):
                meta.ClearField("saver_def")
        # Python rebuilds a TensorFlow 2 model from its object graph, which may call any function.
        if meta is None or not meta.HasField("object_graph_def"):
            _prune_library(graph)


class _Plan:
    """Works out the nodes to keep, and changes nothing."""

    def __init__(self, meta: MetaGraphDef | None, graph: GraphDef, roots: list[str]) -> None:
        self.nodes = {node.name: node for node in graph.node}
        self.kept: set[str] = set()
        for root in roots:
            if root not in self.nodes:
                tags = tags_of(meta)
                where = f" in the meta graph tagged {', '.join(tags)}" if tags else ""
                raise Error(
                    f"cannot prune to {root!r}: no top-level node{where} has that name"
                    + instead_of(root, graph if meta is None else meta, self.nodes)
                )
        self._keep(roots)
        if meta is not None:
            self._keep_for_loading(meta)
        seen = set()
        for node in graph.node:
            if node.name in seen and node.name in self.kept:
                raise Error(f"cannot prune: more than one node is named {node.name!r}")
            seen.add(node.name)
        for name in sorted(self.kept):
            for source in self._sources(name):
                if source not in self.nodes:
                    raise Error(f"cannot prune: {name!r} needs {source!r}, which does not exist")

    def has_node(self, node: NodeDef) -> bool:
        return node.name in self.kept

    def _sources(self, name: str) -> list[str]:
        if name not in self.nodes:
            return []
        node = self.nodes[name]
        return [*map(node_of, node.input), *colocations(node)]

    def _keep(self, names: Iterable[str]) -> set[str]:
        """Keeps the nodes and all that they need. Returns those that were not kept before."""
        fresh = ancestors(
            (n for n in map(node_of, names) if n in self.nodes and n not in self.kept),
            lambda name: (source for source in self._sources(name) if source not in self.kept),
        )
        self.kept |= fresh
        return fresh

    def _keep_for_loading(self, meta: MetaGraphDef) -> None:
        if INIT_SIGNATURE in meta.signature_def:
            self._keep(info.name for info in meta.signature_def[INIT_SIGNATURE].outputs.values())
        for key in _INIT_COLLECTIONS:
            if key in meta.collection_def:
                self._keep(meta.collection_def[key].node_list.value)
        waiting = []
        for holder in holders(meta):
            if holder.message is None:
                continue
            if holder.kind == "object" or holder.is_asset:
                self._keep(references(holder.message))
            else:
                waiting.append(holder.message)
        self._keep_for_anchored(dict(enumerate(waiting)))

    def _keep_for_anchored(self, waiting: dict[int, Any]) -> None:
        """Keeps the nodes required by each collection entry that survives the pruning.

        An entry survives if one of its anchors is kept: a VariableDef's anchor is its variable, and
        it requires its initializer. A saver's anchors are the non-constant ancestors of its restore
        op.
        """
        anchored, savers = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for number, message in waiting.items():
            for name in _anchors(message):
                anchored[name].append(number)
            if message.DESCRIPTOR.name == "SaverDef":
                savers[node_of(message.restore_op_name)].append(number)
        consumers = defaultdict[str, list[str]](list)
        for name in ancestors(savers, self._sources):
            for source in self._sources(name):
                consumers[source].append(name)
        # Each entry is popped when it is used, so no node or message is visited twice.
        pending = list(self.kept)
        while pending:
            ready = anchored.pop(name := pending.pop(), [])
            if savers and name in self.nodes and self.nodes[name].op != "Const":
                for reached in ancestors([name], lambda node: consumers.pop(node, ())):
                    ready += savers.pop(reached, ())
            for number in ready:
                if (message := waiting.pop(number, None)) is not None:
                    # Without its enqueue ops, whatever reads a queue would wait for ever.
                    is_queue = message.DESCRIPTOR.name == "QueueRunnerDef"
                    pending += self._keep(references(message, listed=is_queue))


def _anchors(message: Any) -> set[str]:
    match message.DESCRIPTOR.name:
        case "VariableDef":
            return {node_of(message.variable_name)}
        case "QueueRunnerDef":
            return {node_of(message.queue_name)}
        case "CondContextDef" | "WhileContextDef":
            values = message.values_def
            return set(map(node_of, set(values.values) - set(values.external_values)))
        case "TensorInfo":
            return set(map(node_of, references(message)))
    return set()


def _is_whole(message: Any, kept: set[str]) -> bool:
    return all(node_of(name) in kept for name in references(message, listed=False))


def _retain(items: Any, wanted: Callable[[Any], bool]) -> None:
    """Delete from a list of messages in linear time, keeping the others as they are."""
    count = sum(map(wanted, items))
    if count < len(items):
        items.sort(key=lambda item: not wanted(item))
        del items[count:]


def _prune_signatures(meta: MetaGraphDef, kept: set[str]) -> None:
    gone = set()
    for key, signature in meta.signature_def.items():
        had_outputs = bool(signature.outputs)
        for tensors in signature.inputs, signature.outputs:
            for name in [name for name, info in tensors.items() if not _is_whole(info, kept)]:
                del tensors[name]
        for name in [name for name in signature.defaults if name not in signature.inputs]:
            del signature.defaults[name]
        if had_outputs and not signature.outputs:
            gone.add(key)
    for key in gone:
        del meta.signature_def[key]
    for saved in meta.object_graph_def.nodes:
        if saved.user_object.identifier == "signature_map":
            _retain(saved.children, lambda child: child.local_name not in gone)


def _prune_collections(meta: MetaGraphDef, plan: _Plan) -> None:
    removed = plan.nodes.keys() - plan.kept

    def change(name: str) -> str | None:
        return name if node_of(name) in plan.kept else None

    def stays(entry: Entry) -> bool:
        if entry.message is None:
            return mention(entry.data, removed) is None
        if not _is_whole(entry.message, plan.kept):
            return False
        rewrite(entry.message, change)
        entry.store()
        return True

    for key, collection in list(meta.collection_def.items()):
        kind = collection.WhichOneof("kind")
        if kind is None or not (values := getattr(collection, kind).value):
            continue
        if kind == "node_list":
            rewrite(collection.node_list, change)
        elif not all(verdicts := [stays(entry) for entry in entries(key, collection)]):
            staying = list(compress(values, verdicts))
            del values[:]
            values.extend(staying)
        if not values:
            del meta.collection_def[key]


def _prune_library(graph: GraphDef) -> None:
    library = graph.library
    if not library.function:
        return
    needs = defaultdict[str, set[str]](set)
    for function in library.function:
        name = function.signature.name
        needs[name].update(callees(function.node_def))
        for key, value in function.attr.items():
            needs[name].update(attr_functions(value))
            text = value.s.decode(errors="replace")
            if key in ("forward_function_name", "backward_function_name"):
                needs[name].add(text)
            elif key == "api_implements":  # the runtime may swap in any function of the group
                needs[name].add(f"implements {text}")
                needs[f"implements {text}"].add(name)
    for gradient in library.gradient:
        needs[gradient.function_name].add(gradient.gradient_func)
    roots = [*callees(graph.node), *(item.gradient_func for item in library.registered_gradients)]
    used = ancestors(roots, needs.__getitem__)
    _retain(library.function, lambda function: function.signature.name in used)
    _retain(library.gradient, lambda gradient: gradient.function_name in used)
