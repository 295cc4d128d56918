"""Pickled data of earlier versions names this module."""

from tfwire.examples._specs import FeatureInfo, Schema

__all__ = ["FeatureInfo", "Schema"]
