"""The lists and maps in repeated fields."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator
from operator import index as as_index
from typing import TYPE_CHECKING, Any, SupportsIndex

from tfwire._runtime.pure.messages import tree
from tfwire._runtime.pure.messages.tables import Field
from tfwire._runtime.pure.messages.values import convert, convert_all
from tfwire._runtime.shared.lists import warn_of_pop

if TYPE_CHECKING:
    from tfwire._runtime.pure.messages.message import Message

__all__ = ["MessageMap", "RepeatedCompositeContainer", "RepeatedScalarContainer", "ScalarMap"]


class _Container:
    __slots__ = ("_data_", "_parent_", "_spec_")
    _data_: Any

    def __init__(self, field: Field) -> None:
        self._data_ = {} if field.is_map else []
        self._parent_: tuple[Message, Field] | None = None
        self._spec_ = field

    @property
    def _field(self) -> Any:
        """The FieldDescriptor."""
        return self._spec_.descriptor

    def __len__(self) -> int:
        return len(self._data_)


class _List(_Container):
    __slots__ = ()
    _data_: list[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._data_)

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        return self._data_[index]

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        tree.attach(self)
        del self._data_[index]

    def clear(self) -> None:
        self._data_.clear()

    def pop(self, index: SupportsIndex = -1, /) -> Any:
        position = as_index(index)
        if self and not -len(self) <= position < len(self):
            warn_of_pop(stacklevel=3)
            position = -1
        item = self[position]
        del self[position]
        return item

    def remove(self: Any, value: Any, /) -> None:
        del self[self.index(value)]

    def sort(self, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        if self:
            items = sorted(self._data_, key=key, reverse=reverse)
            is_same = not self._spec_.is_message or {*map(id, items)} == {*map(id, self)}
            if len(items) != len(self) or not is_same:
                raise ValueError("list modified during sort")
            tree.attach(self)
            self._data_[:] = items

    def reverse(self) -> None:
        tree.attach(self)
        self._data_.reverse()

    def __contains__(self, value: object) -> bool:
        return any(item == value for item in self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (list, _List)):
            return NotImplemented
        # Item by item, since `list` takes a NaN to equal itself if it is the same object.
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=False))


class RepeatedScalarContainer(_List):
    """A list of numbers, strings or bytes."""

    __slots__ = ()

    def __setitem__(self, index: SupportsIndex | slice, value: Any) -> None:
        tree.attach(self)
        if isinstance(index, slice):
            self._data_[index] = convert_all(self._spec_, value)
        else:
            self._data_[index] = convert(self._spec_, value)

    def append(self, value: Any, /) -> None:
        tree.attach(self)
        self._data_.append(convert(self._spec_, value))

    def extend(self, values: Iterable[Any], /) -> None:
        tree.attach(self)
        self._data_.extend(convert_all(self._spec_, values))

    def insert(self, index: SupportsIndex, value: Any, /) -> None:
        tree.attach(self)
        self._data_.insert(as_index(index), convert(self._spec_, value))

    def _to_buffer(self) -> tuple[Any, str] | None:
        """A writable copy of the numbers and its NumPy dtype; None for strings and bytes."""
        layout = self._spec_.layout
        return (array(layout.code, self._data_), layout.dtype) if layout else None


class RepeatedCompositeContainer(_List):
    """A list of messages. It holds copies of the messages that it is given."""

    __slots__ = ()

    def __setitem__(self, index: SupportsIndex | slice, value: Any) -> None:
        raise TypeError("a list of messages does not support assignment; use CopyFrom on the item")

    def _copy(self, message: Message) -> Any:
        self._spec_.cls._require_same_(message)
        return tree.clone(message)

    def add(self, /, **fields: Any) -> Any:
        tree.attach(self)
        message = self._spec_.new_message()
        super(type(message), message).__init__(**fields)  # not one that a program put in
        self._data_.append(message)
        return message

    def append(self, value: Message, /) -> Any:
        tree.attach(self)
        self._data_.append(copy := self._copy(value))
        return copy

    def extend(self, values: Iterable[Message], /) -> None:
        tree.attach(self)
        # As in upb, each message is added before the next is asked for.
        for value in values[:] if isinstance(values, _List) else values:
            self._data_.append(self._copy(value))

    def insert(self, index: SupportsIndex, value: Message, /) -> None:
        tree.attach(self)
        self._data_.insert(as_index(index), self._copy(value))


class _Map(_Container):
    __slots__ = ()
    __reversed__ = None  # or `reversed` would index the map, and so insert keys
    _data_: dict[Any, Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._data_)

    def _key(self, key: object) -> Any:
        return convert(self._spec_.entry[0], key)

    def __getitem__(self, key: Any) -> Any:
        """Inserts the key if it is missing."""
        key = self._key(key)
        value = self._data_.get(key)
        if value is None:
            tree.attach(self)
            field = self._spec_.entry[1]
            new = field.new_message() if field.is_message else field.default
            value = self._data_.setdefault(key, new)
        return value

    def __delitem__(self, key: Any) -> None:
        tree.attach(self)
        del self._data_[self._key(key)]

    def __contains__(self, key: object) -> bool:
        try:
            return self._key(key) in self._data_
        except (TypeError, ValueError):
            return False

    def get(self, key: Any, default: Any = None) -> Any:
        return self._data_.get(self._key(key), default)

    def clear(self) -> None:
        tree.attach(self)
        self._data_.clear()

    def _values(self) -> Iterator[Any]:
        return iter(self._data_.values())

    def _items(self) -> Iterator[tuple[Any, Any]]:
        return iter(self._data_.items())


class ScalarMap(_Map):
    """A map whose values are numbers, strings or bytes."""

    __slots__ = ()

    def __setitem__(self, key: Any, value: Any) -> None:
        tree.attach(self)
        key = self._key(key)
        self._data_[key] = convert(self._spec_.entry[1], value)


class MessageMap(_Map):
    """A map whose values are messages."""

    __slots__ = ()

    def __setitem__(self, key: Any, value: Any) -> None:
        raise ValueError(
            "Direct assignment of submessage not allowed; use map[key].CopyFrom(value)"
        )
