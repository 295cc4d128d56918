"""The pure-Python back end: one module for each area of `tfwire._native`."""

__all__: list[str] = []
