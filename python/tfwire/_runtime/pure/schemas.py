"""The quick proof that a file may join a pool. Only the extension attempts one."""

__all__ = ["survey"]


def survey(data: bytes) -> tuple[str, list[str], list[tuple[str, int]] | None] | None:
    """The name and imports of a serialized file, and what it needs of other files' types.

    None means that nothing is proved, so that the pool runs all its own checks.
    """
    return None
