"""Nodes that run functions, against the signatures of those functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from tfwire._base.wording import count
from tfwire._tf.tensors import dtypes

if TYPE_CHECKING:
    from tfwire.ops._nodes import Args, OpRule
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue

__all__ = ["CALLS", "call_problems"]

# For each attr that names functions: (the attrs that list the argument types, the attr that lists
# the result types). A number stands for one fixed dtype, and None for one result of any dtype.
_Uses = dict[str, tuple[tuple[str | int, ...], str | None]]
_CALL: _Uses = {"f": (("Tin",), "Tout")}
_IF: _Uses = {"then_branch": _CALL["f"], "else_branch": _CALL["f"]}
_CASE: _Uses = {"branches": _CALL["f"]}
_WHILE: _Uses = {"cond": (("T",), None), "body": (("T",), "T")}
CALLS: dict[str, _Uses] = {
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall", "RemoteCall"), _CALL),
    **dict.fromkeys(("If", "StatelessIf"), _IF),
    **dict.fromkeys(("Case", "StatelessCase"), _CASE),
    **dict.fromkeys(("While", "StatelessWhile"), _WHILE),
    "For": {"body": ((dtypes.NUMBERS["int32"], "T"), "T")},
    "BatchFunction": {"f": (("Tin", "Tcaptured"), "Tout")},
    "MapDefun": {"f": (("Targuments", "Tcaptured"), "output_types")},
}


def call_problems(
    op: str, values: Mapping[str, AttrValue], functions: Mapping[str, OpRule]
) -> Iterator[tuple[str, str, str]]:
    """(kind, attr, message) for each way in which a node's attrs do not fit its functions."""
    for attr, (takes, returns) in CALLS[op].items():
        if any(isinstance(name, str) and name not in values for name in (attr, *takes, returns)):
            continue
        given = [t for p in takes for t in ([p] if isinstance(p, int) else values[p].list.type)]
        wanted = [0] if returns is None else list(values[returns].list.type)
        value = values[attr]
        seen = set()
        for function in [value.func] if value.HasField("func") else value.list.func:
            if not function.name:
                yield "unknown-function", attr, f"attr {attr!r} of {op} names no function"
            elif function.name in functions and function.name not in seen:
                seen.add(function.name)
                rule, label = functions[function.name], f"the function {function.name!r}"
                bound, _ = rule.read(function.attr)
                inputs, outputs = rule.arguments(function.attr, bound)
                for fault in _misfits(inputs, given, "input", f"{op} gives"):
                    yield "bad-call", attr, f"{label} takes {fault}"
                for fault in _misfits(outputs, wanted, "output", f"{op} expects"):
                    yield "bad-call", attr, f"{label} returns {fault}"


def _misfits(args: Args | None, types: list[int], noun: str, caller: str) -> Iterator[str]:
    if args is None:
        return
    if args.total != len(types):
        yield f"{count(args.total, noun)}, but {caller} {len(types):,}"
        return
    for (name, own), other in zip(args.tensors(), types, strict=True):
        if own and other and dtypes.base(own) != other:
            yield f"{name!r} as {dtypes.name(own)}, but {caller} {dtypes.name(other)}"
