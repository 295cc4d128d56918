"""Gathers every scalar of some logs."""

import warnings
from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from tfwire._base.errors import Error
from tfwire._io.sources import Sources
from tfwire._tf.backend import events
from tfwire.events._globs import Globs
from tfwire.events._read import NOT_AN_EVENT, refuse_examples
from tfwire.events._restarts import KEEPS, Keep, kept
from tfwire.events._runs import as_text, logs_of, runs_of
from tfwire.events._table import NUMBERS, Scalars
from tfwire.records._blocks import Block, DamageWarning, Options, blocks

__all__ = ["Collector", "scalars"]


def scalars(
    path: Sources,
    tags: str | Iterable[str] | None = None,
    *,
    keep: Keep = "all",
    **options: Unpack[Options],
) -> Scalars:
    """Every scalar in an event file or a tree of runs, unsampled.

    `tags` keeps the tags that equal, or match as globs, one of its items. A restarted job logs some
    steps twice. `keep="resumed"` gives the curve that TensorBoard draws, where a point discards the
    earlier ones of its run and tag from its step on; `keep="last"` discards only those at its step.
    A file that ends in a cut or zero-filled record gives the points before it and a
    `DamageWarning`.
    """
    if keep not in KEEPS:
        raise ValueError(f"keep is {keep!r}; it must be 'all', 'last' or 'resumed'")
    collector = Collector(tags)
    run_of = runs_of(logs_of(path, options.get("skip_bad", False)))
    for block in blocks(list(run_of), options, live=True):
        collector.add(run_of[block.source], block)
    series, *numbers = collector.take()
    return kept(Scalars(collector.names, series, dict(zip(NUMBERS, numbers, strict=True))), keep)


class Collector:
    """Gathers the points of blocks, and remembers which tags are scalars."""

    def __init__(self, tags: str | Iterable[str] | None) -> None:
        self.tags = Globs(tags)
        self.names: list[tuple[str, str]] = []  # the run and the tag of each series
        self._numbers: dict[tuple[str, str], int] = {}
        self.pieces = [[np.empty(0, dtype) for dtype in ("uint32", *NUMBERS.values())]]
        # TensorFlow 1 writes a tag's metadata with its first point only.
        self._plugins: dict[tuple[str, str], bytes] = {}
        self._warned: set[int] = set()

    def add(self, run: str, block: Block) -> None:
        refuse_examples(block)
        bad, keys, buffers, leftovers = events.points(*block.part())
        if bad is not None:
            raise block.error(bad, NOT_AN_EVENT)
        known = np.array(
            [self._series(run, as_text(tag), plugin) for tag, plugin in keys], np.int64
        )
        indices, *numbers = map(np.frombuffer, buffers, ("uint32", *NUMBERS.values()))
        series = known[indices]
        numbers[-1] = numbers[-1].copy()
        for point, row, tensor in leftovers:
            if series[point] < 0:
                continue
            tag, plugin = keys[indices[point]]
            try:
                numbers[-1][point] = _number(tensor)
            except Error as error:
                declared = plugin or self._plugins.get((run, as_text(tag)))
                if declared and series[point] not in self._warned:
                    self._warned.add(series[point])
                    what = f"has a {as_text(tag)!r} that is no scalar ({error}); such are skipped"
                    warnings.warn(str(block.error(row, what)), DamageWarning, stacklevel=3)
                series[point] = -1
        rows = slice(None) if series.min(initial=0) >= 0 else series >= 0
        self.pieces.append([series[rows].astype(np.uint32), *(n[rows] for n in numbers)])

    def take(self) -> list[NDArray[Any]]:
        """The series, steps, times and values of the points since the last call."""
        columns = list(map(np.concatenate, zip(*self.pieces, strict=True)))
        del self.pieces[1:]
        return columns

    def _series(self, run: str, tag: str, plugin: bytes) -> int:
        """The number of a run's tag, or -1 if its points are not wanted."""
        if plugin:
            self._plugins.setdefault((run, tag), plugin)
        if (plugin or self._plugins.get((run, tag), b"scalars")) != b"scalars":
            return -1
        if not self.tags.matches(tag):
            return -1
        if (number := self._numbers.setdefault((run, tag), len(self.names))) == len(self.names):
            self.names.append((run, tag))
        return number


def _number(serialized: bytes) -> float:
    from tfwire._tf.tensors.arrays import to_numpy
    from tfwire.tensorflow.core.framework.tensor_pb2 import TensorProto

    tensor = TensorProto.FromString(serialized)
    if any(dim.size != 1 for dim in tensor.tensor_shape.dim):
        raise Error(f"its shape is {[dim.size for dim in tensor.tensor_shape.dim]}")
    array = to_numpy(tensor)
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise Error("it is not a real number")
    return float(array.astype(np.float64).item())
