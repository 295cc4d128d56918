"""A fast Protocol Buffers runtime with TensorFlow's schemas and file formats built in."""

import sys as _sys

from tfwire._base.errors import DecodeError, EncodeError, Error
from tfwire._base.module_names import register as _register
from tfwire._runtime.backend import name as backend

__version__ = "0.1.0"

# The runtime knows only of google's files. These are the other built-in ones.
_register(
    {
        "tensorflow/": "tfwire.tensorflow",
        "tensorflow_serving/": "tfwire.tensorflow_serving",
        "xla/": "tfwire.tensorflow.compiler.xla",
    },
    # Serving's wheel lacks these, and ours may lack new fields.
    stand_ins=[
        "tensorflow_serving/config/monitoring_config.proto",
        "tensorflow_serving/config/ssl_config.proto",
        "tensorflow_serving/servables/tensorflow/saved_model_bundle_source_adapter.proto",
        "tensorflow_serving/servables/tensorflow/session_bundle_config.proto",
    ],
    file_kinds=dict.fromkeys(["tensorflow.", "toco."], "tfwire._tf.files.kinds"),
)

__all__ = [
    "AttrValue",
    "CppShapeInferenceResult",
    "DecodeError",
    "EncodeError",
    "Error",
    "Event",
    "Example",
    "GraphDef",
    "MetaGraphDef",
    "ModelFlags",
    "NodeDef",
    "OpDef",
    "OpList",
    "SavedModel",
    "SequenceExample",
    "SignatureDef",
    "TensorProto",
    "backend",
    "cast",
    "checkpoint",
    "columns",
    "convert",
    "events",
    "examples",
    "from_dict",
    "graph",
    "install",
    "load",
    "load_proto",
    "messages",
    "ops",
    "protobuf",
    "records",
    "save",
    "to_dict",
    "to_numpy",
    "to_tensor",
    "varint",
]

# Where each name that loads on first use lives. The other lazy names are submodules.
_HOMES = {
    "AttrValue": "tensorflow.core.framework.attr_value_pb2",
    "CppShapeInferenceResult": "tensorflow.python.framework.cpp_shape_inference_pb2",
    "Event": "tensorflow.core.util.event_pb2",
    "Example": "tensorflow.core.example.example_pb2",
    "GraphDef": "tensorflow.core.framework.graph_pb2",
    "MetaGraphDef": "tensorflow.core.protobuf.meta_graph_pb2",
    "ModelFlags": "tensorflow.lite.toco.model_flags_pb2",
    "NodeDef": "tensorflow.core.framework.node_def_pb2",
    "OpDef": "tensorflow.core.framework.op_def_pb2",
    "OpList": "tensorflow.core.framework.op_def_pb2",
    "SavedModel": "tensorflow.core.protobuf.saved_model_pb2",
    "SequenceExample": "tensorflow.core.example.example_pb2",
    "SignatureDef": "tensorflow.core.protobuf.meta_graph_pb2",
    "TensorProto": "tensorflow.core.framework.tensor_pb2",
    "cast": "protobuf._cast",
    "convert": "_tables.convert",
    "from_dict": "protobuf._dicts",
    "install": "_dropin",
    "load": "_files.load",
    "load_proto": "_files.schemas",
    "save": "_files.save",
    "to_dict": "protobuf._dicts",
    "to_numpy": "_tf.tensors.arrays",
    "to_tensor": "_tf.tensors.arrays",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfwire import (
        checkpoint,
        columns,
        events,
        examples,
        graph,
        messages,
        ops,
        protobuf,
        records,
        varint,
    )
    from tfwire._dropin import install
    from tfwire._files.load import load
    from tfwire._files.save import save
    from tfwire._files.schemas import load_proto
    from tfwire._tables.convert import convert
    from tfwire._tf.tensors.arrays import to_numpy, to_tensor
    from tfwire.protobuf._cast import cast
    from tfwire.protobuf._dicts import from_dict, to_dict
    from tfwire.tensorflow.core.example.example_pb2 import Example, SequenceExample
    from tfwire.tensorflow.core.framework.attr_value_pb2 import AttrValue
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.framework.op_def_pb2 import OpDef, OpList
    from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef, SignatureDef
    from tfwire.tensorflow.core.protobuf.saved_model_pb2 import SavedModel
    from tfwire.tensorflow.core.util.event_pb2 import Event
    from tfwire.tensorflow.lite.toco.model_flags_pb2 import ModelFlags
    from tfwire.tensorflow.python.framework.cpp_shape_inference_pb2 import CppShapeInferenceResult
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tfwire' has no attribute {name!r}")
        path = f"tfwire.{_HOMES.get(name, name)}"
        __import__(path)
        module = _sys.modules[path]
        value = globals()[name] = getattr(module, name) if name in _HOMES else module
        return value

    def __dir__() -> list[str]:
        return list(__all__)
