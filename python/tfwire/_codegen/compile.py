"""Compiles .proto files with protox. Python finds and reads them, and words the errors."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tfwire._base.advice import advise
from tfwire._base.errors import Error
from tfwire._base.module_names import builtin_module, load_builtin
from tfwire._runtime.backend import native_only
from tfwire.protobuf._formats.transcoding import place, printable
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

__all__ = ["CompileError", "Compiled", "compile_files"]

_MAX_NESTING = 100
_MAX_FILES = 10_000
_TOKEN = re.compile(
    r"""//.* | /\*[\s\S]*?(?:\*/|\Z) | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? | [\w.]+ | \S""",
    re.VERBOSE,
)
_EDITIONS = (
    "editions need protoc; load the output of "
    "`protoc --include_imports --descriptor_set_out=FILE` instead"
)


class CompileError(Error):
    """A .proto file is not valid. `file`, `line` and `column` say where, as far as is known."""

    file: str
    line: int | None = None
    column: int | None = None


class Compiled(NamedTuple):
    files: list[FileDescriptorProto]  # imports too, each before the files that import it
    names: list[str]  # of the files that were asked for
    paths: dict[str, Path]  # where each source was read, by its name


def compile_files(paths: list[Path], include: list[Path], *, source_info: bool = False) -> Compiled:
    """The descriptors of some .proto files and their imports, with comments if `source_info`."""
    compiler = native_only("protos", "Compiling a .proto file")
    sources = _Sources(include)
    names = [sources.add_root(path) for path in paths]
    sources.add_imports()
    data, problem = compiler.compile(names, sources.files, source_info)
    if problem:
        name, at, text = problem
        source = sources.files.get(name)
        at = (
            len(source.encode()[:at].decode(errors="ignore"))
            if isinstance(source, str) and at is not None
            else None
        )
        raise sources.error(name or names[0], at, text)
    return Compiled(list(FileDescriptorSet.FromString(data).file), names, sources._paths)


class _Sources:
    def __init__(self, include: list[Path]) -> None:
        self._folders = include.copy()
        self._paths: dict[str, Path] = {}
        self._imports: list[tuple[str, str, int]] = []  # each with its file and its place there
        self.files: dict[str, str | bytes] = {}  # text, or the descriptor of a built-in file

    def error(self, name: str, at: int | None, problem: str) -> CompileError:
        source, file = self.files.get(name), str(self._paths.get(name, name))
        spot = place(source, at) if isinstance(source, str) and at is not None else ()
        error = CompileError(printable(f"{':'.join(map(str, (file, *spot)))}: {problem}", 2000))
        error.file = file
        error.line, error.column = spot or (None, None)
        return error

    def add_root(self, path: Path) -> str:
        """Names the file as others would import it. With no `include` above it, that is a guess."""
        path = Path(os.path.abspath(path))
        text = self._read(path)
        given = (Path(os.path.abspath(folder)) for folder in self._folders)
        root = next((folder for folder in given if path.is_relative_to(folder)), None)
        if root is None:
            wanted = [
                name
                for name, _ in self._scan(text, path)
                if not name.startswith("google/protobuf/")
            ]
            holders = (up for up in path.parents if any(_inside(up, name) for name in wanted))
            root = next(holders, path.parent)
            self._folders.append(root)
        name = path.relative_to(root).as_posix()
        if self._paths.get(name, path) != path:
            raise self.error(
                name,
                None,
                f"{path} has the same name"
                + advise(
                    "; put a folder above both in {include}",
                    shell="; name a folder above both with {include}",
                ),
            )
        self._add(name, path, text)
        return name

    def add_imports(self) -> None:
        for name, importer, at in self._imports:  # which grows
            if name in self.files:
                continue
            if len(self.files) >= _MAX_FILES:
                raise self.error(
                    importer, at, f"the imports pass the limit of {_MAX_FILES:,} files"
                )
            found = next(filter(None, (_inside(folder, name) for folder in self._folders)), None)
            # google's own files are the same everywhere, and a copy of them may use editions.
            if builtin_module(name) and (found is None or name.startswith("google/protobuf/")):
                file = load_builtin(name).DESCRIPTOR
                self.files[name] = file.serialized_pb
                self._imports += [(each.name, name, 0) for each in file.dependencies]
            elif found:
                self._add(name, found, self._read(found))
            else:
                searched = ", ".join(map(str, self._folders))
                problem = f"the import {name!r} is in none of: {searched}" + advise(
                    "; add its folder to {include}", shell="; add its folder with {include}"
                )
                raise self.error(importer, at, problem)

    def _read(self, path: Path) -> str:
        try:
            return path.read_text("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.error(
                str(path), None, f"byte {error.start} is not UTF-8; save the file as UTF-8"
            ) from None

    def _add(self, name: str, path: Path, text: str) -> None:
        self.files[name], self._paths[name] = text, path
        self._imports += [(imported, name, at) for imported, at in self._scan(text, path)]

    def _scan(self, text: str, path: Path) -> list[tuple[str, int]]:
        """The imports and their places. It refuses what protox would explain badly."""
        imports, depth, statement = [], 0, ""
        for match in _TOKEN.finditer(text):
            token = match[0]
            if token.startswith(("//", "/*")):
                continue
            depth += (token in "{<[") - (token in "}>]")
            statement = statement or token
            if depth > _MAX_NESTING or (statement == "edition" and not depth):
                self.files[str(path)] = text
                problem = f"the nesting passes the limit of {_MAX_NESTING}" if depth else _EDITIONS
                raise self.error(str(path), match.start(), problem)
            if (
                statement == "import"
                and not depth
                and token[0] in "\"'"
                and token[1:].endswith(token[0])
            ):
                imports.append((token[1:-1], match.start()))
            if token in ";}":
                statement = ""
            depth = max(depth, 0)
        return imports


def _inside(folder: Path, name: str) -> Path | None:
    """The file that an import names under a folder. No import leads out of it."""
    parts = PurePosixPath(name)
    is_plain = (
        not parts.is_absolute() and ".." not in parts.parts and not re.search(r"[\\:\0]", name)
    )
    return folder / name if is_plain and os.path.isfile(folder / name) else None
