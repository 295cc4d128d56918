"""From whatever path a user has to the prefix that names a checkpoint's files.

What `tf.train.load_checkpoint` would open comes first, and a guess only if that is nothing.
The prefix of a single-file (V1) checkpoint is the file's name, or a pattern for its shards.
"""

from __future__ import annotations

import contextlib
import errno
import fnmatch
import os
import re
import warnings

from tfwire._base.errors import DecodeError, Error
from tfwire._base.wording import listing
from tfwire._files.foreign import TABLE_MAGIC
from tfwire._tf.files.folders import MODEL_FILES, STATE_FILE, model_file

__all__ = [
    "SHARD",
    "companion",
    "find_prefix",
    "has_index",
    "matching_files",
    "own_prefix",
    "prefixes_in",
    "shard_pattern",
]

SHARD = re.compile(r"-\d{5}-of-(\d{5})\Z")  # ends the name of each file of a sharded V1 checkpoint

_PART = re.compile(r"\.(index|data-\d{5,}-of-\d{5,})\Z")
# A V1 file opens with an empty key, whose value lists the tensors. This finds even a truncated one.
_V1_START = re.compile(rb"\0\0(?:[\x80-\xff]{0,4}[\x01-\x7f]\n){2}")


def find_prefix(path: str) -> str:
    """The prefix for `path`: a prefix, a checkpoint's file, a folder, a model or a state file."""
    if os.path.isdir(path):
        return _in_folder(path)
    if prefix := own_prefix(path) or companion(path):
        return prefix
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, "No such file, folder or checkpoint prefix", path)
    if os.path.basename(path) == STATE_FILE:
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
    """`ckpt` for the path `ckpt`, `ckpt.index` or `ckpt.data-00000-of-00001`; None for a folder."""
    if os.path.isdir(path):
        return None
    if os.path.exists(path) and not has_index(path) and _PART.search(path):
        return _PART.sub("", path)
    return _at(path)


def companion(model_path: str) -> str | None:
    """The prefix of a SavedModel's variables, or of the checkpoint beside a `.meta` file."""
    folder, name = os.path.split(model_path)
    if os.path.isdir(model_path):
        return _at(os.path.join(model_path, "variables", "variables"))
    if name in MODEL_FILES:
        return _at(os.path.join(folder, "variables", "variables"))
    return _at(model_path.removesuffix(".meta")) if name.endswith(".meta") else None


def prefixes_in(folder: str) -> list[str]:
    """The names of the checkpoints that lie in the folder itself."""
    found = set()
    for name in os.listdir(folder or "."):
        if name.endswith(".index"):
            found.add(name.removesuffix(".index"))
        # The index that a killed writer left under a hidden name looks like a V1 checkpoint.
        elif not name.startswith(".tfwire-") and _is_single_file(os.path.join(folder, name)):
            found.add(shard_pattern(name))
    return sorted(found)


def has_index(prefix: str) -> bool:
    """Whether there is a V2 checkpoint, which TensorFlow prefers to a V1 one of the same prefix."""
    return os.path.isfile(f"{prefix}.index")


def matching_files(pattern: str) -> list[str]:
    """The file of that name, or else those that the wildcards in its last part match."""
    if os.path.isfile(pattern):
        return [pattern]
    folder, name = os.path.split(pattern)
    if not re.search(r"[*?[]", name):
        return []
    paths = (os.path.join(folder, match) for match in fnmatch.filter(_names(folder), name))
    return sorted(filter(os.path.isfile, paths))


def shard_pattern(path: str) -> str:
    """`net-?????-of-00002` for the V1 shard `net-00000-of-00002`; any other path as it is."""
    return SHARD.sub(r"-?????-of-\1", path)


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder or ".")
    except (OSError, ValueError):
        return []


def _is_single_file(path: str) -> bool:
    if not os.path.isfile(path) or _PART.search(path):
        return False
    try:
        with open(path, "rb", buffering=0) as file:
            position = file.tell()  # restored below, as /dev/stdin may share its position
            head = file.read(16)
            file.seek(max(os.path.getsize(path) - len(TABLE_MAGIC), 0))
            tail = file.read(len(TABLE_MAGIC))
            file.seek(position)
    except OSError:
        return False
    return tail == TABLE_MAGIC or bool(_V1_START.match(head))


