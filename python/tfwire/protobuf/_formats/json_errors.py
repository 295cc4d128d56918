"""json_format's exceptions, and the wording of every fault that a back end reports."""

import re
import reprlib

from tfwire._base import errors as _errors
from tfwire._base.advice import advise
from tfwire._runtime.shared.json_fault import JsonFault, Step
from tfwire._runtime.shared.json_values import BUILT_INS, token
from tfwire.protobuf._formats.transcoding import TYPOGRAPHIC_QUOTE, place, printable

__all__ = [
    "EnumStringValueParseError",
    "Error",
    "ParseError",
    "SerializeToJsonError",
    "inside",
    "parse_error",
    "print_error",
    "values_error",
]


class Error(_errors.Error):
    """The base of json_format's errors."""

    __module__ = "tfwire.protobuf.json_format"


class SerializeToJsonError(Error):
    """A message holds a value that JSON cannot express."""

    __module__ = Error.__module__


class ParseError(Error):
    """The input is not the JSON of the message.

    `line` and `column` count from 1, and are None where there is no text to point into. `path`
    names the field that holds the fault, such as `node[1].attr["value"]`, and is empty at the root.
    """

    __module__ = Error.__module__

    line: int | None = None
    column: int | None = None
    path: str = ""


class EnumStringValueParseError(ParseError):
    """An enum has no value of that name. `ignore_unknown_fields` suppresses it."""

    __module__ = Error.__module__


class _AlsoOtherError(SerializeToJsonError):
    """For the cases where google's runtime lets a TypeError, ValueError or DecodeError escape."""

    def __reduce__(self) -> tuple[type[Error], tuple[object, ...]]:
        return SerializeToJsonError, self.args  # which google's package has too


class _UnknownTypeError(_AlsoOtherError, TypeError):
    pass


class _InvalidValueError(_AlsoOtherError, ValueError):
    pass


class _PayloadError(_AlsoOtherError, _errors.DecodeError):
    pass


_EXPECTED = {
    "Duration": 'a duration such as "1.5s", of at most 10,000 years',
    "FieldMask": 'paths in lowerCamelCase, such as "user.displayName,photo"',
    "Timestamp": 'a timestamp such as "1972-01-01T10:00:20.021Z", in the years 1 to 9999',
    "base64": "a string of base64",
    "bool": "true or false, without quotes",
    "bool_key": 'the key "true" or "false"',
    "colon": "':'",
    "end": "the end of the text",
    "enum": "the name or number of an enum value",
    "integer": "an integer",
    "key": "a key in double quotes",
    "list": "a list",
    "list_end": "',' or ']'",
    "number": "a number",
    "object": "an object",
    "object_end": "',' or '}'",
    "string": "a string",
    "value": "a value",
}
_NO_TYPE = "cannot find the message type of the type_url {detail}"
_PARSE_CAUSES = {
    "depth": "Message too deep. Max recursion depth is {limit}",
    "duplicate": "duplicate key {token}: the object already has a value for it",
    "enum_name": "Invalid enum value {token} for enum type {detail}",
    "enum_number": "Invalid enum value {token} for enum type {detail}",
    "field": 'Message type "{detail}" has no field named {token}',
    "no_type": '"@type" is missing from this Any',
    "no_value": '"value" is missing from this Any, which holds a {detail}',
    "oneof": '{token} is a second field of the oneof "{detail}"; give only one',
    "range": "{token} is out of range for {detail}",
    "size": "a field takes 2 GiB or more, which protobuf cannot hold",
    "surrogate": "a string holds an unpaired surrogate, which is not a character",
    "type_url": _NO_TYPE,
}
_PRINT_CAUSES = {
    "Duration": (
        "Duration is not valid: seconds must be within 10,000 years, nanos within a second, "
        "and their signs must agree"
    ),
    "FieldMask": (
        "a FieldMask path would not read back: it may hold no capital or comma, "
        "and a small letter must follow each underscore"
    ),
    "Timestamp": (
        "Timestamp is not valid: seconds must fall in the years 1 to 9999, "
        "and nanos between 0 and 999999999"
    ),
    "Value": "a Value cannot hold NaN or an infinity, which would read back as a string",
    "depth": "an Any lies more than 100 levels deep",
    "payload": "the bytes in an Any are damaged: {detail}",
    "type_url": _NO_TYPE,
    "utf8": "the string is not valid UTF-8",
}

_SHOWN = 60
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"?|[\w.+-]+|.', re.DOTALL)
_SYNTAX = ("colon", "key", "list_end", "object_end", "open_string")


def _path(steps: list[Step]) -> str:
    parts = []
    for step in reversed(steps):
        if isinstance(step, tuple):
            parts.append(f'["{printable(step[0], _SHOWN)}"]')
        else:
            parts.append(f"[{step}]" if isinstance(step, int) else f".{step}")
    return "".join(parts).removeprefix(".")


