"""TensorBoard's event files."""

from __future__ import annotations

import fnmatch
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

import tfwire
from tfwire import _arrow
from tfwire._backend import events
from tfwire._errors import DecodeError, Error
from tfwire.records._blocks import Block, DamageWarning, Options, blocks
from tfwire.records._sources import Source, Sources, resolve

if TYPE_CHECKING:
    from tfwire import Event

__all__ = ["Scalars", "read", "runs", "scalars"]

_BATCH_ROWS = 1 << 16
_NUMBERS = {"step": "int64", "wall_time": "float64", "value": "float64"}
_NOT_AN_EVENT = "is not an Event"


class Scalars(_arrow.Stream):
    """A table of `run`, `tag`, `step`, `wall_time` and `value`, in the order of the files.

    It is an Arrow stream, for `pyarrow.table`, `polars.DataFrame` or DuckDB. With no Arrow library,
    `table["step"]` is a NumPy array and `to_pydict` gives lists.
    """

    def __init__(
        self,
        names: list[tuple[str, str]],
        series: NDArray[np.uint32],
        numbers: dict[str, NDArray[Any]],
    ) -> None:
        self._words = {"run": [run for run, _ in names], "tag": [tag for _, tag in names]}
        self._series = series  # for each point, an index into the runs and tags
        self._numbers = numbers
        utf8 = [[word.encode() for word in words] for words in self._words.values()]
        sizes = [np.array(list(map(len, words)), np.int64) for words in utf8]

        def batch(start: int, stop: int) -> _arrow.Batch:
            rows = series[start:stop]
            text = (
                _arrow.node("utf8", events.spell(words, rows.tobytes()), lengths[rows])
                for words, lengths in zip(utf8, sizes, strict=True)
            )
            rest = (_arrow.node(_NUMBERS[name], numbers[name][start:stop]) for name in _NUMBERS)
            return len(rows), [*text, *rest]

        super().__init__(
            dict(zip([*self._words, *_NUMBERS], batch(0, 0)[1], strict=True)),
            lambda: (batch(row, row + _BATCH_ROWS) for row in range(0, len(series), _BATCH_ROWS)),
        )

    def __len__(self) -> int:
        return len(self._series)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column in self._words:
            return np.array(self._words[column], object)[self._series]
        if column not in self._numbers:
            raise KeyError(f"{column!r} is not one of the columns {self.column_names}")
        return self._numbers[column]

    def to_pydict(self) -> dict[str, list[Any]]:
        """Each column as a list."""
        return {name: self[name].tolist() for name in self.column_names}

    def __repr__(self) -> str:
        return f"<Scalars: {len(self):,} rows of {', '.join(self.column_names)}>"


def scalars(
    path: Sources,
    tags: str | Iterable[str] | None = None,
    *,
    keep: Literal["all", "last"] = "all",
    **options: Unpack[Options],
) -> Scalars:
    """Every scalar in an event file or a tree of runs, unsampled.

    `tags` keeps the tags that equal, or match as globs, one of its items. A restarted job logs some
    steps twice: `keep="last"` keeps only the last point of each run, tag and step. A file that ends
    in a cut or zero-filled record gives the points before it and a `DamageWarning`.
    """
    if keep not in ("all", "last"):
        raise ValueError(f"keep is {keep!r}; it must be 'all' or 'last'")
    collector = _Collector(None if tags is None else [tags] if isinstance(tags, str) else [*tags])
    run_of = _runs_of(resolve(path, _event_files))
    for block in blocks(list(run_of), options, live=True):
        collector.add(run_of[block.source], block)
    series, *rest = map(np.concatenate, zip(*collector.pieces, strict=True))
    numbers = dict(zip(_NUMBERS, rest, strict=True))
    if keep == "last" and len(series):
        order = np.lexsort((numbers["step"], series))
        repeated = (np.diff(series[order]) == 0) & (np.diff(numbers["step"][order]) == 0)
        rows = np.sort(order[np.append(~repeated, True)])
        series, numbers = series[rows], {name: column[rows] for name, column in numbers.items()}
    return Scalars(list(collector.names), series, numbers)


def read(path: Sources, **options: Unpack[Options]) -> Iterator[Event]:
    """Every Event in a file or a tree of runs, for histograms, images, text and graphs."""
    found = blocks(resolve(path, _event_files), options, live=True)

    def generate() -> Iterator[Event]:
        parse = tfwire.Event.FromString
        for block in found:
            _refuse_examples(block)
            for row, payload in enumerate(block.payloads()):
                try:
                    event = parse(payload)
                except DecodeError as error:
                    raise block.error(row, f"{_NOT_AN_EVENT} ({error})") from None
                yield event

    return generate()


