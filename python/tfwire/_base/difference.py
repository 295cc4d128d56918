"""One line of a comparison, of two models or of two messages of any type."""

from typing import NamedTuple

__all__ = ["Difference"]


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


Difference.__module__ = "tfwire.ops"
