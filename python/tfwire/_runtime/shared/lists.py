"""The cold methods of repeated fields."""

from __future__ import annotations

from _operator import index as as_index

from tfwire._runtime.shared import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

__all__ = ["ListMethods", "ScalarListMethods"]


class ListMethods:
    def pop(self: Any, index: int = -1, /) -> Any:
        position = as_index(index)
        if self and not -len(self) <= position < len(self):  # as in upb
            import warnings

            problem = "pop index out of range; this pops the last item"
            warnings.warn(problem, FutureWarning, stacklevel=2)
            position = -1
        item = self[position]
        del self[position]
        return item

    def remove(self: Any, value: Any, /) -> None:
        del self[self.index(value)]

    def index(self: Any, value: Any, start: int = 0, stop: int | None = None, /) -> int:
        for position in range(len(self))[start:stop]:
            if self[position] == value:
                return position
        raise ValueError("the value is not in the list")

    def count(self: Any, value: Any, /) -> int:
        return sum(1 for item in self if item == value)

    def sort(self: Any, *, key: Callable[[Any], Any] | None = None, reverse: bool = False) -> None:
        keys = self[:] if key is None else [key(item) for item in self[:]]
        if keys:
            self._permute(sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse))

    def reverse(self: Any) -> None:
        self._permute(list(range(len(self)))[::-1])

    def MergeFrom(self: Any, other: Iterable[Any], /) -> None:
        self.extend(other)

    def __reversed__(self: Any) -> Iterator[Any]:
        items: list[Any] = self[::-1]
        return iter(items)

    def __contains__(self: Any, value: object) -> bool:
        return any(item == value for item in self)

    def __eq__(self: Any, other: Any) -> Any:
        backend = messages.backend
        if not isinstance(
            other, (list, backend.RepeatedScalarContainer, backend.RepeatedCompositeContainer)
        ):
            return NotImplemented
        # Item by item, since `list` takes a NaN to equal itself if it is the same object.
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=False))

    def __ne__(self: Any, other: Any) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __repr__(self: Any) -> str:
        return repr(self[:])

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return list, (self[:],)

    def __deepcopy__(self: Any, memo: object = None) -> Any:
        copy = messages.empty_like(self)
        copy.extend(self)
        return copy

    __copy__ = __deepcopy__


class ScalarListMethods:
    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
        """A new, writable array in the field's own dtype."""
        import numpy

        numbers = self._to_buffer()
        if numbers is not None:
            array = numpy.frombuffer(*numbers)
            return array if dtype is None else array.astype(dtype, copy=False)
        if dtype is None and not self:
            dtype = str if self._field.type == self._field.TYPE_STRING else bytes
        return numpy.array(self[:], dtype)
