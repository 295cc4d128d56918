"""Messages to and from protobuf's JSON mapping, with the functions of google's json_format."""

import sys
from typing import Any, TypeVar

from tfwire._base import interruptible
from tfwire._base.advice import advise
from tfwire._runtime.backend import dicts as _dicts
from tfwire._runtime.backend import json as _json
from tfwire._runtime.shared.json_fault import Change, JsonFault
from tfwire.protobuf._formats.json_errors import (
    EnumStringValueParseError,
    Error,
    ParseError,
    SerializeToJsonError,
    parse_error,
    print_error,
    values_error,
)
from tfwire.protobuf._formats.transcoding import finder_for, to_fill, to_print
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.message import Message

__all__ = [
    "EnumStringValueParseError",
    "Error",
    "MessageToDict",
    "MessageToJson",
    "Parse",
    "ParseDict",
    "ParseError",
    "SerializeToJsonError",
]

_M = TypeVar("_M", bound=Message)

# The faults of text that is not well formed. google's runtime finds these before it sets any field.
_MALFORMED = {"colon", "duplicate", "end", "escape", "key", "list_end", "object_end", "open_string"}


def MessageToJson(
    message: Message,
    preserving_proto_field_name: bool = False,
    indent: int | str | None = 2,
    sort_keys: bool = False,
    use_integers_for_enums: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    ensure_ascii: bool = True,
    always_print_fields_with_no_presence: bool = False,
    *,
    unquote_int64_if_possible: bool = False,
) -> str:
    """Returns the message as JSON text.

    Args:
        preserving_proto_field_name: Name fields as the schema does, not in lowerCamelCase.
        indent, sort_keys, ensure_ascii: As for `json.dumps`.
        use_integers_for_enums: Write enum values as numbers, not names.
        descriptor_pool: Where to find the type that an Any holds, if not imported or loaded.
        always_print_fields_with_no_presence: Also write empty lists and maps, and the zeros of
            fields that cannot tell zero from unset.
        unquote_int64_if_possible: Write a 64-bit integer as a number, not a string, when a double
            holds it exactly.

    Raises:
        SerializeToJsonError: A value has no JSON form, or an Any holds an unknown type.
    """
    message = to_print(message)
    try:
        return interruptible.call(
            Message.ByteSize(message),
            _json.render,
            message,
            finder_for(type(message).DESCRIPTOR, descriptor_pool),
            indent if indent is None or isinstance(indent, str) else " " * indent,
            bool(sort_keys),
            bool(ensure_ascii),
            bool(preserving_proto_field_name),
            bool(use_integers_for_enums),
            bool(always_print_fields_with_no_presence),
            bool(unquote_int64_if_possible),
        )
    except JsonFault as fault:
        raise print_error(fault) from None
    except RecursionError:
        raise SerializeToJsonError(f"Failed to write JSON: {_too_deep()}") from None


def MessageToDict(
    message: Message,
    always_print_fields_with_no_presence: bool = False,
    preserving_proto_field_name: bool = False,
    use_integers_for_enums: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    *,
    unquote_int64_if_possible: bool = False,
) -> Any:
    """Returns the message's JSON as Python values: a dict, but for some well-known types.

    The options and errors are those of `MessageToJson`.
    """
    if not issubclass(type(message), Message):
        message = to_print(message)
    try:
        return _dicts.to_json_values(
            message,
            finder_for(type(message).DESCRIPTOR, descriptor_pool),
            preserving_proto_field_name,
            use_integers_for_enums,
            always_print_fields_with_no_presence,
            unquote_int64_if_possible,
        )
    except JsonFault as fault:
        raise print_error(fault) from None
    except RecursionError:
        raise SerializeToJsonError(f"Failed to write JSON: {_too_deep()}") from None


def Parse(
    text: str | bytes | bytearray,
    message: _M,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = 100,
) -> _M:
    """Reads JSON text into `message`, and returns it.

    Fields that the text does not name keep their values. Of those it names, a message is merged,
    null clears, and anything else is replaced. After an error the message is as it was.

    Args:
        text: A string, or UTF-8 bytes.
        ignore_unknown_fields: Skip the fields and enum names that the schema lacks.
        descriptor_pool: Where to find the type that an Any holds, if not imported or loaded.
        max_recursion_depth: How many levels of messages there may be, the root included.

    Raises:
        ParseError: The text is not JSON, or does not fit the message's type.
    """
    _read_text(text, message, ignore_unknown_fields, descriptor_pool, max_recursion_depth)
    return message


