"""Compiles .proto files: with protox, or with the real protoc where protox cannot."""

from pathlib import Path
from typing import NamedTuple

from tfwire._codegen.imports import Tree
from tfwire._codegen.like_protoc import broken_rules, respell, strip_source_options
from tfwire._codegen.source import CompileError, Source, compile_error
from tfwire._runtime import backend
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

__all__ = ["CompileError", "Compiled", "compile_files"]

_EXTRA = "install tfwire's `protoc` extra, or put protoc on PATH"


class Compiled(NamedTuple):
    files: list[FileDescriptorProto]  # imports too, each before the files that import it
    names: list[str]  # of the files that were asked for
    read: list[Path]  # the sources, and the copies of them that were compared


class _Refusal(NamedTuple):
    """Why protox gave no descriptors."""

    name: str
    at: int | None
    problem: str


def compile_files(paths: list[Path], include: list[Path], *, source_info: bool = False) -> Compiled:
    """The descriptors of files, folders or globs and their imports, with comments on request."""
    tree = Tree(paths, include)
    sources = {name: file for name, file in tree.files.items() if isinstance(file, Source)}
    files = _protox(tree, sources, source_info) if backend.name == "rust" else None
    if not isinstance(files, list):
        from tfwire._codegen.protoc import find_protocs, run_protoc

        if commands := find_protocs():
            files = list(FileDescriptorSet.FromString(run_protoc(commands, tree, source_info)).file)
        elif files is None:
            raise ImportError(f"The fallback needs protoc to compile a .proto file; {_EXTRA}")
        else:
            source = sources.get(files.name)
            when = "" if source and source.needs_protoc else "if protoc accepts the file, "
            problem = f"{files.problem}; {when}{_EXTRA}"
            raise source.error(files.at, problem) if source else compile_error(files.name, problem)
    for file in files:
        if isinstance(given := tree.files.get(file.name), bytes):  # a compiler may rewrite these
            file.ParseFromString(given)
    return Compiled(files, tree.names, list(tree.read))


def _protox(
    tree: Tree, sources: dict[str, Source], source_info: bool
) -> list[FileDescriptorProto] | _Refusal:
    for name, source in sources.items():
        if source.needs_protoc:
            return _Refusal(name, *source.needs_protoc)
    given = tree.files | {name: source.text for name, source in sources.items()}
    compiler = backend.native_only("protos", "protox")
    data, problem = compiler.compile(tree.names, given, source_info)
    if problem:
        name, byte, text = problem
        if name in sources and byte is not None:
            before = sources[name].text.encode()[:byte].decode(errors="ignore")
            return _Refusal(name, len(before), text)
        return _Refusal(name or tree.names[0], None, text)
    files = list(FileDescriptorSet.FromString(data).file)
    for file in (file for file in files if file.name in sources):
        for place, text in broken_rules(file):
            if not source_info:  # which says where
                return _protox(tree, sources, True)
            spans = (each.span for each in file.source_code_info.location if each.path == [*place])
            line, column, *_ = next(spans, (0, 0))
            start = sum(len(each) + 1 for each in sources[file.name].text.split("\n")[:line])
            return _Refusal(file.name, start + column, text)
        respell(file, sources[file.name])
    if any("RETENTION_SOURCE" in source.text for source in sources.values()):
        strip_source_options(files)
    return files
