"""Shortcuts for pools and descriptors. Only the extension takes them."""

__all__ = ["memoize", "survey"]


def memoize(cls: type, method: object, slot: object, key: str) -> object:
    """A method of `cls` that does what `method` does, and may answer from the member `slot`.

    `key` names its one parameter. Its results then go into a dict in the slot, which the class
    may replace. With no key, `method` itself puts its result in the slot.
    """
    return method


def survey(
    data: bytes,
) -> tuple[str, list[str], list[tuple[str, int]] | None, dict[str, int], bool] | None:
    """A serialized file's name, imports, needs and offers, and whether it has extensions.

    A need is the full name of another file's type, with a bit for what it must be. The offers are
    the file's own messages, enums and services, each with the bits of the needs that it meets.
    None means that nothing is proved, so that the pool runs all its own checks.
    """
    return None
