"""Measures how well bytes fit a message type.

The wire format does not name its type, and a parser accepts most bytes as most types by keeping
what it cannot place as unknown fields. So a sample of the fields is held against the schema. This
takes constant time, and works on a truncated file too.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfwire._base.signatures import CONTROL
from tfwire._runtime.shared import wire

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor, FieldDescriptor

__all__ = ["LENGTH", "Fit", "outline", "wire_type_of"]

LENGTH = wire.DELIMITED
_STRING = 9
# The wire type of each FieldDescriptor.TYPE_*. Types that are not listed are varints.
_WIRE_TYPES = {
    **dict.fromkeys((1, 6, 16), wire.I64),
    **dict.fromkeys((2, 7, 15), wire.I32),
    **dict.fromkeys((_STRING, 11, 12), LENGTH),
    10: wire.START_GROUP,
}

# A fit looks only at a sample of the data: this many fields of a message, and this many elements of
# a list at each depth.
_FIELDS = 16
_ELEMENTS = (4, 2, 1, 1, 1)


def wire_type_of(field: FieldDescriptor) -> int:
    """The wire type of one value of the field."""
    return _WIRE_TYPES.get(field.type, wire.VARINT)


def outline(data: bytes, start: int = 0, end: int = 1 << 32) -> Iterator[tuple[int, int, int, int]]:
    """The first fields of a message: number, wire type, and where the value starts and ends.

    It stops at a group or at the end of `data`. Malformed bytes are a last field with number 0.
    """
    for _ in range(_FIELDS):
        if start >= min(end, len(data)):
            return
        try:
            number, wire_type, first, last = wire.read_span(data, start, min(end, len(data)))
            is_sound = wire_type != wire.END_GROUP and last <= end
        except wire.WireFault as fault:
            if isinstance(fault, wire.Short) and end > len(data):  # only the sample ends here
                return
            is_sound = False
        if not is_sound:
            yield 0, 0, start, start
            return
        yield number, wire_type, first, last
        start = end if wire_type == wire.START_GROUP else last


class Fit:
    """What a sample of `data` looks like when it is read as `type`."""

    def __init__(self, data: bytes, type: Descriptor) -> None:
        self.type = type
        self.known = self.unknown = 0
        self.odd = 0  # fields that parse but are unlikely: binary in a string, a second value
        self.faults: list[str] = []  # fields that no writer of this type gives
        self.seen: dict[str, bytes] = {}  # known paths, as `node.op`, and how each string starts
        self._sample(data, type, 0, 1 << 32, "")
        self.doubtful = bool(self.faults or self.odd or self.unknown >= self.known)
        self.score = 2 * self.known - self.unknown - 4 * self.odd - 6 * len(self.faults)

    def _sample(self, data: bytes, message: Descriptor, start: int, end: int, path: str) -> None:
        depth, counts = path.count("."), dict[int, int]()
        for number, wire_type, first, last in outline(data, start, end):
            count = counts[number] = counts.get(number, 0) + 1
            field = message.fields_by_number.get(number)
            if not number:
                self.faults.append(f"{path[:-1] or 'the top level'} is malformed")
            elif field is None:
                self.unknown += count == 1
                self.odd += wire_type == wire.START_GROUP
            elif wire_type != wire_type_of(field) and not (
                wire_type == LENGTH and field.is_repeated
            ):
                self.faults.append(f"{path}{field.name} (field {number}) holds another type")
            elif count > 1 and not field.is_repeated:
                self.odd += 1
            elif count <= _ELEMENTS[depth]:
                text = data[first : min(last, first + 256)] if field.type == _STRING else b""
                if CONTROL.search(text):
                    self.odd += 1
                    continue
                self.known += 1
                self.seen.setdefault(path + field.name, text)
                if field.message_type and depth + 1 < len(_ELEMENTS):
                    self._sample(data, field.message_type, first, last, f"{path}{field.name}.")
