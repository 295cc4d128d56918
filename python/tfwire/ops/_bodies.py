"""Checks of the nodes of a graph or of one function, and of the edges between them."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import tfwire
from tfwire._errors import DecodeError
from tfwire._tensors import dtypes
from tfwire._tensors.shapes import known_shape
from tfwire._wording import count
from tfwire.graph._model import (
    NAME_RULE,
    NODE_NAME,
    attr_functions,
    colocations,
    node_of,
    output_index,
)
from tfwire.ops._attrs import AttrRule, describe, describe_tensor, same
from tfwire.ops._defaults import Defaults
from tfwire.ops._nodes import Arg, OpRule, control_problems, count_problem
from tfwire.ops._registry import by_name
from tfwire.ops._release import TENSORFLOW_VERSION
from tfwire.ops._results import Finding

if TYPE_CHECKING:
    from tfwire import AttrValue, GraphDef, NodeDef, OpDef
    from tfwire.tensorflow.core.framework.function_pb2 import FunctionDef

__all__ = ["Body", "FunctionBody", "Runtime", "Unresolved"]

# The one kind of edge that may close a cycle, in a TensorFlow 1 while loop.
_BACK_EDGE_SOURCES = ("NextIteration", "RefNextIteration")
_BACK_EDGE_TARGETS = ("Merge", "RefMerge", "_XlaMerge")


class Unresolved(Exception):
    """A reference names no tensor. The text says why, and reads on from the reference."""


class Runtime:
    """The ops and functions that the nodes of one graph can use."""

    def __init__(
        self, graph: GraphDef, ops: Mapping[str, OpDef], producer: Mapping[str, OpDef]
    ) -> None:
        functions = {f.signature.name: f.signature for f in graph.library.function}
        self.ops = ops
        self.known = {**ops, **functions}
        self.producer_defaults = Defaults(producer)
        self.producer_version = graph.versions.producer
        self.is_built_in = ops is by_name(None)
        self.colocation_rule = AttrRule(tfwire.OpDef.AttrDef(type="list(string)"))
        self._rules: dict[str, OpRule] = {}

    def rule(self, op: str) -> OpRule | None:
        if op not in self._rules and op in self.known:
            self._rules[op] = OpRule(self.known[op])
        return self._rules.get(op)


class Body:
    """The top level of a graph. Making one checks it, and fills `findings`."""

    function = ""

    def __init__(self, nodes: Iterable[NodeDef], runtime: Runtime) -> None:
        self.findings: list[Finding] = []
        self.nodes: dict[str, NodeDef] = {}
        self._runtime = runtime
        self._outputs: dict[str, list[Arg] | None] = {}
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
        """The tensors that a data reference names, or None if their op does not tell."""
        name, index = reference.partition(":")[0], output_index(reference)
        if name not in self._outputs or index is None:
            raise Unresolved("names no node")
        args = self._outputs[name]
        if args is None:
            return None
        for arg in args:
            if index < arg.length:
                return arg if arg.length == 1 else Arg(arg.name, 1, [arg.dtype(index)])
            index -= arg.length
        outputs = count(sum(arg.length for arg in args), "output")
        raise Unresolved(f"names no tensor: {name!r} has {outputs}")

    def _has(self, name: str) -> bool:
        return name in self.nodes

    def _report(self, kind: str, message: str, node: NodeDef, attr: str = "") -> None:
        self.findings.append(Finding(kind, message, node.name, self.function, node.op, attr))

    def _check_node(self, node: NodeDef) -> list[Arg] | None:
        """Checks what needs no other node, and returns the inputs that this one should have."""
        name, runtime = node.name, self._runtime
        self.nodes[name] = node
        if not self.function and not NODE_NAME.fullmatch(name):
            self._report("bad-name", NAME_RULE, node)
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
        values, problems = rule.read(node, in_function=bool(self.function))
        for kind, attr, message in problems:
            if kind == "unknown-attr":
                kind, message = self._judge_unknown_attr(node, attr, message)
            self._report(kind, message, node, attr)
        if node.op == "Const" and not problems and (fault := _constant_fault(values)):
            self._report("bad-attr", f"attr 'value' of Const {fault}", node, "value")
        for attr in rule.calls:
            for callee in attr_functions(values[attr]) if attr in values else ():
                if callee not in runtime.known:
                    message = f"the function {callee!r} is not in the graph's library"
                    self._report("unknown-function", message, node, attr)
        # With two nodes of one name, nothing says which one a reference means.
        self._outputs[name] = None if name in self._outputs else rule.outputs(values)
        return rule.inputs(values)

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

    def _check_edges(self, node: NodeDef, wanted: list[Arg] | None) -> None:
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
        # TensorFlow leaves colocations with the caller's nodes in functions, and ignores them.
        if not self.function and "_class" in node.attr:
            self._check_colocations(node)

    def _check_colocations(self, node: NodeDef) -> None:
        if misfit := self._runtime.colocation_rule.misfit(node.attr["_class"]):
            self._report("bad-attr", f"attr '_class' {misfit}", node, "_class")
        for target in colocations(node):
            if target not in self.nodes:
                message = f"it is colocated with {target!r}, which does not exist"
                self._report("dangling-colocation", message, node, "_class")

    def _check_types(
        self, node: NodeDef, wanted: list[Arg], given: list[tuple[str, Arg | None]]
    ) -> None:
        total = sum(1 if arg is None else arg.length for _, arg in given)
        if problem := count_problem(node.op, wanted, total):
            # In a function, one reference that could not be resolved may stand for a whole list.
            if not (self.function and any(a is None and r.count(":") < 2 for r, a in given)):
                self._report("bad-input", problem, node)
        elif total == len(given):
            expected = ((arg.name, arg.dtype(n)) for arg in wanted for n in range(arg.length))
            for (reference, source), (name, dtype) in zip(given, expected, strict=True):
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
            if start in done or done.issuperset(sources):  # true of all, if the nodes are in order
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


def _constant_fault(values: Mapping[str, AttrValue]) -> str | None:
    """Why a constant's tensor cannot be made, as a phrase to follow the attr's name."""
    if not values.keys() >= {"dtype", "value"}:
        return None
    # A copy, because a message keeps the bytes that are read from it.
    tensor, dtype = copy.copy(values["value"].tensor), values["dtype"].type
    if tensor.dtype != dtype:
        return f"is {describe_tensor(tensor)} but must be {dtypes.name(dtype)}, as attr 'dtype' is"
    try:
        needed = math.prod(known_shape(tensor.tensor_shape)) * dtypes.width(dtype)
    except DecodeError as error:
        return f"is no tensor: {error}"
    if needed and (size := len(tensor.tensor_content)) not in (0, needed):
        return (
            f"has {size} bytes of tensor_content but, as {describe_tensor(tensor)}, needs {needed}"
        )
    return None


class FunctionBody(Body):
    """A library function, whose references read `argument` or `node:output:index`."""

    def __init__(self, function: FunctionDef, runtime: Runtime) -> None:
        signature = function.signature
        self.function = signature.name
        self._arguments = {
            arg.name: None if arg.number_attr or arg.type_list_attr else Arg("", 1, [arg.type])
            for arg in signature.input_arg
        }
        super().__init__(function.node_def, runtime)
        for output in signature.output_arg:
            if output.name not in function.ret:
                self._report_result(f"output {output.name!r} has no value")
                continue
            try:
                self.resolve(function.ret[output.name])
            except Unresolved as reason:
                reference = function.ret[output.name]
                self._report_result(f"output {output.name!r} is {reference!r}, which {reason}")
        for key, name in sorted(function.control_ret.items()):
            if name not in self.nodes:
                self._report_result(f"control output {key!r} is {name!r}, which names no node")

    def resolve(self, reference: str) -> Arg | None:
        name, _, rest = reference.partition(":")
        if name in self._arguments:
            argument = self._arguments[name]
            if reference == name or rest == "0" or (argument is None and rest.isdigit()):
                return argument
            if name not in self._outputs:
                raise Unresolved(f"names no tensor: the argument is {name!r}")
        if name not in self._outputs:
            raise Unresolved("names no node or argument")
        args = self._outputs[name]
        if args is None:
            return None
        output, index = rest.partition(":")[0], output_index(rest)
        for arg in args:
            if arg.name == output and ":" not in rest:
                return arg
            if arg.name == output and index is not None and index < arg.length:
                return Arg(output, 1, [arg.dtype(index)])
        forms = ", ".join(f"{name}:{arg.name}:0" for arg in args if arg.length) or "no outputs"
        raise Unresolved(f"names no tensor: the node has {forms}")

    def _has(self, name: str) -> bool:
        return name in self.nodes or name in self._arguments

    def _report_result(self, message: str) -> None:
        self.findings.append(Finding("dangling-input", message, function=self.function))
