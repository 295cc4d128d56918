"""The base class of every message, and the errors that parsing and writing raise."""

import gc as _gc
import sys as _sys

from tfwire._base import module_names as _module_names
from tfwire._base.errors import DecodeError, EncodeError, Error
from tfwire._runtime import shared as _shared
from tfwire._runtime.backend import messages as _messages
from tfwire._runtime.backend import shortcuts as _shortcuts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["DecodeError", "EncodeError", "Error", "FrozenInstanceError", "Message"]

Message = _messages.Message
MessageMeta = _messages.MessageMeta
_ConcreteMessage = _messages.ConcreteMessage
_serialize = Message.SerializePartialToString


class FrozenInstanceError(AttributeError):
    """What google's runtime raises for a write to shared options. Here they can be written."""


def _new(cls: "type[Any]", /, *_args: object, **_fields: object) -> "Any":
    if issubclass(cls, _ConcreteMessage):
        return _ConcreteMessage.__new__(cls)
    return object.__new__(cls)


def _init_subclass(cls: type, **options: object) -> None:
    if issubclass(cls, _ConcreteMessage):
        raise TypeError("message classes cannot be subclassed")
    super(Message, cls).__init_subclass__(**options)  # type: ignore[arg-type]


def _default_pool() -> "Any":
    return _module_names.load_builtin(_module_names.DESCRIPTOR_PROTO).DESCRIPTOR.pool


def _subclasses(cls: type) -> list[type]:
    """`Message.__subclasses__()`: each message class and a program's own, as in google's."""
    found: list[type] = type.__subclasses__(cls)
    if cls is not Message:
        return found
    for file in list(_default_pool()._files.values()):
        for described in file._messages:
            described._concrete_class  # noqa: B018 (a class is made when it is first asked for)
    found.remove(_ConcreteMessage)
    return type.__subclasses__(_ConcreteMessage) + found


def _reduce(message: "Any") -> "Any":
    cls = type(message)
    if not issubclass(cls, _ConcreteMessage):
        return object.__reduce__(message)
    state = {"serialized": _serialize(message)}
    # protoc names a module after its file, but a program may import it by another name. google's
    # runtime can still pickle a nested type then, since it goes by the type's full name.
    if cls.__module__ not in _sys.modules and cls.DESCRIPTOR.containing_type:
        return _InternalConstructMessage, (cls.DESCRIPTOR.full_name,), state
    return cls, (), state


def _InternalConstructMessage(full_name: str) -> Message:
    """What google's pickles of nested types call."""
    return _default_pool().FindMessageTypeByName(full_name)._concrete_class()  # type: ignore[no-any-return]


def _as_text(message: Message) -> str:
    """`str(message)`. As in upb, it differs from `MessageToString` in floats, maps and Any."""
    if not isinstance(message, _ConcreteMessage):
        return object.__repr__(message)
    from tfwire._base import interruptible
    from tfwire._runtime.backend import text

    return interruptible.call(Message.ByteSize(message), text.to_repr, message)


class _OwnMethods:
    """Calls the methods of a mock, a proxy or one of google's messages, as a class would."""

    def __getattr__(self, name: str) -> "Any":
        return lambda message, *given, **named: getattr(message, name)(*given, **named)


def _methods_of(message: object) -> "Any":
    """Where to take a message's methods from, so that a field named `Clear` hides none."""
    return Message if issubclass(type(message), _ConcreteMessage) else _OwnMethods()


def _descriptor_of(message: "Any") -> "Any":
    """The `DESCRIPTOR` of a mock or a proxy, or of a message that may have a field of that name."""
    return (type(message) if issubclass(type(message), _ConcreteMessage) else message).DESCRIPTOR


def _class_attribute(name: str) -> property:
    return property(lambda message: getattr(type(message), name))


# As in upb, a message shows these attributes of its class. `setattr` would change the base class's
# own name, so they go straight into its dict, and `install` then clears Python's attribute cache.
_gc.get_referents(vars(_ConcreteMessage))[0].update(
    {name: _class_attribute(name) for name in ("__dict__", "__name__", "__qualname__")}
)
_shared.install(_messages)
Message.__str__ = Message.__repr__ = _as_text
_shortcuts.install(Message, "Message")
Message.DESCRIPTOR = None
Message.__reduce__ = _reduce  # type: ignore[method-assign, assignment]
Message.__subclasses__ = classmethod(_subclasses)  # type: ignore[method-assign, assignment]
Message.__new__ = staticmethod(_new)  # type: ignore[assignment]
Message.__init_subclass__ = classmethod(_init_subclass)  # type: ignore[assignment]
