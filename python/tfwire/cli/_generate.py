"""`tfwire generate`."""

from contextlib import ExitStack, suppress
from pathlib import Path

import click

from tfwire._base.errors import Error
from tfwire._codegen.generator import generate_files
from tfwire._files.schemas import read_schema
from tfwire._io.atomic import AtomicFile
from tfwire._io.devices import device_in
from tfwire._io.file_set import commit_together, settle
from tfwire._io.own_input import refuse_own_input
from tfwire.cli._output import line, note

__all__ = ["command"]


@click.command(short_help="Write typed Python modules for .proto files.")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FOLDER", required=True, help="Write the modules here.")
@click.option("-I", "--include", metavar="FOLDER", multiple=True, help="Look here for imports.")
@click.option("--grpc", is_flag=True, help="Also write a _pb2_grpc module for each service's file.")
@click.option("--package", metavar="NAME", default="", help="Put the modules in this package.")
def command(paths: list[str], output: str, include: list[str], grpc: bool, package: str) -> None:
    """Write a _pb2.py module and a typed stub for each .proto FILE, with no protoc.

    A FILE may also be a folder, a glob or a descriptor set.
    """
    schema = read_schema(paths, include)
    texts, notes, imports = generate_files(
        schema.protos, schema.names, package=package, grpc=grpc, package_option="--package NAME"
    )
    folder = Path(output)
    places: dict[Path, str] = {}
    for path in texts:
        if device := device_in(path):
            raise Error(f"{path}: {device} is a device on Windows; rename that folder or package")
        if (other := places.setdefault(folder / path, path)) != path:
            raise Error(f"{other} and {path} are one file on Windows; rename one's .proto file")
    _write(folder, {folder / path: text.encode() for path, text in texts.items()}, schema.inputs)
    for path in sorted(texts):
        line(folder / path)
    for text in notes:
        note(text)
    for name, path in imports.items():
        if not (folder / path).exists():
            note(f"warning: the modules import {folder / path}; generate {name} too")


def _write(folder: Path, contents: dict[Path, bytes], inputs: list[str]) -> None:
    """Writes all of the files or none. One that is up to date keeps its time."""
    by_place = {Path(each).resolve(): each for each in inputs}
    for path in contents:
        if same := by_place.get(path.resolve()):
            refuse_own_input(path, [same])
        if not path.resolve().is_relative_to(folder.resolve()):
            raise Error(f"{path} leads out of {folder} by a symbolic link")
    stem = str(folder / "tfwire-generate")
    with suppress(Error):  # What a killed run left, and cannot be finished, is written anew.
        settle(stem)
    due = [path for path in contents if not path.is_file() or path.read_bytes() != contents[path]]
    with ExitStack() as undo:
        files = []
        for path in due:
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir(exist_ok=True)
                    undo.callback(_remove_if_empty, parent)
            files.append(file := AtomicFile(path))
            undo.callback(file.discard)
            with file.file:
                file.file.write(contents[path])
        if files:
            commit_together(stem, files, lambda: map(str, due))
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
