"""Reads TensorFlow's checkpoints, and the variables of a SavedModel."""

from tfwire.checkpoint._reader import Checkpoint, TensorInfo, read

__all__ = ["Checkpoint", "TensorInfo", "read"]
