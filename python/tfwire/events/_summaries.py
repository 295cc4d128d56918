"""Reads histograms, images, text and hyperparameters as tables."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, Unpack

import numpy as np

from tfwire._base.errors import Error
from tfwire._io.sources import Sources
from tfwire._runtime.backend import messages
from tfwire._tf.tensors.arrays import to_numpy
from tfwire.events._globs import Globs
from tfwire.events._read import events_in
from tfwire.events._rows import Table, free_name, table_of
from tfwire.events._runs import logs_of, runs_of
from tfwire.protobuf.struct_pb2 import Struct
from tfwire.records._blocks import DamageWarning, Options, blocks

__all__ = ["HPARAMS_TAG", "histograms", "hparams", "hparams_by_run", "images", "text"]

HPARAMS_TAG = "_hparams_/session_start_info"
_PLACE = {"run": "utf8", "tag": "utf8", "step": "int64", "wall_time": "float64"}
_PLUGIN_OF = {"histo": "histograms", "image": "images", "simple_value": "scalars"}
_SESSION_START = 3  # in TensorBoard's HParamsPluginData

_Tags: TypeAlias = str | Iterable[str] | None
_Row: TypeAlias = tuple[Any, ...]


def histograms(path: Sources, tags: _Tags = None, **options: Unpack[Options]) -> Table:
    """A row for each histogram, whose buckets are the lists `left`, `right` and `count`."""
    kinds = _PLACE | {"left": "list", "right": "list", "count": "list"}
    return Table(kinds, list(_rows(path, tags, options, "histograms", _buckets)))


def images(path: Sources, tags: _Tags = None, **options: Unpack[Options]) -> Table:
    """A row for each `image`, as it was encoded, with its `index` in the step and its size."""
    kinds = _PLACE | {"index": "int64", "width": "int64", "height": "int64", "image": "binary"}
    return Table(kinds, list(_rows(path, tags, options, "images", _pictures)))


def text(path: Sources, tags: _Tags = None, **options: Unpack[Options]) -> Table:
    """A row for each `text`, with its `index` in the step. A tag loses any `/text_summary`."""
    kinds = _PLACE | {"index": "int64", "text": "utf8"}
    return Table(kinds, list(_rows(path, tags, options, "text", _texts)))


def hparams(path: Sources, tags: _Tags = None, **options: Unpack[Options]) -> Table:
    """A row for each `run` that has hyperparameters, and a column for each that `tags` matches.

    A hyperparameter named "run" is the column "hparams.run".
    """
    by_run, wanted = hparams_by_run(path, options), Globs(tags)
    columns: dict[str, list[Any]] = {"run": list(by_run)}
    for name in sorted({name for values in by_run.values() for name in values}):
        if wanted.matches(name):
            column = free_name(name, columns, "hparams")
            columns[column] = [values.get(name) for values in by_run.values()]
    return table_of(columns)


def hparams_by_run(path: Sources, options: Options) -> dict[str, dict[str, Any]]:
    """Each run's hyperparameters. A later value replaces an earlier one."""
    by_run: dict[str, dict[str, Any]] = {}
    for run, *_, values in _rows(path, HPARAMS_TAG, options, "hparams", _settings):
        by_run.setdefault(run, {}).update(values)
    return by_run


def _rows(
    path: Sources, tags: _Tags, options: Options, plugin: str, unpack: Callable[[Any], list[_Row]]
) -> Iterator[_Row]:
    """A row for each item that `unpack` finds in a plugin's values: run, tag, step, time, item."""
    wanted, run_of = Globs(tags), runs_of(logs_of(path, options.get("skip_bad", False)))
    plugins: dict[tuple[str, str], str] = {}  # TensorFlow 1 names a tag's plugin only once
    warned: set[tuple[str, str]] = set()
    for block in blocks(list(run_of), options, live=True):
        run = run_of[block.source]
        for row, event in enumerate(events_in(block)):
            for value in event.summary.value:
                if not (own := _PLUGIN_OF.get(value.WhichOneof("value") or "")):
                    if own := value.metadata.plugin_data.plugin_name:
                        plugins.setdefault((run, value.tag), own)
                    own = own or plugins.get((run, value.tag))
                if own != plugin:
                    continue
                tag = value.tag.removesuffix("/text_summary") if plugin == "text" else value.tag
                if not (wanted.matches(tag) or wanted.matches(value.tag)):
                    continue
                try:
                    found = unpack(value)
                except (Error, ValueError) as error:
                    if (run, tag) not in warned:
                        warned.add((run, tag))
                        what = f"has a malformed {tag!r} ({error}); such are skipped"
                        warnings.warn(str(block.error(row, what)), DamageWarning, stacklevel=3)
                else:
                    yield from ((run, tag, event.step, event.wall_time, *each) for each in found)


def _buckets(value: Any) -> list[_Row]:
    if not value.HasField("histo"):
        shape = [dim.size for dim in value.tensor.tensor_shape.dim]
        if shape[1:] != [3]:
            raise Error(f"its shape is {shape}")
        return [tuple(to_numpy(value.tensor).astype(np.float64).T.tolist())]
    # TensorBoard leaves out the empty buckets at each end, and ends the rest at the extremes.
    histogram, counts = value.histo, list(value.histo.bucket)
    if len(histogram.bucket_limit) != len(counts):
        raise Error("its limits and counts differ in number")
    if not (used := [index for index, count in enumerate(counts) if count > 0]):
        return [([], [], [])]
    inner = histogram.bucket_limit[used[0] : used[-1]]
    return [([histogram.min, *inner], [*inner, histogram.max], counts[used[0] : used[-1] + 1])]


def _pictures(value: Any) -> list[_Row]:
    if value.HasField("image"):
        return [(0, value.image.width, value.image.height, value.image.encoded_image_string)]
    width, height, *encoded = _strings(value)
    size = int(width), int(height)
    if not 0 <= min(size) <= max(size) < 1 << 31:
        raise Error("its size is out of range")
    return [(index, *size, image) for index, image in enumerate(encoded)]


def _texts(value: Any) -> list[_Row]:
    return list(enumerate(each.decode(errors="backslashreplace") for each in _strings(value)))


def _strings(value: Any) -> list[bytes]:
    array = to_numpy(value.tensor)
    if array.dtype != object:
        raise Error("it does not hold strings")
    return array.ravel().tolist()


def _settings(value: Any) -> list[_Row]:
    # TensorBoard's SessionStartInfo has its hparams in field 1, so it parses as a Struct.
    fields = messages.scan(value.metadata.plugin_data.content)
    start = b"".join(data for number, kind, data in fields if (number, kind) == (_SESSION_START, 2))
    return [({name: _plain(each) for name, each in Struct.FromString(start).fields.items()},)]


def _plain(value: Any) -> bool | int | float | str | None:
    from tfwire.protobuf import json_format

    kind = value.WhichOneof("kind")
    if kind in ("struct_value", "list_value"):
        return json_format.MessageToJson(value, indent=None, sort_keys=True)
    plain = None if kind in (None, "null_value") else getattr(value, kind)
    is_whole = isinstance(plain, float) and plain.is_integer() and abs(plain) <= 1 << 53
    return int(plain) if is_whole else plain  # type: ignore[arg-type]
