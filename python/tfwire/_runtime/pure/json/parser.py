"""JSON to a message's bytes."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from tfwire._base.nesting import Steps, run
from tfwire._runtime.pure.json.scalars import kind_of, map_key, read_number, read_scalar
from tfwire._runtime.pure.json.scanner import Scanner
from tfwire._runtime.pure.json.schema import Resolve, is_map, is_null_value, special_form
from tfwire._runtime.pure.json.values import Values
from tfwire._runtime.pure.messages import Message, get_extension, set_extension
from tfwire._runtime.schema_records import MESSAGE_SET
from tfwire._runtime.shared import json_strings
from tfwire._runtime.shared.json_fault import Change, JsonFault, Step
from tfwire._runtime.shared.json_spellings import respell

__all__ = ["parse", "parse_values"]

# How many times a lenient parse takes one extension, or one key of a map of messages.
_MAX_SPELLINGS = 4

_TIMES = {"Duration": json_strings.parse_duration, "Timestamp": json_strings.parse_timestamp}


def parse(
    text: str,
    cls: Any,
    resolve: Resolve,
    ignore_unknown: bool,
    lenient: bool,
    max_depth: int,
    track: bool,
) -> tuple[bytes, list[Change]]:
    """The message in `text`, serialized. The root counts as one of the `max_depth` levels.

    With `lenient`, it reads all that google's runtime reads, beyond what the specification allows.

    JSON replaces things that merging bytes would keep: lists, maps, and fields given as zero or
    null. With `track`, the second result lists each field named outside any list or map: the depth
    of its message, its number, and whether it is replaced. If not, it is a message whose changes
    follow. Number 0 means all fields.
    """
    text.encode()  # UnicodeEncodeError for a lone surrogate
    return _read(_Parser(Scanner(text), resolve, ignore_unknown, lenient, max_depth), cls, track)


def parse_values(
    document: Any,
    cls: Any,
    resolve: Resolve,
    ignore_unknown: bool,
    lenient: bool,
    max_depth: int,
    track: bool,
    most_levels: int,
) -> tuple[bytes, list[Change]]:
    """As `parse`, from dicts and lists. More than `most_levels` of those is a RecursionError."""
    values = Values(document, most_levels)
    try:
        return _read(_Parser(values, resolve, ignore_unknown, lenient, max_depth), cls, track)
    except JsonFault as fault:
        fault.culprit, fault.offset = values.places[fault.offset].value, 0
        raise


def _read(parser: "_Parser", cls: Any, track: bool) -> tuple[bytes, list[Change]]:
    message = cls()
    try:
        run(parser.message(message, 1, track))
        parser.scanner.end()
    except JsonFault as fault:
        fault.steps = parser.steps[::-1]
        if parser.lenient:
            fault.before = Message.SerializePartialToString(message), parser.changes
        raise
    return Message.SerializePartialToString(message), parser.changes


def _find_extension(descriptor: Any, key: str) -> Any:
    if not (key.startswith("[") and key.endswith("]")):
        return None
    # Old printers ended the name of a MessageSet's item with `.messageSetExtension`.
    for name in (key[1:-1], key[1:-1].rpartition(".")[0]):
        for extension in descriptor.file.pool.FindAllExtensions(descriptor):
            scope = extension.extension_scope
            is_item = descriptor._flags & MESSAGE_SET and scope is extension.message_type
            if name == extension.full_name or (is_item and name == scope.full_name):
                return extension
    return None


def _takes_null(field: Any) -> bool:
    """Whether null is a value of the field's type, and not the absence of one."""
    target = field.message_type
    return is_null_value(field) or bool(target and special_form(target) == "Value")


def _parsed(scanner: Scanner, form: str, parse: Callable[[str], Any]) -> Any:
    start = scanner.at
    try:
        return parse(scanner.string(form))
    except ValueError:
        raise JsonFault(form, start) from None


def _clear(message: Any, field: Any) -> None:
    if field.is_extension:
        Message.ClearExtension(message, field)
    else:
        Message.ClearField(message, field.name)


