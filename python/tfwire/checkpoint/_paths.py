"""From whatever path a user has to the prefix that names a checkpoint's files."""

from __future__ import annotations

import errno
import os
import re

from tfwire._errors import DecodeError, Error
from tfwire._files.folders import MODEL_FILES, STATE_FILE, model_file
from tfwire._wording import listing

__all__ = ["companion", "find_prefix", "own_prefix"]

_PART = re.compile(r"\.(index|data-\d{5,}-of-\d{5,})\Z")


def find_prefix(path: str) -> str:
    """The prefix of the checkpoint that `path` is, is a part of, holds or lists."""
    if prefix := own_prefix(path) or companion(path):
        return prefix
    name = os.path.basename(path)
    if os.path.isdir(path):
        if model_file(path):
            raise Error(f"{path}: the SavedModel has no variables/variables.index")
        return _in_folder(path)
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, "No such file, folder or checkpoint prefix", path)
    if name == STATE_FILE:
        return _latest(path)

    from tfwire._files.load import load

    try:
        kind = load(path).DESCRIPTOR.name
    except DecodeError as error:
        raise DecodeError(f"not a checkpoint: {error}") from None
    if kind == "CheckpointState":
        return _latest(path)
    raise Error(f"{path}: the file is of type {kind}, and no checkpoint lies beside it")


def own_prefix(path: str) -> str | None:
    """The prefix, if `path` is one or is a checkpoint's index or data file."""
    if not os.path.exists(path):
        return path if _exists(path) else None
    prefix = _PART.sub("", path)
    return prefix if prefix != path and not os.path.isdir(path) else None


def companion(model_path: str) -> str | None:
    """The prefix of a SavedModel's variables, or of the checkpoint beside a `.meta` file."""
    folder, name = os.path.split(model_path)
    if os.path.isdir(model_path):
        prefix = os.path.join(model_path, "variables", "variables")
    elif name in MODEL_FILES:
        prefix = os.path.join(folder, "variables", "variables")
    elif name.endswith(".meta"):
        prefix = model_path.removesuffix(".meta")
    else:
        return None
    return prefix if _exists(prefix) else None


def _exists(prefix: str) -> bool:
    return os.path.isfile(f"{prefix}.index")


def _in_folder(folder: str) -> str:
    state = os.path.join(folder, STATE_FILE)
    if os.path.isfile(state):
        return _latest(state)
    found = _prefixes(folder)
    if len(found) == 1:
        return os.path.join(folder, found[0])
    if found:
        raise Error(f"{folder}: the folder holds several checkpoints; name one: {listing(found)}")
    raise Error(f"{folder}: the folder holds no checkpoint (no .index file)")


def _prefixes(folder: str) -> list[str]:
    names = sorted(os.listdir(folder or "."))
    return [name.removesuffix(".index") for name in names if name.endswith(".index")]


def _latest(state_file: str) -> str:
    from tfwire._files.load import load
    from tfwire.tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

    folder = os.path.dirname(state_file)
    named = load(state_file, CheckpointState).model_checkpoint_path
    # An absolute path goes stale when the folder is moved, and misleads when it is copied.
    candidates = [os.path.join(folder, re.split(r"[/\\]", named)[-1]), os.path.join(folder, named)]
    for prefix in candidates if os.path.isabs(named) else reversed(candidates):
        if _exists(prefix):
            return prefix
    present = _prefixes(folder)
    raise Error(
        f"{state_file}: the latest checkpoint, {named!r}, has no .index file"
        + (f"; name one that is there: {listing(present)}" if present else "")
    )
