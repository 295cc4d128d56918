"""The files that make a folder a SavedModel or a folder of checkpoints."""

from __future__ import annotations

import contextlib
import os
import warnings

from tfwire._base.errors import Error
from tfwire._base.wording import listing

__all__ = [
    "FINGERPRINT_FILE",
    "MODEL_FILES",
    "STATE_FILE",
    "file_in_folder",
    "forget_fingerprint",
    "main_file",
    "model_file",
    "model_of",
]

MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt", "saved_model.cpb")  # by precedence
STATE_FILE = "checkpoint"
FINGERPRINT_FILE = "fingerprint.pb"


def model_file(folder: str) -> str | None:
    """The file that TensorFlow would read to load the folder as a SavedModel."""
    paths = (os.path.join(folder, name) for name in MODEL_FILES)
    return next(filter(os.path.exists, paths), None)


def model_of(prefix: str) -> str | None:
    """The folder of the SavedModel whose variables have this prefix."""
    for path in os.path.abspath(prefix), os.path.realpath(prefix):
        inside, name = os.path.split(path)
        folder, parent = os.path.split(inside)
        if name == parent == "variables" and model_file(folder):
            return folder
    return None


def forget_fingerprint(path: str) -> None:
    """Removes the fingerprint of the SavedModel, if any, whose file or index is about to change.

    It holds hashes of both. TensorFlow loads a model that has none.
    """
    for each in os.path.abspath(path), os.path.realpath(path):
        folder: str | None
        folder, name = os.path.split(each)
        if name == "variables.index":
            folder = model_of(each.removesuffix(".index"))
        elif name != MODEL_FILES[0] and each != model_file(folder):
            continue
        if folder:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, FINGERPRINT_FILE))


def main_file(folder: str) -> str:
    """The file that stands for the folder."""
    binary, text, _ = (os.path.join(folder, name) for name in MODEL_FILES)
    if os.path.exists(binary) and os.path.exists(text):
        warnings.warn(f"{text} is ignored, as by TensorFlow, for {binary}", stacklevel=3)
    state = os.path.join(folder, STATE_FILE)
    if found := model_file(folder) or (state if os.path.isfile(state) else None):
        return found
    names = sorted(os.listdir(folder))
    models = [name for name in names if model_file(os.path.join(folder, name))]
    if models:
        advice = f"name one of the SavedModels inside it: {listing(models)}"
    else:
        advice = f"name one of its files: {listing(names)}" if names else "it is empty"
    raise Error(f"{folder}: the folder has no saved_model.pb or saved_model.pbtxt; {advice}")


def file_in_folder(folder: str, format: str | None) -> str:
    """The file that saving a SavedModel to its folder writes."""
    if format == "json":
        raise ValueError("a SavedModel's folder holds binary or text; name a .json file")
    binary, text, _ = (os.path.join(folder, name) for name in MODEL_FILES)
    if format == "text" and model_file(folder) == binary:
        raise Error(f"{binary} would hide a saved_model.pbtxt beside it; remove it first")
    return text if format == "text" or (not format and model_file(folder) == text) else binary
