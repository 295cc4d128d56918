"""Checks of the nodes of a graph or of one function, and of the edges between them."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from tfwire._base.wording import count
from tfwire._tf.tensors import dtypes
from tfwire.graph import walk
from tfwire.graph._model import (
    NAME_RULE,
    NODE_NAME,
    attr_functions,
    colocations,
    node_of,
    output_index,
)
from tfwire.ops._attrs import AttrRule, describe, same
from tfwire.ops._calls import CALLS, call_problems
from tfwire.ops._defaults import Defaults
from tfwire.ops._nodes import Arg, Args, OpRule, among, control_problems, count_problem
from tfwire.ops._registry import by_name, producer_ops
from tfwire.ops._release import TENSORFLOW_VERSION
from tfwire.ops._results import WARNING, Finding
from tfwire.ops._values import (
    NotedShapes,
    constant_fault,
    importer_reads,
    runtime_reads,
    shape_fault,
)

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.framework.op_def_pb2 import OpDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

__all__ = ["Body", "Runtime", "Unresolved"]

# The one kind of edge that may close a cycle, in a TensorFlow 1 while loop.
_BACK_EDGE_SOURCES = ("NextIteration", "RefNextIteration")
_BACK_EDGE_TARGETS = ("Merge", "RefMerge", "_XlaMerge")

_CALLBACKS = ("EagerPyFunc", "PyFunc", "PyFuncStateless")


class Unresolved(Exception):
    """A reference names no tensor. The text continues "input 'x' ...", as in "names no node"."""


class Runtime:
    """The ops and functions that the nodes of one graph can use."""

    def __init__(
        self, meta: MetaGraphDef | None, graph: GraphDef, ops: Mapping[str, OpDef]
    ) -> None:
        from tfwire.tensorflow.core.framework.op_def_pb2 import OpDef

        self.ops = ops
        self._graph = graph
        # Of two functions with one name, the first counts.
        signatures = [function.signature for function in graph.library.function]
        self.functions = {one.name: OpRule(one) for one in reversed(signatures)}
        self.producer_defaults = Defaults(producer_ops(meta))
        self.noted_shapes = NotedShapes(graph.versions.producer)
        # Python rebuilds a model's objects by importing each function as a graph.
        self.imports_functions = meta is not None and bool(meta.object_graph_def.nodes)
        self.producer_version = graph.versions.producer
        self.is_built_in = ops is by_name(None)
        self.colocation_rule = AttrRule(OpDef.AttrDef(type="list(string)"))
        self._rules = dict(self.functions)

    @functools.cached_property
    def passed_attrs(self) -> set[str]:
        """The names of the attrs that any node gives to a function."""
        values = (value for _, node in walk(self._graph) for value in node.attr.values())
        return {
            name for v in values for function in (v.func, *v.list.func) for name in function.attr
        }

    def rule(self, op: str) -> OpRule | None:
        if op not in self._rules and op in self.ops:
            self._rules[op] = OpRule(self.ops[op])
        return self._rules.get(op)


class Body:
    """The top level of a graph. Making one checks it, and fills `findings`."""

    function = ""
    in_function = False

    def __init__(self, nodes: Iterable[NodeDef], runtime: Runtime) -> None:
        self.findings: list[Finding] = []
        self.nodes: dict[str, NodeDef] = {}
        self._runtime = runtime
        self._imported = runtime.imports_functions or not self.in_function
        self._outputs: dict[str, Args | None] = {}
        self._sources: dict[str, list[str]] = {}
        listed = list(nodes)
        wanted = [self._check_node(node) for node in listed]
        for node, args in zip(listed, wanted, strict=True):
            self._check_edges(node, args)
        if len(self.nodes) < len(listed):
            for name, uses in Counter(node.name for node in listed).items():
                if uses > 1:
                    self._report("duplicate-name", f"{uses} nodes have this name", self.nodes[name])
        else:
            for cycle in self._cycles():
                path = " -> ".join([*cycle[:8], *["..."] * (len(cycle) > 8), cycle[0]])
                self._report("cycle", f"the node depends on itself: {path}", self.nodes[cycle[0]])

    def resolve(self, reference: str) -> Arg | None:
        """The tensors that a data reference names, or None if the node's outputs are unknown."""
        name, index = reference.partition(":")[0], output_index(reference)
        if name not in self._outputs or index is None:
            raise Unresolved("names no node")
        args = self._outputs[name]
        if args is None:
            return None
        if index >= args.total:
            raise Unresolved(f"names no tensor: {name!r} has {count(args.total, 'output')}")
        return args.at(index)

    def _binds(self, placeholder: str) -> bool:
        return False

    def _is_name(self, name: str) -> bool:
        return NODE_NAME.fullmatch(name) is not None

    def _has(self, name: str) -> bool:
        return name in self.nodes

    def _report(self, kind: str, message: str, node: NodeDef, attr: str = "") -> None:
        self.findings.append(Finding(kind, message, node.name, self.function, node.op, attr))

    def _check_node(self, node: NodeDef) -> Args | None:
        """Checks what needs no other node, and returns the inputs that this one should have."""
        name, runtime = node.name, self._runtime
        self.nodes[name] = node
        if not self._is_name(name):
            self._report("bad-name", NAME_RULE, node)
        if node.device:
            self._check_device(node)
        rule = runtime.rule(node.op)
        if rule is None:
            self._outputs[name] = None
            self._report_unknown_op(node)
            return None
        if rule.deprecation is not None and runtime.producer_version >= rule.deprecation.version:
            message = (
                f"{node.op} was removed in GraphDef version {rule.deprecation.version}, and this "
                f"graph has version {runtime.producer_version}. {rule.deprecation.explanation}"
            )
            self._report("removed-op", message.strip(), node)
        values, problems = rule.read(node.attr, self._binds)
        for kind, attr, message in problems:
            if kind == "unknown-attr":
                kind, message = self._judge_unknown_attr(node, attr, message)
            self._report(kind, message, node, attr)
        inputs, outputs = rule.arguments(node.attr, values)
        if not problems or all(kind == "unknown-attr" for kind, _, _ in problems):
            for attr, fault in self._value_faults(node, rule, values, outputs):
                self._report("bad-attr", f"attr {attr!r} of {node.op} {fault}", node, attr)
        if rule.calls:
            self._check_calls(node, rule, values)
        elif rule.name in _CALLBACKS:
            message = f"{node.op} calls Python code that only the process which made the model has"
            self._report(WARNING, message, node)
        # With two nodes of one name, nothing says which one a reference means.
        self._outputs[name] = None if name in self._outputs else outputs
        return inputs

    def _check_device(self, node: NodeDef) -> None:
        device = node.device
        if not (runtime_reads if self.in_function else importer_reads)(device):
            message = f"{device!r} is no device name; one reads like '/job:worker/device:GPU:0'"
            self._report("bad-device", message, node)
        elif not runtime_reads(device):
            message = f"only TensorFlow's Python loaders can read the device name {device!r}"
            self._report(WARNING, message, node)

    def _value_faults(
        self, node: NodeDef, rule: OpRule, values: Mapping[str, AttrValue], outputs: Args | None
    ) -> Iterator[tuple[str, str]]:
        """(attr, reason) for each attr of the right type but a bad value, such as a size of -2."""
        op = rule.name
        if op == "Const" and (fault := constant_fault(values)):
            yield "value", fault
            return
        for attr in among(rule.shapes, node.attr):
            if (value := values.get(attr)) is not None:
                shapes = [value.shape] if value.HasField("shape") else value.list.shape
                if fault := next(filter(None, map(shape_fault, shapes)), None):
                    yield attr, f"has a shape {fault}"
                    return
        if not self._imported or outputs is None:
            return
        if op in CALLS and "output_shapes" in values:
            listed = len(values["output_shapes"].list.shape)
            if listed not in (0, outputs.total):
                wanted = count(outputs.total, "output")
                yield "output_shapes", f"has {count(listed, 'shape')} for {wanted}"
        if "_output_shapes" in node.attr:
            noted = node.attr["_output_shapes"]
            if fault := self._runtime.noted_shapes.fault(op, values, noted, outputs.total):
                yield "_output_shapes", fault

    def _check_calls(self, node: NodeDef, rule: OpRule, values: Mapping[str, AttrValue]) -> None:
        runtime = self._runtime
        for attr in among(rule.calls, node.attr):
            for callee in attr_functions(values[attr]) if attr in values else ():
                if callee not in runtime.functions and callee not in runtime.ops:
                    message = f"the function {callee!r} is not in the graph's library"
                    self._report("unknown-function", message, node, attr)
        if node.op in CALLS:
            for kind, attr, message in call_problems(node.op, values, runtime.functions):
                self._report(kind, message, node, attr)

    def _report_unknown_op(self, node: NodeDef) -> None:
        release = f"TensorFlow {TENSORFLOW_VERSION}"
        if node.op in by_name(None):
            message = f"the runtime has no op {node.op!r}, which {release} has"
        else:
            lacking = release if self._runtime.is_built_in else f"the runtime, like {release},"
            message = f"{lacking} has no op {node.op!r}; if it is a custom op, load its library"
        self._report("unknown-op", message, node)

    def _judge_unknown_attr(self, node: NodeDef, attr: str, message: str) -> tuple[str, str]:
        default = self._runtime.producer_defaults[node.op].get(attr)
        if default is None:
            return "unknown-attr", f"{message}, and with no known default it cannot be stripped"
        if same(node.attr[attr], default):
            return "strippable-attr", f"{message}; it has its default value, so it can be stripped"
        return "unknown-attr", (
            f"{message}; it differs from its default, {describe(default)}, so it cannot be stripped"
        )

    def _check_edges(self, node: NodeDef, wanted: Args | None) -> None:
        references = list(node.input)
        self._sources[node.name] = [node_of(reference) for reference in references]
        given: list[tuple[str, Arg | None]] = []
        for reference in references:
            if not reference.startswith("^"):
                try:
                    given.append((reference, self.resolve(reference)))
                except Unresolved as reason:
                    given.append((reference, None))
                    self._report("dangling-input", f"input {reference!r} {reason}", node)
            elif not self._has(node_of(reference)):
                self._report("dangling-input", f"control input {reference!r} names no node", node)
        if len(given) < len(references):
            for message in control_problems(references):
                self._report("bad-input", message, node)
        if wanted is not None:
            self._check_types(node, wanted, given)
        # In a function, a colocation may name a node of the caller, and TensorFlow ignores it.
        if not self.in_function and "_class" in node.attr:
            self._check_colocations(node)

    def _check_colocations(self, node: NodeDef) -> None:
        if misfit := self._runtime.colocation_rule.misfit(node.attr["_class"]):
            self._report("bad-attr", f"attr '_class' {misfit}", node, "_class")
        for target in colocations(node):
            if target not in self.nodes:
                message = f"it is colocated with {target!r}, which does not exist"
                self._report("dangling-colocation", message, node, "_class")

    def _check_types(
        self, node: NodeDef, wanted: Args, given: list[tuple[str, Arg | None]]
    ) -> None:
        total = sum(1 if arg is None else arg.length for _, arg in given)
        if problem := count_problem(node.op, wanted, total):
            # In a function, one reference that could not be resolved may stand for a whole list.
            if not (self.in_function and any(a is None and r.count(":") < 2 for r, a in given)):
                self._report("bad-input", problem, node)
        elif total == len(given):
            for (reference, source), (name, dtype) in zip(given, wanted.tensors(), strict=True):
                found = source.dtypes[0] if source is not None and source.length == 1 else 0
                if found and dtype and found != dtype and dtypes.base(found) != dtype:
                    message = (
                        f"input {name!r} of {node.op} must be {dtypes.name(dtype)}, "
                        f"but {reference!r} is {dtypes.name(found)}"
                    )
                    self._report("input-type", message, node)

    def _cycles(self) -> Iterator[list[str]]:
        """Disjoint cycles, each in the order that data flows, by one depth-first search."""
        done: set[str] = set()
        for start, sources in self._sources.items():
            if start in done or done.issuperset(sources):  # always, in a sorted graph
                done.add(start)
                continue
            path, depths, pending = [start], {start: 0}, [self._forward_sources(start)]
            while path:
                source = next(pending[-1], None)
                if source is None:
                    pending.pop()
                    done.add(path.pop())
                elif source in done:
                    continue
                elif source in depths:
                    depth = depths[source]
                    yield [source, *path[:depth:-1]]
                    done.update(path[depth:])
                    del path[depth:], pending[depth:]
                else:
                    depths[source] = len(path)
                    path.append(source)
                    pending.append(self._forward_sources(source))

    def _forward_sources(self, name: str) -> Iterator[str]:
        merges = self.nodes[name].op in _BACK_EDGE_TARGETS
        for source in self._sources[name]:
            if source in self.nodes and not (
                merges and self.nodes[source].op in _BACK_EDGE_SOURCES
            ):
                yield source
