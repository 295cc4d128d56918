"""Text format (.pbtxt), with the functions and options of `google.protobuf.text_format`.

text = text_format.MessageToString(graph)
graph = text_format.Parse(text, GraphDef())
"""

from __future__ import annotations

from tfwire._base.interruptible import call as _interruptible
from tfwire._runtime.backend import messages as _messages
from tfwire._runtime.backend import text as _text
from tfwire.protobuf._formats.text_errors import Error, ParseError
from tfwire.protobuf._formats.text_errors import explain as _explain
from tfwire.protobuf._formats.tokenizer import (
    ParseBool,
    ParseEnum,
    ParseFloat,
    ParseInteger,
    TextWriter,
    Tokenizer,
)
from tfwire.protobuf._formats.transcoding import finder_for as _finder_for
from tfwire.protobuf._formats.transcoding import to_fill as _to_fill
from tfwire.protobuf._formats.transcoding import to_print as _to_print
from tfwire.protobuf.message import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeAlias, TypeVar

    from _typeshed import SupportsWrite

    from tfwire.protobuf.descriptor import FieldDescriptor
    from tfwire.protobuf.descriptor_pool import DescriptorPool

    _M = TypeVar("_M", bound=Message)
    _Formatter: TypeAlias = Callable[[Any, int, bool], str | None]

__all__ = [
    "Error",
    "Merge",
    "MergeLines",
    "MessageToBytes",
    "MessageToString",
    "Parse",
    "ParseBool",
    "ParseEnum",
    "ParseError",
    "ParseFloat",
    "ParseInteger",
    "ParseLines",
    "PrintField",
    "PrintFieldValue",
    "PrintMessage",
    "TextWriter",
    "Tokenizer",
]

_MAX_DEPTH = 100  # levels below the root, as in binary


def MessageToString(
    message: Message,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    use_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    indent: int = 0,
    message_formatter: _Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
) -> str:
    """The message as text. Maps are sorted by key, so equal messages give equal text.

    Args:
        as_utf8: Leave the characters beyond ASCII in string fields unescaped.
        as_one_line: Part the fields with spaces.
        use_short_repeated_primitives: Write repeated numbers as `name: [1, 2]`.
        pointy_brackets: Write `<` and `>` around messages.
        use_index_order: Order the fields as the schema declares them, not by number.
        use_field_number: Write numbers in place of names.
        descriptor_pool: Where to look for the type inside an Any, if not imported or loaded.
        indent: How many spaces start each line.
        message_formatter: Called with each message, the indent and `as_one_line`. A result other
            than None is written in place of the message's fields.
        print_unknown_fields: Write unknown fields by number. Such text does not parse back.
        force_colon: Write a colon before messages too.

    `use_index_order`, `message_formatter` and `print_unknown_fields` print in Python on either
    back end, which is much slower than in Rust.
    """
    text = _print(**locals())
    return text.rstrip() if as_one_line else text


def MessageToBytes(message: Message, **kwargs: Any) -> bytes:
    """`MessageToString`, in UTF-8."""
    return MessageToString(message, **kwargs).encode()


def PrintMessage(
    message: Message,
    out: SupportsWrite[str],
    indent: int = 0,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    use_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    message_formatter: _Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
) -> None:
    """Writes the message to `out`. The options are those of `MessageToString`."""
    options = dict(locals())
    options.pop("out").write(_print(**options))


def PrintField(
    field: FieldDescriptor,
    value: Any,
    out: SupportsWrite[str],
    indent: int = 0,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    message_formatter: _Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
) -> None:
    """Writes a field's name and `value`, which for a repeated field is one item."""
    _print_part("field", **locals())


def PrintFieldValue(
    field: FieldDescriptor,
    value: Any,
    out: SupportsWrite[str],
    indent: int = 0,
    as_utf8: bool = True,
    as_one_line: bool = False,
    use_short_repeated_primitives: bool = False,
    pointy_brackets: bool = False,
    use_index_order: bool = False,
    message_formatter: _Formatter | None = None,
    print_unknown_fields: bool = False,
    force_colon: bool = False,
) -> None:
    """Writes `value` as `PrintField` does, without the name and the end of the line."""
    _print_part("value", **locals())


def Parse(
    text: str | bytes,
    message: _M,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = None,
) -> _M:
    """Adds the fields in `text` to `message`, and returns it.

    The message is not cleared first. A singular field that is already set, in the message or
    earlier in the text, is an error. After a ParseError the message is as it was.

    Args:
        text: A string, or its UTF-8.
        allow_unknown_extension: Skip the extensions that the pool lacks.
        allow_field_number: Accept numbers in place of names.
        descriptor_pool: Where to look for the type inside an Any, if not imported or loaded.
        allow_unknown_field: Skip the fields that the schema lacks, misspelt ones included.
        max_recursion_depth: How many levels of messages to accept, the root included.
            None accepts 100 below the root, as binary parsing does.
    """
    _read(False, **locals())
    return message