def _at(prefix: str) -> str | None:
    """`prefix` if it names a checkpoint, `PREFIX-?????-of-N` if it has V1 shards, or None."""
    if has_index(prefix):
        return prefix
    if (files := matching_files(prefix)) and all(map(_is_single_file, files)):
        return prefix
    if os.path.exists(prefix) and not os.path.isdir(prefix):
        return None
    folder, stem = os.path.split(prefix)
    shards = (name for name in _names(folder) if name.startswith(stem))
    found = {
        shard_pattern(name)
        for name in shards
        if SHARD.match(name, len(stem)) and _is_single_file(os.path.join(folder, name))
    }
    return _only(folder, sorted(found)) if found else None


def _only(folder: str, names: list[str]) -> str:
    if len(names) > 1:
        raise Error(
            f"{folder or '.'}: the folder holds several checkpoints; name one: {listing(names)}"
        )
    return os.path.join(folder, names[0])


def _in_folder(folder: str) -> str:
    state = os.path.join(folder, STATE_FILE)
    implied = companion(folder) or _at(folder)
    if os.path.isfile(state):
        try:
            latest = _latest(state, guess=implied is None)
        except Error:
            if implied is None:
                raise
            return implied
        if implied and os.path.realpath(implied) != os.path.realpath(latest):
            _warn(f"{state} names {latest}, which is read, as by TensorFlow, and not {implied}")
        return latest
    if implied:
        return implied
    if model_file(folder):
        raise Error(f"{folder}: the SavedModel has no variables/variables.index")
    if found := prefixes_in(folder):
        return _only(folder, found)
    raise Error(f"{folder}: the folder holds no checkpoint (no .index file, and no V1 file)")


def _named_latest(state_file: str) -> str:
    from tfwire._files.load import load
    from tfwire.protobuf import text_format
    from tfwire.tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

    try:
        return load(state_file, CheckpointState).model_checkpoint_path
    except DecodeError:
        # TensorFlow lets a line that was appended override an earlier one.
        with contextlib.suppress(Error, UnicodeError), open(state_file, encoding="utf-8") as file:
            if named := text_format.Merge(file.read(), CheckpointState()).model_checkpoint_path:
                return named
        raise


def _latest(state_file: str, *, guess: bool = True) -> str:
    folder = os.path.dirname(state_file)
    named = _named_latest(state_file)
    if not named or "\0" in named:
        raise Error(f"{state_file}: model_checkpoint_path is {named!r}, which is no path")
    prefix = os.path.join(folder, named)
    if has_index(prefix) or matching_files(prefix):
        # The state file of a copied folder still names the original.
        if not _lies_in(folder, prefix) and (copies := _namesakes(folder, named)):
            _warn(f"{state_file} names {prefix}, which is read, as by TensorFlow, not {copies[0]}")
        return prefix
    # An absolute path goes stale when the folder is moved, so look for the same name in the folder.
    # But if the path points into this folder, nothing was moved: the checkpoint was deleted.
    gone = os.path.isabs(named) and _lies_in(folder, prefix)
    if guess and not gone and (found := _namesakes(folder, named)):
        if len(found) > 1 or not re.match(r"[/\\]|[A-Za-z]:|\w+://", named):
            _warn(f"{state_file} names {named!r}, which is not there; {found[0]} is read instead")
        return found[0]
    present = prefixes_in(folder)
    raise Error(
        f"{state_file}: the latest checkpoint, {named!r}, has no .index file"
        + (f"; name one that is there: {listing(present)}" if present else "")
    )


def _lies_in(folder: str, prefix: str) -> bool:
    inside, home = (os.path.realpath(path) for path in (os.path.dirname(prefix), folder))
    return os.path.join(inside, "").startswith(os.path.join(home, ""))


def _namesakes(folder: str, named: str) -> list[str]:
    """The checkpoints below the folder whose paths end as `named` does, the best match first."""
    parts = [part for part in re.split(r"[/\\]", named) if part not in ("", ".")][-32:]
    endings = (parts[start:] for start in range(len(parts)) if ".." not in parts[start:])
    return [found for ending in endings if (found := _at(os.path.join(folder, *ending)))]


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
