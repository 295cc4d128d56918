"""Compares whole models: their meta graphs, signatures, variables and assets."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import tfwire
from tfwire import _dtypes
from tfwire.graph._model import parts, require_model
from tfwire.graph._read import dims
from tfwire.graph._references import references
from tfwire.ops._attrs import describe_shape, same_tensor
from tfwire.ops._diff._graphs import GraphComparison
from tfwire.ops._diff._matching import align, one_sided
from tfwire.ops._diff._side import Side
from tfwire.ops._diff._weights import compare_checkpoints
from tfwire.ops._results import Difference

if TYPE_CHECKING:
    from tfwire import GraphDef, MetaGraphDef, SignatureDef
    from tfwire.graph._model import Model
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo

__all__ = ["diff"]


class _Source(NamedTuple):
    model: Model | None = None
    checkpoint: str | None = None
    folder: Path | None = None
    """That of a SavedModel."""


def diff(a: Model | str | os.PathLike[str], b: Model | str | os.PathLike[str]) -> list[Difference]:
    """What changed from model `a` to model `b`; nothing for two saves of one model.

    Each is a message or a path. Given two paths, variables and assets are compared too, and either
    may be a checkpoint alone.
    """
    old, new = _open(a), _open(b)
    on_disk = isinstance(a, str | os.PathLike) and isinstance(b, str | os.PathLike)
    found: list[Difference] = []
    if old.model is not None and new.model is not None:
        found += _compare_models(old.model, new.model)
    elif not (old.checkpoint and new.checkpoint):
        raise tfwire.Error(
            "a checkpoint can be compared only with another, or with a model that has variables"
        )
    if on_disk and (old.checkpoint or new.checkpoint):
        found += compare_checkpoints(old.checkpoint, new.checkpoint)
    if old.folder and new.folder:
        found += _compare_assets(old.folder, new.folder)
    return found


def _open(source: Model | str | os.PathLike[str]) -> _Source:
    if not isinstance(source, str | os.PathLike):
        return _Source(source)
    from tfwire._files._folders import MODEL_FILES
    from tfwire.checkpoint._paths import companion, find_prefix, own_prefix

    path = Path(source)
    is_folder = path.is_dir()
    if prefix := own_prefix(str(path)):
        return _Source(checkpoint=prefix)
    holds_model = any((path / name).exists() for name in MODEL_FILES)
    if is_folder and not holds_model and any(path.glob("*.index")):
        return _Source(checkpoint=find_prefix(str(path)))
    message = tfwire.load(path)
    if type(message).__name__ == "CheckpointState":
        return _Source(checkpoint=find_prefix(str(path)))
    folder = path if is_folder else path.parent if path.name in MODEL_FILES else None
    return _Source(require_model(message, str(path)), companion(str(path)), folder)


def _tags(meta: MetaGraphDef | None) -> tuple[str, ...]:
    return () if meta is None else tuple(meta.meta_info_def.tags)


def _by_tags(model: Model) -> dict[str, tuple[MetaGraphDef | None, GraphDef]]:
    found: dict[str, tuple[MetaGraphDef | None, GraphDef]] = {}
    for number, (meta, graph) in enumerate(parts(model)):
        key = ", ".join(sorted(_tags(meta))) or "no tags"
        found[f"{key} #{number}" if key in found else key] = meta, graph
    return found


def _compare_models(a: Model, b: Model) -> Iterator[Difference]:
    ours, theirs = _by_tags(a), _by_tags(b)
    if len(ours) == len(theirs) == 1:
        (key, (meta, _)), (other_key, other) = *ours.items(), *theirs.items()
        if key != other_key and meta is not None and other[0] is not None:
            yield Difference("meta-graph", "changed", key, f"tags: {key} -> {other_key}")
        theirs = {key: other}
    for key, old, new in align(ours, theirs):
        if old is None or new is None:
            yield Difference("meta-graph", one_sided(old), key)
            continue
        found = [*_compare_signatures(old[0], new[0]), *GraphComparison(Side(*old), Side(*new))]
        yield from (difference._replace(tags=_tags(old[0])) for difference in found)


def _compare_signatures(a: MetaGraphDef | None, b: MetaGraphDef | None) -> Iterator[Difference]:
    ours, theirs = ({} if m is None else dict(sorted(m.signature_def.items())) for m in (a, b))
    for key, old, new in align(ours, theirs):
        if old is None or new is None:
            yield Difference("signature", one_sided(old), key)
        else:
            yield from (Difference("signature", "changed", key, d) for d in _changes(old, new))


def _changes(a: SignatureDef, b: SignatureDef) -> Iterator[str]:
    if a.method_name != b.method_name:
        yield f"method: {a.method_name!r} -> {b.method_name!r}"
    for side, ours, theirs in ("input", a.inputs, b.inputs), ("output", a.outputs, b.outputs):
        for name in sorted({*ours, *theirs}):
            old, new = ours.get(name), theirs.get(name)
            before, after = _describe(old), _describe(new)
            if before != after:
                yield f"{side} {name!r}: {before} -> {after}"
            elif old and new and old.composite_tensor != new.composite_tensor:
                yield f"{side} {name!r}: the type of the composite tensor"
    for name in sorted({*a.defaults, *b.defaults}):
        first, second = a.defaults.get(name), b.defaults.get(name)
        if first is None or second is None or not same_tensor(first, second):
            yield f"the default of input {name!r}"


def _describe(info: TensorInfo | None) -> str:
    if info is None:
        return "absent"
    shape = describe_shape(dims(info.tensor_shape))
    return f"{_dtypes.name(info.dtype)} {shape} at {', '.join(references(info))}"


def _compare_assets(a: Path, b: Path) -> Iterator[Difference]:
    ours, theirs = (
        {
            p.relative_to(root).as_posix(): p
            for p in sorted(root.glob("assets*/**/*"))
            if p.is_file()
        }
        for root in (a, b)
    )
    for name, old, new in align(ours, theirs):
        if old is None or new is None:
            yield Difference("asset", one_sided(old), name)
        elif not filecmp.cmp(old, new, shallow=False):
            yield Difference("asset", "changed", name)
