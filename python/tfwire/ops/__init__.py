"""TensorFlow's op definitions, and the questions about models that they answer.

A model is a `GraphDef`, a `MetaGraphDef` or a `SavedModel`. Where a function takes `ops`, that is
the `OpList` of some runtime; the default is the built-in registry.
"""

from tfwire._base.module_names import publish as _publish
from tfwire.ops._audit import Risk, audit
from tfwire.ops._check import check
from tfwire.ops._defaults import add_defaults, strip_defaults
from tfwire.ops._definitions import incompatibilities, validate_op
from tfwire.ops._diff import diff
from tfwire.ops._nodes import validate_node
from tfwire.ops._registry import registry, used
from tfwire.ops._release import GRAPH_VERSION, TENSORFLOW_VERSION
from tfwire.ops._results import Difference, Finding

__all__ = [
    "GRAPH_VERSION",
    "TENSORFLOW_VERSION",
    "Difference",
    "Finding",
    "Risk",
    "add_defaults",
    "audit",
    "check",
    "diff",
    "incompatibilities",
    "registry",
    "strip_defaults",
    "used",
    "validate_node",
    "validate_op",
]


_publish(__name__)
