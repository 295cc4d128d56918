"""What a model can do beyond computing."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tfwire._base.errors import DecodeError, Error
from tfwire._tf.files.folders import model_file
from tfwire._tf.tensors import dtypes
from tfwire.graph._constants import stored_values
from tfwire.graph._model import (
    INIT_COLLECTIONS,
    INIT_SIGNATURE,
    ancestors,
    callees,
    node_of,
    parts,
    tags_of,
)
from tfwire.graph._read import signature_outputs, walk
from tfwire.graph._references import asset_names, leaves_folder
from tfwire.ops._effects import EFFECTS, NETWORK, READS, reaches_out
from tfwire.ops._loading import bodies_run
from tfwire.ops._origins import Flow, Origins, Place, data_inputs
from tfwire.ops._registry import function_names, registry

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.framework.node_def_pb2 import NodeDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

__all__ = ["Risk", "audit"]

_SAVER_OPS = (
    "MergeV2Checkpoints",
    "Restore",
    "RestoreSlice",
    "RestoreV2",
    "Save",
    "SaveSlices",
    "SaveV2",
)
_SAVER_FILENAME = re.compile(r"(.*/)?save(_\d+)?/Const")
_SAVER_SUFFIX = re.compile(r"_temp[\w-]*([/\\]part)?|\.part")
_WHEN = ("load", "signature", "request")
_MOST_NESTING = 8  # of graphs that are stored in the constants of other graphs


class Risk(NamedTuple):
    """Something that a model can do beyond computing. Fields that do not apply are empty."""

    kind: str
    """`reads-files`, `writes-files`, `network`, `python`, `program`, `process`, `unknown-op`,
    `asset` or `lambda`."""
    when: str
    """`load`, `signature`, or `request` for what runs only if a program asks for it by name."""
    op: str = ""
    node: str = ""
    """The node, or the Lambda layer. `a > b` is node `b` of the graph that node `a` runs."""
    function: str = ""
    path: str = ""
    """The file, address or XLA call target, if it is a constant; or the asset's name."""
    tags: tuple[str, ...] = ()


def audit(
    model: Model | str | os.PathLike[str], *, allow_unknown_field: bool = False
) -> list[Risk]:
    """What in a model reaches files, the network, Python or other programs. Nothing is run.

    Given a path, it also looks at the files of a SavedModel's folder. A model's own saver, and its
    reads of its own assets, are left out. An empty list is no guarantee that a model is safe.
    """
    folder = None
    if isinstance(model, str | os.PathLike):
        from tfwire.ops._stored import open_stored

        stored = open_stored(model, allow_unknown_field=allow_unknown_field)
        model, folder = stored.model(), stored.folder
    risks: list[Risk] = []
    descriptions = list(_keras_metadata(folder))
    for meta, graph in parts(model):
        found = [*_Graph(meta, graph).risks(), *_stray_assets(meta, folder)]
        risks += [risk._replace(tags=tags_of(meta)) for risk in found]
        descriptions += [
            node.user_object.metadata for node in (meta.object_graph_def.nodes if meta else ())
        ]
    risks += [Risk("lambda", "load", node=name) for text in descriptions for name in _lambdas(text)]
    return sorted(dict.fromkeys(risks), key=lambda risk: _WHEN.index(risk.when))


