"""Tells which of TensorFlow's messages a file holds. This is a `_files.kinds.Family`."""

from __future__ import annotations

import errno
import importlib
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._files import foreign
from tfwire._files.fit import LENGTH, Fit, outline
from tfwire._files.kinds import describe
from tfwire._io.whole_file import HEAD
from tfwire._tf.files.folders import MODEL_FILES, file_in_folder, forget_fingerprint, main_file

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor

__all__ = [
    "ADVICE",
    "before_replacing",
    "check_main_file",
    "identify",
    "known_types",
    "main_file",
    "self_evident",
    "target_file",
]

_EXPORT = "; load it in Keras and call model.export() to get a SavedModel"
ADVICE = {
    foreign.HDF5: _EXPORT,
    foreign.KERAS: _EXPORT,
    foreign.RIEGELI: "; a chunked SavedModel (.cpb) is one",
}

# The marks of each type. A mark is a set of field paths, and a file may be of the type if it has
# every field of one mark. For a doubtful fit only the first mark counts. The first exact fit ends
# the search, so types whose marks many messages would match come last.
_MARKS = {
    "core.protobuf.saved_model_pb2.SavedModel": (
        "meta_graphs.graph_def.node.op",
        "meta_graphs.meta_info_def.stripped_op_list.op.name",
        "meta_graphs.meta_info_def.tags",
        "meta_graphs.signature_def.value",
        "saved_model_schema_version meta_graphs.graph_def",
    ),
    "core.framework.graph_pb2.GraphDef": (
        "node.name node.op",
        "library.function.signature.name",
        "versions.producer",
    ),
    "core.protobuf.meta_graph_pb2.MetaGraphDef": (
        "graph_def.node.op",
        "meta_info_def.stripped_op_list.op.name",
        "meta_info_def.tags graph_def",
        "meta_info_def.tensorflow_version",
        "signature_def.value.outputs",
    ),
    "core.framework.op_def_pb2.OpList": (
        "op.name op.input_arg.name",
        "op.name op.output_arg.name",
        "op.name op.attr.name op.attr.type",
    ),
    "core.example.example_pb2.SequenceExample": ("feature_lists.feature_list.value.feature",),
    "core.example.example_pb2.Example": (
        "features.feature.value.bytes_list",
        "features.feature.value.float_list",
        "features.feature.value.int64_list",
    ),
    "core.framework.tensor_pb2.TensorProto": ("dtype tensor_shape",),
    "core.protobuf.fingerprint_pb2.FingerprintDef": (
        "saved_model_checksum graph_def_program_hash",
    ),
    "core.util.event_pb2.Event": ("wall_time file_version", "wall_time summary"),
    "core.protobuf.meta_graph_pb2.SignatureDef": ("outputs.key outputs.value.name",),
    "python.keras.protobuf.saved_metadata_pb2.SavedMetadata": ("nodes.node_path nodes.identifier",),
    "core.framework.function_pb2.FunctionDef": ("signature.name node_def.op",),
    "core.framework.op_def_pb2.OpDef": ("name input_arg.name", "name output_arg.name"),
    "core.framework.node_def_pb2.NodeDef": ("name op",),
    "python.training.checkpoint_state_pb2.CheckpointState": (
        "model_checkpoint_path all_model_checkpoint_paths",
    ),
}

# The types that `load` returns when it is given no class. The others are too easy to match by
# chance, so an error only suggests them.
_SELF_EVIDENT = ("SavedModel", "GraphDef", "MetaGraphDef", "OpList", "CheckpointState")

_OP_NAME = re.compile(rb"(?:[A-Z_][\w>]*)?")


def known_types() -> Iterator[Descriptor]:
    """The types that a file is held against, the likeliest first, each imported when reached."""
    for place in _MARKS:
        module, _, name = f"tfwire.tensorflow.{place}".rpartition(".")
        yield getattr(importlib.import_module(module), name).DESCRIPTOR


def identify(data: bytes) -> Fit | None:
    """The best fit of binary data to a known type. ONNX and converted line ends raise an error."""
    best = _best_fit(data)
    if best and not best.faults:
        return best
    # ONNX has a version in field 1, then a graph in field 7.
    starts = (data[at : at + 1] for *key, at, _ in outline(data) if key == [7, LENGTH])
    if data[0] == 8 and next(starts, None) == b"\n":
        advice = advise(
            "; pass the class onnx.ModelProto",
            shell="; pass {proto=onnx.proto} {type=onnx.ModelProto}",
        )
        raise DecodeError(f"the file is an ONNX model, not one of TensorFlow's{advice}")
    head = data[:HEAD]
    converted = head.count(b"\n") == head.count(b"\r\n") > 0
    if converted and (fit := _best_fit(head.replace(b"\r\n", b"\n"))) and not fit.faults:
        raise DecodeError(
            f"the file is {describe(fit.type)} in binary whose line feeds were changed "
            "to CRLF, as Git's autocrlf does; copy it again as a binary file"
        )
    return best


def _best_fit(data: bytes) -> Fit | None:
    candidates = []
    for descriptor, marks in zip(known_types(), _MARKS.values(), strict=True):
        fit = Fit(data, descriptor)
        usable = marks[:1] if fit.doubtful else marks
        marked = any(all(path in fit.seen for path in mark.split()) for mark in usable)
        if marked and fit.score > 0 and _has_likely_values(data, fit):
            if not (fit.doubtful or fit.unknown):
                return fit
            candidates.append(fit)
    return max(candidates, key=lambda fit: fit.score, default=None)


def _has_likely_values(data: bytes, fit: Fit) -> bool:
    """Tells a NodeDef and a CheckpointState from any other message of two strings."""
    if "model_checkpoint_path" in fit.seen:  # which is also listed among all the paths
        latest = fit.seen["model_checkpoint_path"]
        return data[: 1 << 24].count(latest) > 1 and not fit.doubtful
    return "op" not in fit.seen or _OP_NAME.fullmatch(fit.seen["op"]) is not None


def self_evident(found: Descriptor | None, appearance: str) -> Descriptor:
    """The type that was found, if `load` returns it unasked; otherwise an error says what to do."""
    if found and found.name in _SELF_EVIDENT:
        return found
    advice = (
        advise(
            "pass its class to tfwire.load, or its name to `tfwire convert --type`",
            shell="name its type with {type}",
        )
        or "name its type to `tfwire show --type`"
    )
    if found:
        raise DecodeError(f"the file seems to be a {found.full_name}; to open it, {advice}")
    names = f"{', '.join(_SELF_EVIDENT[:-1])} or {_SELF_EVIDENT[-1]}"
    raise DecodeError(f"the file is {appearance}, and not a {names}; for another message, {advice}")


def check_main_file(path: str, found: Descriptor) -> None:
    """Refuses a model's folder whose file holds another type."""
    if path.endswith(MODEL_FILES) and found.name != "SavedModel":
        raise DecodeError(
            f"{path}: the file is {describe(found)}, not a SavedModel, so the "
            "folder cannot be served; to open it as what it is, name the file and not the folder"
        )


def target_file(path: str, saved: Descriptor, format: str | None) -> str:
    """The file that saving to `path` writes: a SavedModel's folder stands for its file."""
    if saved.full_name == "tensorflow.SavedModel":
        if os.path.isdir(path):
            return file_in_folder(path, format)
        if path.endswith(("/", os.sep)):
            advice = "copy the model's folder first, since the message lacks its variables"
            raise FileNotFoundError(errno.ENOENT, f"No such folder; {advice}", path)
    return path


before_replacing = forget_fingerprint
