"""Text format's exceptions, and the words for each fault that a back end reports."""

import re

from tfwire._base import errors as _errors
from tfwire._base.advice import advise
from tfwire.protobuf._formats.transcoding import TYPOGRAPHIC_QUOTE, place, printable

__all__ = ["Error", "ParseError", "explain"]


class Error(_errors.Error):
    """The base of text format's errors."""

    __module__ = "tfwire.protobuf.text_format"


class ParseError(Error):
    """The text does not spell a message of the type asked for."""

    __module__ = "tfwire.protobuf.text_format"

    def __init__(
        self, message: str | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        if message is None:
            super().__init__()
        elif line is None:
            super().__init__(message)
        else:
            where = line if column is None else f"{line}:{column}"
            super().__init__(f"{where} : {message}")
        self._line = line
        self._column = column

    def GetLine(self) -> int | None:
        """The line of the fault, from 1."""
        return self._line

    def GetColumn(self) -> int | None:
        """The column of the fault, in characters from 1."""
        return self._column


# Faults where some other token belongs. A number in braces stands for one of the fault's names.
_EXPECTED = {
    "bool": 'true or false for field "{0}"',
    "bracket": '"]"',
    "close": '"{0}"',
    "colon": '":" after "{0}"',
    "enum": 'a value of enum "{1}" for field "{0}"',
    "float": 'a decimal number for field "{0}"',
    "integer": 'an integer from {1} to {2} for field "{0}"',
    "list": '"," or "]"',
    "name": "a field name",
    "open": '"{{" to open a message',
    "string": "a string in quotes",
    "value": "a value",
}
_OTHERS = {
    "depth": "Message too deep: more than {0} levels lie below the root.",
    "duplicate": 'Message type "{0}" should not have multiple "{1}" fields. Remove one.',
    "encoding": "The text is not UTF-8. Save it as UTF-8.",
    "escape": r"Bad escape in a string: octal ends at \377, \x takes 1 or 2 hex digits, and \u and "
    r"\U take the 4 and 8 of a character that is no surrogate. Write \\ for a backslash.",
    "not_extendable": 'Message type "{0}" does not have extensions, so it cannot hold "[{1}]".',
    "oneof": 'Field "{1}" is specified along with field "{2}", but oneof "{3}" of message type '
    '"{0}" holds only one. Remove one.',
    "type_url": '"{0}" is not a type URL like "type.googleapis.com/package.Message".',
    "unknown_extension": 'Extension "{1}" not registered for message type "{0}".',
    "unknown_field": 'Message type "{0}" has no field named "{1}".',
    "unknown_type": 'Type "{0}" not found in descriptor pool.',
    "unterminated": "The string has no closing quote on its line.",
    "utf8": 'Field "{0}" is a string, but its escapes do not spell UTF-8.',
}
_TOKEN = re.compile(r"""[\w.+-]{1,200}|"[^"\r\n]{0,200}"?|'[^'\r\n]{0,200}'?|.""", re.DOTALL)


def _shown(words: object) -> str:
    return printable(str(words), 160)


def explain(text: str, kind: str, at: int, *names: object) -> ParseError:
    """The error for a fault at index `at` of `text`."""
    shown = map(_shown, names)
    if kind in _OTHERS:
        message = _OTHERS[kind].format(*shown) + _cure(kind)
    else:
        message = f"Expected {_EXPECTED[kind].format(*shown)}, but {_found(text, at)}."
    return ParseError(message, *place(text, at))


def _cure(kind: str) -> str:
    match kind:
        case "depth":
            return advise(" Pass a larger {max_recursion_depth} to read it.")
        case "duplicate" | "oneof":
            return advise(" Or use Merge to let the last one win.")
        case "encoding":
            return advise(" If it is binary, use ParseFromString.")
        case "unknown_extension":
            return advise(
                " Import the module that defines it, "
                "or pass {allow_unknown_extension=True} to skip it.",
                shell=" Pass {allow_unknown_extension=True} to skip it.",
            )
        case "unknown_field":
            return advise(
                " If a newer schema wrote this text, "
                "pass {allow_unknown_field=True} to skip such fields."
            )
        case "unknown_type":
            return advise(
                " Import the module that defines it.", shell=" Add its file with {proto}."
            ) + advise(" Or pass its pool as {descriptor_pool}.")
    return ""


def _found(text: str, at: int) -> str:
    match = _TOKEN.match(text, at)
    if not match:
        return "the text ends here; it may be truncated"
    token = match[0]
    if TYPOGRAPHIC_QUOTE.match(token):
        return f'found the typographic quote {token}. Replace such quotes with plain ones (")'
    if text.startswith(("//", "/*"), at):
        return f'found "{text[at : at + 2]}". Comments start with "#"'
    if token == "{" and not text[:at].strip():
        return 'found "{"' + advise(". If the text is JSON, use json_format")
    if token[0] in "\"'":
        return f"found the string {_shown(token)}"
    return f'found "{_shown(token)}"'
