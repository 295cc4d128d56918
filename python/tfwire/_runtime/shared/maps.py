"""The cold methods of map fields. Reading a missing key inserts it, with the zero value."""

from __future__ import annotations

from _collections_abc import ItemsView, KeysView, Mapping, ValuesView

from tfwire._runtime.shared import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__all__ = ["MapMethods", "MessageMapMethods", "ScalarMapMethods"]


class MapValues(ValuesView):  # type: ignore[type-arg]
    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Any]:
        mapping = self._mapping  # a dict, if the view was unpickled
        return iter(mapping.values() if type(mapping) is dict else mapping._values())


class MapItems(ItemsView):  # type: ignore[type-arg]
    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Any]:
        mapping = self._mapping
        return iter(mapping.items() if type(mapping) is dict else mapping._items())

    def __contains__(self: Any, item: Any) -> bool:
        key, value = item
        if type(self._mapping) is dict:
            return item in self._mapping.items()
        return bool(self._mapping[key] == value)  # as in upb, this inserts a missing key


class MapMethods:
    __hash__ = object.__hash__  # as in upb, a map hashes by identity

    def keys(self: Any) -> KeysView[Any]:
        return KeysView(self)

    def values(self: Any) -> ValuesView[Any]:
        return MapValues(self)

    def items(self: Any) -> ItemsView[Any, Any]:
        return MapItems(self)

    def pop(self: Any, key: Any, default: Any = None) -> Any:
        """As in upb, a missing key gives the zero value, and never `default`."""
        value = self[key]
        del self[key]
        return value

    def popitem(self: Any) -> tuple[Any, Any]:
        for key in self:
            return key, self.pop(key)
        raise KeyError("the map is empty")

    def update(self: Any, other: Any = (), /, **entries: Any) -> None:
        if type(other) is dict:
            other = other.items()
        elif hasattr(other, "keys"):
            other = [(key, other[key]) for key in other.keys()]  # noqa: SIM118
        for key, value in [*other, *entries.items()] if entries else [*other]:
            self[key] = value

    def GetEntryClass(self: Any) -> Any:
        return self._field.message_type._concrete_class

    def __eq__(self: Any, other: Any) -> Any:
        if type(other) is not dict:
            if not isinstance(other, Mapping):
                return NotImplemented
            other = dict(other.items())
        if len(self) != len(other):
            return False
        for key, value in [*self._items()]:  # noqa: SIM110 (`all` takes twice as long)
            if not (key in other and value == other[key]):
                return False
        return True

    def __ne__(self: Any, other: Any) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __repr__(self: Any) -> str:
        return repr(dict(self._items()))

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return dict, (list(self._items()),)

    def __deepcopy__(self: Any, memo: object = None) -> Any:
        copy = messages.empty_like(self)
        copy.MergeFrom(self)
        return copy

    __copy__ = __deepcopy__


class ScalarMapMethods:
    def setdefault(self: Any, key: Any, value: Any = None) -> Any:
        if value is None:
            raise ValueError("The value for scalar map setdefault must be set.")
        if key not in self:
            self[key] = value
        return self[key]

    def MergeFrom(self: Any, other: Any, /) -> None:
        self.update(other)
        _set_owner(self)


class MessageMapMethods:
    def setdefault(self: Any, key: Any, value: Any = None) -> Any:
        raise NotImplementedError("a message cannot be assigned; use map[key].CopyFrom(value)")

    def get_or_create(self: Any, key: Any) -> Any:
        return self[key]

    def MergeFrom(self: Any, other: Any, /) -> None:
        """Copies the value of each key of `other` over this map's."""
        for key, value in [(key, value.__deepcopy__({})) for key, value in other.items()]:
            messages.backend.Message.CopyFrom(self[key], value)
        _set_owner(self)


def _set_owner(field: Any) -> None:
    """Makes the message that holds the map present, even when no entry was written."""
    if not field:
        field.clear()
