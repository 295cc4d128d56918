"""The cold methods of messages, lists and maps, written once for both back ends.

They use only what `pure.messages` shows to be common to both. Each module holds plain
classes whose functions `install` copies onto the back end's types.
"""

from __future__ import annotations

from _collections_abc import MutableMapping, MutableSequence

from tfwire._runtime.shared import lists, maps, messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["install"]


def install(backend: Any) -> None:
    """Completes the five types of a back end's `messages` submodule."""
    messages.backend = backend
    for target, methods in (
        (backend.Message, [messages.MessageMethods]),
        (backend.RepeatedScalarContainer, [lists.ListMethods, lists.ScalarListMethods]),
        (backend.RepeatedCompositeContainer, [lists.ListMethods]),
        (backend.ScalarMap, [maps.MapMethods, maps.ScalarMapMethods]),
        (backend.MessageMap, [maps.MapMethods, maps.MessageMapMethods]),
    ):
        for source in methods:
            for name, value in vars(source).items():
                if callable(value) or isinstance(value, property) or name == "__hash__":
                    setattr(target, name, value)
    MutableSequence.register(backend.RepeatedScalarContainer)
    MutableSequence.register(backend.RepeatedCompositeContainer)
    for kind in (backend.ScalarMap, backend.MessageMap):
        MutableMapping.register(kind)
        # upb's names, such as ScalarMapContainer: programs compare `type(value).__name__` to them.
        kind.__name__ = kind.__qualname__ = f"{kind.__name__}Container"
