"""`tfwire convert`: between binary, text and JSON."""

from __future__ import annotations

import glob
import os
import sys
from typing import TYPE_CHECKING, Any

import click

import tfwire
from tfwire._files.kinds import family_of
from tfwire.cli._options import refuse_own_input, unknown_field_option
from tfwire.cli._progress import progress
from tfwire.cli._types import type_options

if TYPE_CHECKING:
    from tfwire._files.save import Format

__all__ = ["command"]

# Suffixes of other tools' formats. They are refused as output: a protobuf saved as model.onnx would
# look converted, but would not be ONNX.
_FOREIGN_SUFFIXES = (".h5", ".hdf5", ".keras", ".npz", ".onnx", ".pt", ".safetensors", ".tflite")


@click.command()
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@type_options
@click.option(
    "--to",
    type=click.Choice(["binary", "text", "json"]),
    help="The encoding of OUT, if its name does not say.",
)
@unknown_field_option
@click.option(
    "--drop-unknown", is_flag=True, help="Write text or JSON even if unknown fields are lost."
)
@click.option(
    "--max-depth",
    type=click.IntRange(1, 1 << 30),
    metavar="N",
    default=100,
    show_default=True,
    help="How deeply messages may nest.",
)
def command(
    source: str,
    target: str,
    cls: Any,
    to: Format | None,
    allow_unknown_field: bool,
    drop_unknown: bool,
    max_depth: int,
) -> None:
    """Convert a message between binary, text and JSON.

    IN is read by its content. OUT is text if it ends in .pbtxt, .txtpb, .textproto, .prototxt,
    .txt, .config or .conf, JSON if in .json, and otherwise binary. Either may be - for standard
    input or output, where the default is text.
    """
    if target == "-" and to == "binary" and sys.stdout.isatty():
        raise click.UsageError("Binary is not written to a terminal; redirect it or name a file.")
    if not (to or cls) and target.lower().endswith(_FOREIGN_SUFFIXES):
        raise click.ClickException(
            f"{target}: convert writes the same message as binary, text or JSON, and no other "
            "kind of model; `tfwire weights -o` exports weights, and --to keeps this name"
        )
    with progress(f"Reading {source}"):
        message = tfwire.load(
            sys.stdin.buffer if source == "-" else source,
            cls,
            allow_unknown_field=allow_unknown_field,
            max_depth=max_depth,
        )
    if target == "-":
        tfwire.save(message, sys.stdout.buffer, format=to or "text", drop_unknown=drop_unknown)
    else:
        written, inputs = target, ["<stdin>" if source == "-" else source]
        if family_of(type(message).DESCRIPTOR):
            written, inputs = _model_files(source, target, to)
        refuse_own_input(written, inputs)
        with progress(f"Writing {target}"):
            tfwire.save(message, target, format=to, drop_unknown=drop_unknown)


def _model_files(source: str, target: str, to: Format | None) -> tuple[str, list[str]]:
    """The file that is written and those that are read, where either may be a model's folder."""
    from tfwire._tf.files.folders import file_in_folder, model_file

    written = file_in_folder(target, to) if os.path.isdir(target) and to != "json" else target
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
