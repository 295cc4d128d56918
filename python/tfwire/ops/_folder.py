"""Checks of the files that lie beside a SavedModel's graph."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import tfwire
from tfwire.graph._model import parts
from tfwire.graph._read import VARIABLES
from tfwire.graph._references import holders
from tfwire.ops._results import Finding

if TYPE_CHECKING:
    from tfwire.graph._model import Model

__all__ = ["check_variables", "warn_of_missing_files"]


def check_variables(prefix: str) -> Iterator[Finding]:
    """Reads every tensor of a checkpoint, as a runtime would, and reports what fails."""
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
