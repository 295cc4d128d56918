"""Whether an op's definition is well formed, and whether a new version can replace an old one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from tfwire._tf.tensors import dtypes
from tfwire.ops._attrs import MEMBERS, AttrRule, describe, element_type, same
from tfwire.ops._registry import require

if TYPE_CHECKING:
    from tfwire.tensorflow.core.framework.op_def_pb2 import OpDef

__all__ = ["incompatibilities", "validate_op"]

_OP_NAME = re.compile(r"_.*|[A-Z]\w*(>[A-Z]\w*)*", re.ASCII | re.DOTALL)

# The words that TensorFlow reads as dtypes where an attr's name could stand.
_TYPE_WORDS = {*dtypes.NUMBERS, "float", "double", "half"}


def validate_op(op: OpDef) -> list[str]:
    """Every reason why TensorFlow would refuse to register an op; none if it is well formed."""
    require(op, "OpDef")
    problems = []
    if not _OP_NAME.fullmatch(op.name):
        problems.append(f"the name {op.name!r} must be in CamelCase or start with an underscore")
    names = Counter(part.name for group in (op.attr, op.input_arg, op.output_arg) for part in group)
    problems += (f"the name {name!r} is used {n} times" for name, n in names.items() if n > 1)
    for attr in op.attr:
        problems += (f"attr {attr.name!r} {problem}" for problem in _attr_problems(attr))
    attrs = {attr.name: attr for attr in op.attr}
    for side, args in ("input", op.input_arg), ("output", op.output_arg):
        for arg in args:
            problems += (f"{side} {arg.name!r} {problem}" for problem in _arg_problems(arg, attrs))
    return problems


def incompatibilities(old: OpDef, new: OpDef) -> list[str]:
    """Every reason why graphs written for the `old` version of an op may not work with the `new`.

    A changed or removed default counts, because saved models leave defaults out.
    """
    require(old, "OpDef")
    require(new, "OpDef")
    problems = []
    if old.name != new.name:
        problems.append(f"the name changed from {old.name!r} to {new.name!r}")
    before = {attr.name: AttrRule(attr) for attr in old.attr}
    after = {attr.name: AttrRule(attr) for attr in new.attr}
    for name, rule in before.items():
        changes = _attr_changes(rule, after[name]) if name in after else ["was removed"]
        problems += (f"attr {name!r} {change}" for change in changes)
    added = {name: rule for name, rule in after.items() if name not in before}
    problems += (f"attr {n!r} is new and has no default" for n in added if added[n].default is None)
    problems += _arg_changes("input", _flatten(old.input_arg, {}), _flatten(new.input_arg, added))
    problems += _arg_changes(
        "output", _flatten(old.output_arg, {}), _flatten(new.output_arg, added)
    )
    return problems


def _attr_problems(attr: OpDef.AttrDef) -> Iterator[str]:
    if attr.name.removesuffix("_ref") in _TYPE_WORDS:
        yield "is named like a dtype"
    if element_type(attr.type) not in MEMBERS:
        yield f"has the unknown type {attr.type!r}"
        return
    rule = AttrRule(attr)
    if not attr.has_minimum:
        if attr.minimum:
            yield "has a minimum but has_minimum is not set"
    elif not rule.is_list and attr.type != "int":
        yield "has a minimum, which only ints and lists can have"
    elif rule.is_list and attr.minimum < 0:
        yield "has a negative minimum length"
    if rule.allowed is not None:
        as_list = AttrRule(type(attr)(type=f"list({element_type(attr.type)})"))
        if misfit := as_list.misfit(attr.allowed_values):
            yield f"has an allowed_values that {misfit}"
    if rule.default is not None:
        if rule.allowed is not None and rule.member not in ("type", "s"):
            yield "has allowed_values, which only types and strings can have"
        elif misfit := rule.misfit(rule.default):
            yield f"has a default that {misfit}"


def _arg_problems(arg: OpDef.ArgDef, attrs: dict[str, OpDef.AttrDef]) -> Iterator[str]:
    if sum(map(bool, (arg.type, arg.type_attr, arg.type_list_attr))) != 1:
        yield "must set exactly one of type, type_attr and type_list_attr"
    if dtypes.base(arg.type) != arg.type:
        yield "has a reference type; set is_ref instead"
    if arg.number_attr and arg.type_list_attr:
        yield "cannot have both number_attr and type_list_attr"
    named = (arg.number_attr, "int"), (arg.type_attr, "type"), (arg.type_list_attr, "list(type)")
    for name, wanted in named:
        if name and name not in attrs:
            yield f"names the attr {name!r}, which does not exist"
        elif name and attrs[name].type != wanted:
            yield f"needs attr {name!r} to have type {wanted}, not {attrs[name].type}"
    length = attrs.get(arg.number_attr) if arg.number_attr else None
    if length is not None and not (length.has_minimum and length.minimum >= 0):
        yield f"needs attr {length.name!r} to have a minimum of 0 or more"


def _attr_changes(old: AttrRule, new: AttrRule) -> Iterator[str]:
    if old.type != new.type:
        yield f"changed type from {old.type} to {new.type}"
        return
    if new.allowed is not None and (
        old.allowed is None or any(item not in new.allowed for item in old.allowed)
    ):
        yield "allows fewer values"
    if new.minimum is not None and (old.minimum is None or new.minimum > old.minimum):
        yield f"has a higher minimum, {new.minimum}"
    if old.default is not None:
        if new.default is None:
            yield "lost its default"
        elif not same(old.default, new.default):
            yield f"changed its default from {describe(old.default)} to {describe(new.default)}"


class _Slot(NamedTuple):
    name: str
    type: str
    is_ref: bool


def _flatten(args: Iterable[OpDef.ArgDef], added: dict[str, AttrRule]) -> Iterator[_Slot]:
    """An op's arguments as an old node sees them: the `added` attrs take their defaults."""
    defaults = {name: rule.default for name, rule in added.items() if rule.default is not None}
    for arg in args:
        single = arg.type_attr or dtypes.name(arg.type)
        if arg.type_attr in defaults:
            single = dtypes.name(defaults[arg.type_attr].type)
        types: Iterable[str]
        if arg.type_list_attr in defaults:
            types = map(dtypes.name, defaults[arg.type_list_attr].list.type)
        elif arg.type_list_attr:
            types = [arg.type_list_attr]
        elif arg.number_attr in defaults:
            types = (single for _ in range(defaults[arg.number_attr].i))
        else:
            types = [f"{arg.number_attr} * {single}" if arg.number_attr else single]
        yield from (_Slot(arg.name, one, arg.is_ref) for one in types)


def _arg_changes(side: str, before: Iterable[_Slot], after: Iterable[_Slot]) -> Iterator[str]:
    for old, new in zip_longest(before, after):
        if old is None or new is None:
            yield f"{side} {(old or new).name!r} was {'removed' if old else 'added'}"
            return
        if old.type != new.type:
            yield f"{side} {old.name!r} changed type from {old.type} to {new.type}"
        if side == "input":
            if new.is_ref and not old.is_ref:
                yield f"input {old.name!r} became a reference"
            continue
        if old.name != new.name:
            yield f"output {old.name!r} was renamed {new.name!r}"
        if old.is_ref and not new.is_ref:
            yield f"output {old.name!r} is no longer a reference"
