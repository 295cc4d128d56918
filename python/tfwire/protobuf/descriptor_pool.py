"""Pools of descriptors. Generated modules put their files in the default one."""

from tfwire._runtime.backend import messages as _messages
from tfwire._runtime.backend import schemas as _schemas
from tfwire.protobuf._pool import features as _features
from tfwire.protobuf._pool.reader import SchemaError
from tfwire.protobuf._pool.registry import SEARCHES, Registry
from tfwire.protobuf.descriptor import (
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol, TypeVar

    from tfwire.protobuf._pool.reader import Symbol

    _T = TypeVar("_T")

    class _Serializable(Protocol):
        def SerializePartialToString(self) -> bytes: ...


__all__ = ["Default", "DescriptorPool"]

_ABOUT_EXTENSIONS = ("FindAllExtensionNumbers", "FindFileContainingExtension")


class DescriptorPool(Registry):
    """A set of .proto files that may import each other. It is safe to share between threads.

    Each `Find` method takes a full name and raises KeyError if nothing has it. A pool with a
    `descriptor_db`, such as a `DescriptorDatabase`, first asks that for the files that it lacks.
    """

    def Add(self, file_desc_proto: "_Serializable") -> FileDescriptor:
        """Adds a FileDescriptorProto, tfwire's or google's. See `AddSerializedFile`."""
        descriptor = getattr(file_desc_proto, "DESCRIPTOR", None)
        if getattr(descriptor, "full_name", None) != "google.protobuf.FileDescriptorProto":
            given = type(file_desc_proto).__name__
            raise TypeError(f"Add needs a FileDescriptorProto, not {given}")
        return self.AddSerializedFile(file_desc_proto.SerializePartialToString())

    def SetFeatureSetDefaults(self, defaults: "Any") -> None:
        """Sets the features of each edition from a FeatureSetDefaults, before any file is added."""
        editions = _features.read_defaults(defaults)
        if self._files:
            raise ValueError("Feature set defaults can't be changed once the pool has a file")
        self._editions = editions

    def _ask(self, question: str, *arguments: object) -> "Any":
        """The database's answer, or None."""
        try:
            ask = getattr(self._database, question, None)
            return ask and ask(*arguments)
        except Exception as error:
            # As in upb, a database that fails on extensions has none.
            if isinstance(error, KeyError) or question in _ABOUT_EXTENSIONS:
                return None
            raise

    def _fetch(self, question: str, *arguments: object) -> None:
        """Adds the file that the database answers with, after those that it imports."""
        answer = self._ask(question, *arguments)
        stack = [] if answer is None else [answer]
        while stack:
            missing = next((name for name in stack[-1].dependency if name not in self._files), "")
            answer = self._ask("FindFileByName", missing) if missing else None
            if answer is None:
                self.Add(stack.pop())
            elif answer.name != missing or any(each.name == missing for each in stack):
                raise SchemaError.about(missing, "its imports form a cycle, or it has another name")
            else:
                stack.append(answer)

    def _symbol(self, name: str) -> "Symbol | None":
        if self._database is not None and name not in self._homes:
            self._fetch("FindFileContainingSymbol", name)
        return self._known(name)

    def FindFileByName(self, file_name: str) -> FileDescriptor:
        if _text(file_name) not in self._files:
            self._fetch("FindFileByName", file_name)
        file = self._files.get(_text(file_name))
        if file is None:
            raise KeyError(f"Couldn't find file {file_name}")
        return file

    def FindFileContainingSymbol(self, symbol: str) -> FileDescriptor:
        symbol = _text(symbol).removeprefix(".")
        if found := self._symbol(symbol):
            return found.file
        scope, _, name = symbol.rpartition(".")
        parent = self._known(scope)
        for index in ("fields", "oneofs", "methods", "values", "enum_values"):
            if parent and name in getattr(parent, f"{index}_by_name", ()):
                return parent.file
        for file in list(self._files.values()):
            enums = file.enum_types_by_name.values() if file.package == scope else ()
            if any(name in enum.values_by_name for enum in enums):
                return file
        raise KeyError(f"Couldn't find symbol {symbol}")

    def FindMessageTypeByName(self, full_name: str) -> Descriptor:
        return self._find(full_name, Descriptor, "message")

    def FindEnumTypeByName(self, full_name: str) -> EnumDescriptor:
        return self._find(full_name, EnumDescriptor, "enum")

    def FindServiceByName(self, full_name: str) -> ServiceDescriptor:
        return self._find(full_name, ServiceDescriptor, "service")

    def FindExtensionByName(self, full_name: str) -> FieldDescriptor:
        """An item of a MessageSet also goes by the name of its message type."""
        item = self._symbol(_text(full_name))
        for extension in item.extensions if isinstance(item, Descriptor) else ():
            if extension._text_name == full_name:
                return extension
        return self._find(full_name, FieldDescriptor, "extension")

    def FindFieldByName(self, full_name: str) -> FieldDescriptor:
        return self._find_member(full_name, FieldDescriptor, "field")

    def FindOneofByName(self, full_name: str) -> OneofDescriptor:
        return self._find_member(full_name, OneofDescriptor, "oneof")

    def FindMethodByName(self, full_name: str) -> MethodDescriptor:
        return self._find_member(full_name, MethodDescriptor, "method")

    def FindExtensionByNumber(self, message_descriptor: Descriptor, number: int) -> FieldDescriptor:
        try:
            return self._extensions[message_descriptor][number]
        except KeyError:
            pass
        _require_descriptor(message_descriptor)
        self._fetch("FindFileContainingExtension", message_descriptor.full_name, number)
        extension = self._extensions.get(message_descriptor, {}).get(number)
        if extension is None:
            raise KeyError(f"Couldn't find Extension {number}")
        return extension

    def FindAllExtensions(self, message_descriptor: Descriptor) -> list[FieldDescriptor]:
        """Leaves out an extension that the database lists but has no file for."""
        _require_descriptor(message_descriptor)
        if self._database is not None:
            name = message_descriptor.full_name
            for number in self._ask("FindAllExtensionNumbers", name) or ():
                if number not in self._extensions.get(message_descriptor, ()):
                    self._fetch("FindFileContainingExtension", name, number)
        extensions = self._extensions.get(message_descriptor)
        return [*extensions.values()] if extensions else []

    def _find(self, full_name: str, kind: "type[_T]", noun: str) -> "_T":
        name = _text(full_name).removeprefix(".")
        symbol = self._symbol(name)
        if not isinstance(symbol, kind):
            raise KeyError(f"Couldn't find {noun} {full_name}")
        return symbol

    def _find_member(self, full_name: str, kind: "type[_T]", noun: str) -> "_T":
        name = _text(full_name).removeprefix(".")
        scope, _, own = name.rpartition(".")
        member = getattr(self._symbol(scope), f"{noun}s_by_name", {}).get(own)
        if not isinstance(member, kind):
            raise KeyError(f"Couldn't find {noun} {full_name}")
        return member


for _slot in SEARCHES:
    _method = getattr(DescriptorPool, _slot[1:])
    _key = _method.__code__.co_varnames[1]
    setattr(
        DescriptorPool,
        _slot[1:],
        _schemas.memoize(DescriptorPool, _method, vars(Registry)[_slot], _key),
    )


def _text(name: str | bytes) -> str:
    if isinstance(name, str):
        return name
    if not isinstance(name, bytes):
        raise TypeError(f"A name is a str, not {type(name).__name__}")
    return str(name, "utf-8", "backslashreplace")


def _require_descriptor(given: object) -> None:
    if not isinstance(given, Descriptor):
        raise TypeError(f"Expected the DESCRIPTOR of a tfwire message, not {type(given).__name__}")


_DEFAULT = DescriptorPool()
_DEFAULT._is_default = True
_messages.keep(_DEFAULT._owner)


def Default() -> DescriptorPool:
    """The pool of every generated module imported so far."""
    return _DEFAULT


_USE_C_DESCRIPTORS = True  # as on upb; programs read it to tell which back end runs