class _Graph:
    def __init__(self, meta: MetaGraphDef | None, graph: GraphDef, depth: int = 0) -> None:
        self._depth = depth
        self._assets = {("", node_of(tensor)) for tensor in asset_names(meta)} | set(
            _bound_assets(meta, graph)
        )
        # The saver's file name nodes. An embedded graph has none, since no loader feeds it.
        self._filenames = {
            ("", node.name)
            for node in graph.node
            if not depth and _SAVER_FILENAME.fullmatch(node.name)
        }
        self._own_filename = "", node_of(meta.saver_def.filename_tensor_name if meta else "")
        self._filenames |= {self._own_filename} - {("", "")}
        self._flow = Flow(graph, self._assets | self._filenames)
        self._known = function_names(graph)
        self._on_load = bodies_run(graph, _load_ops(meta))
        bodies = {each.signature.name: each.node_def for each in graph.library.function}
        called = ancestors(_load_functions(meta), lambda name: callees(bodies.get(name, ())))
        self._on_load |= {
            name: {node.name: node for node in bodies[name]} for name in called & bodies.keys()
        }
        self._served = bodies_run(graph, signature_outputs(meta))

    def risks(self) -> Iterator[Risk]:
        runners = []
        for function, node in self._flow.nodes:
            when = "request"
            for name, run in (("signature", self._served), ("load", self._on_load)):
                when = name if node.name in run.get(function, ()) else when
            if node.op in EFFECTS:
                for kind, paths in _by_kind(node.op, self._paths(function, node, when)).items():
                    risk = Risk(kind, when, node.op, node.name, function, ", ".join(paths))
                    yield risk
                    if node.op == "DatasetFromGraph":
                        runners += [(risk, source) for source in data_inputs(node)[:1]]
            elif node.op not in self._known and node.op not in registry():
                yield Risk("unknown-op", when, node.op, node.name, function)
        # Audit each embedded graph once, under the node that runs earliest, to keep time linear.
        opened = set()
        for runner, source in sorted(runners, key=lambda each: _WHEN.index(each[0].when)):
            for constant in self._flow.origins(runner.function, source).constants:
                if id(constant) not in opened:
                    opened.add(id(constant))
                    yield from self._embedded(runner, constant)

    def _embedded(self, runner: Risk, constant: NodeDef) -> Iterator[Risk]:
        """The risks of the graphs in a constant, as risks of the node that runs them."""
        from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef

        if self._depth == _MOST_NESTING:
            raise Error(
                f"node {runner.node!r} runs a graph that is embedded more than {_MOST_NESTING} "
                "deep, which is too deep to audit; do not trust this model"
            )
        for data in _values(constant):
            try:
                graph = GraphDef.FromString(data)
            except DecodeError:
                continue  # the runner is still listed, as a `program`
            for risk in _Graph(None, graph, self._depth + 1).risks():
                node = " > ".join(filter(None, (runner.node, risk.function, risk.node)))
                yield risk._replace(when=runner.when, node=node, function=runner.function)

    def _paths(self, function: str, node: NodeDef, when: str) -> list[str]:
        """The op's paths: [""] if not constant, and [] if harmless, like the model's own asset."""
        kind, places = EFFECTS[node.op]
        arguments = [each.name for each in registry()[node.op].input_arg] if places else []
        inputs = dict(zip(arguments, data_inputs(node), strict=False))
        flows = [
            self._flow.origins(function, inputs.get(name, "")) for name in places if name[0] != "@"
        ]
        attrs = [node.attr[name[1:]] for name in places if name[0] == "@" and name[1:] in node.attr]
        if flows and all(self._is_own(origins, node.op, kind, when) for origins in flows):
            return []
        if any(each.is_open or each.is_built or each.given for each in flows):
            return [""]
        if any(value.placeholder for value in attrs):
            return [""]
        paths = [
            text for each in flows for constant in each.constants for text in _strings(constant)
        ]
        for value in attrs:
            paths += [each.decode(errors="replace") for each in [value.s, *value.list.s]]
        named = [path for path in dict.fromkeys(paths) if path] or [""]
        return [path for path in named if reaches_out(node.op, path)]

    def _is_own(self, origins: Origins, op: str, kind: str, when: str) -> bool:
        if origins.is_open or not origins.given:
            return False
        if origins.given <= self._assets:
            return kind == READS and not (origins.is_built or origins.constants)
        # A saver is harmless only if a loader feeds its file name, and none does for a signature.
        filenames = self._filenames if when == "request" else {self._own_filename}
        return (
            op in _SAVER_OPS
            and (when == "request" or (when, kind) == ("load", READS))
            and origins.given <= filenames
            and all(
                _SAVER_SUFFIX.fullmatch(text)
                for each in origins.constants
                for text in _strings(each)
            )
        )


def _by_kind(op: str, paths: list[str]) -> dict[str, list[str]]:
    """A debug op sends tensors to each of its URLs: a `file://` folder or a `grpc://` server."""
    kinds: dict[str, list[str]] = {}
    for path in paths:
        is_remote = op.startswith("Debug") and path.lower().startswith("grpc://")
        kinds.setdefault(NETWORK if is_remote else EFFECTS[op][0], []).append(path)
    return kinds


