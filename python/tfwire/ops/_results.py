"""What `check` and `diff` return."""

from typing import NamedTuple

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
    """The tags of the meta graph."""


class Difference(NamedTuple):
    """One way in which two models differ. Fields that do not apply are empty."""

    kind: str
    """`meta-graph`, `signature`, `function`, `node`, `attr`, `weight` or `asset`."""
    change: str
    """`added`, `removed` or `changed`."""
    name: str
    """The name of the signature, function, node, variable or asset."""
    detail: str = ""
    function: str = ""
    """The function that holds the node, by its name in the first model."""
    attr: str = ""
    largest_change: float | None = None
    """The largest absolute difference between two weights of one shape."""
    tags: tuple[str, ...] = ()
    """The tags of the meta graph, in the first model."""
