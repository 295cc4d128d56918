"""Compares whole models: their meta graphs, signatures, variables and assets."""

from __future__ import annotations

import filecmp
import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tfwire._base.errors import Error
from tfwire._base.wording import listing
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape
from tfwire.graph._constants import same_tensor
from tfwire.graph._model import parts, tags_of
from tfwire.graph._read import VARIABLES, signature_shape, walk
from tfwire.graph._references import holders, references
from tfwire.ops._diff._graphs import GraphComparison
from tfwire.ops._diff._matching import align, one_sided
from tfwire.ops._diff._side import Side
from tfwire.ops._diff._weights import compare_checkpoints
from tfwire.ops._results import Difference

if TYPE_CHECKING:
    from tfwire.graph._model import Model
    from tfwire.ops._stored import Stored
    from tfwire.tensorflow.core.framework.graph_pb2 import GraphDef
    from tfwire.tensorflow.core.protobuf.meta_graph_pb2 import (
        MetaGraphDef,
        SignatureDef,
        TensorInfo,
    )

__all__ = ["diff"]


def diff(
    a: Model | str | os.PathLike[str],
    b: Model | str | os.PathLike[str],
    *,
    allow_unknown_field: bool = False,
) -> list[Difference]:
    """What changed from model `a` to model `b`; nothing for two saves of one model.

    Each is a message or a path, which is read as by `tfwire.load`. Given two paths, variables and
    assets are compared too, and either may be a checkpoint alone.
    """
    from tfwire.ops._stored import open_stored

    def read(path: str | os.PathLike[str]) -> Stored:
        return open_stored(path, allow_unknown_field=allow_unknown_field).latest()

    if isinstance(a, str | os.PathLike) and isinstance(b, str | os.PathLike):
        return list(_compare_stored(read(a), read(b)))
    old, new = (read(m).model() if isinstance(m, str | os.PathLike) else m for m in (a, b))
    found = list(_compare_models(old, new))
    if not found and any(node.op in VARIABLES for _, node in walk(old)):
        warnings.warn(
            "the graphs are alike, but a message does not hold the values of its variables; "
            "pass two paths to compare those",
            stacklevel=2,
        )
    return found


def _compare_stored(a: Stored, b: Stored) -> Iterator[Difference]:
    if a.message is not None and b.message is not None:
        yield from _compare_models(a.model(), b.model())
    elif not (a.prefix and b.prefix):
        alone, other = (a, b) if a.prefix else (b, a)
        raise Error(
            f"{alone.path} is a checkpoint and {other.path} has none, so they cannot be compared"
        )
    if a.prefix or b.prefix:
        yield from compare_checkpoints(a.prefix, b.prefix)
    if a.folder and b.folder:
        yield from _compare_assets(Path(a.folder), Path(b.folder))


def _by_tags(model: Model) -> dict[str, tuple[MetaGraphDef | None, GraphDef]]:
    found: dict[str, tuple[MetaGraphDef | None, GraphDef]] = {}
    for number, (meta, graph) in enumerate(parts(model)):
        key = ", ".join(sorted(tags_of(meta))) or "no tags"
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
        if old[0] is not None and new[0] is not None:
            found += (Difference("meta-graph", "changed", key, d) for d in _moves(old[0], new[0]))
        tags = tags_of(old[0])
        yield from (difference._replace(tags=tags) for difference in found)


def _moves(a: MetaGraphDef, b: MetaGraphDef) -> Iterator[str]:
    """Changes in which nodes the saver, the assets and the collections name."""
    for label, old, new in align(_named_nodes(a), _named_nodes(b)):
        old, new = old or set(), new or set()
        changes = ("no longer", old - new), ("now", new - old)
        if said := [f"{when} names {listing(sorted(names))}" for when, names in changes if names]:
            yield f"{label} {'; it '.join(said)}"


def _named_nodes(meta: MetaGraphDef) -> dict[str, set[str]]:
    named = defaultdict[str, set[str]](set)
    for holder in holders(meta):
        if holder.kind not in ("signature", "object") and holder.message is not None:
            named[holder.label].update(r.removesuffix(":0") for r in references(holder.message))
    return named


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
    shape = describe_shape(signature_shape(info))
    return f"{dtypes.name(info.dtype)} {shape} at {', '.join(references(info))}"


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
