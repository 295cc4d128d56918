"""Pickled data of earlier versions names this module."""

from tfwire.protobuf._formats.json_errors import (
    _InvalidValueError,
    _PayloadError,
    _UnknownTypeError,
)

__all__ = ["_InvalidValueError", "_PayloadError", "_UnknownTypeError"]
