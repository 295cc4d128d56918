"""Walk, question and edit TensorFlow graphs.

Every function takes a `GraphDef`, a `MetaGraphDef` or a `SavedModel`.
"""

from tfwire.graph._read import Input, constants, inputs, outputs, walk

__all__ = ["Input", "constants", "inputs", "outputs", "walk"]
