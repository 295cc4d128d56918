"""The files of a pool, and the rules by which one joins them.

An installed TensorFlow may bring another version of a built-in file, such as a `node_def.proto`
with one more field. Both versions work, and a search finds the installed one.
"""

from tfwire._base import module_names
from tfwire._runtime.backend import SCHEMA_LOCK, messages
from tfwire.protobuf._pool import classes, features
from tfwire.protobuf._pool.reader import FileReader, SchemaError, file_name
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor, FileDescriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from tfwire.protobuf._pool.reader import Symbol

__all__ = ["Registry"]

_GOOGLE = "google/protobuf/"


class Registry:
    """The part of a DescriptorPool that takes files in."""

    _declare = staticmethod(classes.declare)
    _enum_table = staticmethod(classes.enum_table)
    _is_default = False

    def __init__(self) -> None:
        self._files: dict[str, FileDescriptor] = {}
        self._symbols: dict[str, Symbol] = {}
        self._extensions: dict[Descriptor, dict[int, FieldDescriptor]] = {}
        self._editions: dict[int, dict[int, Any]] = features.DEFAULTS
        self._has_two_versions = False
        self._owner = messages.new_pool()  # of the back end's tables

    def _add_checked(self, data: bytes) -> FileDescriptor:
        # Imported here, since tfwire's own generated modules need neither.
        from tfwire._runtime.backend import schemas
        from tfwire.protobuf._pool.links import check_links

        if proof := schemas.survey(data):
            plain, (name, imports, needs) = data, proof
        else:
            from tfwire.protobuf._pool import checks

            proto = checks.check_form(data)
            plain, needs = proto.SerializePartialToString(), None
            name, imports = proto.name, list(proto.dependency)
        # google's own files have one version: the built-in one serves for every other.
        self._import_builtin([name, *imports] if name.startswith(_GOOGLE) else imports)

        def read() -> FileReader:
            reader = FileReader(self, plain, self._files)
            check_links(reader.file, needs)
            reader.file.serialized_pb = data
            return reader

        return self._add(name, data, read, self._files, "")

    def _add_generated(
        self, data: bytes, module: str, imports: dict[str, FileDescriptor]
    ) -> FileDescriptor:
        """Adds the file of a module of protoc-gen-tfwire, which protoc has checked."""
        name = file_name(data)
        file = self._add(name, data, lambda: FileReader(self, data, imports), imports, module)
        # The drop-in runs a built-in module again under google's name, which pickles then use.
        if name.startswith(_GOOGLE) and _is_ours(file._module) and not _is_ours(module):
            classes.move(file, module)
        return file

    def _import_builtin(self, file_names: list[str]) -> None:
        for name in file_names:
            if self._is_default and name not in self._files and module_names.builtin_module(name):
                module_names.load_builtin(name)

    def _add(
        self,
        name: str,
        data: bytes,
        read: "Callable[[], FileReader]",
        imports: dict[str, FileDescriptor],
        module: str,
    ) -> FileDescriptor:
        by_plugin = bool(module) and not name.startswith(_GOOGLE)
        file = self._files.get(name)
        if file is None or not _can_share(file, data, imports, by_plugin and _is_ours(module)):
            with SCHEMA_LOCK:
                if self._files.get(name) is file:
                    reader = read()
                    reader.file._by_plugin = by_plugin
                    reader.file._module = module or FileDescriptor._module
                    self._adopt(reader)
                    return reader.file
            return self._add(name, data, read, imports, module)  # another thread came between
        if module and file._module == FileDescriptor._module:  # added by hand first
            classes.move(file, module)
        return file

    def _adopt(self, reader: FileReader) -> None:
        file = reader.file
        taken = [name for name in reader.symbols if name in self._symbols]
        for name in taken:
            owner = self._symbols[name].file
            if _is_builtin(owner) == _is_builtin(file):
                raise SchemaError.about(
                    file.name, f"duplicate symbol {name!r}, which {owner.name!r} defines"
                )
        claimed: dict[tuple[Descriptor, int], FieldDescriptor] = {}
        for extension in file._extensions:
            extended, number = extension.containing_type, extension.number
            first = self._extensions.get(extended, {}).get(number)
            first = first or claimed.setdefault((extended, number), extension)
            if first is not extension:
                raise SchemaError.about(
                    file.name,
                    f"{extension.full_name} and {first.full_name} both extend "
                    f"{extended.full_name} with number {number}",
                )
        self._has_two_versions |= bool(taken) or file.name in self._files
        for (extended, number), extension in claimed.items():
            self._extensions.setdefault(extended, {})[number] = extension
        if _is_builtin(file):
            self._symbols.update(reader.symbols | {name: self._symbols[name] for name in taken})
            self._files.setdefault(file.name, file)
        else:
            self._symbols.update(reader.symbols)
            self._files[file.name] = file
        classes.extend(file)


def _is_ours(module: str) -> bool:
    return module.startswith("tfwire.")


def _is_builtin(file: FileDescriptor) -> bool:
    return file._by_plugin and _is_ours(file._module)


def _can_share(
    file: FileDescriptor, data: bytes, imports: dict[str, FileDescriptor], is_builtin: bool
) -> bool:
    """Whether the pool's `file` can stand for `data`, a new file of the same name.

    False means that both versions stay. Any other difference between them raises an error.
    """
    both_stay = is_builtin != _is_builtin(file)
    if is_builtin and file.name in module_names.STAND_INS:
        return True  # a stand-in gives way to the user's own version of its file
    if both_stay and any(imports.get(each.name) is not each for each in file.dependencies):
        return False
    if data == file.serialized_pb:
        return True
    from tfwire.protobuf._pool import checks

    if both_stay:
        return checks.is_same(file, data)
    checks.check_same(file, data)
    return True
