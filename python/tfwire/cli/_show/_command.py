"""Tells a model from records and logs. What only those two need is imported when one is met."""

from __future__ import annotations

import contextlib
import os
from typing import Any

import click

import tfwire
from tfwire._files.load import RecordsError
from tfwire.cli import _output as out
from tfwire.cli._options import json_option, path_argument, unknown_field_option
from tfwire.cli._progress import progress
from tfwire.cli._show._pipes import is_pipe, on_disk
from tfwire.cli._types import is_model, type_options

__all__ = ["command"]

_BRIEF = 15  # rows of a long list that are shown without --all
_ITEMS = 5  # the same for the items of a list in a message
_FORMATS = ("auto", "message", "delimited", "be32", "le32", "grpc", "tfrecord", "jsonl")


@click.command()
@path_argument("path")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="List every op, input, output and tag; or every message and value, whole.",
)
@click.option("--field", metavar="PATH", help='Print one part, such as node[0].attr["value"].')
@click.option("--split", metavar="NAME", help="The split of a TensorFlow Datasets folder.")
@type_options
@click.option("--raw", is_flag=True, help="Print the fields of any protobuf, with no schema.")
@click.option(
    "--from",
    "format",
    type=click.Choice(_FORMATS),
    default="auto",
    help="The framing, if the content does not tell it. Needs --type or --raw.",
)
@unknown_field_option
@json_option
def command(
    path: str,
    everything: bool,
    field: str | None,
    split: str | None,
    cls: Any,
    raw: bool,
    format: str,
    allow_unknown_field: bool,
    as_json: bool,
) -> None:
    """Say what a file or folder is and what it holds.

    PATH is a SavedModel, graph, meta graph, op list, checkpoint, TFRecord or event file; or,
    with --type or --raw, any file of messages. - is standard input.
    """
    most = None if everything else _BRIEF
    if split is not None:
        if raw or cls or field is not None or format != "auto":
            raise click.UsageError("--split goes with none of --type, --raw, --field and --from.")
        _show_records(path, most, as_json, split)
        return
    if raw and (cls or as_json):
        raise click.UsageError("--raw goes with neither --type nor --json.")
    if format != "auto" and not (cls or raw):
        raise click.UsageError("--from needs --type or --raw.")
    # A model's folder or prefix stands for more than one file.
    is_stored = cls and is_model(cls) and not (os.path.isfile(path) or is_pipe(path))
    if not raw and field is None and (is_stored or not cls):
        with on_disk(path) as file:
            _summarise(file, most, allow_unknown_field, as_json)
        return

    from tfwire.cli._show import _input, _message

    brief = None if everything else _ITEMS
    with _input.contents(path, cls, format, allow_unknown_field, raw=raw) as found:
        if raw:
            _message.show_raw(found, field, brief)
        elif field is not None:
            _message.show_part(found, field, brief, as_json)
        elif is_model(cls) and found.path:
            _summarise(found.path, most, allow_unknown_field, as_json)
        else:
            _message.show(found, brief, as_json)


def _summarise(path: str, most: int | None, allow_unknown_field: bool, as_json: bool) -> None:
    from tfwire._tf.files.folders import model_file
    from tfwire.cli._show import _model
    from tfwire.ops._stored import holds_checkpoint, open_stored

    if os.path.isdir(path) and not (model_file(path) or holds_checkpoint(path)):
        from tfwire.events._runs import logs_in

        if any(logs_in(path)):
            _show_log(path, most, as_json)
            return
        if _holds_shards(path):
            _show_records(path, most, as_json)
            return
    try:
        with progress(f"Reading {path}"):
            stored = open_stored(path, allow_unknown_field=allow_unknown_field, map_large=True)
            summary = _model.summarise(stored)
    except RecordsError:
        _show_records(path, most, as_json)
        return
    if as_json:
        out.print_json(summary)
    else:
        _model.print_summary(summary, most)


def _holds_shards(folder: str) -> bool:
    from tfwire._io.sources import files_in_folder
    from tfwire.records._datasets import INFO

    if os.path.isfile(os.path.join(folder, INFO)):
        return True
    for path in filter(os.path.isfile, files_in_folder(folder)):
        with contextlib.suppress(tfwire.DecodeError):
            if next(tfwire.records.read(path), None) is not None:
                return True
    return False


def _show_records(path: str, most: int | None, as_json: bool, split: str | None = None) -> None:
    from tfwire._io.sources import resolve
    from tfwire.cli import _records
    from tfwire.records._datasets import of_split

    sources = of_split(resolve(path), split)
    is_log = _records.is_log(sources)
    summary = {} if is_log else _records.summarise(sources, {})
    if is_log:
        _show_log(path, most, as_json)
    else:
        (out.print_json if as_json else _records.print_summary)(summary)


def _show_log(path: str, most: int | None, as_json: bool) -> None:
    from tfwire.cli._show import _log

    summary = _log.summarise(path)
    if as_json:
        out.print_json(summary)
    else:
        _log.print_summary(summary, most)
