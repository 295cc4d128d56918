"""Decides the columns of a message type."""

from typing import Any, TypeAlias

from tfwire._base.advice import advise
from tfwire._base.errors import Error
from tfwire._runtime.shared.json_forms import special_form
from tfwire.columns._options import Decoding
from tfwire.columns._paths import Choice, Path, field_named, fields_of, is_map
from tfwire.columns._rows import Layout
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor

__all__ = ["Planner"]

# A field's number, the form of its values, the name of their type, the columns inside, and
# what fills an absent value.
_Plan: TypeAlias = tuple[int, str, str, list[Any], int | float | bytes | None]
_Types: TypeAlias = tuple[Descriptor, ...]

_MAX_COLUMNS = 100_000
_MAX_LEVELS = 58  # of Arrow's types; its libraries take 64, and a map adds three
_TEXT_WRAPPERS = {"google.protobuf.BytesValue", "google.protobuf.StringValue"}
_TIMES = {
    "google.protobuf.Duration": ["seconds", "nanos"],
    "google.protobuf.Timestamp": ["seconds", "nanos"],
    "google.type.Date": ["year", "month", "day"],
    "google.type.TimeOfDay": ["hours", "minutes", "seconds", "nanos"],
}


class Planner:
    """`portable` avoids what Parquet or Spark lack: an empty struct, and a time of day."""

    def __init__(self, layout: Layout, options: Decoding, portable: bool) -> None:
        self._layout, self._portable = layout, portable
        self._enum_form = "name" if options["enums"] == "name" else "plain"
        self._time_unit, self._fills = options["time_unit"], options["defaults"]
        self._around_json = {path[:end] for path in layout.json for end in range(len(path))}
        self._columns = 0

    def plan(self, root: Descriptor) -> list[_Plan]:
        return self._fields(root, self._layout.wanted, (), (), 1)

    def _fields(
        self, message: Descriptor, wanted: Choice, path: Path, outer: _Types, level: int
    ) -> list[_Plan]:
        wanted = dict.fromkeys(fields_of(message)) if wanted is None else wanted
        self._columns += len(wanted)
        if self._columns > _MAX_COLUMNS:
            raise Error(
                f"the type has more than {_MAX_COLUMNS:,} columns"
                + advise("; choose some with {fields=}")
            )
        # The types that hold the rows, or a parent, do not make those recursive.
        outer = (message,) if self._layout.rows[: len(path)] == path else (*outer, message)
        return [
            self._field(field_named(message, name), inner, (*path, name), outer, level)
            for name, inner in wanted.items()
        ]

    def _field(
        self, field: FieldDescriptor, wanted: Choice, path: Path, outer: _Types, level: int
    ) -> _Plan:
        of = field.message_type
        level += field.is_repeated
        if of is None:
            if wanted:
                raise ValueError(f"{field.full_name} is not a message, so has no {min(wanted)!r}")
            form = self._enum_form if field.enum_type else "plain"
            return field.number, form, "", [], _filling(field) if self._fills else None
        if is_map(field):  # a path goes straight on into its values
            key, value = of.fields_by_number[1], of.fields_by_number[2]
            parts = [
                self._field(key, None, path, outer, level),
                self._field(value, wanted, path, outer, level + 1),
            ]
            return field.number, "struct", of.full_name, parts, None
        is_passed = wanted is not None or path in self._around_json
        if path in self._layout.json:
            if is_passed:
                raise ValueError(f"{'.'.join(path)} is JSON text, so no path can go on into it")
            if of.full_name in _TEXT_WRAPPERS:
                raise ValueError(
                    f"{'.'.join(path)} is a {of.name}, whose JSON would be encoded as its value; "
                    "leave it out of json, and its column holds the value"
                )
            return field.number, "json", of.full_name, [], None
        if is_passed and level > _MAX_LEVELS:
            raise ValueError(f"a path is deeper than Arrow's types go, at {field.full_name}")
        form = "struct" if is_passed else self._form(of, of in outer or level > _MAX_LEVELS)
        inside = self._fields(of, wanted, path, outer, level + 1) if form != "plain" else []
        return field.number, form, of.full_name, inside, None

    def _form(self, of: Descriptor, is_cut: bool) -> str:
        names = [field.name for field in of.fields]
        if _TIMES.get(of.full_name) == names and not (self._portable and of.name == "TimeOfDay"):
            return self._time_unit
        if special_form(of) == "Wrapper" and names == ["value"]:
            return "wrapper"
        return "plain" if is_cut or (self._portable and not fields_of(of)) else "struct"


def _filling(field: FieldDescriptor) -> int | float | bytes | None:
    """A field's default. The members of a oneof get none, since their nulls say which is set."""
    oneof = field.containing_oneof
    if field.is_repeated or not field.has_presence or (oneof and len(oneof.fields) > 1):
        return None
    value: Any = field.default_value
    if field.cpp_type in (field.CPPTYPE_FLOAT, field.CPPTYPE_DOUBLE):
        return float(value)
    return value.encode() if isinstance(value, str) else value