class _Parser:
    def __init__(
        self,
        scanner: Scanner,
        resolve: Resolve,
        ignore_unknown: bool,
        lenient: bool,
        max_depth: int,
    ) -> None:
        self.scanner = scanner
        self.resolve = resolve
        self.ignore_unknown = ignore_unknown
        self.lenient = lenient
        self.max_depth = max_depth
        # A level of messages takes up to two brackets.
        self.max_brackets = 2 * max(max_depth, 100)
        self.steps: list[Step] = []
        self.changes: list[Change] = []
        self.names: dict[Any, dict[str, Any]] = {}

    @contextmanager
    def inside(self, step: Step) -> Iterator[None]:
        """Adds a step to the field path. After a fault the step stays, to say where it was."""
        self.steps.append(step)
        yield
        self.steps.pop()

    def note(self, track: bool, *change: Any) -> None:
        if track:
            self.changes.append(change)

    def spelled(self, kind: str, read: Callable[[Scanner], Any]) -> Any:
        """Reads a scalar. If `read` refuses or ignores it, a lenient parse tries its respelling."""
        start, fault = self.scanner.at, None
        try:
            if (value := read(self.scanner)) is not None:
                return value
        except JsonFault as refusal:
            fault = refusal
        if (value := self.respelled(kind, start, read)) is None and fault:
            raise fault
        return value

    def respelled(self, kind: str, start: int, read: Callable[[Scanner], Any]) -> Any:
        if self.lenient:
            self.scanner.at = start
            with suppress(JsonFault):
                return read(Scanner(respell(kind, self.scanner.scalar()) or ""))
        return None

    def scalar(self, field: Any) -> Any:
        return self.spelled(kind_of(field), lambda at: read_scalar(at, field, self.ignore_unknown))

    def message(self, message: Any, depth: int, track: bool = False) -> Steps:
        Message.SetInParent(message)
        if depth > self.max_depth:
            raise JsonFault("depth", self.scanner.at)
        form = special_form(type(message).DESCRIPTOR)
        if form is None:
            return (yield self.fields(message, depth, track))
        if form == "Any":
            return (yield self.any(message, depth, track))
        self.note(track, depth, 0, True)
        Message.Clear(message)
        first = type(message).DESCRIPTOR.fields_by_number[1]
        if form in ("Wrapper", "Struct", "ListValue"):
            yield self.field(message, first, depth, False)
        elif form == "Value":
            yield self.value(message, depth)
        elif form == "FieldMask":
            message.paths[:] = _parsed(self.scanner, form, json_strings.parse_field_mask)
        else:
            parse_time = partial(_TIMES[form], strict=True)
            time = self.spelled(form, lambda scanner: _parsed(scanner, form, parse_time))
            message.seconds, message.nanos = time

    def members(self, in_any: bool) -> Iterator[tuple[str, int]]:
        """An object's keys, but for the "@type" of an Any."""
        typed = False
        for key, start in self.scanner.members():
            if not (in_any and key == "@type"):
                yield key, start
            elif typed:
                raise JsonFault("duplicate", start)
            else:
                typed = True
                self.scanner.string("string")

    def unknown(self, descriptor: Any, start: int, is_allowed: bool = False) -> Steps:
        if not (self.ignore_unknown or is_allowed):
            raise JsonFault("field", start, descriptor.full_name)
        yield self.scanner.skip(self.max_brackets, self.lenient)

    def fields(self, message: Any, depth: int, track: bool, in_any: bool = False) -> Steps:
        descriptor = type(message).DESCRIPTOR
        if descriptor not in self.names:
            in_json = {field.json_name: field for field in descriptor.fields}
            self.names[descriptor] = {**descriptor.fields_by_name, **in_json}
        if self.lenient and self.scanner.peek() != "{":
            return self.bare_keys(self.names[descriptor])
        seen, times = set(), Counter[Any]()
        for key, start in self.members(in_any):
            field = self.names[descriptor].get(key) or _find_extension(descriptor, key)
            if field is None:
                yield self.unknown(descriptor, start)
                continue
            # A lenient parse takes a field once under each of its names, as in {"a_b": 1, "aB": 2}.
            name = (key,) if self.lenient else field
            times[field] += 1
            if name in seen or times[field] > _MAX_SPELLINGS:
                raise JsonFault("duplicate", start)
            seen.add(name)
            is_null = self.scanner.peek() == "n"
            is_cleared = (field.is_repeated or not _takes_null(field)) and self.scanner.take("null")
            if is_cleared or field.is_repeated:
                _clear(message, field)
            if is_cleared:
                self.note(track, depth, field.number, True)
                continue
            # To google's runtime, a null never conflicts with the rest of its oneof.
            if (oneof := field.containing_oneof) and not (
                is_null and (self.lenient or not _takes_null(field))
            ):
                if oneof in seen:
                    raise JsonFault("oneof", start, oneof.name)
                seen.add(oneof)
            with self.inside(f"[{field.full_name}]" if field.is_extension else field.name):
                yield self.field(message, field, depth, track)
            if track and oneof and Message.HasField(message, field.name):
                # A later member may undo this one, as in {"a_b": 1, "aB": null}.
                self.changes += [(depth, f.number, True) for f in oneof.fields if f is not field]

    def bare_keys(self, names: dict[str, Any]) -> None:
        """Reads a string or a list in place of a message.

        google's runtime takes the items for keys. So `[]` is an empty message, and so is `["x"]`
        if the unknown field `x` is ignored.
        """
        scanner, start = self.scanner, self.scanner.at
        keys = (scanner.string("object") for _ in scanner.elements())
        with suppress(JsonFault):
            items = keys if scanner.peek() == "[" else scanner.string("object")
            if all(self.ignore_unknown and key not in names for key in items):
                return
        raise JsonFault("object", start)

    def field(self, message: Any, field: Any, depth: int, track: bool) -> Steps:
        if not field.is_repeated and not field.message_type:
            value = self.scalar(field)
            if value is None:
                return
            if field.is_extension:
                set_extension(message, field, value)
            else:
                setattr(message, field.name, value)
            return self.note(track, depth, field.number, True)
        held = get_extension(message, field) if field.is_extension else getattr(message, field.name)
        if not field.is_repeated:
            self.note(track, depth, field.number, False)
            return (yield self.message(held, depth + 1, track))
        self.note(track, depth, field.number, True)
        if is_map(field):
            return (yield self.map(held, field.message_type.fields_by_number, depth))
        for index in self.scanner.elements():
            with self.inside(index):
                if field.message_type:
                    yield self.message(held.add(), depth + 1)
                elif (value := self.scalar(field)) is not None:
                    held.append(value)

    def map(self, entries: Any, fields: Any, depth: int) -> Steps:
        seen, times = set(), Counter[Any]()
        for text, start in self.scanner.members():
            key = self.key(text, fields[1], start)
            # A lenient parse takes "1" and "01" for two keys, whose messages merge.
            name = text if self.lenient else key
            times[key] += 1
            if name in seen or (fields[2].message_type and times[key] > _MAX_SPELLINGS):
                raise JsonFault("duplicate", start)
            seen.add(name)
            with self.inside((text,)):
                if fields[2].message_type:
                    yield self.message(entries[key], depth + 1)
                    continue
                value = self.scalar(fields[2])
                if value is not None:
                    entries[key] = value

    def key(self, text: str, field: Any, start: int) -> Any:
        try:
            return map_key(text, field, start)
        except JsonFault:
            value_start = self.scanner.at
            key = self.respelled(kind_of(field), start, lambda at: map_key(at.text, field, start))
            self.scanner.at = value_start
            if key is None:
                raise
            return key

    def value(self, message: Any, depth: int) -> Steps:
        scanner = self.scanner
        if scanner.peek() == "{":
            yield self.message(message.struct_value, depth + 1)
        elif scanner.peek() == "[":
            yield self.message(message.list_value, depth + 1)
        elif scanner.peek() == '"':
            message.string_value = scanner.string("value")
        elif scanner.take("null"):
            message.null_value = 0
        elif scanner.take("true"):
            message.bool_value = True
        elif scanner.take("false"):
            message.bool_value = False
        else:
            message.number_value = self.spelled("value", read_number)

    def any(self, message: Any, depth: int, track: bool) -> Steps:
        scanner, start = self.scanner, self.scanner.at
        first = next(scanner.members(), None)
        if first is None:
            return
        self.note(track, depth, 0, True)
        if first[0] != "@type":
            if start not in scanner.type_urls:
                scanner.at = start
                yield scanner.skip(self.max_brackets, self.lenient)
            if start not in scanner.type_urls:
                raise JsonFault("no_type", start)
            scanner.at = scanner.type_urls[start]
        url_start, url = scanner.at, scanner.string("string")
        cls = self.resolve(url.rpartition("/")[2])
        if cls is None:
            raise JsonFault("type_url", url_start, url)
        scanner.at = start
        payload = cls()
        if special_form(cls.DESCRIPTOR):
            yield self.boxed(payload, type(message).DESCRIPTOR, depth)
        else:
            yield self.fields(payload, depth, False, in_any=True)
        message.type_url, message.value = url, Message.SerializePartialToString(payload)

    def boxed(self, payload: Any, any_descriptor: Any, depth: int) -> Steps:
        """An Any that holds a type with a form of its own, under the key "value"."""
        object_start, found = self.scanner.at, False
        for key, start in self.members(in_any=True):
            if key != "value":
                yield self.unknown(any_descriptor, start, self.lenient)
                continue
            if found:
                raise JsonFault("duplicate", start)
            found = True
            with self.inside("value"):
                yield self.message(payload, depth + 1)
        if not found:
            raise JsonFault("no_value", object_start, type(payload).DESCRIPTOR.full_name)
