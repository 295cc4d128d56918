"""Reads Examples. The pass runs from the top of this file to the bottom:

1. An `Order` cuts the files into checked records, and may shuffle them.
2. `_tasks` groups those into a few megabytes each, and `ordered_map` deals them to threads.
3. There the back end reads a task whole: `_scan` for what it holds, `_decode` for its columns.
4. Each `Column` takes the shape that its spec asks for.
"""

import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, Unpack

import numpy as np

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError, Error
from tfwire._io import arrow as _arrow
from tfwire._io.parallel import ordered_map, thread_count
from tfwire._io.sources import Sources, resolve
from tfwire._tf.backend import examples
from tfwire.examples._columns import ABSENT, MALFORMED, MISTYPED, Column
from tfwire.examples._order import Order, Rows
from tfwire.examples._readers import Batches, Stream
from tfwire.examples._specs import (
    BYTES,
    KIND_NAMES,
    FeatureInfo,
    FeatureList,
    Features,
    FixedLen,
    FixedLenSequence,
    Schema,
    Spec,
    VarLen,
    columns_of,
    quoted,
    specs_of,
)
from tfwire.records._blocks import MAX_FEATURES, Block, Options, blocks
from tfwire.records._shuffle import Loose
from tfwire.tensorflow.core.example.example_pb2 import Example, SequenceExample

__all__ = ["MAX_FEATURES", "infer_schema", "parse", "read", "read_numpy", "schema_of"]

_TASK_BYTES = 1 << 22
# Rows times columns. A row takes room in every column, even if its record is tiny.
_TASK_CELLS = 1 << 21

_Task: TypeAlias = list[Rows]  # consecutive records, which may come from several files
_Key: TypeAlias = tuple[bytes, bool]  # a feature's name, and whether it is a feature list


def read(
    paths: Sources,
    features: Features | Schema | Iterable[str] | None = None,
    *,
    text: Iterable[str] = (),
    lists: Iterable[str] = (),
    batch_size: int = 65_536,
    shuffle: int | None = None,
    seed: int = 0,
    epoch: int = 0,
    threads: int | None = None,
    max_features: int = MAX_FEATURES,
    **options: Unpack[Options],
) -> Stream:
    """The records as an Arrow stream, with a column for each feature.

    Unless `features` gives types, or is a `Schema`, every record is scanned first, those of other
    shards included, so that all shards agree. A feature with exactly one value wherever it is
    present is a plain column, unless `lists` names it, and any other is a column of lists. An
    absent feature is null. The byte features named in `text` become strings. A batch has at most
    `batch_size` rows. `shuffle`, `seed` and `epoch` are as in `read_numpy`.
    """
    order, workers = Order(paths, options, shuffle, seed, epoch), thread_count(threads)
    _check_batch_size(batch_size)
    if isinstance(features, Mapping):
        specs = specs_of(features)
    elif isinstance(features, Schema):
        specs = columns_of(features)
    else:
        everything = blocks(order.sources, options | {"shard": None})
        schema = schema_of(everything, workers, max_features)
        specs = columns_of(schema, [features] if isinstance(features, str) else features)
    for name in [text] if isinstance(text, str) else text:
        if name not in specs or specs[name]._kind != BYTES:
            choices = quoted(name for name, spec in specs.items() if spec._kind == BYTES)
            raise Error(f"{name!r} cannot be read as text; the byte features are {choices}")
        specs[name] = replace(specs[name], dtype="utf8")
    for name in [lists] if isinstance(lists, str) else lists:
        if name not in specs:
            raise Error(f"{name!r} cannot be read as lists; the features are {quoted(specs)}")
        if isinstance(spec := specs[name], FixedLen) and not spec.shape:
            specs[name] = VarLen(spec.dtype, name=spec.name)
    wanted = _by_key(specs)
    unchecked = set(wanted)

    def work(task: _Task) -> _arrow.Batch:
        columns = _decode(task, wanted, unchecked, nullable=True)
        return _rows(task), [column.to_arrow() for column in columns]

    def start_at(position: int) -> Iterator[_arrow.Batch]:
        tasks = _tasks(order.records(position), columns=len(specs), most=batch_size)
        return ordered_map(work, tasks, workers)

    return Stream(order, dict(zip(specs, work([])[1], strict=True)), start_at)


