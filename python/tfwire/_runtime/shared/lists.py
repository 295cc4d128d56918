"""The cold methods of repeated fields."""

from __future__ import annotations

from tfwire._runtime.shared import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

__all__ = ["ListMethods", "ScalarListMethods", "warn_of_pop"]


def warn_of_pop(stacklevel: int = 2) -> None:
    """As in upb, `pop` takes an index that is out of range to mean the last item."""
    import warnings

    problem = "pop index out of range; this pops the last item"
    warnings.warn(problem, FutureWarning, stacklevel=stacklevel)


class ListMethods:
    def index(self: Any, value: Any, start: int = 0, stop: int | None = None, /) -> int:
        for position in range(len(self))[start:stop]:
            if self[position] == value:
                return position
        raise ValueError("the value is not in the list")

    def count(self: Any, value: Any, /) -> int:
        return sum(1 for item in self if item == value)

    def MergeFrom(self: Any, other: Iterable[Any], /) -> None:
        self.extend(other)

    def __reversed__(self: Any) -> Iterator[Any]:
        items: list[Any] = self[::-1]
        return iter(items)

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
