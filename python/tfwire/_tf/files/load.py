"""Pickled data of earlier versions names this module."""

from tfwire._files.load import RecordsError

__all__ = ["RecordsError"]
