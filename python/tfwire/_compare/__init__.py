"""Says how two messages of any one type differ, or two files of them."""

__all__: list[str] = []
