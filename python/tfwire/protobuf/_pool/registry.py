"""The files of a pool, and the rules by which one joins them.

An installed TensorFlow may bring another version of a built-in file, such as a `node_def.proto`
with one more field. Both versions work, and a search finds the installed one.
"""

from tfwire._base import module_names
from tfwire._runtime.backend import SCHEMA_LOCK, messages, schemas
from tfwire.protobuf._pool import classes, features
from tfwire.protobuf._pool.reader import SchemaError, file_header, read
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor, FileDescriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from tfwire.protobuf._pool.reader import Symbol

__all__ = ["SEARCHES", "Registry"]

_GOOGLE = "google/protobuf/"
_new = object.__new__
# The slots in which the extension keeps what each of these methods has found.
SEARCHES = (
    *("_FindFileByName", "_FindFileContainingSymbol", "_FindMessageTypeByName"),
    *("_FindEnumTypeByName", "_FindServiceByName", "_FindExtensionByName"),
    *("_FindFieldByName", "_FindOneofByName", "_FindMethodByName"),
)


class Registry:
    """The part of a DescriptorPool that takes files in."""

    __slots__ = (*SEARCHES, "__dict__", "__weakref__")
    _declare = staticmethod(classes.declare)
    _enum_table = staticmethod(classes.enum_table)
    _read = staticmethod(read)
    _is_default = False
    # Only a pool of `load_proto` has these two: see `_loaded.py`.
    _schema: "Any" = None
    _class_finder: "Callable[[str], Any] | None" = None
    _tables: object = None
    _has_two_versions = False
    _editions: "dict[int, dict[int, Any]]" = features.DEFAULTS

    def __init__(self, descriptor_db: "Any" = None) -> None:
        self._database = descriptor_db
        self._files: dict[str, FileDescriptor] = {}
        # The file that defines each message, enum, service and extension.
        self._homes: dict[str, FileDescriptor] = {}
        self._extensions: dict[Descriptor, dict[int, FieldDescriptor]] = {}

    @property
    def _owner(self) -> "Any":
        """Of the back end's tables. A pool that makes no class needs none."""
        if self._tables is None:
            with SCHEMA_LOCK:
                new = messages.new_pool()
                self._tables = self._tables or new
        return self._tables

    def _known(self, name: str) -> "Symbol | None":
        home = self._homes.get(name)
        return home._reader.symbols[name] if home else None

    def AddSerializedFile(self, serialized_file_desc_proto: bytes) -> FileDescriptor:
        """Adds a file whose imports are in the pool. Adding the same file again does nothing.

        The default pool loads the built-in files that it imports. A file that is malformed or
        conflicts with another raises an error that is both a `tfwire.Error` and a TypeError, and
        leaves the pool as it was.
        """
        data = serialized_file_desc_proto
        if type(data) is not bytes:
            data = bytes(memoryview(data))
        proof = schemas.survey(data)
        if proof is None:
            from tfwire.protobuf._pool import checks

            plain = checks.check_form(data).SerializePartialToString()
            return self._add_checked(data, plain, *file_header(plain), None, {})
        name, imports, needs, offers, has_extensions = proof
        files, homes = self._files, self._homes
        if name in files and files[name].serialized_pb == data and not files[name]._by_plugin:
            return files[name]
        # The file joins unread if the surveys prove all that reading it would check.
        is_proved = needs is not None and not has_extensions and self._editions is features.DEFAULTS
        if is_proved and not (self._is_default and name.startswith(_GOOGLE)):
            with SCHEMA_LOCK:
                for wanted, need in needs or ():
                    if wanted not in homes or not homes[wanted]._offers.get(wanted, 0) & need:
                        is_proved = False
                for imported in imports:
                    if imported not in files:
                        is_proved = False
                is_new = name not in files and homes.keys().isdisjoint(offers)
                if is_proved and is_new and not self._has_two_versions:
                    file = self._new_file(name, data, imports, files)
                    file._offers = offers
                    for symbol in offers:
                        homes[symbol] = file
                    files[name] = file
                    return file
        return self._add_checked(data, data, name, imports, needs, offers)

    def _new_file(
        self, name: str, data: bytes, imports: list[str], files: dict[str, FileDescriptor]
    ) -> FileDescriptor:
        file = _new(FileDescriptor)
        file.name = name
        file.pool = self  # type: ignore[assignment]
        file.serialized_pb = data
        dependencies = file.dependencies = []
        for imported in imports:
            if imported not in files:
                raise SchemaError.about(
                    name, f"it imports {imported!r}, which is not in the pool yet"
                )
            dependencies.append(files[imported])
        return file

    def _add_checked(
        self,
        data: bytes,
        plain: bytes,
        name: str,
        imports: list[str],
        needs: list[tuple[str, int]] | None,
        offers: dict[str, int],
    ) -> FileDescriptor:
        """Reads a file and checks its links. `plain` is `data` in a form known to be sound."""
        from tfwire.protobuf._pool.links import check_links  # tfwire's own modules do without

        # google's own files have one version: the built-in one serves for every other.
        self._import_builtin([name, *imports] if name.startswith(_GOOGLE) else imports)

        def make() -> FileDescriptor:
            file = self._new_file(name, data, imports, self._files)
            file._offers = offers
            read(file, plain)
            check_links(file, needs)
            return file

        return self._add(name, data, make, self._files, "")

    def _add_generated(
        self, data: bytes, module: str, imports: dict[str, FileDescriptor]
    ) -> FileDescriptor:
        """Adds the file of a module of protoc-gen-tfwire, which protoc has checked."""
        name, imported = file_header(data)
        make = lambda: self._new_file(name, data, imported, imports)  # noqa: E731
        file = self._add(name, data, make, imports, module)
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
        make: "Callable[[], FileDescriptor]",
        imports: dict[str, FileDescriptor],
        module: str,
    ) -> FileDescriptor:
        by_plugin = bool(module) and not name.startswith(_GOOGLE)
        file = self._files.get(name)
        if file is None or not _can_share(file, data, imports, by_plugin and _is_ours(module)):
            with SCHEMA_LOCK:
                if self._files.get(name) is file:
                    file = make()
                    file._by_plugin = by_plugin
                    file._module = module or FileDescriptor._module
                    self._adopt(file)
                    return file
            return self._add(name, data, make, imports, module)  # another thread came between
        if module and file._module == FileDescriptor._module:  # added by hand first
            classes.move(file, module)
        return file

    def _adopt(self, file: FileDescriptor) -> None:
        homes = dict.fromkeys(file._reader.symbols, file)
        taken = {name: self._homes[name] for name in homes if name in self._homes}
        for name, owner in taken.items():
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
            self._homes.update(homes | taken)
            self._files.setdefault(file.name, file)
        else:
            self._homes.update(homes)
            self._files[file.name] = file
            for slot in SEARCHES if self._has_two_versions else ():
                setattr(self, slot, {})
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