def _read_text(text: str | bytes | bytearray, *options: Any, lenient: bool = False) -> None:
    if not isinstance(text, str):
        try:
            text = str(text, "utf-8")
        except UnicodeDecodeError as error:
            raise ParseError(
                f"Failed to parse JSON: byte {error.start} is not UTF-8; save the text as UTF-8"
            ) from None
    _merge(text.removeprefix("\ufeff"), *options, lenient=lenient)


def ParseDict(
    js_dict: Any,
    message: _M,
    ignore_unknown_fields: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    max_recursion_depth: int = 100,
) -> _M:
    """Reads Python values, such as `json.loads` returns, into `message`, and returns it.

    The options and errors are those of `Parse`.
    """
    _read_values(js_dict, message, ignore_unknown_fields, descriptor_pool, max_recursion_depth)
    return message


def _read_values(
    document: Any,
    message: Message,
    ignore_unknown: bool,
    pool: DescriptorPool | None,
    limit: int,
    lenient: bool = False,
) -> None:
    """As `_merge`, from Python values."""
    message = to_fill(message)
    cls, depth = type(message), 100 if limit == 100 else _depth(limit)
    find = finder_for(cls.DESCRIPTOR, pool)
    ignore, levels = bool(ignore_unknown), sys.getrecursionlimit()
    # Tracking costs time for each field, and an empty message has nothing to replace.
    track = bool(Message.ListFields(message))
    try:
        data, changes = _json.parse_values(
            document, cls, find, ignore, lenient, depth, track, levels
        )
        if (
            not data and not track and not (type(document) is dict and not document)
        ):  # to learn whether it names any field
            _, changes = _json.parse_values(
                document, cls, find, ignore, lenient, depth, True, levels
            )
    except JsonFault as fault:
        if fault.before:
            _apply(message, *fault.before, depth)
        raise values_error(fault, limit) from None
    except RecursionError:
        raise ParseError(f"Failed to parse JSON: {_too_deep()}") from None
    _apply(message, data, changes, depth)


def _depth(limit: int) -> int:
    return int(max(0, min(limit, 2**29)))


def _merge(
    text: str,
    message: Message,
    ignore_unknown: bool,
    pool: DescriptorPool | None,
    limit: int,
    *,
    lenient: bool,
) -> None:
    """Reads `text` into `message`.

    With `lenient`, it reads what google's runtime reads and, as that does, keeps the fields before
    an error.
    """
    message = to_fill(message)
    filled = bool(Message.ListFields(message))
    depth = _depth(limit)
    find = finder_for(type(message).DESCRIPTOR, pool)
    arguments = text, type(message), find, bool(ignore_unknown), lenient, depth
    try:
        data, changes = interruptible.call(len(text), _json.parse, *arguments, filled)
        if not data and not filled:
            data, changes = _json.parse(*arguments, True)  # to learn whether it names any field
    except JsonFault as fault:
        if fault.before and fault.kind not in _MALFORMED and fault.offset < len(text):
            _apply(message, *fault.before, depth)
        raise parse_error(fault, text, limit) from None
    except UnicodeEncodeError as error:
        if lenient:  # as an escape, a lone surrogate may lie in an ignored field
            text = text.encode(errors="backslashreplace").decode()
            return _merge(text, message, ignore_unknown, pool, limit, lenient=True)
        raise parse_error(JsonFault("surrogate", error.start), text, limit) from None
    except RecursionError:
        raise ParseError(f"Failed to parse JSON: {_too_deep()}") from None
    _apply(message, data, changes, depth)


def _apply(message: Message, data: bytes, changes: list[Change], depth: int) -> None:
    if changes:
        _clear_replaced(message, changes)
    # `{}` must leave an unset child message unset, and merging even b"" would set it.
    if data or changes:
        # A map's entry is a level on the wire, though not in JSON.
        Message.MergeFromString(message, data, max_depth=2 * depth)


def _clear_replaced(root: Message, changes: list[Change]) -> None:
    """Clears what the text replaces, so that merging its bytes gives JSON's result."""

    def set_fields(message: Message) -> dict[int, tuple[Message, Any, Any]]:
        return {f.number: (message, f, value) for f, value in Message.ListFields(message)}

    levels = [set_fields(root)]
    for depth, number, replaced in changes:
        del levels[depth:]
        fields = levels[-1]
        if not replaced:
            levels.append(set_fields(fields[number][2]) if number in fields else {})
            continue
        for each in fields.keys() & {number} if number else fields:
            message, field, _ = fields[each]
            if field.is_extension:
                Message.ClearExtension(message, field)
            else:
                Message.ClearField(message, field.name)


def _too_deep() -> str:
    cure = advise("; raise it with sys.setrecursionlimit")
    return f"the nesting is too deep for Python's stack{cure}"
