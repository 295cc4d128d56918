"""Reads and writes TensorFlow's checkpoints, and the variables of a SavedModel."""

from tfwire._base.module_names import publish as _publish
from tfwire.checkpoint._edit import edit
from tfwire.checkpoint._reader import Checkpoint, TensorInfo, read
from tfwire.checkpoint._writer import write

__all__ = ["Checkpoint", "TensorInfo", "edit", "read", "write"]


_publish(__name__)