def read_numpy(
    paths: Sources,
    features: Features | Schema,
    *,
    batch_size: int = 1024,
    drop_remainder: bool = False,
    shuffle: int | None = None,
    seed: int = 0,
    epoch: int = 0,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Batches:
    """Batches of `batch_size` records, as `tf.io.parse_example` would give them.

    `features` maps a name to a `FixedLen` or a `FixedLenSequence` (an array), to a `VarLen` or a
    `FeatureList` (a `Ragged`), or to a dtype, which is short for one required value. A `Schema`
    stands for all of its features. The last batch may be smaller, unless `drop_remainder` drops it.

    With `shuffle`, the files are shuffled and read several at a time through a buffer of that many
    records. The order depends only on the files, `shuffle`, `seed`, `epoch` and `shard`.
    """
    specs = _array_specs(features)
    wanted = _by_key(specs)
    unchecked = set(wanted)
    _check_batch_size(batch_size)
    order, workers = Order(paths, options, shuffle, seed, epoch), thread_count(threads)

    def work(task: _Task) -> Iterator[tuple[int, dict[str, Any]]]:
        columns = _decode(task, wanted, unchecked, nullable=False)
        named = [(name, column.to_numpy()) for name, column in zip(specs, columns, strict=True)]
        end = _rows(task) // batch_size * batch_size if drop_remainder else _rows(task)
        slices = (slice(at, min(at + batch_size, end)) for at in range(0, end, batch_size))
        return (
            (rows.stop - rows.start, {name: cut(rows) for name, cut in named}) for rows in slices
        )

    def start_at(position: int) -> Generator[tuple[int, dict[str, Any]], None, None]:
        tasks = _tasks(order.records(position), batch_size, len(specs))
        return (batch for batches in ordered_map(work, tasks, workers) for batch in batches)

    return Batches(order, start_at)


def parse(
    payloads: Iterable[bytes | bytearray | memoryview], features: Features | Schema
) -> dict[str, Any]:
    """One batch, as `read_numpy` gives it, from serialized Examples."""
    if isinstance(payloads, bytes | bytearray | memoryview | str):
        raise TypeError("expected a list of serialized Examples; put a single one in a list")
    items = [each if isinstance(each, bytes) else bytes(memoryview(each)) for each in payloads]
    specs = _array_specs(features)
    wanted = _by_key(specs)
    places = np.arange(len(items))[:, None]
    rows = Loose(items, places, lambda place, problem: DecodeError(f"payload {place[0]} {problem}"))
    columns = _decode([rows] if items else [], wanted, set(wanted), nullable=False)
    arrays = (column.to_numpy()(slice(0, len(items))) for column in columns)
    return dict(zip(specs, arrays, strict=True))


def infer_schema(
    paths: Sources,
    *,
    threads: int | None = None,
    max_features: int = MAX_FEATURES,
    **options: Unpack[Options],
) -> Schema:
    """Reads every record, and reports each feature's kind, presence and lengths, sorted by name."""
    return schema_of(blocks(resolve(paths), options), thread_count(threads), max_features)


def schema_of(found: Iterable[Block], threads: int, max_features: int) -> Schema:
    """The schema of some blocks."""
    infos: dict[tuple[str, bool], FeatureInfo] = {}
    conflicts: dict[tuple[str, bool], str] = {}
    records, sequences, opening = 0, False, None
    scanned = ordered_map(lambda task: (task, _scan(task)), _tasks(found), threads)
    for task, (bad, has_lists, seen) in scanned:
        if bad is not None:
            raise _error(task, bad, _not_example())
        opening = opening or task[0][:1]
        records += _rows(task)
        sequences |= has_lists
        for (raw, sequence), kind, row, *counts in sorted(seen, key=lambda entry: entry[2]):
            try:
                key = raw.decode(), sequence
            except UnicodeDecodeError:
                raise _error(task, row, f"has a feature name that is not UTF-8: {raw!r}") from None
            new = FeatureInfo(KIND_NAMES[kind], *(counts if kind or sequence else (0, 0, 0)))
            old = infos.get(key)
            infos[key] = _merge(old, new) if old else new
            if infos[key].kind == "mixed" and key not in conflicts:
                what = f"{new.kind}, unlike earlier records ({old.kind})" if old else "mixed kinds"
                conflicts[key] = str(_error(task, row, f"has {key[0]!r} as {what}"))
            if len(infos) > max_features:
                raise _error(
                    task,
                    row,
                    f"takes the number of distinct features past the limit of {max_features:,}"
                    + advise("; raise {max_features}")
                    + advise(", or name the features and their types"),
                )
    # A message of another type usually parses as an Example with only unknown fields.
    if opening and not infos and _has_unknown_fields(opening.payloads()[0]):
        raise opening.error(0, _not_example())
    features, lists = (
        {name: infos[name, sequence] for name, sequence in sorted(infos) if sequence == wanted}
        for wanted in (False, True)
    )
    kind_of_record = "tensorflow.SequenceExample" if sequences else "tensorflow.Example"
    return Schema(kind_of_record, records, features, lists, conflicts)


def _tasks(
    blocks: Iterable[Rows], multiple: int = 1, columns: int = 1, most: int = _TASK_CELLS
) -> Iterator[_Task]:
    """Tasks of a few megabytes or `most` rows, all but the last with a `multiple` of rows."""
    most = max(min(most, _TASK_CELLS // max(columns, 1)) // multiple, 1) * multiple
    held: list[Rows] = []
    rows = size = 0

    def take() -> _Task:
        nonlocal rows, size
        wanted = min(rows - rows % multiple, most)
        rows -= wanted
        whole = 0
        while whole < len(held) and len(held[whole]) <= wanted:
            wanted -= len(held[whole])
            whole += 1
        taken = held[:whole]
        del held[:whole]
        if wanted:
            taken.append(held[0][:wanted])
            held[0] = held[0][wanted:]
        size = sum(block.size for block in held[1:])
        return taken

    try:
        for block in blocks:
            held.append(block)
            rows += len(block)
            size += block.size
            while rows >= most or (rows >= multiple and size >= _TASK_BYTES):
                yield take()
    except DecodeError:
        if rows >= multiple:
            yield take()
        raise
    if held:
        yield held


def _scan(task: _Task) -> tuple[int | None, bool, list[Any]]:
    """The first row that is no Example, whether any has feature lists, and what the rows hold."""
    found = examples.scan([block.part() for block in task])
    return found if found[0] is None else examples.scan(_tidied(task, with_lists=True))


def _decode(
    task: _Task, wanted: dict[_Key, Spec], unchecked: set[_Key], *, nullable: bool
) -> list[Column]:
    """The task's columns, checked against their specs.

    `unchecked` holds the features that `_warn_of_mix_ups` has yet to see; the first task with rows
    empties it.
    """
    kinds = [(key, spec._kind) for key, spec in wanted.items()]
    bad, decoded = examples.decode([block.part() for block in task], kinds)
    if bad is not None or any(least == MALFORMED for least, *_ in decoded):
        bad, decoded = examples.decode(_tidied(task, any(key[1] for key in wanted)), kinds)
    if bad is not None:
        raise _error(task, bad, _not_example())
    columns = dict(zip(wanted, map(Column, wanted.values(), decoded), strict=True))
    faults = [
        (row, index, key)
        for index, (key, column) in enumerate(columns.items())
        if (row := column.first_fault(nullable)) is not None
    ]
    if faults:
        row, _, key = min(faults)
        record = _record(task, row)
        raise record.error(0, _explain(record, key, wanted[key], int(columns[key].lengths[row])))
    if task and (keys := unchecked.copy()):
        unchecked.clear()
        _warn_of_mix_ups(task, {key for key in keys if columns[key].most == ABSENT}, wanted)
    return list(columns.values())


def _tidied(task: _Task, with_lists: bool) -> list[Any]:
    """Re-serializes records, as the back end reads only the encoding that protobuf writes."""
    parse = (SequenceExample if with_lists else Example).FromString

    def tidy(payload: bytes) -> bytes:
        try:
            message = parse(payload)
        except DecodeError:
            return payload  # the back end finds the place of the fault
        message.DiscardUnknownFields()
        return message.SerializeToString()

    return [list(map(tidy, block.payloads())) for block in task]


def _warn_of_mix_ups(task: _Task, absent: set[_Key], wanted: dict[_Key, Spec]) -> None:
    """Warns of a feature list read as a feature, or the reverse, which would just seem absent."""
    others = {(name, not is_list) for name, is_list in absent} - wanted.keys()
    for (name, is_list), *_ in _scan(task)[2] if others else ():
        if (name, is_list) in others:
            what, spec = ("feature list", "FeatureList") if is_list else ("feature", "VarLen")
            warnings.warn(
                f"{name.decode()!r} reads as absent, because the records have it as a {what}; "
                f"read it with {spec}",
                stacklevel=1,
            )


def _explain(record: Rows, key: _Key, spec: Spec, length: int) -> str:
    name = repr(key[0].decode())
    bad, _, seen = _scan([record])
    kinds = {found: kind for found, kind, *_ in seen if kind or found[1]}
    others = quoted(raw.decode(errors="replace") for raw, _ in kinds)
    has = f"its features are {others}" if bad is None else "another feature is malformed"
    if length == MALFORMED:
        return f"has a malformed {name}"
    if length == MISTYPED:
        kind = KIND_NAMES[kinds[key]] if key in kinds else "another kind"
        return f"has {name} as {kind}, not {KIND_NAMES[spec._kind]}; {has}"
    if length == ABSENT and (key[0], True) in kinds:
        return f"has {name} as a feature list; read it with FeatureList({spec.dtype!r})"
    if length == ABSENT:
        return f"lacks {name}; {has}; give it a default, or read it with VarLen"
    if isinstance(spec, FixedLen) and length != spec._size:
        return f"has {length:,} values in {name}, not {spec._size:,}; read it with VarLen"
    if isinstance(spec, FixedLenSequence) and length % spec._size:
        return f"has {length:,} values in {name}, which is no multiple of {spec._size:,}"
    return f"has a value in {name} that is not UTF-8; read it as 'bytes'"


def _array_specs(features: Features | Schema) -> dict[str, Spec]:
    return (
        columns_of(features, nullable=False) if isinstance(features, Schema) else specs_of(features)
    )


def _by_key(specs: dict[str, Spec]) -> dict[_Key, Spec]:
    wanted: dict[_Key, Spec] = {}
    for column, spec in specs.items():
        key = (column if spec.name is None else spec.name).encode(), isinstance(spec, FeatureList)
        if key in wanted:
            raise ValueError(f"two columns read the feature {key[0].decode()!r}")
        wanted[key] = spec
    return wanted


def _rows(task: _Task) -> int:
    return sum(map(len, task))


def _record(task: _Task, row: int) -> Rows:
    for block in task:
        if row < len(block):
            return block[row : row + 1]
        row -= len(block)
    raise IndexError(row)


def _not_example() -> str:
    return "is not an Example or a SequenceExample" + advise(
        "; tfwire.records.read gives its bytes", shell="; name its type with {type}"
    )


def _error(task: _Task, row: int, problem: str) -> DecodeError:
    return _record(task, row).error(0, problem)


def _merge(old: FeatureInfo, new: FeatureInfo) -> FeatureInfo:
    if not (old.present_in and new.present_in):
        return new if new.present_in else old
    agree = old.kind == new.kind or None in (old.kind, new.kind)
    return FeatureInfo(
        (old.kind or new.kind) if agree else "mixed",
        old.present_in + new.present_in,
        min(old.min_len, new.min_len),
        max(old.max_len, new.max_len),
    )


def _has_unknown_fields(payload: bytes) -> bool:
    message = SequenceExample.FromString(payload)
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return message.ByteSize() != size


def _check_batch_size(batch_size: int) -> None:
    if batch_size < 1:
        raise ValueError(f"batch_size is {batch_size}; it must be at least 1")
