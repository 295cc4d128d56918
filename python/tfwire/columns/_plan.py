"""Decides the columns of a message type."""

from collections.abc import Callable
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any, TypeAlias

from tfwire._base.errors import Error
from tfwire._runtime.shared.json_forms import special_form
from tfwire.columns._options import Decoding
from tfwire.columns._paths import Choice, Path, field_named, fields_of, is_map
from tfwire.columns._rows import Layout
from tfwire.protobuf._formats.transcoding import class_finder
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor
from tfwire.protobuf.descriptor_pool import DescriptorPool

__all__ = ["Planner", "finder", "own_descriptor", "pack", "unpack"]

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


def _described(cls: Any) -> Any:
    described = cls.DESCRIPTOR if isinstance(cls, type) and hasattr(cls, "DESCRIPTOR") else cls
    if not hasattr(described, "fields_by_number"):
        raise TypeError(f"expected a message class or its descriptor, not {type(cls).__name__}")
    return described


def own_descriptor(cls: Any) -> Descriptor:
    """tfwire's descriptor for a message class or a descriptor of any runtime."""
    described = _described(cls)
    if isinstance(described, Descriptor):
        return described
    return _copy(described, _extending_files(described))


def finder(cls: Any) -> Callable[[str], Any]:
    """A function from the full name of a type in the pool of `cls` to tfwire's class, or None."""
    described = _described(cls)
    if isinstance(described, Descriptor):
        return class_finder(described.file.pool)

    def find(full_name: str) -> Any:
        try:
            found = described.file.pool.FindMessageTypeByName(full_name)
        except KeyError:
            return None
        return own_descriptor(found)._concrete_class

    return find


@lru_cache(maxsize=64)
def _copy(foreign: Any, extending_files: frozenset[Any]) -> Descriptor:
    """The files are in the cache's key, since a pool can learn more extensions at any time."""
    return unpack(*pack(foreign))


@lru_cache(maxsize=256)
def _extendable(described: Any) -> list[Any]:
    """The types with extension ranges, among a type and all that its fields lead to."""
    seen, pending = {described}, [described]
    for message in pending:
        pending += (found := {field.message_type for field in message.fields} - seen - {None})
        seen |= found
    return [message for message in pending if message.extension_ranges]


def _extending_files(described: Any) -> frozenset[Any]:
    """The files of every extension that a message of the type can hold, at any depth."""
    files, seen, pending = set[Any](), set[Any](), [described]
    for outer in pending:
        for message in set(_extendable(outer)) - seen:
            seen.add(message)
            extensions = described.file.pool.FindAllExtensions(message)
            files |= {field.file for field in extensions}
            pending += [field.message_type for field in extensions if field.message_type]
    return frozenset(files)


def pack(described: Any) -> tuple[list[bytes], str]:
    """A message type as plain values: its files, each after those that it imports, and its name."""
    pending = [described.file, *_extending_files(described)]
    files = {file.name: file for file in pending}
    for file in pending:
        pending += [each for each in file.dependencies if each.name not in files]
        files |= {each.name: each for each in file.dependencies}
    imports = {name: [each.name for each in file.dependencies] for name, file in files.items()}
    order = TopologicalSorter(imports).static_order()
    return [files[name].serialized_pb for name in order], described.full_name


def unpack(files: list[bytes], full_name: str) -> Descriptor:
    pool = DescriptorPool()
    for data in files:
        pool.AddSerializedFile(data)
    return pool.FindMessageTypeByName(full_name)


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
                f"the type has more than {_MAX_COLUMNS:,} columns; choose some with fields="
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
