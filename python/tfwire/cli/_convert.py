"""`tfwire convert`: between files of messages, tables, and one message's encodings."""

import glob
import os
import sys
from collections.abc import Callable
from typing import Any, get_args

import click

from tfwire._files.kinds import family_of
from tfwire._io.own_input import refuse_own_input
from tfwire._io.sources import resolve
from tfwire._tables.convert import is_one_document
from tfwire._tables.options import To
from tfwire.cli import _data, _typed
from tfwire.cli._options import Command, one_path
from tfwire.cli._output import safe
from tfwire.cli._types import type_options
from tfwire.records._datasets import of_split

__all__ = ["command"]

# Suffixes of other tools' formats. They are refused as output: a protobuf saved as model.onnx would
# look converted, but would not be ONNX.
_FOREIGN_SUFFIXES = (".h5", ".hdf5", ".keras", ".npz", ".onnx", ".pt", ".safetensors", ".tflite")
_PRINTABLE = ("text", "json", "jsonl", "csv")


def _paths(flag: str, name: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, name, metavar="PATH", multiple=True, help=f"{text} May be repeated.")


def _numbers(_: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise click.BadParameter("give numbers with commas between, such as 1,0.")
    return [int(part) for part in text.split(",")]


@click.command()
@click.argument("paths", metavar="IN...", nargs=-1, required=True)
@click.argument("target", metavar="OUT")
@type_options
@_typed.from_option(tables=True)
@click.option(
    "--to",
    type=click.Choice(get_args(To)),
    default="auto",
    help="The format of OUT, if its name does not say.",
)
@click.option(
    "--compression",
    type=click.Choice(["auto", "gzip", "zlib", "zstd", "none"]),
    default="auto",
    help="The compression of OUT, if its name does not say.",
)
@_paths("--field", "fields", "Make a column of only this field.")
@click.option("--rows", metavar="PATH", help="Make a row of each message at this path.")
@_paths("--parent", "parents", "With --rows, add a column for this path from the root.")
@_paths("--json", "json", "Give this message one column, of JSON.")
@click.option("--filename", is_flag=True, help="Add the column _filename.")
@click.option("--defaults", is_flag=True, help="Give absent fields their declared defaults.")
@click.option("--enums", type=click.Choice(["name", "number"]), help="Names by default.")
@_typed.time_unit_option
@click.option(
    "--unknown",
    type=click.Choice(["keep", "drop", "raise"]),
    help="What a table does with fields that the schema lacks. Only Parquet can keep them.",
)
@click.option(
    "--drop-unknown", is_flag=True, help="Write a table, text or JSON without unknown fields."
)
@click.option(
    "--allow-unknown-field",
    is_flag=True,
    help="Skip the columns, and fields of text or JSON, that the schema lacks.",
)
@click.option(
    "--on-error",
    type=click.Choice(["raise", "null"]),
    help="With null, a bad message is a null row of Parquet, and is left out of other formats.",
)
@click.option("--confluent", is_flag=True, help="Each message of IN has Confluent's Kafka header.")
@click.option(
    "--message-indexes",
    metavar="N,...",
    callback=_numbers,
    help="As --confluent, if the writer's .proto file has its types in another order.",
)
@click.option("--headers", is_flag=True, help="With --confluent, add the header's columns.")
@click.option("--schema-id", metavar="ID", help="Write Confluent's header, with this id or GUID.")
@click.option("--split", metavar="NAME", help="The split of a TensorFlow Datasets folder.")
@click.option(
    "--threads", type=click.IntRange(1), metavar="N", help="Default: one a core, up to 8."
)
@click.option(
    "--max-depth",
    type=click.IntRange(1, 1 << 30),
    metavar="N",
    default=100,
    show_default=True,
    help="How deeply messages may nest.",
)
@_data.reading_options
def command(
    paths: tuple[str, ...],
    target: str,
    cls: Any,
    format: str,
    to: str,
    compression: str,
    message_indexes: list[int] | None,
    schema_id: str | None,
    **flags: Any,
) -> None:
    """Convert between files of messages, tables, text and JSON.

    IN is a file, a folder or a glob, and is read by its content. OUT is a table if it ends in
    .parquet, .csv or .jsonl, and TFRecords if it has .tfrec in it. Otherwise it is one message:
    text if it ends in .pbtxt, .txtpb, .textproto, .prototxt, .txt, .config or .conf, JSON if in
    .json, or else binary. Either may be - for standard input or output, where the default is text.
    """
    if target == "-":
        to = "text" if to == "auto" else to
        is_printable = to in _PRINTABLE and compression in ("auto", "none")
        if not is_printable and sys.stdout.isatty():
            raise click.UsageError(
                "Binary is not written to a terminal; redirect it or name a file."
            )
    elif to == "auto" and not cls and target.lower().endswith(_FOREIGN_SUFFIXES):
        raise click.ClickException(
            f"{target}: convert writes the same message as binary, text or JSON, and no other "
            "kind of model; `tfwire weights -o` exports weights, and --to keeps this name"
        )
    if not cls:
        paths = tuple(map(one_path, paths))
    if target != "-" and family_of(cls and cls.DESCRIPTOR):
        for path in paths:
            refuse_own_input(*_model_files(path, target, to))
    given: Any = _data.inputs(paths)
    names: list[str] = []
    if cls and not (len(paths) == 1 and is_one_document(given[0], cls)):
        given = of_split(resolve(given), flags.pop("split"))
        names = [source.name for source in given]
    flags["confluent"] = message_indexes or flags["confluent"]
    flags["schema_id"] = int(schema_id) if schema_id and schema_id.isdecimal() else schema_id
    codec = None if compression == "none" else compression
    if target == "-" and to == "csv" and sys.stdout.isatty():
        output: Any = _Terminal()
    else:
        output = sys.stdout.buffer if target == "-" else target
    with _data.reading(
        names, {}, f"Writing {target}", quiet=target == "-" and sys.stdout.isatty()
    ) as watched:
        _typed.export(given, output, cls, format, to, codec, {**flags, **watched})


class _Terminal:
    """Takes whole lines of CSV, and shows control characters as escapes."""

    def write(self, data: bytes) -> None:
        for line in data.decode().removesuffix("\n").split("\n"):
            print(safe(line))


def _model_files(source: str, target: str, to: str) -> tuple[str, list[str]]:
    """The file that is written and those that are read, where either may be a model's folder."""
    from tfwire._tf.files.folders import file_in_folder, model_file

    encoding: Any = None if to == "auto" else to
    is_folder = os.path.isdir(target) and to in ("auto", "binary", "text")
    written = file_in_folder(target, encoding) if is_folder else target
    read = model_file(source) if os.path.isdir(source) else None
    return written, ["<stdin>"] if source == "-" else _with_companions(read or source)


def _with_companions(path: str) -> list[str]:
    """The file, and the weights, assets and fingerprint that belong to the model in it."""
    from tfwire._tf.files.folders import FINGERPRINT_FILE, MODEL_FILES

    folder = os.path.dirname(path)
    patterns = []
    if os.path.basename(path) in MODEL_FILES:
        inside = "variables/variables.*", "assets/**", FINGERPRINT_FILE
        patterns = [os.path.join(glob.escape(folder), each) for each in inside]
    elif path.endswith(".meta"):
        prefix = glob.escape(path.removesuffix(".meta"))
        patterns = [prefix, f"{prefix}.index", f"{prefix}.data-*-of-*[0-9]"]
    return [path, *(name for each in patterns for name in glob.glob(each, recursive=True))]
