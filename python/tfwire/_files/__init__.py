"""Files: telling what one is, reading a message from it, and replacing it safely."""

__all__: list[str] = []
