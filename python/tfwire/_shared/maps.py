"""Pickled data of earlier versions names this module."""

from tfwire._runtime.shared.maps import MapItems, MapValues

__all__ = ["MapItems", "MapValues"]
