"""Decides the columns of a message type."""

from collections.abc import Iterable
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any, Literal, TypeAlias

from tfwire._base.errors import Error
from tfwire._base.wording import listing
from tfwire._runtime.schema_records import MAP_ENTRY
from tfwire._runtime.shared.json_forms import special_form
from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor
from tfwire.protobuf.descriptor_pool import DescriptorPool

__all__ = ["Enums", "Planner", "TimeUnit", "choice", "own_descriptor", "pack", "unpack"]

Enums: TypeAlias = Literal["number", "name"]
TimeUnit: TypeAlias = Literal["ns", "us"]
# A field's number, the form of its values, the name of their type, the columns inside, and
# what fills an absent value.
_Plan: TypeAlias = tuple[int, str, str, list[Any], int | float | bytes | None]
# The wanted fields of a message, by name. None stands for all.
_Choice: TypeAlias = "dict[str, _Choice] | None"

_MAX_COLUMNS = 100_000
_MAX_LEVELS = 58  # of Arrow's types; its libraries take 64, and a map adds three
_TIMES = {
    "google.protobuf.Duration": ["seconds", "nanos"],
    "google.protobuf.Timestamp": ["seconds", "nanos"],
    "google.type.Date": ["year", "month", "day"],
    "google.type.TimeOfDay": ["hours", "minutes", "seconds", "nanos"],
}


def own_descriptor(cls: Any) -> Descriptor:
    """tfwire's descriptor for a message class or a descriptor of any runtime."""
    described = cls.DESCRIPTOR if isinstance(cls, type) and hasattr(cls, "DESCRIPTOR") else cls
    if not hasattr(described, "fields_by_number"):
        raise TypeError(f"expected a message class or its descriptor, not {type(cls).__name__}")
    return described if isinstance(described, Descriptor) else _copy(described)


@lru_cache(maxsize=64)
def _copy(foreign: Any) -> Descriptor:
    return unpack(*pack(foreign))


def pack(described: Any) -> tuple[list[bytes], str]:
    """A message type as plain values: its files, each after those that it imports, and its name."""
    files, pending = {described.file.name: described.file}, [described.file]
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

    def __init__(self, enums: Enums, time_unit: TimeUnit, *, portable: bool = False) -> None:
        if enums not in ("number", "name"):
            raise ValueError(f"enums is {enums!r}; it must be 'number' or 'name'")
        if time_unit not in ("ns", "us"):
            raise ValueError(f"time_unit is {time_unit!r}; it must be 'ns' or 'us'")
        self._enum_form = "name" if enums == "name" else "plain"
        self._time_unit, self._portable = time_unit, portable
        self._columns = 0

    def plan(self, root: Descriptor, fields: Iterable[str] | None) -> list[_Plan]:
        if isinstance(fields, str):
            raise TypeError(f"fields takes a list of paths, such as [{fields!r}]")
        return self._fields(root, None if fields is None else choice(fields), (), 1)

    def _fields(
        self, message: Descriptor, wanted: _Choice, outer: tuple[Descriptor, ...], level: int
    ) -> list[_Plan]:
        wanted = dict.fromkeys(message.fields_by_name) if wanted is None else wanted
        self._columns += len(wanted)
        if self._columns > _MAX_COLUMNS:
            raise Error(
                f"the type has more than {_MAX_COLUMNS:,} columns; choose some with fields="
            )
        for name in wanted.keys() - message.fields_by_name.keys():
            known = listing(list(message.fields_by_name))
            raise ValueError(f"{message.full_name} has no field {name!r}; it has {known}")
        return [
            self._field(message.fields_by_name[name], inner, (*outer, message), level)
            for name, inner in wanted.items()
        ]

    def _field(
        self, field: FieldDescriptor, wanted: _Choice, outer: tuple[Descriptor, ...], level: int
    ) -> _Plan:
        of = field.message_type
        level += field.is_repeated
        if of is None:
            if wanted:
                raise ValueError(f"{field.full_name} is not a message, so has no {min(wanted)!r}")
            return field.number, self._enum_form if field.enum_type else "plain", "", [], None
        if of._flags & MAP_ENTRY:  # a path goes straight on into its values
            key, value = of.fields_by_number[1], of.fields_by_number[2]
            parts = [
                self._field(key, None, outer, level),
                self._field(value, wanted, outer, level + 1),
            ]
            return field.number, "struct", of.full_name, parts, None
        if wanted and level > _MAX_LEVELS:
            raise ValueError(
                f"a path in fields is deeper than Arrow's types go, at {field.full_name}"
            )
        form = "struct" if wanted else self._form(of, of in outer or level > _MAX_LEVELS)
        inside = self._fields(of, wanted, outer, level + 1) if form != "plain" else []
        return field.number, form, of.full_name, inside, None

    def _form(self, of: Descriptor, is_cut: bool) -> str:
        names = [field.name for field in of.fields]
        if _TIMES.get(of.full_name) == names and not (self._portable and of.name == "TimeOfDay"):
            return self._time_unit
        if special_form(of) == "Wrapper" and names == ["value"]:
            return "wrapper"
        return "plain" if is_cut or (self._portable and not names) else "struct"


def choice(paths: Iterable[str]) -> _Choice:
    root: dict[str, Any] = {}
    for path in paths:
        *parents, last = path.split(".")
        level: Any = root
        for name in parents:
            level = level if level is None else level.setdefault(name, {})
        if level is not None:
            level[last] = None
    return root
