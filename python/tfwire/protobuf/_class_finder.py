"""How text format and JSON find the type that an Any holds."""

from collections.abc import Callable
from typing import Any

from tfwire.protobuf.descriptor_pool import Default, DescriptorPool

__all__ = ["class_finder"]


def class_finder(pool: DescriptorPool | None) -> Callable[[str], Any]:
    """A function from a full name to its class in `pool` or the default pool, or to None."""

    def find(full_name: str) -> Any:
        try:
            return (pool or Default()).FindMessageTypeByName(full_name)._concrete_class
        except KeyError:
            return None

    return find
