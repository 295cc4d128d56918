"""Native code for the common cases of methods that are written in Python. The fallback has none."""

__all__ = ["install"]


def install(cls: type, name: str) -> None:
    """Gives `cls` the shortcuts of the well-known type `name`, or those of `Message`."""
