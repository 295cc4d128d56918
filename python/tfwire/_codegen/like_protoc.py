"""Where protox and protoc differ: the rules that protox lacks, and how descriptors are spelled."""

import math
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tfwire._base.module_names import DESCRIPTOR_PROTO
from tfwire._codegen.source import Source
from tfwire.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from tfwire.protobuf.descriptor_pb2 import FieldOptions, FileDescriptorProto
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.message_factory import GetMessages

__all__ = ["broken_rules", "respell", "strip_source_options"]

_Place = tuple[int, ...]  # the path of a SourceCodeInfo.Location
_UNPACKABLE = (Field.TYPE_STRING, Field.TYPE_BYTES, Field.TYPE_MESSAGE, Field.TYPE_GROUP)
_64_BITS = (
    Field.TYPE_INT64,
    Field.TYPE_UINT64,
    Field.TYPE_SINT64,
    Field.TYPE_FIXED64,
    Field.TYPE_SFIXED64,
)
# The numbers that each list has in descriptor.proto.
_IN_FILE = {"message_type": 4, "enum_type": 5, "extension": 7}
_IN_MESSAGE = {"field": 2, "nested_type": 3, "enum_type": 4, "extension": 6}


def _parts(holder: Any, place: _Place = ()) -> Iterator[tuple[str, _Place, Any]]:
    """Every message, enum and field of a file, each with the name of the list that holds it."""
    for kind, number in (_IN_MESSAGE if place else _IN_FILE).items():
        for index, part in enumerate(getattr(holder, kind)):
            kind = "message_type" if kind == "nested_type" else kind
            yield kind, (*place, number, index), part
            if kind == "message_type":
                yield from _parts(part, (*place, number, index))


def broken_rules(file: FileDescriptorProto) -> Iterator[tuple[_Place, str]]:
    """What protoc refuses in a file that protox took."""
    is_proto3 = file.syntax == "proto3"
    for kind, place, part in _parts(file):
        if kind in ("field", "extension"):
            problems = _field_rules(part, is_proto3)
        elif kind == "enum_type":
            problems = _enum_rules(part, is_proto3)
        else:
            problems = _message_rules(part, is_proto3)
        yield from (((*place, 1), f"{part.name}: {problem}") for problem in problems)


def _field_rules(field: Field, is_proto3: bool) -> Iterator[str]:
    if field.HasField("options"):
        options = field.options
        if options.packed and (field.label != Field.LABEL_REPEATED or field.type in _UNPACKABLE):
            yield "only a repeated number or enum can be packed"
        if (options.lazy or options.unverified_lazy) and field.type != Field.TYPE_MESSAGE:
            yield "only a message can be lazy"
        if options.jstype and field.type not in _64_BITS:
            yield "jstype is only for integers of 64 bits"
    if field.json_name.startswith("[") and field.json_name.endswith("]"):
        yield "a JSON name cannot be in brackets"
    if is_proto3 and field.extendee and not field.extendee.endswith("Options"):
        yield "proto3 can extend only options"


def _message_rules(message: Any, is_proto3: bool) -> Iterator[str]:
    if is_proto3 and message.extension_range:
        yield "proto3 has no extension ranges"
    ranges = [
        (each.start, each.end) for each in (*message.reserved_range, *message.extension_range)
    ]
    yield from _reserved_rules(ranges, message.reserved_name, message.field)


def _enum_rules(enum: Any, is_proto3: bool) -> Iterator[str]:
    if enum.options.HasField("allow_alias") and (
        len({value.number for value in enum.value}) == len(enum.value)
    ):
        yield "allow_alias is set, but no two values share a number"
    ranges = [(each.start, each.end + 1) for each in enum.reserved_range]
    yield from _reserved_rules(ranges, enum.reserved_name, enum.value)


def _reserved_rules(ranges: list[tuple[int, int]], names: Any, members: Any) -> Iterator[str]:
    if any(end <= start for start, end in ranges):
        yield "a range ends before it starts"
    if any(start < end for (_, end), (start, _) in pairwise(sorted(ranges))):
        yield "two ranges overlap"
    if reserved := set(names):
        if len(reserved) < len(names):
            yield "a name is reserved twice"
        yield from (
            f"the name {each.name} is reserved" for each in members if each.name in reserved
        )


def respell(file: FileDescriptorProto, source: Source) -> None:
    """Writes what protox compiled as protoc would."""
    for service in file.service:
        for method in service.method:
            if (service.name, method.name) in source.braced_methods:
                method.options.SetInParent()
    for kind, _, part in _parts(file):
        if kind == "message_type":
            for each in part.extension_range:
                if each.HasField("options"):  # these two have source retention
                    each.options.ClearField("declaration")
                    each.options.ClearField("verification")
                    if not each.options.ByteSize():
                        each.ClearField("options")
        elif kind != "enum_type" and part.default_value:
            if part.type == Field.TYPE_DOUBLE:
                part.default_value = _double(float(part.default_value))
            elif part.type == Field.TYPE_FLOAT:
                part.default_value = _float(float(part.default_value))


def _double(value: float) -> str:
    return short if float(short := f"{value:.15g}") == value else f"{value:.17g}"


def _float(value: float) -> str:
    value = _to_float32(value)
    short, is_subnormal = f"{value:.6g}", 0 < abs(value) < 2**-126
    return short if _to_float32(float(short)) == value and not is_subnormal else f"{value:.9g}"


def _to_float32(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def strip_source_options(files: list[FileDescriptorProto]) -> None:
    """Drops custom options declared with `retention = RETENTION_SOURCE`."""
    if all(file.name != DESCRIPTOR_PROTO for file in files):
        return
    # In a pool of these files, the custom options are known extensions.
    cls = GetMessages(files, DescriptorPool())["google.protobuf.FileDescriptorProto"]
    for file in files:
        known = cls.FromString(file.SerializeToString())
        if _strip(known):
            file.ParseFromString(known.SerializeToString())


def _strip(message: Any) -> bool:
    """Whether anything was dropped."""
    dropped = False
    for field, value in message.ListFields():
        if field.GetOptions().retention == FieldOptions.RETENTION_SOURCE:
            if field.is_extension:
                message.ClearExtension(field)
            else:
                message.ClearField(field.name)
            dropped = True
        elif field.message_type and not field.message_type.GetOptions().map_entry:
            for each in value if field.is_repeated else [value]:
                if _strip(each):
                    dropped = True
                    is_own = field.containing_type.file.name == DESCRIPTOR_PROTO
                    if is_own and field.name == "options" and not each.ByteSize():
                        message.ClearField("options")
    return dropped
