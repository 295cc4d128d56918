"""Pickled data of earlier versions names this module."""

from tfwire._io.sources import Source

__all__ = ["Source"]
