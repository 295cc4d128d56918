"""The pools of `load_proto`: one for each schema in a process, whose classes pickle.

A pickle holds the schema's files once, as a call of `schema_v1`, and each class, enum or descriptor
as a call of `find_v1`. Users keep pickles, so neither function may move or change its meaning.
"""

import copyreg
import sys
from collections import deque
from collections.abc import Iterable
from hashlib import sha256
from itertools import count
from types import ModuleType
from typing import Any
from weakref import ref

from tfwire._base.errors import DecodeError, Error
from tfwire._runtime.backend import SCHEMA_LOCK
from tfwire.protobuf._formats.transcoding import LOADED_POOLS, class_finder
from tfwire.protobuf._pool.classes import EnumTypeWrapper
from tfwire.protobuf.descriptor import Descriptor, EnumValueDescriptor, FileDescriptor
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.message import Message, MessageMeta
from tfwire.protobuf.message_factory import GetMessages

__all__ = ["Schema", "find_v1", "pool_of", "schema_v1"]

# A worker holds nothing between tasks, and would otherwise build the same classes again and again.
_ARRIVED: "deque[Schema]" = deque(maxlen=8)
_HOMES: "dict[str, ref[DescriptorPool]]" = {}
_NUMBERS = count(1)
# By the kinds that pickles name.
_FINDERS = {
    "Descriptor": "FindMessageTypeByName",
    "EnumDescriptor": "FindEnumTypeByName",
    "FieldDescriptor": "FindFieldByName",
    "FileDescriptor": "FindFileByName",
    "MethodDescriptor": "FindMethodByName",
    "OneofDescriptor": "FindOneofByName",
    "ServiceDescriptor": "FindServiceByName",
    "extension": "FindExtensionByName",
}


class Schema:
    """A new pool, and what it has beyond an ordinary one."""

    def __init__(self) -> None:
        self.pool = DescriptorPool()
        self.pool._schema = self
        self.pool._class_finder = class_finder(None, self.pool)
        self._number = next(_NUMBERS)
        self._packed: tuple[bytes, tuple[bytes, ...]] = (b"", ())

    def packed(self) -> tuple[bytes, tuple[bytes, ...]]:
        """The digest and the files, each after its imports, whatever the order of their loading."""
        if len(self._packed[1]) != len(self.pool._files):
            depths: dict[FileDescriptor, int] = {}
            for file in list(self.pool._files.values()):
                depths[file] = 1 + max((depths[each] for each in file.dependencies), default=0)
            order = sorted(depths, key=lambda file: (depths[file], file.name))
            files = tuple(file.serialized_pb for file in order)
            self._packed = _digest(files), files
        return self._packed

    def shared(self) -> "Schema":
        """The schema of this process that has these very files: an earlier one, or else this."""
        digest = self.packed()[0]
        with SCHEMA_LOCK:
            earlier = LOADED_POOLS.get(digest)
            if earlier is not None and earlier._schema.packed()[0] == digest:
                return earlier._schema  # type: ignore[no-any-return]
            LOADED_POOLS[digest] = self.pool
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        digest, files = self.packed()
        LOADED_POOLS.setdefault(digest, self.pool)  # it has a new digest if a file was added
        return schema_v1, (digest, files)

    def reduce(self, described: Any, kind: str = "") -> tuple[Any, ...]:
        """How a descriptor pickles or, with a `kind`, its "class" or "enum"."""
        if isinstance(described, EnumValueDescriptor):
            return find_v1, (self, "value", f"{described.type.full_name}.{described.name}")
        if getattr(described, "is_extension", False):
            kind = "extension"
        name = getattr(described, "full_name", described.name)
        return find_v1, (self, kind or type(described).__name__, name)

    def adopt(self, cls: Any, message: Descriptor) -> None:
        """Completes a new class of the pool."""
        cls.__module__ = self._home(message.file.package)
        if "google.protobuf.Any" in self.pool._homes:
            cls.__str__ = cls.__repr__ = _as_text

    def _home(self, package: str) -> str:
        """The name of a module in which the package's classes can be looked up.

        cloudpickle copies a class attribute by attribute unless its module has it. No pickle names
        the module, and the module does not keep the pool alive.
        """
        name = f"tfwire.loaded_{self._number}.{package}".rstrip(".")
        if name in _HOMES:
            return name
        pool = ref(self.pool)

        def find(own: str) -> Any:
            alive = pool()
            found = alive and alive._known(f"{package}.{own}".lstrip("."))
            if not isinstance(found, Descriptor):
                raise AttributeError(f"module {name!r} has no attribute {own!r}")
            return found._concrete_class

        module = ModuleType(name)
        vars(module)["__getattr__"] = find
        sys.modules[name], _HOMES[name] = module, pool
        return name


def pool_of(protos: Iterable[Any]) -> DescriptorPool:
    """The pool of these FileDescriptorProtos. The same files give the same pool while it lives."""
    schema = _new_schema()
    GetMessages(protos, schema.pool)
    return schema.shared().pool


def schema_v1(digest: bytes, files: tuple[bytes, ...]) -> Schema:
    """The schema of serialized FileDescriptorProtos, each of which follows its imports."""
    known = LOADED_POOLS.get(digest)
    if known is not None and known._schema.packed()[1] == files:
        return known._schema  # type: ignore[no-any-return]
    if _digest(files) != digest:
        raise DecodeError("the pickle is damaged: its schema does not match its checksum")
    if known is not None:  # which has gained a file since
        return known._schema  # type: ignore[no-any-return]
    schema = _new_schema()
    for data in files:
        schema.pool.AddSerializedFile(data)
    _ARRIVED.append(schema := schema.shared())
    return schema


def find_v1(schema: Schema, kind: str, name: str) -> Any:
    """The class, enum or descriptor that has this full name."""
    pool = schema.pool
    try:
        if kind == "class":
            return pool.FindMessageTypeByName(name)._concrete_class
        if kind == "enum":
            return EnumTypeWrapper(pool.FindEnumTypeByName(name))
        if kind == "value":
            enum, _, own = name.rpartition(".")
            return pool.FindEnumTypeByName(enum).values_by_name[own]
        return getattr(pool, _FINDERS[kind])(name)
    except KeyError:
        raise DecodeError(f"the pickle is damaged: its schema has no {kind!r} {name!r}") from None


def _new_schema() -> Schema:
    # Not in a finalizer, which could change `sys.modules` while a program loops over it.
    for name, pool in _HOMES.copy().items():
        if pool() is None:
            _HOMES.pop(name, None)
            sys.modules.pop(name, None)
    return Schema()


def _digest(files: tuple[bytes, ...]) -> bytes:
    return sha256(b"".join(sha256(data).digest() for data in files)).digest()


def _as_text(message: Message) -> str:
    """`str(message)`, with what each Any holds spelled out."""
    text = Message.__str__(message)
    if "type_url: " not in text:
        return text
    from tfwire.protobuf.text_format import MessageToString

    try:
        return MessageToString(message, as_utf8=True)
    except (Error, RecursionError):  # an Any whose bytes do not parse is shown as it is
        return text


def _reduce_class(cls: Any) -> Any:
    try:
        schema = cls.DESCRIPTOR.file.pool._schema
    except AttributeError:  # a base class, or a program's own
        schema = None
    return cls.__qualname__ if schema is None else schema.reduce(cls.DESCRIPTOR, "class")


copyreg.pickle(MessageMeta, _reduce_class)
