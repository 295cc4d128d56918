"""What all descriptors share: options, copies, and the ways of protoc's older modules."""

from tfwire._base import module_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property as lazy
    from typing import Any, NoReturn, Self

    from tfwire.protobuf.descriptor import FileDescriptor
    from tfwire.protobuf.message import Message
else:

    class lazy:
        """`functools.cached_property`, whose import costs more than loading a schema."""

        def __init__(self, compute):
            self.compute = compute

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.compute.__name__, self.compute(instance))


__all__ = ["DescriptorBase", "ListingDict", "lazy"]

_FINDERS = {
    "Descriptor": "FindMessageTypeByName",
    "EnumDescriptor": "FindEnumTypeByName",
    "FieldDescriptor": "FindFieldByName",
    "MethodDescriptor": "FindMethodByName",
    "OneofDescriptor": "FindOneofByName",
    "ServiceDescriptor": "FindServiceByName",
}


class ListingDict(dict):  # type: ignore[type-arg]
    """A descriptor's mapping as upb has it, whose keys, values and items are lists."""

    def keys(self) -> "Any":
        return list(self)

    def values(self) -> "Any":
        return list(super().values())

    def items(self) -> "Any":
        return list(super().items())


def _ignore(descriptor: object, value: object) -> None:
    """protoc's older modules assign what the serialized file has said already."""


class DescriptorBase:
    """The base of every descriptor."""

    __slots__ = ("name",)
    name: str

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

    @property
    def _file(self) -> "FileDescriptor":
        return self.file  # type: ignore[attr-defined, no-any-return]

    def _proto(self) -> "Any":
        """This descriptor's part of its file's FileDescriptorProto."""
        raise NotImplementedError

    @property
    def has_options(self) -> bool:
        return bool(self._proto().HasField("options"))

    @has_options.setter
    def has_options(self, value: bool) -> None:
        _ignore(self, value)

    def GetOptions(self) -> "Any":
        """The options, such as a `descriptor_pb2.FieldOptions`, less the features.

        Each call gives the same message, so do not change it.
        """
        kept = vars(self._file).setdefault("_kept_options", {})
        if self not in kept:
            options = self._proto().options
            # Parsing anew shows the custom options whose extensions were loaded since.
            options = type(options).FromString(options.SerializePartialToString())
            options.ClearField("features")
            kept.setdefault(self, options)
        return kept[self]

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
