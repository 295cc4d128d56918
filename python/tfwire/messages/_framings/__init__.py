"""The framings that have no checksum: a module for each."""

__all__: list[str] = []
