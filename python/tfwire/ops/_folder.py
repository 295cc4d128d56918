"""Checks of the files that lie beside a SavedModel's graph."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import tfwire
from tfwire._tensors import dtypes
from tfwire._wording import listing
from tfwire.graph._model import ancestors, callees, node_of, parts, tags_of
from tfwire.graph._read import VARIABLES
from tfwire.graph._references import holders
from tfwire.ops._results import Finding

if TYPE_CHECKING:
    from tfwire import MetaGraphDef
    from tfwire.checkpoint import Checkpoint
    from tfwire.graph._model import Model

__all__ = ["check_variables", "warn_of_missing_files"]


def check_variables(model: Model, prefix: str) -> Iterator[Finding]:
    """Reads every tensor of a model's checkpoint, as a runtime would, and reports what fails."""
    try:
        checkpoint = tfwire.checkpoint.read(prefix)
    except tfwire.DecodeError as error:
        yield Finding("bad-variables", str(error))
        return
    faults = []
    for key, info in checkpoint.tensors.items():
        if info.dtype not in ("resource", "variant"):
            try:
                checkpoint[key]
            except tfwire.DecodeError as error:
                faults.append(str(error))
    if faults:
        # One lost file spoils every tensor in it.
        total = f" ({len(faults):,} of {len(checkpoint):,} tensors cannot be read)"
        yield Finding("bad-variables", faults[0] + total)
    for meta, _ in parts(model):
        if meta is not None:
            for fault in _mismatches(dict(_restored(meta)), checkpoint):
                yield Finding("bad-variables", fault, tags=tags_of(meta))


def _mismatches(wanted: dict[str, str], checkpoint: Checkpoint) -> Iterator[str]:
    if missing := [key for key in wanted if key not in checkpoint]:
        yield (
            f"{checkpoint.prefix} lacks {len(missing):,} of the {len(wanted):,} tensors that the "
            f"model restores, and may belong to another model: {listing(missing)}"
        )
    for key, dtype in wanted.items():
        if key in checkpoint and (stored := checkpoint.tensors[key].dtype) != dtype:
            yield f"{checkpoint.prefix}: tensor {key!r} is {stored} but is restored as {dtype}"


def _restored(meta: MetaGraphDef) -> Iterator[tuple[str, str]]:
    """The key and dtype of each tensor that the saver asks of a checkpoint."""
    nodes = {node.name: node for node in meta.graph_def.node}
    bodies = {f.signature.name: f.node_def for f in meta.graph_def.library.function}
    names = ancestors(
        [node_of(meta.saver_def.restore_op_name)],
        lambda name: map(node_of, nodes[name].input if name in nodes else ()),
    )
    run = [node for name, node in nodes.items() if name in names]
    called = ancestors(callees(run), lambda name: callees(bodies.get(name, ())))
    for body in run, *(body for name, body in bodies.items() if name in called):
        scope = {node.name: node for node in body}
        for node in body:
            if node.op != "RestoreV2" or len(node.input) < 2 or "dtypes" not in node.attr:
                continue
            source = scope.get(node_of(node.input[1]))
            if source is not None and source.op == "Const" and "value" in source.attr:
                keys = source.attr["value"].tensor.string_val
                for key, dtype in zip(keys, node.attr["dtypes"].list.type, strict=False):
                    yield key.decode(errors="surrogateescape"), dtypes.name(dtype)


def warn_of_missing_files(model: Model, folder: str, *, has_checkpoint: bool) -> None:
    """These are not findings, since TensorFlow's C++ loader misses them only when they are used."""
    missing: dict[str, None] = {}
    for meta, graph in parts(model):
        if not has_checkpoint and any(node.op in VARIABLES for node in graph.node):
            missing["variables/variables.index"] = None
        for holder in holders(meta) if meta is not None else ():
            if holder.is_asset:
                name = f"assets/{holder.message.filename}"
                if not os.path.exists(os.path.join(folder, name)):
                    missing[name] = None
    for name in missing:
        warnings.warn(f"{folder}: the model uses {name}, which is missing", stacklevel=3)
