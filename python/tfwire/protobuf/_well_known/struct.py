"""The methods that let `google.protobuf.Struct` act as a dict and `ListValue` as a list."""

from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from typing import Any, Self

from tfwire.protobuf.message import Message

__all__ = ["ListValue", "Struct"]

_MAX_DEPTH = 100


class Struct:
    def __getitem__(self, key: str) -> Any:
        value = _entries(self).get(key)
        if value is None:
            raise _MissingKey(key)
        return _read(value)

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def __delitem__(self, key: str) -> None:
        del _entries(self)[key]

    def __contains__(self, key: str, /) -> bool:
        return key in _entries(self)

    def __len__(self) -> int:
        return len(_entries(self))

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, dict):
            return dict(self.items()) == other
        return _equal_messages(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def keys(self) -> KeysView[str]:
        keys: KeysView[str] = _entries(self).keys()
        return keys

    def values(self) -> list[Any]:
        return [self[key] for key in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, self[key]) for key in self]

    def get_or_create_list(self, key: str) -> Any:
        """The ListValue at `key`, which replaces any other kind of value there."""
        return _present(_entries(self)[key].list_value)

    def get_or_create_struct(self, key: str) -> Any:
        """The Struct at `key`, which replaces any other kind of value there."""
        return _present(_entries(self)[key].struct_value)

    def update(self, dictionary: "Mapping[str, Any] | Self") -> None:
        """Sets each key to None, a bool, a number, a str, or a list or dict of these."""
        fields = _entries(self)
        for key, value in [(key, _value(self, item)) for key, item in dictionary.items()]:
            _overwrite(fields[key], value)

    def _internal_assign(self, dictionary: Mapping[str, Any]) -> None:
        if not hasattr(dictionary, "keys"):
            raise TypeError(f"A Struct takes a dict, not {type(dictionary).__name__}")
        _replace(self, lambda fresh: fresh.update(dictionary))


class ListValue:
    def __getitem__(self, index: int) -> Any:
        return _read(_elements(self)[index])

    def __setitem__(self, index: int, value: Any) -> None:
        _overwrite(_elements(self)[index], _value(self, value))

    def __delitem__(self, index: int | slice) -> None:
        del _elements(self)[index]

    def __contains__(self, value: object, /) -> bool:
        return value in self.items()

    def __len__(self) -> int:
        return len(_elements(self))

    def __iter__(self) -> Iterator[Any]:
        return self.items()

    def __eq__(self, other: object) -> bool:
        return list(self) == other if isinstance(other, list) else _equal_messages(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def items(self) -> Iterator[Any]:
        return map(_read, _elements(self))

    def append(self, value: Any) -> None:
        self.extend([value])

    def extend(self, elem_seq: Iterable[Any]) -> None:
        """Appends each of None, a bool, a number, a str, or a list or dict of these."""
        if values := [_value(self, item) for item in elem_seq]:
            _elements(self).extend(values)

    def add_struct(self) -> Any:
        """Appends an empty Struct and returns it."""
        return _present(_elements(self).add().struct_value)

    def add_list(self) -> Any:
        """Appends an empty ListValue and returns it."""
        return _present(_elements(self).add().list_value)

    def _internal_assign(self, elem_seq: Iterable[Any]) -> None:
        _replace(self, lambda fresh: fresh.extend(elem_seq))


class _MissingKey(KeyError, ValueError):
    """google's runtime raises ValueError here."""


def _entries(struct: Any) -> Any:
    return struct.fields


def _elements(values: Any) -> Any:
    return values.values


def _equal_messages(message: Any, other: object) -> bool:
    return Message.__eq__(message, other)


def _present(message: Message) -> Message:
    message.SetInParent()
    return message


def _replace(message: Any, fill: Callable[[Any], None]) -> None:
    fresh = type(message)()
    fill(fresh)
    message.CopyFrom(fresh)


def _overwrite(old: Any, new: Any) -> None:
    kind = new.WhichOneof("kind")
    if kind in ("struct_value", "list_value"):
        # As in google's runtime, a Struct or ListValue that was read earlier shows the new content.
        getattr(old, kind).CopyFrom(getattr(new, kind))
    else:
        old.CopyFrom(new)


def _read(value: Any) -> Any:
    kind = value.WhichOneof("kind")
    if kind is None:
        raise ValueError("Value not set")
    return None if kind == "null_value" else getattr(value, kind)


def _value(container: Any, item: Any) -> Any:
    """`item` as a new Value, so that a refusal changes nothing and `item` may hold `container`."""
    pool = type(container).DESCRIPTOR.file.pool
    value = pool.FindMessageTypeByName("google.protobuf.Value")._concrete_class()
    _write(value, item, _MAX_DEPTH)
    return value


def _write(value: Any, item: Any, depth: int) -> None:
    if not depth:
        raise ValueError(f"A Struct's values cannot nest more than {_MAX_DEPTH} deep")
    if item is None:
        value.null_value = 0
    elif isinstance(item, bool):
        value.bool_value = item
    elif isinstance(item, str):
        value.string_value = item
    elif isinstance(item, int | float):
        value.number_value = item
    elif isinstance(item, dict) or hasattr(item, "get_or_create_struct"):
        fields = _entries(_present(value.struct_value))
        for key, child in item.items():
            _write(fields[key], child, depth - 1)
    elif isinstance(item, list | tuple) or hasattr(item, "add_struct"):
        values = _elements(_present(value.list_value))
        for child in item:
            _write(values.add(), child, depth - 1)
    else:
        raise ValueError(f"Unexpected type {type(item).__name__}: a Struct holds what JSON can")
