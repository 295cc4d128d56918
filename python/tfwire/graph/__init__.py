"""Walk, question and edit TensorFlow graphs.

Every function takes a `GraphDef`, a `MetaGraphDef` or a `SavedModel`. Edits work in place and
update every reference; one that cannot be made raises `tfwire.Error` and changes nothing.
"""

from tfwire._base.module_names import publish as _publish
from tfwire.graph._edit import clear_devices, rename
from tfwire.graph._prune import prune
from tfwire.graph._read import Input, constants, inputs, outputs, walk

__all__ = ["Input", "clear_devices", "constants", "inputs", "outputs", "prune", "rename", "walk"]


_publish(__name__)
