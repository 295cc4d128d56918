"""Where a model's bytes are."""

from __future__ import annotations

import heapq
import os
from typing import TYPE_CHECKING, Any

import tfwire
from tfwire.checkpoint._reader import OBJECT_GRAPH
from tfwire.cli import _output as out
from tfwire.cli._parameters import labels, variables
from tfwire.graph._model import parts
from tfwire.graph._references import asset_names, leaves_folder

if TYPE_CHECKING:
    from tfwire.checkpoint import Checkpoint
    from tfwire.ops._stored import Stored

__all__ = ["print_size", "size_of"]

_LARGEST = 5
_TITLES = {
    "optimizer": "optimizer state",
    "copies": "second copies of variables",
    "graph": "the rest of the graph",
}


def size_of(stored: Stored, checkpoint: Checkpoint | None) -> dict[str, Any]:
    """The keys `bytes`, `largest` and `assets` of `show --json`."""
    sizes = dict.fromkeys(["variables", "optimizer", "constants", "graph", "assets"], 0)
    tensors = []
    if checkpoint is not None:
        paths = labels(checkpoint).paths
        for weight in variables(checkpoint):
            kind = (
                "optimizer"
                if weight.of_optimizer
                else "copies"
                if weight.copy_of
                else "graph"
                if weight.key == OBJECT_GRAPH
                else "variables"
            )
            sizes[kind] = sizes.get(kind, 0) + weight.nbytes
            tensors += [(weight.nbytes, paths[weight.key], "variable")] * (kind == "variables")
    assets: dict[str, int | None] = {}
    for meta, graph in parts(stored.message) if stored.has_graph else ():
        for name, tensor in tfwire.graph.constants(graph, functions=True).items():
            sizes["constants"] += (size := tensor.ByteSize())
            tensors.append((size, name, "constant"))
        assets |= {name: _asset_size(stored.folder, name) for name in asset_names(meta).values()}
    if stored.has_graph:
        sizes["graph"] += stored.message.ByteSize() - sizes["constants"]
    sizes["assets"] = sum(size or 0 for size in assets.values())
    largest = heapq.nlargest(_LARGEST, tensors, key=lambda each: each[0])
    return {
        "bytes": sizes,
        "largest": [{"name": name, "kind": kind, "bytes": size} for size, name, kind in largest],
        "assets": [{"name": name, "bytes": size} for name, size in assets.items()],
    }


def _asset_size(folder: str | None, name: str) -> int | None:
    path = os.path.join(folder or "", "assets", name)
    return (
        os.path.getsize(path)
        if folder and not leaves_folder(name) and os.path.isfile(path)
        else None
    )


def print_size(summary: dict[str, Any], most: int | None) -> None:
    sizes = sorted(summary["bytes"].items(), key=lambda item: -item[1])
    total = sum(summary["bytes"].values())
    rows = [(_TITLES.get(part, part), out.size(n), f"{n / total:.0%}") for part, n in sizes if n]
    out.section(f"Size: {out.size(total)}", ["part", "size", "share"], rows, None)
    rows = [(each["name"], each["kind"], out.size(each["bytes"])) for each in summary["largest"]]
    out.section("Largest tensors", ["name", "kind", "size"], rows, None)
    assets = [
        (each["name"], "not found" if each["bytes"] is None else out.size(each["bytes"]))
        for each in summary["assets"]
    ]
    out.section("Assets", ["name", "size"], assets, most)
