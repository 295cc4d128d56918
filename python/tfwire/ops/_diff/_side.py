"""One graph of a comparison, with generated names and annotations normalised away."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from tfwire._tf.tensors import dtypes
from tfwire.graph._model import callees
from tfwire.ops._defaults import Defaults
from tfwire.ops._registry import producer_ops

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue
    from tfwire.tensorflow.core.framework.function_pb2 import FunctionDef
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

__all__ = ["Scope", "Side", "masked", "meaningful"]

# Attrs that record what TensorFlow inferred or where a value came from, and change no result.
_ANNOTATIONS = frozenset(
    {
        "_construction_context",
        "_input_shapes",
        "_output_shapes",
        "_user_specified_name",
        "backward_function_name",
        "debug_name",
        "forward_function_name",
    }
)

# The parts of string attrs that TensorFlow draws at random or from a counter of the process.
_UUID = rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_GENERATED = {
    "_gradient_op_type": re.compile(rb"-\d+$"),
    "api_implements": re.compile(_UUID),
    "metadata": re.compile(rb"^\n.|:\d+$", re.DOTALL),  # a dataset's name, after its length
    "shared_name": re.compile(_UUID + rb"|^(table_)?\d+|_load_\d+(_\d+)?"),
    "token": re.compile(rb"(?<=^pyfunc_)\d+$"),
}
_GENERATED_SCOPE = re.compile(r"(?<=key_value_init)\d+(?=/)")  # in the names of a table's nodes
_SAVER_FOLDER = re.compile(rb"_temp_[0-9a-f]{32}[/\\]part")


def meaningful(attrs: Mapping[str, AttrValue]) -> dict[str, AttrValue]:
    """The attrs that are not annotations."""
    return {name: value for name, value in attrs.items() if name not in _ANNOTATIONS}


def masked(name: str, value: AttrValue) -> bytes | None:
    """An attr's value with its generated parts, such as a UUID, removed; None for other attrs."""
    if name in _GENERATED and value.HasField("s"):
        return _GENERATED[name].sub(b"", value.s)
    if name != "value":
        return None
    strings = value.tensor.string_val
    if len(strings) != 1:
        return None
    # The saver holds the object graph as a constant, and Keras fills that in no fixed order.
    if strings[0].startswith(b"\n") and b"/.ATTRIBUTES/VARIABLE_VALUE" in strings[0]:
        return b"object graph"
    return b"_temp/part" if _SAVER_FOLDER.fullmatch(strings[0]) else None


class Scope:
    """The nodes of the top level or of one function."""

    def __init__(self, nodes: Iterable[NodeDef], function: FunctionDef | None = None) -> None:
        self.nodes: dict[str, NodeDef] = {}
        self._ids: dict[str, int] = {}
        for number, node in enumerate(nodes):
            name = self._renumber(node.name)
            self.nodes[f"{name} #{number}" if name in self.nodes else name] = node
        self.function = function
        # The names of captured arguments are generated, so arguments go by position.
        arguments = () if function is None else function.signature.input_arg
        self._positions = {arg.name: f"argument {n}" for n, arg in enumerate(arguments)}

    def inputs(self, node: NodeDef) -> list[str]:
        """A node's inputs in one spelling: no `:0`, and control inputs as a sorted set."""
        data = []
        controls = set()
        for reference in node.input:
            if reference.startswith("^"):
                controls.add("^" + self._spell(reference[1:]))
            else:
                data.append(self._spell(reference))
        return data + sorted(controls)

    def interface(self) -> dict[str, list[str]]:
        """What the function takes, returns and must run."""
        if self.function is None:
            return {}
        signature, results = self.function.signature, self.function.ret
        return {
            "argument types": [a.type_attr or dtypes.name(a.type) for a in signature.input_arg],
            "result types": [a.type_attr or dtypes.name(a.type) for a in signature.output_arg],
            "results": [self._spell(results.get(a.name) or "") for a in signature.output_arg],
            "control outputs": sorted(map(self._spell, self.function.control_ret.values())),
        }

    def _spell(self, reference: str) -> str:
        if self.function is None:
            return self._renumber(reference.removesuffix(":0"))
        return self._positions.get(reference) or self._renumber(reference)

    def _renumber(self, name: str) -> str:
        """Generated ids count from 0, in the order in which they first appear."""
        return _GENERATED_SCOPE.sub(
            lambda found: str(self._ids.setdefault(found[0], len(self._ids))), name
        )


class Side:
    """A graph with its library and the defaults that its writer left out."""

    def __init__(self, meta: MetaGraphDef | None, graph: GraphDef) -> None:
        self.graph = graph
        self.functions = {function.signature.name: function for function in graph.library.function}
        self._defaults = Defaults(producer_ops(meta))
        self._callees: dict[str, list[str]] = {}
        self._digests: dict[str, bytes] = {}

    def scope(self, name: str) -> Scope:
        return Scope(self.functions[name].node_def, self.functions[name])

    def attrs(self, node: NodeDef) -> dict[str, AttrValue]:
        """A node's attrs with defaults and without annotations."""
        defaults = {} if node.op in self.functions else self._defaults[node.op]
        return meaningful({**defaults, **dict(node.attr.items())})

    def callees(self, name: str) -> list[str]:
        """The library functions that a function names."""
        if name not in self._callees:
            found = callees(self.functions[name].node_def)
            self._callees[name] = [callee for callee in found if callee in self.functions]
        return self._callees[name]

    def digest(self, name: str) -> bytes:
        """A hash of a function and of all that it calls, in which their names play no part."""
        pending = [name]
        entered = set()
        while pending:
            current = pending[-1]
            if current in self._digests:
                pending.pop()
            elif current not in entered:
                entered.add(current)
                pending += (callee for callee in self.callees(current) if callee not in entered)
            else:
                self._digests[current] = self._hash(current)
        return self._digests[name]

    def _hash(self, name: str) -> bytes:
        scope = self.scope(name)
        facts: list[object] = [
            scope.interface(),
            self._facts(meaningful(self.functions[name].attr)),
        ]
        for key, node in sorted(scope.nodes.items()):
            attrs = self._facts(self.attrs(node))
            facts.append((key, self._callee(node.op), scope.inputs(node), node.device, attrs))
        return hashlib.sha256(repr(facts).encode()).digest()

    def _callee(self, name: str) -> object:
        # A function with no digest yet is part of a recursion, and counts as None.
        return self._digests.get(name) if name in self.functions else name

    def _facts(self, attrs: Mapping[str, AttrValue]) -> list[object]:
        facts: list[object] = []
        for name, value in sorted(attrs.items()):
            if functions := [value.func] if value.HasField("func") else value.list.func:
                calls = [(self._callee(f.name), self._facts(meaningful(f.attr))) for f in functions]
                facts.append((name, calls))
            elif (data := masked(name, value)) is not None:
                facts.append((name, data))
            else:
                facts.append((name, hashlib.sha256(value.SerializeToString()).digest()))
        return facts
