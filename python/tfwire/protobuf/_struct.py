"""Pickled data of earlier versions names this module."""

from tfwire.protobuf._well_known.struct import _MissingKey

__all__ = ["_MissingKey"]
