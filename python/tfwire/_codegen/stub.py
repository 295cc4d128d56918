"""Writes the `_pb2.pyi` stub of a file.

A name that Python cannot spell, such as a keyword, is left out: `getattr` reaches it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from keyword import iskeyword

from tfwire._codegen.comments import Comments
from tfwire._runtime.schema_records import MAP_ENTRY
from tfwire.protobuf._pool.classes import HELPERS, EnumTypeWrapper, is_special
from tfwire.protobuf.descriptor import (
    Descriptor,
    EnumDescriptor,
    FieldDescriptor,
    FileDescriptor,
    OneofDescriptor,
)
from tfwire.protobuf.message import Message

__all__ = ["Stub", "indent", "stub_lines"]

_SCALARS = {
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_DOUBLE: "float",
    FieldDescriptor.TYPE_FLOAT: "float",
    FieldDescriptor.TYPE_STRING: "str",
}
# What a field of a well-known type takes in place of a message.
_PLAIN_VALUES = {
    "google.protobuf.Duration": ("datetime", "timedelta"),
    "google.protobuf.ListValue": ("collections.abc", "Sequence[{any}]"),
    "google.protobuf.Struct": ("collections.abc", "Mapping[{str}, {any}]"),
    "google.protobuf.Timestamp": ("datetime", "datetime"),
}
_CONTAINERS = "tfwire.protobuf.containers"
_DESCRIPTOR = "tfwire.protobuf.descriptor"
_NARROWED = {"ClearField", "HasField", "WhichOneof"}
_NARROWS = "  # type: ignore[override, unused-ignore]"
_HIDES_METHOD = "  # type: ignore[assignment, misc, override, unused-ignore]"


def stub_lines(
    file: FileDescriptor, module_of: Callable[[str], str], comments: Comments
) -> list[str]:
    """The stub of `file`. `module_of` names the module of any file, or is "" for no types."""
    return Stub(file, module_of, comments).lines()


def _is_spellable(name: str) -> bool:
    # A class body would mangle a name that begins with two underscores.
    return name.isidentifier() and not iskeyword(name) and not name.startswith("__")


def _is_visible(name: str) -> bool:
    return _is_spellable(name) and not is_special(name)


def indent(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" if line else "" for line in lines)


def _declared(
    types: Iterable[Descriptor],
    enums: Iterable[EnumDescriptor],
    extensions: Iterable[FieldDescriptor],
) -> set[str]:
    names = {message.name for message in types}
    for enum in enums:
        names.update([enum.name, *enum.values_by_name])
    for extension in extensions:
        names.update([extension.name, f"{extension.name.upper()}_FIELD_NUMBER"])
    return names


def _top_level(
    file: FileDescriptor,
) -> tuple[Iterable[Descriptor], Iterable[EnumDescriptor], Iterable[FieldDescriptor]]:
    return (
        file.message_types_by_name.values(),
        file.enum_types_by_name.values(),
        file.extensions_by_name.values(),
    )


@cache
def _exported(file: FileDescriptor) -> set[str]:
    names = _declared(*_top_level(file))
    return names.union(*map(_exported, file.public_dependencies))


class Stub:
    """Writes one stub, with imports under names that the schema does not use."""

    def __init__(
        self, file: FileDescriptor, module_of: Callable[[str], str], comments: Comments
    ) -> None:
        self._comments = comments
        self._file = file
        self._module_of = module_of
        self._aliases: dict[str, str] = {}
        # Names declared inside a class. There, a nested `Item` hides a top-level `Item`.
        self._inner: set[str] = set()
        for message in file._messages:
            self._inner |= _declared(message.nested_types, message.enum_types, message.extensions)
            self._inner.update(message.fields_by_name)
        self._taken = self._inner | _exported(file)

    def lines(self) -> list[str]:
        file = self._file
        body = [
            f"DESCRIPTOR: {self._imported(_DESCRIPTOR, 'FileDescriptor')}",
            *self._definitions(*_top_level(file), in_class=False),
        ]
        public = []
        seen = _declared(*_top_level(file))
        for dependency in reversed(file.public_dependencies):
            module = self._module_of(dependency.name)
            names = sorted(filter(_is_visible, _exported(dependency) - seen))
            seen.update(names)
            if all(map(_is_spellable, module.split("."))):
                public += [f"from {module} import {name} as {name}" for name in names]
            else:
                public += [f"{name}: {self._imported('typing', 'Any')}" for name in names]
        exported = sorted({"DESCRIPTOR", *(name for name in seen if not is_special(name))})
        return [
            *(f"import {module} as {alias}" for module, alias in sorted(self._aliases.items())),
            *public,
            "",
            "__all__ = [",
            *(f'    "{name}",' for name in exported),
            "]",
            "",
            *body,
        ]

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _imported(self, module: str, name: str) -> str:
        if module not in self._aliases:
            self._aliases[module] = self._fresh("_" + module.rpartition(".")[2].lstrip("_"))
        return f"{self._aliases[module]}.{name}"

    def _builtin(self, name: str) -> str:
        return self._imported("builtins", name) if name in self._taken else name

    def _generic(self, module: str, name: str, *arguments: str) -> str:
        return f"{self._imported(module, name)}[{', '.join(arguments)}]"

    def _class_name(self, message: Descriptor) -> str:
        name = message.full_name.removeprefix(f"{message.file.package}.")
        module = self._module_of(message.file.name)
        if all(map(_is_visible, name.split("."))):
            if message.file is self._file and name.partition(".")[0] not in self._inner:
                return name
            if all(map(_is_spellable, module.split("."))):
                return self._imported(module, name)
        return self._imported("typing", "Any")

    def _definitions(
        self,
        types: Iterable[Descriptor],
        enums: Iterable[EnumDescriptor],
        extensions: Iterable[FieldDescriptor],
        *,
        in_class: bool,
    ) -> Iterator[str]:
        def constant(name: str, annotation: str, described: object = None) -> Iterator[str]:
            if _is_visible(name) and not (in_class and hasattr(Message, name)):
                yield f"{name}: {self._generic('typing', 'Final', annotation)}"
                yield from self._comments.docstring(described)

        for enum in enums:
            wrapper = self._fresh(f"_{enum.name.lstrip('_')}Enum")
            yield from self._enum(enum, wrapper)
            yield from constant(enum.name, wrapper, enum)
            for value in enum.values:
                yield from constant(value.name, self._builtin("int"), value)
        for extension in extensions:
            yield from constant(
                extension.name, self._imported(_DESCRIPTOR, "FieldDescriptor"), extension
            )
            yield from constant(f"{extension.name.upper()}_FIELD_NUMBER", self._builtin("int"))
        for message in types:
            if _is_visible(message.name):
                yield from self._message(message)

    def _enum(self, enum: EnumDescriptor, wrapper: str) -> Iterator[str]:
        yield ""
        yield f"@{self._imported('typing', 'type_check_only')}"
        yield f"class {wrapper}({self._imported('tfwire.protobuf._generated', 'EnumTypeWrapper')}):"
        names = [name for name in enum.values_by_name if _is_visible(name)]
        annotation = self._generic("typing", "Final", self._builtin("int"))
        lines = [f"{name}: {annotation}" for name in names if not hasattr(EnumTypeWrapper, name)]
        yield from indent(lines or ["..."])
        yield ""

    def _message(self, message: Descriptor) -> Iterator[str]:
        bases = [self._imported("tfwire.protobuf.message", "Message")]
        if message.full_name in HELPERS:
            bases.insert(0, self._imported(HELPERS[message.full_name], message.name))
        hides = message.containing_type and hasattr(Message, message.name)
        yield ""
        yield f"@{self._imported('typing', 'final')}"
        yield f"class {message.name}({', '.join(bases)}):{_HIDES_METHOD if hides else ''}"
        yield from indent([*self._comments.docstring(message), *self._class_body(message)])

    def _class_body(self, message: Descriptor) -> Iterator[str]:
        nested = message.nested_types, message.enum_types, message.extensions
        yield from self._definitions(*nested, in_class=True)
        if any(nested):
            yield ""
        taken = _declared(*nested).union(message.fields_by_name)
        for field in message.fields:
            name = f"{field.name.upper()}_FIELD_NUMBER"
            if name not in taken and _is_visible(name):
                taken.add(name)
                yield f"{name}: {self._generic('typing', 'Final', self._builtin('int'))}"
        fields = [field for field in message.fields if _is_spellable(field.name)]
        for field in fields:
            yield from self._attribute(field)

        receiver = "self"
        while receiver in message.fields_by_name:
            receiver += "_"
        parameters = [f"{field.name}: {self._argument(field)} | None = ..." for field in fields]
        if parameters:
            parameters.insert(0, "*")
        if len(fields) < len(message.fields):
            parameters.append(f"**{self._fresh('_others')}: {self._imported('typing', 'Any')}")
        yield "def __init__("
        yield from indent(f"{parameter}," for parameter in [receiver, "/", *parameters])
        yield ") -> None: ..."
        if not _NARROWED & taken:
            yield from self._methods_of_names(message)

    def _methods_of_names(self, message: Descriptor) -> Iterator[str]:
        """The methods that take the name of a field or a oneof, with only the right names."""

        def one_of(members: Iterable[FieldDescriptor | OneofDescriptor]) -> str:
            names = [f'"{each.name}"' for each in members]
            return (
                self._generic("typing", "Literal", *names)
                if names
                else self._imported("typing", "Never")
            )

        def method(name: str, takes: str, gives: str) -> str:
            return f"def {name}(self, name: {takes}, /) -> {gives}: ...{_NARROWS}"

        present = [field for field in message.fields if field.has_presence]
        yield method("HasField", one_of([*present, *message.oneofs]), self._builtin("bool"))
        yield method("ClearField", one_of([*message.fields, *message.oneofs]), "None")
        for oneof in message.oneofs:
            if len(message.oneofs) > 1:
                yield f"@{self._imported('typing', 'overload')}{_NARROWS}"
            yield method("WhichOneof", one_of([oneof]), f"{one_of(oneof.fields)} | None")
        if not message.oneofs:
            yield method("WhichOneof", one_of([]), "None")

    def _attribute(self, field: FieldDescriptor) -> Iterator[str]:
        name, docstring = field.name, self._comments.docstring(field)
        note = _HIDES_METHOD if hasattr(Message, name) or name == "DESCRIPTOR" else ""
        if not field.is_repeated and not field.message_type:
            yield f"{name}: {self._element(field)}{note}"
            yield from docstring
            return
        yield f"@{self._builtin('property')}{note}"
        yield f"def {name}(self) -> {self._container(field)}:{'' if docstring else ' ...'}{note}"
        yield from indent(docstring)
        if not field.is_repeated and (plain := self._plain_value(field)):
            yield f"@{name}.setter{note}"
            yield f"def {name}(self, value: {plain}) -> None: ..."

    def _element(self, field: FieldDescriptor) -> str:
        if field.message_type:
            return self._class_name(field.message_type)
        return self._builtin(_SCALARS.get(field.type, "int"))

    def _container(self, field: FieldDescriptor) -> str:
        if entry := _map_entry(field):
            kind = "MessageMap" if entry[1].message_type else "ScalarMap"
            return self._generic(_CONTAINERS, kind, *map(self._element, entry))
        if field.is_repeated:
            kind = "RepeatedCompositeContainer" if field.message_type else "RepeatedScalarContainer"
            return self._generic(_CONTAINERS, kind, self._element(field))
        return self._element(field)

    def _plain_value(self, field: FieldDescriptor) -> str | None:
        if not field.message_type or field.message_type.full_name not in _PLAIN_VALUES:
            return None
        module, name = _PLAIN_VALUES[field.message_type.full_name]
        anything = self._imported("typing", "Any")
        return self._imported(module, name.format(any=anything, str=self._builtin("str")))

    def _argument(self, field: FieldDescriptor) -> str:
        """What the constructor takes for `field`."""
        if entry := _map_entry(field):
            key, value = self._element(entry[0]), self._argument(entry[1])
            return self._generic("collections.abc", "Mapping", key, value)
        choices = [self._element(field)]
        if field.enum_type:
            choices.append(self._builtin("str"))
        elif field.message_type:
            fields = self._builtin("str"), self._imported("typing", "Any")
            choices.append(self._generic("collections.abc", "Mapping", *fields))
            choices += filter(None, [self._plain_value(field)])
        union = " | ".join(dict.fromkeys(choices))
        return self._generic("collections.abc", "Iterable", union) if field.is_repeated else union


def _map_entry(field: FieldDescriptor) -> tuple[FieldDescriptor, FieldDescriptor] | None:
    entry = field.message_type
    if entry and entry._flags & MAP_ENTRY:
        return entry.fields_by_number[1], entry.fields_by_number[2]
    return None
