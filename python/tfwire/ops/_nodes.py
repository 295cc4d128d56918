"""One node against the definition of its op."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfwire._tensors.dtypes import REFERENCE
from tfwire._wording import count
from tfwire.ops._attrs import AttrRule
from tfwire.ops._registry import by_name, require

if TYPE_CHECKING:
    from tfwire import AttrValue, NodeDef, OpDef

__all__ = ["Arg", "OpRule", "control_problems", "count_problem", "validate_node"]


class Arg(NamedTuple):
    """An input or output of one node: `length` tensors, which may be too many to list."""

    name: str
    length: int
    dtypes: Sequence[int]
    """One for each tensor, or one for them all. 0 is a type that is not known."""

    def dtype(self, index: int) -> int:
        return self.dtypes[index if len(self.dtypes) > 1 else 0]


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
        self.calls = [name for name, rule in self.attrs.items() if rule.member == "func"]
        self._inputs = _templates(op.input_arg)
        self._outputs = _templates(op.output_arg)

    def read(
        self, node: NodeDef, *, in_function: bool = False
    ) -> tuple[dict[str, AttrValue], list[tuple[str, str, str]]]:
        """The node's valid attrs with defaults added, and (kind, attr, message) for the others."""
        values = {}
        problems = []
        given = dict(node.attr.items())
        for name, rule in self.attrs.items():
            value = given.pop(name, None)
            if value is not None and (misfit := rule.misfit(value)) is None:
                values[name] = value
            elif rule.default is not None and (value is None or not value.WhichOneof("value")):
                values[name] = rule.default
            elif value is None:
                problems.append(("missing-attr", name, f"{self.name} needs the attr {name!r}"))
            elif not (in_function and value.HasField("placeholder")):
                problems.append(("bad-attr", name, f"attr {name!r} of {self.name} {misfit}"))
        for name in sorted(given):
            if not name.startswith("_"):
                problems.append(("unknown-attr", name, f"{self.name} has no attr {name!r}"))
        return values, problems

    def inputs(self, values: Mapping[str, AttrValue]) -> list[Arg] | None:
        """The inputs that these attrs call for, or None if they do not tell how many."""
        return _expand(self._inputs, values)

    def outputs(self, values: Mapping[str, AttrValue]) -> list[Arg] | None:
        """The outputs that these attrs give, or None if they do not tell how many."""
        return _expand(self._outputs, values)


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
    values, problems = rule.read(node, in_function=True)
    found = [*(message for _, _, message in problems), *control_problems(node.input)]
    given = sum(not reference.startswith("^") for reference in node.input)
    if (args := rule.inputs(values)) is not None and (wrong := count_problem(op.name, args, given)):
        found.append(wrong)
    return found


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


def count_problem(op: str, args: list[Arg], given: int) -> str | None:
    """What is wrong with the number of a node's data inputs."""
    wanted = sum(arg.length for arg in args)
    if given == wanted:
        return None
    return f"{op} takes {count(wanted, 'input')} but is given {given}"


def _templates(args: Iterable[OpDef.ArgDef]) -> list[_Template]:
    return [_Template(*(getattr(arg, field) for field in _Template._fields)) for arg in args]


def _expand(templates: list[_Template], values: Mapping[str, AttrValue]) -> list[Arg] | None:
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
    return args
