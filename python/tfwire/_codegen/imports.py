"""Decides which file each import means, and what each file is called.

What an import means depends on the include folders and on its importer's place, never on the order
of the files. A name that could mean two different files is refused.
"""

import errno
import glob
import os
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from tfwire._base.advice import advise
from tfwire._base.module_names import builtin_module, load_builtin
from tfwire._codegen.installed import find_installed, package_folders
from tfwire._codegen.source import Source, compile_error
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto

__all__ = ["Tree", "files_at"]

_MAX_FILES = 10_000
_GOOGLES = "google/protobuf/"
_TOO_MANY = f"the files pass the limit of {_MAX_FILES:,}"


def files_at(path: Path) -> list[Path]:
    """The file itself, the .proto files at any depth of a folder, or what a glob matches."""
    if not _is_glob(path) and not path.is_dir():
        return [path]
    matches = glob.glob(str(path), recursive=True) if _is_glob(path) else [str(path)]
    files = {Path(match) for match in matches if not os.path.isdir(match)}
    for match in matches:
        for folder, folders, names in os.walk(match) if os.path.isdir(match) else ():
            folders[:] = [name for name in folders if not name.startswith(".")]
            files |= {Path(folder, n) for n in names if n.endswith(".proto") and n[0] != "."}
            if len(files) > _MAX_FILES:
                raise compile_error(path, _TOO_MANY)
    if path.name.endswith("*"):  # `api/*` does not mean api/README.md
        files = {file for file in files if file.suffix == ".proto"} or files
    if not files:
        reason = "The folder holds no .proto files" if matches else "No file matches"
        raise FileNotFoundError(errno.ENOENT, reason, str(path))
    return sorted(files)


