"""`tfwire weights`: lists and exports the tensors of a checkpoint or a graph."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import click

import tfwire
from tfwire._base.wording import count, listing
from tfwire._io.own_input import refuse_own_input
from tfwire._tf.tensors import dtypes
from tfwire._tf.tensors.shapes import describe_shape
from tfwire.checkpoint._reader import OBJECT_GRAPH
from tfwire.cli import _output as out
from tfwire.cli import _parameters
from tfwire.cli._options import json_option, limit_option, path_argument, unknown_field_option
from tfwire.cli._parameters import Weight
from tfwire.cli._progress import progress
from tfwire.ops._stored import Stored, open_stored

if TYPE_CHECKING:
    from tfwire._tf.tensors.arrays import Array

__all__ = ["command"]


class _Source(NamedTuple):
    weights: list[Weight]
    names: Mapping[str, str]
    paths: Mapping[str, str]
    read: Callable[[str], Array]


@click.command()
@path_argument("path")
@click.option("-o", "--output", metavar="FILE", help="Export to this .npz or .safetensors file.")
@click.option(
    "--set",
    "new_values",
    metavar="FILE",
    help="Write to -o a copy of the model with the tensors of this .npz or .safetensors.",
)
@click.option("--no-optimizer", is_flag=True, help="Leave out the optimizer's state.")
@click.option(
    "--match",
    "patterns",
    metavar="GLOB",
    multiple=True,
    help="Keep tensors whose key or name matches, such as '*kernel*'. May be repeated.",
)
@click.option("--constants", is_flag=True, help="Take a graph's constants, not its variables.")
@click.option("--own-names", is_flag=True, help="Export under the variables' names, not the keys.")
@limit_option(
    "--max-expanded-bytes",
    dtypes.MAX_EXPANDED,
    "How much an export may grow from constants that repeat a value.",
)
@unknown_field_option
@json_option
def command(
    path: str,
    output: str | None,
    new_values: str | None,
    no_optimizer: bool,
    patterns: tuple[str, ...],
    constants: bool,
    own_names: bool,
    max_expanded_bytes: int,
    allow_unknown_field: bool,
    as_json: bool,
) -> None:
    """List, export or replace the weights of a model.

    PATH is a checkpoint, a SavedModel or a frozen graph.
    """
    if new_values and (not output or patterns or constants or own_names or no_optimizer):
        raise click.UsageError("--set needs -o, and takes none of the options that choose tensors.")
    with progress(f"Reading {path}"):
        stored = open_stored(path, allow_unknown_field=allow_unknown_field).latest()
    if new_values and output:
        from tfwire.cli._import import set_weights

        inputs, prefix = [new_values, *_parameters.files(stored)], output.removesuffix(".index")
        for written in output, f"{prefix}.index", f"{prefix}.data-00000-of-00001":
            refuse_own_input(written, inputs)
        with progress(f"Writing {output}"):
            changed = set_weights(stored, new_values, output)
        if as_json:
            out.print_json({"set": changed, "output": output})
        else:
            out.line(f"{count(changed, 'tensor')} set, written to {output}")
        return
    with progress(f"Reading {path}"):
        refuse_own_input(output, _parameters.files(stored))
        source = _choose(stored, constants, max_expanded_bytes)
    weights = _matching(source, patterns) if patterns else source.weights
    weights = [weight for weight in weights if not (no_optimizer and weight.of_optimizer)]
    if patterns and not weights:
        raise click.ClickException(f"{path}: no tensor matches {' or '.join(patterns)}")
    if output:
        weights = _export(weights, source, output, own_names)
    if as_json:
        listed: list[dict[str, object]] = [
            {"key": key, "name": source.names[key], "path": source.paths[key], "dtype": dtype}
            | {"shape": shape, "bytes": size, "optimizer": of_optimizer, "copy_of": copy_of}
            for key, dtype, shape, size, of_optimizer, copy_of in weights
        ]
        out.print_json({"tensors": listed, "parameters": _parameters.totals(weights)})
        return
    if not output:
        _print_table(weights, source)
    found, state = (_parameters.totals(weights, of_optimizer=each) for each in (False, True))
    out.line(
        f"{count(found['count'], 'parameter')} ({out.size(found['bytes'])}) in "
        + count(found["tensors"], "numeric tensor")
        + (f", and {out.size(state['bytes'])} of optimizer state" if state["tensors"] else "")
        + (f", written to {output}" if output else "")
    )


def _matching(source: _Source, patterns: tuple[str, ...]) -> list[Weight]:
    from tfwire.events._globs import Globs

    matches = Globs(patterns).matches
    names, paths = source.names, source.paths
    return [w for w in source.weights if any(map(matches, (w.key, names[w.key], paths[w.key])))]


def _choose(stored: Stored, constants: bool, max_expanded_bytes: int) -> _Source:
    checkpoint = None if constants else _parameters.open_variables(stored, needed=True)
    # TensorFlow 2 writes a checkpoint even for a model that has no variables.
    if checkpoint is not None and (stored.message is None or checkpoint.keys() - {OBJECT_GRAPH}):
        try:
            checkpoint.names  # noqa: B018
        except tfwire.DecodeError as error:
            warnings.warn(f"the variables' own names cannot be read: {error}", stacklevel=1)
        names, paths, _ = _parameters.labels(checkpoint)
        return _Source(_parameters.variables(checkpoint), names, paths, checkpoint.__getitem__)
    if not constants and checkpoint is None and _parameters.declared_variables(stored.model()):
        raise click.ClickException(
            f"{stored.path}: the graph has variables, but their checkpoint is not beside it; "
            "name the checkpoint, or pass --constants for the graph's constants"
        )
    return _constants(stored.path, stored.model(), max_expanded_bytes)


def _constants(path: str, model: object, max_expanded_bytes: int) -> _Source:
    found = {weight.key: (weight, tensor) for weight, tensor in _parameters.constants(model)}
    expanded = 0

    def read(key: str) -> Array:
        nonlocal expanded
        weight, tensor = found[key]
        # A constant that lists every value grows at most 16 times: one stored byte to a 16-byte
        # element. One that grows more repeats a value, and counts against the limit.
        if weight.nbytes > 16 * tensor.ByteSize():
            expanded += weight.nbytes
            if expanded > max_expanded_bytes:
                raise tfwire.DecodeError(
                    f"{path}: with {key!r}, constants that repeat a value expand to {expanded} "
                    f"bytes, above the limit of {max_expanded_bytes}; "
                    "raise it with --max-expanded-bytes"
                )
        try:
            return tfwire.to_numpy(tensor, max_expanded_bytes=weight.nbytes)
        except tfwire.Error as error:
            raise tfwire.DecodeError(f"{path}: constant {key!r}: {error}") from None

    names = {key: key for key in found}
    return _Source([weight for weight, _ in found.values()], names, names, read)


def _print_table(weights: list[Weight], source: _Source) -> None:
    columns = {
        "name": [source.paths[each.key] for each in weights],
        "dtype": [each.dtype for each in weights],
        "shape": [describe_shape(each.shape) for each in weights],
        "size": [out.size(each.nbytes) for each in weights],
        "own name": [source.names[each.key] for each in weights],
        "key": [each.key for each in weights],
    }
    if any(each.copy_of for each in weights):
        columns["copy of"] = [source.paths.get(each.copy_of or "", "") for each in weights]
    for repeated in ("own name", "key"):
        if columns[repeated] == columns["name"]:
            del columns[repeated]
    out.table(list(columns), list(zip(*columns.values(), strict=True)), right=["size"])
    out.line()


def _export(weights: list[Weight], source: _Source, output: str, own_names: bool) -> list[Weight]:
    from tfwire.cli._export import export

    numeric = [weight for weight in _parameters.distinct(weights) if weight.numeric]
    labels = [weight.key for weight in numeric]
    if own_names:
        # Two variables can share a name, such as "kernel". Then use the attribute path, which is
        # unique.
        uses = Counter(source.names.values())
        owners = {path: key for key, path in source.paths.items()}
        for at, key in enumerate(labels):
            name = source.names[key]
            labels[at] = (
                name if uses[name] == 1 and owners.get(name, key) == key else source.paths[key]
            )
    if not numeric:
        raise click.ClickException("there is no numeric tensor to export")

    with progress(f"Writing {output}", sum(weight.nbytes for weight in numeric)) as advance:

        def arrays() -> Iterator[Array]:
            for weight in numeric:
                yield source.read(weight.key)
                advance(weight.nbytes)

        remarks = export(labels, arrays(), output)
    if left_out := [w.key for w in weights if not w.numeric and w.key != OBJECT_GRAPH]:
        remarks.append(f"left out tensors that are not numeric: {listing(left_out)}")
    for remark in remarks:
        warnings.warn(remark, stacklevel=1)
    return numeric
