"""`tfwire weights --set`: a copy of a model with the weights of a .npz or .safetensors file."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import click
import numpy as np

from tfwire import checkpoint
from tfwire._io import in_use
from tfwire._io.atomic import hidden_name, new_token
from tfwire._tf.files.folders import FINGERPRINT_FILE
from tfwire._tf.tensors import dtypes
from tfwire.checkpoint._edit import Keys
from tfwire.ops._stored import Stored

__all__ = ["set_weights"]


def set_weights(stored: Stored, path: str, output: str) -> int:
    """Writes a SavedModel's folder or, for a checkpoint, the files of a prefix. Returns a count."""
    if not stored.prefix:
        raise click.ClickException(f"{stored.path}: --set needs a model that has a checkpoint")
    with ExitStack() as stack:
        values = _Values(checkpoint.Checkpoint(stored.prefix), *_open(path, stack))
        if not values:
            raise click.ClickException(f"{path}: the file holds no tensor")
        if stored.folder:
            _copy_model(stored.folder, stored.prefix, output, values)
        else:
            checkpoint.edit(stored.prefix, output, set=values)
        return len(values)


def _open(path: str, stack: ExitStack) -> tuple[list[str], Callable[[str], Any]]:
    """The names in the file, and what reads one. The content tells the two formats apart."""
    with open(path, "rb") as file:
        head = file.read(9)
    faults: tuple[type[Exception], ...]
    if head[8:] == b"{" and not head.startswith(b"PK\3\4"):
        try:
            import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
            import safetensors
        except ImportError:
            raise click.ClickException(
                "reading .safetensors needs a package: pip install safetensors"
            ) from None
        faults = safetensors.SafetensorError, TypeError, AttributeError
    elif head.startswith(b"PK"):
        faults = zipfile.BadZipFile, zlib.error, ValueError, EOFError
    else:
        raise click.ClickException(f"{path}: the file is neither .npz nor .safetensors")

    def guarded(action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except faults as error:
            raise click.ClickException(f"{path}: {error}") from None

    if head.startswith(b"PK"):
        archive = stack.enter_context(guarded(np.load, path))
        return list(archive), lambda name: guarded(archive.__getitem__, name)
    tensors = stack.enter_context(guarded(safetensors.safe_open, path, "np"))
    return list(tensors.keys()), lambda name: guarded(tensors.get_tensor, name)


class _Values(Mapping[str, Any]):
    """The file's tensors, read on demand, with what an export did to names and types undone."""

    def __init__(
        self, old: checkpoint.Checkpoint, labels: list[str], load: Callable[[str], Any]
    ) -> None:
        self._keys, self._tensors, self._load = Keys(old).by_name, old.tensors, load
        self._labels = {
            each if each in self._keys else unquote(each, errors="surrogateescape"): each
            for each in labels
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, name: str) -> Any:
        array = np.asarray(self._load(self._labels[name]))
        number = dtypes.NUMBERS.get(self._tensors[self._keys[name]].dtype, 0)
        if not dtypes.width(number):
            return array
        wanted = dtypes.numpy_dtype(number)
        if wanted.names and array.dtype == wanted[0]:
            return array.view(wanted)
        if wanted.type.__module__ == "ml_dtypes" and array.dtype in (np.float32, np.int8):
            narrow = array.astype(wanted)
            if np.array_equal(narrow.astype(array.dtype), array, equal_nan=True):
                return narrow
        return array


def _copy_model(folder: str, prefix: str, output: str, values: _Values) -> None:
    if os.path.lexists(output) and not (os.path.isdir(output) and not os.listdir(output)):
        raise click.ClickException(f"{output}: this exists; name a new folder for the model")
    source, target = os.path.realpath(folder), os.path.realpath(output)
    if PurePath(target).is_relative_to(source):
        raise click.ClickException(f"{output}: this is inside the model; name another folder")

    def left_out(parent: str, names: list[str]) -> list[str]:
        """The old weights, and the fingerprint, which would no longer be true."""
        stale = {".": (FINGERPRINT_FILE,), "variables": ("variables.index", "variables.data-")}
        return [
            name
            for name in names
            if name.startswith(stale.get(os.path.relpath(parent, source), ()))
        ]

    # Not in one of `tempfile`'s folders. On Windows the model would inherit its owner-only ACL.
    os.mkdir(staged := hidden_name(target, new_token(), "tmp"))
    try:
        checkpoint.edit(prefix, os.path.join(staged, "variables", "variables"), set=values)
        for parent, _, names in os.walk(source, followlinks=True):
            inside = os.path.join(staged, os.path.relpath(parent, source))
            os.makedirs(inside, exist_ok=True)
            for name in set(names).difference(left_out(parent, names)):
                shutil.copyfile(os.path.join(parent, name), os.path.join(inside, name))
        with suppress(FileNotFoundError):
            os.rmdir(target)  # Windows replaces no folder, not even an empty one
        in_use.replace(staged, target, name=output)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
