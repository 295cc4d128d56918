"""Picks the shards of one split from a folder of TensorFlow Datasets."""

import json
import os
import re
from collections.abc import Collection, Sequence
from pathlib import PureWindowsPath
from typing import Any

from tfwire._base.advice import advise
from tfwire._base.errors import Error
from tfwire._base.wording import listing
from tfwire._io.devices import device_in
from tfwire._io.sources import Source, missing_shards

__all__ = ["INFO", "Shard", "of_split"]

INFO = "dataset_info.json"
_MOST_INFO_BYTES = 64 << 20
_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_SHARD = re.compile(r"[^-]+-(?P<split>.+)\.(?P<format>\w+)-[0-9]+-of-(?P<total>[0-9]+)")


class Shard(Source):
    """A file of a split, and the number of records that the dataset lists for it."""

    def __init__(self, source: Source, length: int) -> None:
        vars(self).update(vars(source))
        self.length = length


def of_split(sources: Sequence[Source], split: str | None) -> list[Source]:
    """The files to read. A dataset's folder stands for one split, and not for its metadata.

    Files that were named without their `dataset_info.json` and without a split stay as they are.
    """
    folders: dict[str, list[Source]] = {}
    for source in sources:
        if not isinstance(source, Shard):
            folders.setdefault(source.root, []).append(source)
    instead: dict[Source, list[Source]] = {}
    unlisted: list[Source] = []
    for root, files in folders.items():
        info = next((each for each in files if _base(each) == INFO), None)
        if split is None and not info:
            continue
        if not info and files[0].path and os.path.isfile(path := os.path.join(root, INFO)):
            info = Source(path)
        if info and (lengths := _listed(info, split)):
            instead |= _as_listed(files, info, lengths)
        else:
            unlisted += files
    instead |= {each: [] for each in _not_named_for(unlisted, split)}
    return [each for source in sources for each in instead.get(source, [source])]


def _listed(info: Source, split: str | None) -> dict[str, int]:
    """The split's files and their lengths. Empty if `info` lists no shards, as Hugging Face's."""
    with info.open() as read:
        text = read(_MOST_INFO_BYTES)
    try:
        dataset = json.loads(text)
        splits = dataset.get("splits")
        if not isinstance(splits, list) or not any(each.get("shardLengths") for each in splits):
            return {}
        by_name = {each["name"]: each for each in splits}
        chosen = by_name[_choose(info.root, by_name, split)]
        formats = dataset.get("fileFormat") or "tfrecord"
        _check_format(info.root, [formats, *dataset.get("alternativeFileFormats", [])])
        lengths = list(map(int, chosen["shardLengths"]))
        names = [_name(dataset["name"], chosen, at, len(lengths)) for at in range(len(lengths))]
        if len(set(names)) != len(lengths) or not lengths:
            raise ValueError("the split's shards have no names of their own")
        return dict(zip(names, lengths, strict=True))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as why:
        raise Error(
            f"{info.name}: it does not describe a dataset ({type(why).__name__}: {why}); "
            "to read without it, name a pattern such as 'FOLDER/*-train.tfrecord*'"
        ) from None


def _name(dataset: str, split: dict[str, Any], index: int, total: int) -> str:
    """A shard's path in the dataset's folder."""
    digits = max(len(str(total)), 5)
    words = {
        "DATASET": dataset,
        "SPLIT": split["name"],
        "FILEFORMAT": "tfrecord",
        "SHARD_INDEX": f"{index:0{digits}}",
        "NUM_SHARDS": f"{total:0{digits}}",
        "SHARD_X_OF_Y": f"{index:0{digits}}-of-{total:0{digits}}",
    }
    template = split.get("filepathTemplate") or _TEMPLATE
    name = re.sub(r"\{(\w+)\}", lambda found: words[found[1]], template)
    path = PureWindowsPath(name)  # which knows both separators, and drives
    if path.anchor or ".." in path.parts:
        raise ValueError(f"the shard {name!r} is outside the folder")
    if device_in(name):
        raise ValueError(f"the shard {name!r} is a device on Windows")
    return name


def _as_listed(
    files: list[Source], info: Source, lengths: dict[str, int]
) -> dict[Source, list[Source]]:
    """What is read in place of each file. In a whole folder, `info` gives way to every shard."""
    paths = {name: os.path.join(info.root, name) for name in lengths}
    present = set(map(_base, files))
    if info.path:
        present = {name for name, path in paths.items() if os.path.exists(path)}
    if absent := [name for name in lengths if name not in present]:
        raise Error(
            f"{info.root or '.'}: {listing(absent)}: missing from the {len(lengths):,} "
            f"shards that {INFO} lists; copy or build the dataset again"
        )
    instead: dict[Source, list[Source]] = {each: [] for each in files}
    for each in files:
        name = _base(each)
        if each.listed and name == INFO:
            instead[each] = [Shard(Source(paths[n], each.root), lengths[n]) for n in lengths]
        elif not each.listed and name in lengths:
            instead[each] = [Shard(each, lengths[name])]
    if not any(instead.values()):
        raise Error(f"{info.root or '.'}: no file that was named is of the split; name the folder")
    return instead


def _not_named_for(files: list[Source], split: str | None) -> set[Source]:
    """The files to leave out, where only their names can tell the splits apart."""
    shards = {each: found for each in files if (found := _SHARD.fullmatch(_base(each)))}
    if not files or (split is None and not shards):
        return set()
    where = files[0].root or "."
    if not shards:
        raise Error(f"{where}: no file is named as a split's shard, NAME-SPLIT.tfrecord-N-of-M")
    split = _choose(where, {found["split"] for found in shards.values()}, split)
    chosen = [each for each, found in shards.items() if found["split"] == split]
    for each in chosen:
        _check_format(where, [shards[each]["format"]])
    sets = {(each.root, _base(each).partition("-")[0], shards[each]["total"]) for each in chosen}
    if len(sets) > len({each[:2] for each in sets}):
        raise Error(f"{where}: two sets of shards are named for {split!r}; name one by a pattern")
    if missing := missing_shards([each for each in chosen if each.listed]):
        raise Error(missing[0])
    return set(files).difference(chosen)


def _choose(where: str, splits: Collection[str], split: str | None) -> str:
    if split is None and len(splits) == 1:
        return min(splits)
    if split is None or split not in splits:
        names = listing(sorted(splits), 20)
        raise Error(
            f"{where or '.'}: the splits are {names}" + advise("; pass {split} to name one")
        )
    return split


def _check_format(where: str, formats: list[str]) -> None:
    if "tfrecord" not in formats:
        raise Error(f"{where or '.'}: the dataset is stored as {formats[0]}, not as TFRecords")


def _base(source: Source) -> str:
    return os.path.basename(source.name)
