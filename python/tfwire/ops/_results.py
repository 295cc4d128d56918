"""What `check` and `diff` return."""

from typing import NamedTuple

from tfwire._base.difference import Difference

__all__ = ["WARNING", "Difference", "Finding"]

WARNING = "warning"
"""The kind of a finding that `check` gives as a warning, and leaves out of its result."""


class Finding(NamedTuple):
    """One reason why a runtime would refuse a model. Fields that do not apply are empty."""

    kind: str
    """A fixed word such as `unknown-op`; docs/checking.md lists them."""
    message: str
    node: str = ""
    function: str = ""
    op: str = ""
    attr: str = ""
    tags: tuple[str, ...] = ()
