"""Finds the weights that a checkpoint stores twice.

`model.export` of many Keras 3 releases stores a Keras variable as `variables/N`, and the
`tf.Variable` inside it as `_all_variables/M`. `tf.saved_model.load` computes with the first, and a
session, as in TensorFlow Serving, with the second. Names and values cannot always pair them: every
untrained bias of a subclassed model may be zeros called `net/bias`. The model's graph can.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfwire._base.errors import DecodeError
from tfwire._tf.files.folders import model_file, model_of
from tfwire.checkpoint._objects import EXPORTED, VARIABLE
from tfwire.checkpoint._reader import Checkpoint

__all__ = ["Twins", "find_twins"]


class Twins(NamedTuple):
    """Which keys hold the same weight."""

    originals: dict[str, str]
    """For the key of each second copy, that of the first."""
    unsure: set[str]
    """Keys that may be paired wrongly, since several are alike and there is no graph to ask."""


def find_twins(checkpoint: Checkpoint) -> Twins:
    names, tensors, twins = checkpoint.names, checkpoint.tensors, Twins({}, set())
    if len(set(names.values())) == len(names):  # twins share their own name
        return twins
    settled = set()
    for in_python, in_session in _computed_with(checkpoint):
        if in_python in tensors and in_session in tensors:
            settled |= {in_python, in_session}
            first, second = sorted([in_python, in_session], key=lambda k: k.startswith(EXPORTED))
            if first != second and tensors[first][1:3] == tensors[second][1:3]:
                twins.originals[second] = first
    alike = defaultdict(list)
    for key, info in tensors.items():
        if key not in settled and key.endswith(VARIABLE):
            alike[names[key], info[1:]].append(key)
    for keys in alike.values():
        seconds = [key for key in keys if key.startswith(EXPORTED)]
        firsts = [key for key in keys if not key.startswith(EXPORTED)]
        twins.originals.update(zip(seconds, firsts, strict=False))
        if firsts and seconds and len(keys) > 2:
            twins.unsure.update(keys)
    return twins


def _computed_with(checkpoint: Checkpoint) -> Iterator[tuple[str, str]]:
    """For each variable of a signature: the key that Python loads, and the one a session loads."""
    from tfwire._files.load import load
    from tfwire.tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    folder = model_of(checkpoint._location)
    if not folder or not (path := model_file(folder)):
        return
    # The checkpoint and the model number their objects alike.
    keys = {
        at: attribute.checkpoint_key
        for at, node in enumerate(checkpoint._objects.nodes)
        for attribute in node.attributes
    }
    with contextlib.suppress(DecodeError):  # the weights of a damaged model can still be read
        for meta in load(path, SavedModel).meta_graphs:
            restored, functions = dict(_restored(meta)), meta.object_graph_def.concrete_functions
            for node in meta.graph_def.node:
                if (name := _called(node)) in functions:
                    # What a function captured comes last among the inputs of its call.
                    inputs = [each for each in node.input if not each.startswith("^")]
                    captured = list(functions[name].bound_inputs)
                    for at, handle in zip(captured[::-1], inputs[::-1], strict=False):
                        if at in keys and handle in restored:
                            yield keys[at], restored[handle]


def _called(node: Any) -> str:
    return str(node.attr["f"].func.name) if "f" in node.attr else ""


def _restored(meta: Any) -> Iterator[tuple[str, str]]:
    """Each variable's node, with the key that the graph's restore function assigns to it."""
    graph = meta.graph_def
    call = next((n for n in graph.node if n.name == meta.saver_def.restore_op_name), None)
    name = None if call is None else _called(call)
    function = next((f for f in graph.library.function if f.signature.name == name), None)
    if call is None or function is None:
        return
    handles = dict(zip((a.name for a in function.signature.input_arg), call.input, strict=False))
    strings = {
        f"{node.name}:output:0": node.attr["value"].tensor.string_val
        for node in function.node_def
        if node.op == "Const" and "value" in node.attr
    }
    keys: dict[str, bytes] = {}  # from a tensor's name to the checkpoint key that it holds
    for node in function.node_def:  # in the order in which they were traced
        first, second = [*node.input, "", ""][:2]
        if node.op == "RestoreV2":
            listed = enumerate(strings.get(second, ()))
            keys |= {f"{node.name}:tensors:{at}": key for at, key in listed}
        elif node.op == "Identity" and first in keys:
            keys[f"{node.name}:output:0"] = keys[first]
        elif node.op == "AssignVariableOp" and first in handles and second in keys:
            yield handles[first], keys[second].decode(errors="surrogateescape")
