"""The header that Confluent's Kafka serializers put before each message.

It has the schema's id or GUID, and then the message indexes, which lead to the type in its file:
`[1, 0]` is the first type inside the second.
"""

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tfwire import varint
from tfwire._base.advice import advise
from tfwire._base.wording import listing
from tfwire.columns._arrow import native
from tfwire.messages._fields import HEADER_COLUMNS as COLUMNS
from tfwire.protobuf.descriptor import Descriptor

if TYPE_CHECKING:
    from uuid import UUID

__all__ = ["COLUMNS", "Written", "expected_indexes", "other_type", "prefix"]

# A schema's id or GUID, alone or with the message indexes.
Written: TypeAlias = "int | str | UUID | tuple[int | str | UUID, Sequence[int]] | None"


def expected_indexes(root: Descriptor, confluent: bool | Sequence[int]) -> list[int] | None:
    """The indexes that each header must have, or None if payloads have no header."""
    if confluent is None or isinstance(confluent, bool):
        return _indexes_of(root) if confluent else None
    return _checked(confluent)


def prefix(root: Descriptor, confluent: Written) -> bytes:
    """The header for each payload that `encode` makes."""
    if confluent is None or confluent is False:
        return b""
    schema, given = confluent if isinstance(confluent, tuple) else (confluent, _indexes_of(root))
    indexes = _checked(given)
    numbers = [0] if indexes == [0] else [len(indexes), *indexes]
    return _schema(schema) + b"".join(varint.encode(varint.zigzag_encode(n)) for n in numbers)


def other_type(root: Descriptor, expected: list[int], payload: bytes) -> str:
    """What is wrong with a payload whose header has other indexes than those expected."""
    indexes, _ = native().header(payload)
    # With the caller's own indexes, the writer's file is not the one at hand.
    found = _type_at(root, indexes) if expected == _indexes_of(root) else None
    name = found.full_name if found else "another type"
    return (
        f"its header names {name} (message indexes [{listing(list(map(str, indexes)))}]), "
        f"not {root.full_name} ({expected})"
    ) + advise(
        "; split a mixed topic with columns.headers, or, if the writer's file has its types in "
        "another order, pass its indexes as confluent="
    )


def _schema(schema: Any) -> bytes:
    from uuid import UUID

    if isinstance(schema, str | UUID):
        try:
            return b"\1" + UUID(str(schema)).bytes
        except ValueError:
            raise ValueError(
                f"confluent is {schema!r}, which is no GUID; an id is an int"
            ) from None
    if isinstance(schema, bool) or not hasattr(schema, "__index__"):
        raise TypeError(f"confluent takes the schema's id or GUID in the registry, not {schema!r}")
    if not 0 <= schema < 2**32:
        raise ValueError(f"the schema id {schema} does not fit the header's four bytes")
    return b"\0" + operator.index(schema).to_bytes(4, "big")


def _checked(given: Any) -> list[int]:
    try:
        indexes = [operator.index(index) for index in given]
    except TypeError:
        raise TypeError(f"confluent takes message indexes, such as [1, 0], not {given!r}") from None
    if not indexes or not all(0 <= index < 2**31 for index in indexes):
        raise ValueError(f"{indexes} are not message indexes; the first type of a file is [0]")
    return indexes


def _inside(outer: Descriptor | None, root: Descriptor) -> list[Descriptor]:
    return list(outer.nested_types if outer else root.file.message_types_by_name.values())


def _indexes_of(message: Descriptor) -> list[int]:
    outer = message.containing_type
    return [*(_indexes_of(outer) if outer else []), _inside(outer, message).index(message)]


def _type_at(root: Descriptor, indexes: list[int]) -> Descriptor | None:
    found = None
    for index in indexes:
        if index >= len(types := _inside(found, root)):
            return None
        found = types[index]
    return found
