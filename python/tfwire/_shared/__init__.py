"""The cold methods of messages, lists and maps, written once for both back ends.

They use only what `tfwire._pure.messages` shows to be common to both. Each module holds plain
classes whose functions `install` copies onto the back end's types.
"""

from __future__ import annotations

from _collections_abc import MutableMapping, MutableSequence

from tfwire._shared import lists, maps, messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["install"]


def install(area: Any) -> None:
    """Completes the five types of a back end's `messages` area."""
    messages.area = area
    for target, methods in (
        (area.Message, [messages.MessageMethods]),
        (area.RepeatedScalarContainer, [lists.ListMethods, lists.ScalarListMethods]),
        (area.RepeatedCompositeContainer, [lists.ListMethods]),
        (area.ScalarMap, [maps.MapMethods, maps.ScalarMapMethods]),
        (area.MessageMap, [maps.MapMethods, maps.MessageMapMethods]),
    ):
        for source in methods:
            for name, value in vars(source).items():
                if callable(value) or isinstance(value, property) or name == "__hash__":
                    setattr(target, name, value)
    MutableSequence.register(area.RepeatedScalarContainer)
    MutableSequence.register(area.RepeatedCompositeContainer)
    MutableMapping.register(area.ScalarMap)
    MutableMapping.register(area.MessageMap)