def _values(constant: NodeDef) -> list[bytes]:
    if "value" not in constant.attr or constant.attr["value"].tensor.dtype != dtypes.STRING:
        return []
    try:
        return list(stored_values(constant.attr["value"].tensor))
    except Error:
        return [b"(a constant that cannot be read)"]


def _strings(constant: NodeDef) -> list[str]:
    return [each.decode(errors="replace") for each in _values(constant)]


def _load_ops(meta: MetaGraphDef | None) -> Iterator[str]:
    """Whatever any of TensorFlow's loaders may run."""
    if meta is not None:
        yield meta.saver_def.restore_op_name
        if INIT_SIGNATURE in meta.signature_def:
            yield from (info.name for info in meta.signature_def[INIT_SIGNATURE].outputs.values())
        for key in meta.collection_def.keys() & {*INIT_COLLECTIONS, "table_initializer"}:
            yield from meta.collection_def[key].node_list.value


def _load_functions(meta: MetaGraphDef | None) -> Iterator[str]:
    """`tf.saved_model.load` makes, initialises and restores objects through these."""
    nodes = dict(enumerate(meta.object_graph_def.nodes)) if meta else {}
    for node in nodes.values():
        own = ("_create_resource", "_initialize", "_destroy_resource", "_restore_from_tensors")
        called = [child.node_id for child in node.children if child.local_name in own]
        called += [each.restore_function for each in node.saveable_objects.values()]
        for target in filter(None, map(nodes.get, called)):
            yield from target.function.concrete_functions
            yield target.bare_concrete_function.concrete_function_name


def _bound_assets(meta: MetaGraphDef | None, graph: GraphDef) -> Iterator[Place]:
    """The arguments that Python's loader fills with an asset's path, in uncalled functions."""
    if meta is None:
        return
    objects, called = meta.object_graph_def, set(callees(node for _, node in walk(graph)))
    assets = {at for at, node in enumerate(objects.nodes) if node.HasField("asset")}
    for signature in (each.signature for each in graph.library.function):
        if signature.name in objects.concrete_functions and signature.name not in called:
            bound = objects.concrete_functions[signature.name].bound_inputs
            pairs = zip(reversed(signature.input_arg), reversed(bound), strict=False)
            yield from ((signature.name, argument.name) for argument, at in pairs if at in assets)


def _stray_assets(meta: MetaGraphDef | None, folder: str | None) -> Iterator[Risk]:
    names = [
        *asset_names(meta).values(),
        *(each.filename for each in (meta.asset_file_def if meta else ())),
    ]
    for name in names:
        if leaves_folder(name) or (folder and _links_out(folder, name)):
            yield Risk("asset", "load", path=name)


def _links_out(folder: str, name: str) -> bool:
    """Whether an asset links out of the model.

    The folder that `saved_model.pb` links to counts as inside, since a cache such as Hugging Face's
    links every file to one folder.
    """
    home = os.path.dirname(os.path.realpath(model_file(folder) or folder))
    real = os.path.realpath(os.path.join(folder, "assets", name))
    return not any(real.startswith(each + os.sep) for each in (home, os.path.realpath(folder)))


def _keras_metadata(folder: str | None) -> Iterator[str]:
    from tfwire.tensorflow.python.keras.protobuf.saved_metadata_pb2 import SavedMetadata

    if folder and os.path.isfile(path := os.path.join(folder, "keras_metadata.pb")):
        with open(path, "rb") as file:
            try:
                yield from (node.metadata for node in SavedMetadata.FromString(file.read()).nodes)
            except DecodeError as error:
                raise DecodeError(f"{path}: {error}", error.offset, error.path) from None


def _lambdas(description: str) -> list[str]:
    """The names of the Lambda layers in Keras's JSON. Each holds bytecode, or names a function."""
    found = []

    def note(members: dict[str, Any]) -> dict[str, Any]:
        if str(members.get("class_name")).rpartition(">")[2] == "Lambda":
            config = members.get("config")
            found.append(str(config.get("name", "") if isinstance(config, dict) else ""))
        return members

    try:
        json.loads(description or "{}", object_hook=note)
    except (ValueError, RecursionError):
        return found or ["(in metadata that cannot be read)"] * ("Lambda" in description)
    return found
