"""Pickled data of earlier versions names this module."""

from tfwire.protobuf._pool.reader import SchemaError

__all__ = ["SchemaError"]
