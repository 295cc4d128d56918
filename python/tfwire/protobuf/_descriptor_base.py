"""What all descriptors share: options, copies, and the ways of protoc's older modules."""

import gc
import sys

from tfwire._base import module_names
from tfwire._runtime.backend import SCHEMA_LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property as lazy
    from typing import Any, Self

    from tfwire.protobuf.message import Message
else:

    class lazy:
        """`functools.cached_property`, whose import costs more than loading a schema."""

        def __init__(self, compute):
            self.compute, self.name = compute, compute.__name__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.name, self.compute(instance))


__all__ = ["DescriptorBase", "ListingDict", "lazy"]

_FINDERS = {
    "Descriptor": "FindMessageTypeByName",
    "EnumDescriptor": "FindEnumTypeByName",
    "FieldDescriptor": "FindFieldByName",
    "MethodDescriptor": "FindMethodByName",
    "OneofDescriptor": "FindOneofByName",
    "ServiceDescriptor": "FindServiceByName",
}


_values, _items = dict.values, dict.items


class ListingDict(dict):  # type: ignore[type-arg]
    """A descriptor's mapping as upb has it, whose keys, values and items are lists."""

    def keys(self) -> "Any":
        return [*self]

    def values(self) -> "Any":
        return [*_values(self)]

    def items(self) -> "Any":
        return [*_items(self)]


def _ignore(descriptor: object, value: object) -> None:
    """protoc's older modules assign what the serialized file has said already."""


class _OwnOptions:
    """The descriptors that keep options of a class of their own pool.

    The collector cannot see through a message, so such options would keep the pool for good. They
    are dropped before each full collection unless a program holds them, and parsed again on demand.
    """

    def __init__(self) -> None:
        self._holders: list[DescriptorBase] = []
        self._collections = 0

    def add(self, holder: "DescriptorBase") -> None:
        self._holders.append(holder)
        if self._release not in gc.callbacks:
            gc.callbacks.append(self._release)

    def _release(self, phase: str, info: dict[str, int]) -> None:
        if phase != "start":
            return
        self._collections += 1
        # An incremental collector never reports a full collection of its own.
        if info["generation"] == 2 or self._collections % 1000 == 0:
            for holder in [self._holders.pop() for _ in range(len(self._holders))]:
                if sys.getrefcount(holder._kept_options) > 2:  # the slot and the argument
                    self._holders.append(holder)
                else:
                    del holder._kept_options


_OWN_OPTIONS = _OwnOptions()


class DescriptorBase:
    """The base of every descriptor."""

    __slots__ = ("_kept_options", "has_options", "name")
    name: str
    has_options: bool
    _kept_options: "Any"

    def __new__(cls, name: str = "", full_name: str = "", *rest: "Any", **named: "Any") -> "Any":
        """Modules from before protoc 3.20 call the classes to build descriptors by hand.

        The first call, `FileDescriptor(serialized_pb=...)`, adds the whole file. Each later one,
        such as `Descriptor(full_name=...)`, only looks its descriptor up.
        """
        pool = module_names.load_builtin("google/protobuf/empty.proto").DESCRIPTOR.pool
        if cls.__name__ == "EnumValueDescriptor":
            return None  # it is only ever an argument for its enum
        if cls.__name__ == "FileDescriptor" and named.get("serialized_pb"):
            return pool.AddSerializedFile(named["serialized_pb"])
        finder = "FindExtensionByName" if named.get("is_extension") else _FINDERS.get(cls.__name__)
        if finder is None or not full_name:
            raise TypeError("descriptors come from serialized files; use DescriptorPool.Add")
        return getattr(pool, finder)(full_name)

    _options = _loaded_options = _serialized_options = property(lambda _: None, _ignore)

    def _proto(self) -> "Any":
        """This descriptor's part of its file's FileDescriptorProto."""
        raise NotImplementedError

    def GetOptions(self) -> "Any":
        """The options, such as a `descriptor_pb2.FieldOptions`, less the features.

        Each call gives the same message, so do not change it.
        """
        try:
            return self._kept_options
        except AttributeError:
            pass
        options = self._proto().options
        # Parsing anew shows the custom options whose extensions were loaded since.
        options = type(options).FromString(options.SerializePartialToString())
        options.ClearField("features")
        pool = self._pool()
        own = pool._schema and pool._known(options.DESCRIPTOR.full_name)
        if is_extended := own in pool._extensions:  # only the pool's own class has its extensions
            options = own._concrete_class.FromString(options.SerializePartialToString())
        with SCHEMA_LOCK:
            kept = self._kept_options = getattr(self, "_kept_options", options)
            if is_extended and kept is options:
                _OWN_OPTIONS.add(self)
        return kept

    def _pool(self: "Any") -> "Any":
        for parent in ("file", "containing_type", "containing_service", "type"):
            if hasattr(self, parent):
                return getattr(self, parent)._pool()
        return self.pool

    def CopyToProto(self, proto: "Message") -> None:
        """Merges this definition into `proto`, a message of `descriptor_pb2`."""
        own = self._proto()
        wanted = own.DESCRIPTOR.full_name
        if getattr(getattr(proto, "DESCRIPTOR", None), "full_name", None) != wanted:
            raise TypeError(f"CopyToProto needs a {wanted}, not {type(proto).__name__}")
        proto.MergeFromString(own.SerializePartialToString())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {getattr(self, 'full_name', self.name)!r}>"

    def __copy__(self) -> "Self":
        return self

    def __deepcopy__(self, memo: object) -> "Self":
        return self

    def __reduce__(self) -> "Any":
        if schema := self._pool()._schema:
            return schema.reduce(self)
        raise TypeError(f"cannot pickle {self!r}; pickle its file's serialized_pb")


DescriptorBase.__module__ = "tfwire.protobuf.descriptor"
