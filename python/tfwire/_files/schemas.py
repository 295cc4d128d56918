"""Classes straight from .proto files or descriptor sets."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tfwire._base.advice import advise
from tfwire._base.errors import Error
from tfwire._base.module_names import builtin_module, load_builtin
from tfwire._base.signatures import CONTROL, is_gzip, is_zstd
from tfwire._files.builtin import builtin_files
from tfwire._files.load import load
from tfwire._files.protos import Protos
from tfwire._io.own_input import refuse_own_input
from tfwire.protobuf._loaded import pool_of
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

__all__ = ["find_class", "load_proto", "read_schema"]

_Path = str | os.PathLike[str]
_TEXT_SET = re.compile(rb"(\xef\xbb\xbf)?(\s|#.*\n)*+(\{|file\s*[:{<])")  # JSON or text format


def load_proto(*paths: _Path, include: _Path | Iterable[_Path] = ()) -> Protos:
    """The classes of .proto files, folders or globs of them, or descriptor sets, in their own pool.

    Imports are looked for in the folders of `include`, then in or above the file's own folder, then
    among the built-in files and in installed packages. An error in a .proto file gives its `file`,
    `line` and `column`. Editions need the `protoc` extra, or protoc on PATH.
    """
    if not paths:
        raise TypeError("load_proto needs at least one path")
    folders = [include] if isinstance(include, str | os.PathLike) else list(include)
    return _load(paths, folders)


class SchemaFiles(NamedTuple):
    protos: list[FileDescriptorProto]  # imports too
    names: list[str]  # of the files that were asked for
    inputs: list[str]  # every path that was read


def read_schema(paths: Sequence[_Path], include: Sequence[_Path]) -> SchemaFiles:
    """The files that `load_proto` would load, with their comments, each once after its imports."""
    files = _read(paths, include, source_info=True)
    by_name = {proto.name: proto for proto in files.protos}
    # The pool refuses a cycle, and two different files of one name.
    return files._replace(protos=[by_name[name] for name in pool_of(files.protos)._files])


def _load(paths: Sequence[_Path], include: Sequence[_Path], output: Any = None) -> Protos:
    files = _read(paths, include, source_info=False)
    refuse_own_input(output, files.inputs)
    pool = pool_of(files.protos)
    # In a tree that has a copy of google's files, the user's own `Type` or `Value` comes first.
    own = [name for name in files.names if not name.startswith("google/protobuf/")]
    return Protos([pool.FindFileByName(name) for name in own or files.names])


def _read(paths: Sequence[_Path], include: Sequence[_Path], *, source_info: bool) -> SchemaFiles:
    from tfwire._codegen.imports import files_at

    protos: list[FileDescriptorProto] = []
    sources: list[Path] = []
    inputs: list[Path] = []
    for path in map(Path, paths):
        files = files_at(path)
        sets = [file for file in files if not _is_source(file)]
        inputs += files
        protos += (proto for file in sets for proto in load(file, FileDescriptorSet).file)
        # A folder or a glob is passed on whole, since its files are named from where it starts.
        sources += [file for file in files if file not in sets] if sets else [path]
    # A set made with --include_imports holds google's files too, which were not asked for.
    names = [proto.name for proto in protos if not proto.name.startswith("google/protobuf/")]
    if sources:
        from tfwire._codegen.compile import compile_files

        compiled = compile_files(sources, list(map(Path, include)), source_info=source_info)
        inputs += compiled.read
        protos += compiled.files
        names += compiled.names
    names = names or [proto.name for proto in protos]
    _add_builtin_imports(protos, paths[0])
    return SchemaFiles(protos, list(dict.fromkeys(names)), list(map(str, inputs)))


def find_class(
    name: str, paths: Sequence[str], include: Sequence[str] = (), output: Any = None
) -> Any:
    """The class whose full name is or ends in `name`: in `paths`, or else built in.

    It fails if `output`, which the caller is about to write, is one of the schema's files.
    """
    pool = _load(paths, include, output)._pool if paths else None
    files = pool._files.values() if pool else builtin_files()
    types = {each.full_name: each for file in files for each in file._messages}
    name = name.removeprefix(".")
    exact = [full for full in (name, f"tensorflow.{name}") if full in types]
    found = exact[:1] or [full for full in types if full.endswith(f".{name}")]
    if len(found) == 1:
        return types[found[0]]._concrete_class
    if found:
        raise Error(f"the type {name} is ambiguous; use one of {', '.join(found)}")

    import difflib

    short = {descriptor.name: full for full, descriptor in types.items()}
    near = [short[match] for match in difflib.get_close_matches(name.rpartition(".")[2], short)]
    advice = advise(
        "; for a type of your own, name its .proto file too",
        shell="; for a type of your own, add {proto} FILE",
    )
    if near or (paths and types):
        advice = f"; try {', '.join(near or list(types)[::-1][:5])}"
    raise Error(f"no type {name} is in {', '.join(paths) or 'tfwire'}{advice}")


def _is_source(path: Path) -> bool:
    """Whether the file is a .proto source, whatever its name, and not a set in any encoding."""
    with path.open("rb") as file:
        head = file.read(4096)
    # A binary descriptor set starts with the tag of its first file (0x0A) and holds control
    # characters. Zero bytes do not count, since a .proto file in UTF-16 has those too.
    is_binary_set = head.startswith(b"\n") and CONTROL.search(head.replace(b"\0", b""))
    return not (is_gzip(head) or is_zstd(head) or is_binary_set or _TEXT_SET.match(head))


def _add_builtin_imports(protos: list[FileDescriptorProto], path: _Path) -> None:
    present = {proto.name for proto in protos}
    for proto in protos:  # which grows
        for missing in [name for name in proto.dependency if name not in present]:
            if builtin_module(missing):
                file = load_builtin(missing).DESCRIPTOR
            elif not (
                file := next((each for each in builtin_files() if each.name == missing), None)
            ):
                raise Error(
                    f"{path}: {proto.name} imports {missing}, which is not in the set; "
                    "run protoc with --include_imports"
                )
            protos.append(FileDescriptorProto.FromString(file.serialized_pb))
            present.add(missing)
