"""Pickled data of earlier versions names this package."""

__all__: list[str] = []
