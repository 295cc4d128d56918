"""What all descriptors share: options, copies, and the ways of protoc's older modules."""

from tfwire._base import module_names
from tfwire._runtime.backend import SCHEMA_LOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property as lazy
    from typing import Any, NoReturn, Self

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
        with SCHEMA_LOCK:
            self._kept_options = getattr(self, "_kept_options", options)
        return self._kept_options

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

    def __reduce__(self) -> "NoReturn":
        raise TypeError(f"cannot pickle {self!r}; pickle its file's serialized_pb")


DescriptorBase.__module__ = "tfwire.protobuf.descriptor"
