"""One node against the definition of its op."""

from __future__ import annotations

import functools
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from tfwire._base.wording import count
from tfwire._tf.tensors.dtypes import REFERENCE
from tfwire.ops._attrs import AttrRule
from tfwire.ops._registry import by_name, require

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.framework.op_def_pb2 import OpDef

__all__ = ["Arg", "Args", "OpRule", "among", "control_problems", "count_problem", "validate_node"]

# For an op with up to this many attrs, looping over them all for each node is quickest. For a
# larger op, loop over only the attrs that the node sets, so that time stays linear.
_FEW = 64


class Arg(NamedTuple):
    """An input or output of one node: `length` tensors, which may be too many to list."""

    name: str
    length: int
    dtypes: Sequence[int]
    """One for each tensor, or one for them all. 0 is a type that is not known."""

    def dtype(self, index: int) -> int:
        return self.dtypes[index if len(self.dtypes) > 1 else 0]

    def one(self, index: int) -> Arg:
        return self if self.length == 1 else Arg(self.name, 1, [self.dtype(index)])


class Args:
    """All the inputs, or all the outputs, of a node."""

    def __init__(self, args: list[Arg]) -> None:
        self._args = args
        self._starts = [0, *accumulate(arg.length for arg in args)]
        self.total = self._starts[-1]

    @functools.cached_property
    def named(self) -> dict[str, Arg]:
        return {arg.name: arg for arg in self._args}

    def at(self, index: int) -> Arg:
        """One tensor, by its position, which is below `total`."""
        number = bisect_right(self._starts, index) - 1
        return self._args[number].one(index - self._starts[number])

    def tensors(self) -> Iterator[tuple[str, int]]:
        """The name and dtype of each tensor."""
        return ((arg.name, arg.dtype(n)) for arg in self._args for n in range(arg.length))


class _Template(NamedTuple):
    name: str
    type: int
    type_attr: str
    number_attr: str
    type_list_attr: str
    is_ref: bool


class OpRule:
    """An op's definition, read once so that many nodes can be tried against it."""

    def __init__(self, op: OpDef) -> None:
        self.name = op.name
        self.attrs = {attr.name: AttrRule(attr) for attr in op.attr}
        self.deprecation = op.deprecation if op.HasField("deprecation") else None
        self.calls = {name: None for name, rule in self.attrs.items() if rule.member == "func"}
        self.shapes = {name: None for name, rule in self.attrs.items() if rule.member == "shape"}
        self._defaults = {n: r.default for n, r in self.attrs.items() if r.default is not None}
        self._required = [name for name in self.attrs if name not in self._defaults]
        self._positions = {name: position for position, name in enumerate(self.attrs)}
        self._templates = _templates(op.input_arg), _templates(op.output_arg)
        self._typing = {
            name: None
            for side in self._templates
            for arg in side
            for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)
            if name
        }
        self._expanded: dict[object, tuple[Args | None, Args | None]] = {}

    def read(
        self, attrs: Mapping[str, AttrValue], binds: Callable[[str], bool] = bool
    ) -> tuple[Mapping[str, AttrValue], list[tuple[str, str, str]]]:
        """A node's valid attrs with defaults added, and (kind, attr, message) for the others.

        `binds` tells whether a placeholder of some name will be given a value.
        """
        values = {}
        problems = []
        spoilt = []
        for name, value in attrs.items():
            if (rule := self.attrs.get(name)) is None:
                if not name.startswith("_"):
                    problems.append(("unknown-attr", name, f"{self.name} has no attr {name!r}"))
            elif (misfit := rule.misfit(value)) is None:
                values[name] = value
            elif rule.default is None or value.WhichOneof("value"):
                spoilt.append(name)
                if not (value.HasField("placeholder") and binds(value.placeholder)):
                    problems.append(("bad-attr", name, f"attr {name!r} of {self.name} {misfit}"))
        for name in self._required:
            if name not in values and name not in attrs:
                problems.append(("missing-attr", name, f"{self.name} needs the attr {name!r}"))
        if problems:
            problems.sort(key=lambda one: (self._positions.get(one[1], len(self.attrs)), one[1]))
        if not spoilt and len(self._defaults) > _FEW:
            return ChainMap(values, self._defaults), problems
        values = self._defaults | values
        for name in spoilt:
            values.pop(name, None)
        return values, problems

    def arguments(
        self, attrs: Mapping[str, AttrValue], values: Mapping[str, AttrValue]
    ) -> tuple[Args | None, Args | None]:
        """A node's inputs and outputs. Either is None if a length attr, like `N`, is missing."""
        names = among(self._typing, attrs)
        key = tuple([(n, n in values and values[n].SerializeToString()) for n in names])
        if key not in self._expanded:
            inputs, outputs = self._templates
            self._expanded[key] = _expand(inputs, values), _expand(outputs, values)
        return self._expanded[key]


def validate_node(node: NodeDef, op: OpDef | None = None) -> list[str]:
    """Every way in which a node departs from its op's definition; none if it is valid.

    `op` defaults to the built-in definition. An attr that has a default may be left out, and one
    may be a placeholder, as in the body of a function.
    """
    require(node, "NodeDef")
    if op is None:
        op = by_name(None).get(node.op)
        if op is None:
            return [f"the op {node.op!r} is not in the built-in registry"]
    require(op, "OpDef")
    if node.op != op.name:
        return [f"the node's op is {node.op!r}, not {op.name!r}"]
    rule = OpRule(op)
    values, problems = rule.read(node.attr)
    found = [*(message for _, _, message in problems), *control_problems(node.input)]
    given = sum(not reference.startswith("^") for reference in node.input)
    args, _ = rule.arguments(node.attr, values)
    if args is not None and (wrong := count_problem(op.name, args, given)):
        found.append(wrong)
    return found


def among(names: Collection[str], attrs: Iterable[str]) -> Iterable[str]:
    """The attr `names` to check on a node: all, or past `_FEW` only those in its `attrs`."""
    return names if len(names) <= _FEW else sorted(name for name in attrs if name in names)


def control_problems(references: Iterable[str]) -> Iterator[str]:
    """What is wrong with the form or the place of a node's control inputs."""
    after_control = False
    for reference in references:
        if reference.startswith("^"):
            after_control = True
            if ":" in reference:
                yield f"control input {reference!r} must name a node, not one of its outputs"
        elif after_control:
            yield f"input {reference!r} must come before the control inputs"


def count_problem(op: str, args: Args, given: int) -> str | None:
    """What is wrong with the number of a node's data inputs."""
    if given == args.total:
        return None
    return f"{op} takes {count(args.total, 'input')} but is given {given}"


def _templates(args: Iterable[OpDef.ArgDef]) -> list[_Template]:
    return [_Template(*(getattr(arg, field) for field in _Template._fields)) for arg in args]


def _expand(templates: list[_Template], values: Mapping[str, AttrValue]) -> Args | None:
    args = []
    for name, dtype, type_attr, number_attr, type_list_attr, is_ref in templates:
        length = 1
        if type_list_attr:
            if type_list_attr not in values:
                return None
            dtypes = list(values[type_list_attr].list.type)
            length = len(dtypes)
        else:
            dtypes = [values[type_attr].type if type_attr in values else dtype]
        if number_attr:
            if number_attr not in values:
                return None
            length = max(values[number_attr].i, 0)
            dtypes = dtypes[:1] or [0]
        if is_ref:
            dtypes = [one and one + REFERENCE for one in dtypes]
        args.append(Arg(name, length, dtypes))
    return Args(args)
