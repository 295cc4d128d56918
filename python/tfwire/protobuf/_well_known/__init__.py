"""The extra methods of the well-known types.

The Rust back end takes the common cases of many itself (`shortcuts`), and leaves the rest to these.
"""

__all__: list[str] = []