def runs(path: Sources) -> dict[str, list[str]]:
    """The event files of each run. A run is a folder, named by its path from the root, `"."`."""
    files: dict[str, list[str]] = {}
    for source, run in _runs_of(resolve(path, _event_files)).items():
        files.setdefault(run, []).append(source.name)
    return files


def _event_files(root: str) -> list[str]:
    def fail(error: OSError) -> None:
        raise error

    files, visited = [], set()
    for folder, children, names in os.walk(root, onerror=fail, followlinks=True):
        # Runs are often linked into one folder, and a link may lead back up.
        real = os.path.realpath(folder)
        children[:] = [] if real in visited else sorted(children)
        if real not in visited:
            logs = (n for n in names if "tfevents" in n and not n.endswith(".profile-empty"))
            files += [os.path.join(folder, name) for name in sorted(logs)]
        visited.add(real)
    return files


def _runs_of(sources: list[Source]) -> dict[Source, str]:
    root = os.path.commonpath([os.path.abspath(source.root) for source in sources])
    folders = (os.path.relpath(os.path.dirname(source.name) or ".", root) for source in sources)
    names = (_text(os.fsencode(folder.replace(os.sep, "/"))) for folder in folders)
    return dict(zip(sources, names, strict=True))


def _text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


class _Collector:
    """Gathers the points of blocks, and remembers which tags are scalars."""

    def __init__(self, patterns: list[str] | None) -> None:
        self.patterns = patterns
        self.names: dict[tuple[str, str], int] = {}
        self.pieces = [[np.empty(0, dtype) for dtype in ("uint32", *_NUMBERS.values())]]
        # TensorFlow 1 writes a tag's metadata with its first point only.
        self._plugins: dict[tuple[str, str], bytes] = {}
        self._warned: set[int] = set()

    def add(self, run: str, block: Block) -> None:
        _refuse_examples(block)
        bad, keys, buffers, leftovers = events.points(*block.part())
        if bad is not None:
            raise block.error(bad, _NOT_AN_EVENT)
        known = np.array([self._series(run, _text(tag), plugin) for tag, plugin in keys], np.int64)
        indices, *numbers = map(np.frombuffer, buffers, ("uint32", *_NUMBERS.values()))
        series = known[indices]
        numbers[-1] = numbers[-1].copy()
        for point, row, tensor in leftovers:
            if series[point] < 0:
                continue
            tag, plugin = keys[indices[point]]
            try:
                numbers[-1][point] = _number(tensor)
            except Error as error:
                declared = plugin or self._plugins.get((run, _text(tag)))
                if declared and series[point] not in self._warned:
                    self._warned.add(series[point])
                    what = f"has a {_text(tag)!r} that is no scalar ({error}); such are skipped"
                    warnings.warn(str(block.error(row, what)), DamageWarning, stacklevel=3)
                series[point] = -1
        kept = slice(None) if series.min(initial=0) >= 0 else series >= 0
        self.pieces.append([series[kept].astype(np.uint32), *(n[kept] for n in numbers)])

    def _series(self, run: str, tag: str, plugin: bytes) -> int:
        """The number of a run's tag, or -1 if its points are not wanted."""
        if plugin:
            self._plugins.setdefault((run, tag), plugin)
        if (plugin or self._plugins.get((run, tag), b"scalars")) != b"scalars":
            return -1
        if self.patterns is not None and not any(
            tag == pattern or fnmatch.fnmatchcase(tag, pattern) for pattern in self.patterns
        ):
            return -1
        return self.names.setdefault((run, tag), len(self.names))


def _refuse_examples(block: Block) -> None:
    """An Example parses as an Event, but its field 1 is no wall time."""
    if not block.numbers[0] and block[:1].payloads()[0].startswith(b"\x0a"):
        raise block.error(
            0, f"{_NOT_AN_EVENT}; for Examples, use `tfwire records` or tfwire.examples"
        )


def _number(serialized: bytes) -> float:
    tensor = tfwire.TensorProto.FromString(serialized)
    if any(dim.size != 1 for dim in tensor.tensor_shape.dim):
        raise Error(f"its shape is {[dim.size for dim in tensor.tensor_shape.dim]}")
    array = tfwire.to_numpy(tensor)
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise Error("it is not a real number")
    return float(array.astype(np.float64).item())
