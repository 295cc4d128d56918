"""A model as it lies on disk: its message, its variables and its folder."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from tfwire._base.errors import Error
from tfwire._files.kinds import describe
from tfwire._files.load import is_worth_mapping, load
from tfwire._tf.files.folders import MODEL_FILES, model_file
from tfwire.checkpoint._paths import companion, find_prefix, has_index, own_prefix, prefixes_in

if TYPE_CHECKING:
    from tfwire.graph._model import Model

__all__ = ["Stored", "holds_checkpoint", "open_stored"]

_SHARDS = re.compile(
    r"-[\d?]{5}-of-\d{5}\Z"
)  # which the name of a V1 checkpoint's .meta leaves out


class Stored(NamedTuple):
    """What a path leads to."""

    path: str
    message: Any
    """None for a checkpoint alone."""
    prefix: str | None
    """The checkpoint's prefix, if there is a checkpoint."""
    folder: str | None
    """The SavedModel's folder, if it is one."""

    @property
    def kind(self) -> str:
        return "Checkpoint" if self.message is None else str(self.message.DESCRIPTOR.name)

    @property
    def has_graph(self) -> bool:
        return self.kind in ("GraphDef", "MetaGraphDef", "SavedModel")

    def model(self) -> Model:
        """The message, which must hold a graph."""
        if not self.has_graph:
            found = "a checkpoint" if self.message is None else describe(self.message.DESCRIPTOR)
            wanted = "a SavedModel, MetaGraphDef or GraphDef"
            if self.prefix and os.path.isfile(meta := f"{_SHARDS.sub('', self.prefix)}.meta"):
                wanted = f"its meta graph, {meta}"
            raise Error(f"{self.path}: this is {found}, which holds no graph; name {wanted}")
        model: Model = self.message
        return model

    def latest(self) -> Stored:
        """The checkpoint that a CheckpointState names; anything else as it is."""
        if self.kind != "CheckpointState":
            return self
        return Stored(self.path, None, find_prefix(self.path), None)


def open_stored(
    source: str | os.PathLike[str], *, allow_unknown_field: bool, map_large: bool = False
) -> Stored:
    """Opens a message's file, a SavedModel's folder, or a checkpoint by any of its names.

    With `map_large`, a large file is parsed where it lies, as by `load(mmap=True)`.
    """
    path = os.fspath(source)
    if prefix := find_prefix(path) if holds_checkpoint(path) else own_prefix(path):
        return Stored(path, None, prefix, None)
    mmap = map_large and is_worth_mapping(model_file(path) or path)
    message = load(path, allow_unknown_field=allow_unknown_field, mmap=mmap)
    folder = None
    if message.DESCRIPTOR.name == "SavedModel":
        parent, name = os.path.split(path)
        folder = path if os.path.isdir(path) else (parent or ".") if name in MODEL_FILES else None
    return Stored(path, message, companion(path), folder)


def holds_checkpoint(path: str) -> bool:
    """Whether the path is a folder of checkpoints, or a folder that is also a prefix."""
    if not os.path.isdir(path) or model_file(path):
        return False
    return has_index(path) or bool(prefixes_in(path))
