"""Required fields, extensions, pickling and copying of messages."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__all__ = ["ANY_DEPTH", "MessageMethods", "backend", "empty_like"]

backend: Any = None  # the back end's `messages` submodule, set by `install`

# A pickle or a cast is trusted already, and must hold any message that code can build.
ANY_DEPTH = 2**31 - 1


def empty_like(container: Any) -> Any:
    """An empty list or map for the same field, which belongs to no message in use."""
    field = container._field
    owner = field.containing_type._concrete_class()
    return backend.get_extension(owner, field) if field.is_extension else getattr(owner, field.name)


class MessageMethods:
    def IsInitialized(self: Any, errors: list[str] | None = None) -> bool:
        """Whether every required field is set. The paths of missing ones are added to `errors`."""
        if backend.is_initialized(self):
            return True
        if errors is not None:
            errors.extend(MessageMethods.FindInitializationErrors(self))
        return False

    def FindInitializationErrors(self: Any) -> list[str]:
        """The paths of the required fields that are not set."""
        errors = []
        path: list[str] = []
        pending = [(self, 0, "")]
        while pending:
            message, depth, step = pending.pop()
            path[depth:] = [step]
            for field in type(message).DESCRIPTOR.fields:
                if field.is_required and not backend.Message.HasField(message, field.name):
                    errors.append("".join(path) + field.name)
            pending += [(child, depth + 1, f"{name}.") for name, child in _children(message)][::-1]
        return errors

    @property
    def Extensions(self: Any) -> ExtensionDict:
        """The extensions, by descriptor."""
        if not type(self).DESCRIPTOR.is_extendable:
            raise AttributeError(f"{type(self).DESCRIPTOR.full_name} cannot be extended")
        return ExtensionDict(self)

    def HasExtension(self: Any, extension: Any) -> bool:
        found: bool = backend.has_extension(self, extension)
        if extension.is_repeated:
            raise KeyError(f"{extension.full_name} is repeated, so it has no presence")
        return found

    def ClearExtension(self: Any, extension: Any) -> None:
        backend.clear_extension(self, extension)

    @staticmethod
    def RegisterExtension(extension: Any) -> None:
        """Older modules of protoc's call this. The pool has registered the extension already."""

    def UnknownFields(self: Any) -> Any:
        raise NotImplementedError("use tfwire.protobuf.unknown_fields.UnknownFieldSet(message)")

    def __dir__(self: Any) -> list[str]:
        """Only the names that can be read."""
        return [name for name in dir(type(self)) if name != "Extensions" or hasattr(self, name)]

    def __getstate__(self: Any) -> dict[str, bytes]:
        return {"serialized": backend.Message.SerializePartialToString(self)}

    def __setstate__(self: Any, state: dict[str, bytes]) -> None:
        backend.Message.ParseFromString(self, state["serialized"], max_depth=ANY_DEPTH)

    def __copy__(self: Any) -> Any:
        return self.__deepcopy__({})


def _children(message: Any) -> Iterator[tuple[str, Any]]:
    for field, value in sorted(
        backend.Message.ListFields(message), key=lambda f: f[0].is_extension
    ):
        if isinstance(value, backend.Message):
            yield field.name, value
        elif isinstance(value, backend.RepeatedCompositeContainer):
            yield from ((f"{field.name}[{i}]", item) for i, item in enumerate(value))
        elif isinstance(value, backend.MessageMap):
            yield from ((f"{field.name}[{_quote(key)}]", item) for key, item in value._items())


def _quote(key: int | str | bytes) -> str:
    if isinstance(key, int):
        return str(key).lower()
    text = key if isinstance(key, str) else key.decode(errors="replace")
    escaped = (c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in text)
    return '"' + "".join(escaped).replace('"', '\\"') + '"'


class ExtensionDict:
    """A message's extensions, by descriptor."""

    __slots__ = ("_message",)
    __class_getitem__ = classmethod(type(list[int]))  # type: ignore[var-annotated]

    def __init__(self, message: Any) -> None:
        self._message = message

    def __getitem__(self, extension: Any) -> Any:
        return backend.get_extension(self._message, extension)

    def __setitem__(self, extension: Any, value: Any) -> None:
        backend.set_extension(self._message, extension, value)

    def __delitem__(self, extension: Any) -> None:
        backend.clear_extension(self._message, extension)

    def __contains__(self, extension: Any) -> bool:
        return bool(backend.has_extension(self._message, extension))

    def __iter__(self) -> Iterator[Any]:
        return (
            field for field, _ in backend.Message.ListFields(self._message) if field.is_extension
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExtensionDict) and other._message is self._message

    def _FindExtensionByName(self, name: str) -> Any:
        return self._find(lambda extension: extension.full_name == name)

    def _FindExtensionByNumber(self, number: int) -> Any:
        return self._find(lambda extension: extension.number == number)

    def _find(self, wanted: Any) -> Any:
        descriptor = type(self._message).DESCRIPTOR
        return next(filter(wanted, descriptor.file.pool.FindAllExtensions(descriptor)), None)