def Merge(
    text: str | bytes,
    message: _M,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = None,
) -> _M:
    """Like `Parse`, but a singular field may be set again: scalars replace and messages merge."""
    _read(True, **locals())
    return message


def ParseLines(
    lines: Iterable[str | bytes],
    message: _M,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = None,
) -> _M:
    """`Parse` for an open file, or any other lines."""
    _read_lines(False, **locals())
    return message


def MergeLines(
    lines: Iterable[str | bytes],
    message: _M,
    allow_unknown_extension: bool = False,
    allow_field_number: bool = False,
    descriptor_pool: DescriptorPool | None = None,
    allow_unknown_field: bool = False,
    max_recursion_depth: int | None = None,
) -> _M:
    """`Merge` for an open file, or any other lines."""
    _read_lines(True, **locals())
    return message


def _print(
    message: Message,
    descriptor_pool: DescriptorPool | None,
    indent: int,
    use_index_order: bool,
    message_formatter: _Formatter | None,
    print_unknown_fields: bool,
    **flags: bool,
) -> str:
    message = _to_print(message)
    find = _finder_for(type(message).DESCRIPTOR, descriptor_pool)
    layout: dict[str, Any] = {name: bool(value) for name, value in flags.items()}
    if indent >= 0 and not (use_index_order or message_formatter or print_unknown_fields):
        size = Message.ByteSize(message)
        return _interruptible(size, _text.to_text, message, find, indent=indent, **layout)
    from io import StringIO

    from tfwire._base.nesting import run
    from tfwire._runtime.shared.text_printer import Printer

    out = StringIO()
    layout.update(
        indent=indent,
        use_index_order=use_index_order,
        message_formatter=message_formatter,
        print_unknown_fields=print_unknown_fields,
    )
    run(Printer(_messages, out.write, find, **layout).message(message))
    return out.getvalue()


def _print_part(
    part: str, field: FieldDescriptor, value: Any, out: SupportsWrite[str], **options: Any
) -> None:
    from tfwire._base.nesting import run
    from tfwire._runtime.shared.text_printer import Printer

    find = _finder_for(field, None)
    run(getattr(Printer(_messages, out.write, find, **options), part)(field, value))


def _as_bytes(text: str | bytes) -> bytes:
    # A lone surrogate becomes bad UTF-8, which is then reported with its place.
    return text.encode(errors="surrogatepass") if isinstance(text, str) else text


def _joined(lines: Iterable[str | bytes]) -> bytes:
    return b"".join(_as_bytes(line).removesuffix(b"\n") + b"\n" for line in lines)


def _read_lines(
    merge: bool, lines: Iterable[str | bytes], message: Message, **options: Any
) -> None:
    _read(merge, _joined(lines), message, **options)


def _read(
    merge: bool,
    text: str | bytes,
    message: Message,
    descriptor_pool: DescriptorPool | None,
    max_recursion_depth: int | None,
    lenient: bool = False,
    **allowed: Any,
) -> None:
    message = _to_fill(message)
    if not (isinstance(text, str) and text.isascii()):
        try:
            text = str(_as_bytes(text), "utf-8-sig")
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode()
            raise _explain(before, "encoding", len(before)) from None
    if max_recursion_depth is None:
        max_depth = _MAX_DEPTH
    elif max_recursion_depth < 1:
        raise ParseError("Message too deep: max_recursion_depth counts the root, so is at least 1.")
    else:
        max_depth = min(max_recursion_depth - 1, len(text))
    source, cls, find = text, type(message), _finder_for(type(message).DESCRIPTOR, descriptor_pool)
    options: dict[str, Any] = {name: bool(value) for name, value in allowed.items()}
    present = [field.number for field, _ in Message.ListFields(message)]

    def to_wire(present: list[int], merge: bool) -> bytes:
        options.update(merge=merge, lenient=lenient, max_depth=max_depth)
        return _interruptible(len(source), _text.to_wire, source, cls, present, find, **options)

    try:
        data = to_wire(present, merge)
        if not data:
            # Text such as `count: 0` gives no bytes, yet must make an unset child message present.
            # Calling every field present makes the parser write its zeros.
            data = to_wire([f.number for f in cls.DESCRIPTOR.fields if not f.has_presence], True)
    except _text.TextFault as fault:
        raise _explain(text, *fault.args) from None
    # Empty text must leave an unset child message unset, and merging even b"" would set it.
    if data and present:
        from tfwire.protobuf._formats import text_merge as _text_merge

        _text_merge.merge(message, data)
    elif data:
        # The depth is checked already, and the wire can take two levels for one of the text.
        Message.MergeFromString(message, data, max_depth=2 * max_depth + 1)