class Tree:
    """Some files and all that they import."""

    def __init__(self, paths: list[Path], include: list[Path]) -> None:
        self.files: dict[str, Source | bytes] = {}  # bytes are a FileDescriptorProto
        self.read: dict[Path, Source] = {}
        self._include = [_absolute(folder) for folder in include]
        self._named = sorted({_absolute(file) for path in paths for file in files_at(path)})
        if len(self._named) > _MAX_FILES:
            raise compile_error(paths[0], _TOO_MANY)
        self._roots: dict[Path, Path] = {}  # for a file outside `include`, where its imports are
        self._imported_as: dict[Path, str] = {}
        self._queue: list[Source] = []
        for path in self._named:
            self._source(path)
        elsewhere = [each for source in self._queue for each in self._add_nearby(source)]
        self._refuse_shadowed()
        self.names = self._name_all(sorted(filter(None, map(_top_folder, paths))))
        self._add_from_elsewhere(elsewhere)

    def _source(self, path: Path) -> Source:
        if path not in self.read:
            if len(self.read) >= _MAX_FILES:
                raise compile_error(path, _TOO_MANY)
            self.read[path] = Source(path)
            self._queue.append(self.read[path])
        return self.read[path]

    def _add_nearby(self, source: Source) -> list[tuple[str, Source]]:
        """Adds the imports that are in the user's folders, and gives the others."""
        # google's own files are the same everywhere, and a copy of them may use editions.
        wanted = [n for n in source.imports if not (n.startswith(_GOOGLES) and builtin_module(n))]
        found = {name: _holders(self._include, name)[:1] for name in wanted}
        if not self._include_above(source.path):
            found |= self._guess(source, [name for name in wanted if not found[name]])
        for name, paths in found.items():
            for path in paths:
                self._add(name, path, source)
                self._imported_as.setdefault(path, name)
        return [(name, source) for name in source.imports if not found.get(name)]

    def _guess(self, source: Source, names: list[str]) -> dict[str, list[Path]]:
        """What each import may mean: the folders above that hold most of the imports decide."""
        held = {
            folder: {n for n in names if _holders([folder], n) not in ([], [source.path])}
            for folder in source.path.parents
        }
        found = {}
        for name in names:
            folders = [folder for folder in held if name in held[folder]]
            most = max((len(held[folder]) for folder in folders), default=0)
            nearby = [folder / name for folder in folders if len(held[folder]) == most]
            found[name] = nearby or self._by_import.get(name, [])
        if any(held.values()):
            self._roots[source.path] = max(held, key=lambda folder: len(held[folder]))
        return found

    @cached_property
    def _by_import(self) -> dict[str, list[Path]]:
        """The files that were asked for, by the ends of their paths that an import may use.

        A file has one name. Where some import it as "buf/validate/validate.proto", the import
        "validate/validate.proto" means another file.
        """
        imported = {name for path in self._named for name in self.read[path].imports}
        found: dict[str, list[Path]] = {}
        for path in self._named:
            for up in reversed(path.parents):
                name = path.relative_to(up).as_posix()
                found.setdefault(name, []).append(path)
                if name in imported:
                    break
        return found

    def _include_above(self, path: Path) -> Path | None:
        return next((folder for folder in self._include if path.is_relative_to(folder)), None)

    def _add(self, name: str, path: Path, importer: Source | None = None) -> None:
        """Gives a file a name. Copies with the same text may share one."""
        source = self._source(path)
        if re.search("[\n\ud800-\udfff]", name):  # protoc's arguments are lines
            raise source.error(None, "the name has a line break or is not UTF-8; rename the file")
        known = self.files.setdefault(name, source)
        if isinstance(known, Source) and known.text != source.text:
            problem = f"{name!r} could be {known.path} or {path}, which differ" + advise(
                "; load them apart, or put the folder that imports start from in {include}",
                shell="; use them apart, or name the folder that imports start from with {include}",
            )
            raise (importer or source).error(importer.imports[name] if importer else None, problem)

    def _refuse_shadowed(self) -> None:
        """The first include folder wins, unless files that were asked for each have their own."""
        own: dict[str, list[tuple[Path, Source]]] = {}
        for path in self._named:
            if root := self._include_above(path):
                for name in self.read[path].imports.keys() & self.files.keys():
                    for each in _holders([root], name):
                        own.setdefault(name, []).append((each, self.read[path]))
        for name, copies in sorted(own.items()):
            if len({path for path, _ in copies}) > 1:
                for path, importer in copies:
                    self._add(name, path, importer)

    def _name_all(self, folders: list[Path]) -> list[str]:
        """Names the files that were asked for as others import them, or else would."""
        roots = set(self._roots.values())
        names, guessed = {}, {}
        for path in self._named:
            if path in self._imported_as:
                names[path] = self._imported_as[path]
            elif root := self._include_above(path):
                names[path] = path.relative_to(root).as_posix()
            elif path.parent.as_posix().endswith("/google/protobuf"):
                names[path] = _GOOGLES + path.name
            else:
                root = self._roots.get(path) or next(
                    (up for up in path.parents if up in roots),
                    next((up for up in folders if path.is_relative_to(up)), path.parent),
                )
                guessed[path] = root
        for path, name in names.items():
            self._add(name, path)
        for path, root in guessed.items():
            # Nothing imports this file, so a longer name serves where the short one is taken.
            for up in (root, *root.parents):
                names[path] = path.relative_to(up).as_posix()
                known = self.files.get(names[path])
                if not isinstance(known, Source) or known.text == self.read[path].text:
                    break
            self._add(names[path], path)
        return sorted(set(names.values()))

    def _add_from_elsewhere(self, imports: list[tuple[str, Source]]) -> None:
        """Adds built-in files and those of installed packages. The user's own copy comes first."""
        packages: list[Path] | None = None
        found: dict[str, Path | bytes | None] = {}
        for name, importer in imports:  # which grows
            if name in found:
                continue
            if builtin_module(name):
                found[name] = load_builtin(name).DESCRIPTOR.serialized_pb
            else:
                packages = package_folders() if packages is None else packages
                found[name] = next(iter(_holders(self._include, name)), None) or (
                    find_installed(name, packages) if _is_plain(name) else None
                )
            file = found[name]
            if file is None and not name.startswith(_GOOGLES):  # protoc has more of google's
                raise self._missing(name, importer)
            if file is None or name in self.files:
                continue
            if isinstance(file, Path):
                self._add(name, file)
                imports += [(each, self.read[file]) for each in self.read[file].imports]
            else:
                self.files[name] = file
                needed = FileDescriptorProto.FromString(file).dependency
                imports += [(each, importer) for each in needed]

    def _missing(self, name: str, importer: Source) -> Exception:
        searched = list(map(str, self._include))
        if not self._include_above(importer.path):
            searched.append(f"{importer.path.parent}, the folders above it")
        problem = f"the import {name!r} is in none of: {', '.join(searched)}, installed packages"
        if name.startswith(("google/api/", "google/rpc/", "google/type/", "google/longrunning/")):
            problem += "; googleapis-common-protos has google's APIs"
        problem += advise("; add its folder to {include}", shell="; add its folder with {include}")
        return importer.error(importer.imports.get(name), problem)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _is_glob(path: Path) -> bool:
    return not os.path.exists(path) and glob.escape(str(path)) != str(path)


def _top_folder(path: Path) -> Path | None:
    """The folder that was asked for, or that a glob starts from."""
    if _is_glob(path):
        return _absolute(Path(*takewhile(lambda part: glob.escape(part) == part, path.parts)))
    return _absolute(path) if path.is_dir() else None


def _is_plain(name: str) -> bool:
    """Whether the import stays inside the folder that it is looked for in."""
    return not ({"", ".", ".."} & set(name.split("/")) or re.search(r"[\\:\0]", name))


def _holders(folders: Iterable[Path], name: str) -> list[Path]:
    paths = (folder / name for folder in folders) if _is_plain(name) else ()
    return [path for path in paths if os.path.isfile(path)]
