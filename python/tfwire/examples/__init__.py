"""TFRecord files of Example and SequenceExample, as columns."""

from tfwire._base.module_names import publish as _publish
from tfwire.examples._read import infer_schema, parse, read, read_numpy
from tfwire.examples._readers import Batches, Stream
from tfwire.examples._specs import (
    FeatureInfo,
    FeatureList,
    FixedLen,
    FixedLenSequence,
    Ragged,
    Schema,
    VarLen,
)
from tfwire.examples._write import write

__all__ = [
    "Batches",
    "FeatureInfo",
    "FeatureList",
    "FixedLen",
    "FixedLenSequence",
    "Ragged",
    "Schema",
    "Stream",
    "VarLen",
    "infer_schema",
    "parse",
    "read",
    "read_numpy",
    "write",
]


_publish(__name__)