def inside(steps: list[Step], path: str = "") -> str:
    """Such as " inside node[1].name", or "" at the root. `path` spares it making the path again."""
    if len(steps) > 24:
        return f" inside {_path(steps[-8:])}...{_path(steps[:8])}"
    return f" inside {path or _path(steps)}" if steps else ""


def _detail(fault: JsonFault) -> str:
    return f'"{printable(fault.detail, 200)}"' if fault.kind == "type_url" else fault.detail


def _advice(kind: str, before: str, ahead: str) -> str:
    """What probably went wrong, judged from the text on each side of a fault."""
    line = before.rpartition("\n")[2]
    if quote := TYPOGRAPHIC_QUOTE.match(ahead) or (
        kind in _SYNTAX and TYPOGRAPHIC_QUOTE.search(line)
    ):
        return f'; {quote[0]} is a typographic quote, and JSON needs straight ones (")'
    if not ahead:
        return "; the text is cut short" if before.strip() else ""
    if ahead.startswith("'"):
        return '; JSON needs double quotes (")'
    if ahead.startswith(("//", "/*", "#")):
        return "; JSON has no comments"
    if ahead.startswith(("]", "}")) and before.rstrip().endswith(","):
        return "; remove the comma before it"
    if kind == "number" and ahead.startswith(("NaN", "Infinity", "-Infinity")):
        return "; put it in quotes"
    if kind == "end" and ahead.startswith("{"):
        return "; parse one document at a time"
    return ""


def _cause(fault: JsonFault, text: str, limit: int) -> str:
    before = text[max(fault.offset - 200, 0) : fault.offset]
    ahead = text[fault.offset : fault.offset + 200]
    match = _TOKEN.match(ahead)
    shown = printable(match[0], _SHOWN) if match else "the end of the text"
    if fault.kind == "escape":
        if re.match(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}", ahead):
            return f"{ahead[:6]} is an unpaired surrogate, which is not a character"
        escape = printable(ahead[: 6 if ahead.startswith("\\u") else 2], _SHOWN)
        return f"{escape} is not an escape of JSON; write a backslash as \\\\"
    if fault.kind == "open_string":
        cause = f"expected a string's closing quote, found {shown}"
    else:
        cause = _wording(fault, shown, limit)
    return cause if fault.kind in _PARSE_CAUSES else cause + _advice(fault.kind, before, ahead)


def _cure(kind: str) -> str:
    match kind:
        case "depth":
            return advise("; raise {max_recursion_depth} to go on")
        case "enum_name" | "field":
            return advise("; pass {ignore_unknown_fields=True} to skip it")
        case "type_url":
            return advise(
                "; import the module that defines it", shell="; add its file with {proto}"
            ) + advise(", or pass {descriptor_pool}")
    return ""


def _wording(fault: JsonFault, shown: str, limit: int) -> str:
    """The cause of a fault at the token `shown`."""
    if fault.kind in _PARSE_CAUSES:
        cause = _PARSE_CAUSES[fault.kind].format(token=shown, detail=_detail(fault), limit=limit)
        return cause + _cure(fault.kind)
    found = f"'{shown}'" if len(shown) == 1 and not shown.isalnum() else shown
    return f"expected {_EXPECTED[fault.kind]}, found {found}"


def _error(fault: JsonFault, where: str, cause: str) -> ParseError:
    cls = EnumStringValueParseError if fault.kind == "enum_name" else ParseError
    path = _path(fault.steps) if fault.steps else ""
    error = cls(f"Failed to parse JSON{where}{inside(fault.steps, path)}: {cause}")
    error.path = path
    return error


def parse_error(fault: JsonFault, text: str, limit: int) -> ParseError:
    """The error for a fault in `text`."""
    line, column = place(text, fault.offset)
    error = _error(fault, f" at line {line}, column {column}", _cause(fault, text, limit))
    error.line, error.column = line, column
    return error


def values_error(fault: JsonFault, limit: int) -> ParseError:
    """The error for a fault in Python values."""
    value = fault.culprit
    if type(value) not in BUILT_INS or fault.kind == "key":
        cause = f"{reprlib.repr(value)}, of type {type(value).__name__}, has no JSON form"
        return _error(fault, "", cause)
    text = token(value[:_SHOWN] if type(value) is str else value)
    cause = _wording(fault, printable(text, _SHOWN), limit)
    is_word = fault.kind == "number" and type(value) is float
    return _error(fault, "", cause + "; put it in quotes" * is_word)


def print_error(fault: JsonFault) -> SerializeToJsonError:
    classes: dict[str, type[SerializeToJsonError]]
    classes = {"type_url": _UnknownTypeError, "payload": _PayloadError}
    cls = classes.get(fault.kind, _InvalidValueError)
    cause = _PRINT_CAUSES[fault.kind].format(detail=_detail(fault))
    if fault.kind == "type_url":
        cause += _cure(fault.kind)
    return cls(f"Failed to write JSON{inside(fault.steps)}: {cause}")
