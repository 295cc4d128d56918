"""The methods of `google.protobuf.FieldMask`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from tfwire._runtime.shared import json_strings
from tfwire.protobuf.descriptor import Descriptor
from tfwire.protobuf.message import Message

if TYPE_CHECKING:
    from tfwire.protobuf.containers import RepeatedScalarContainer

__all__ = ["FieldMask"]


class FieldMask:
    if TYPE_CHECKING:

        @property
        def paths(self) -> RepeatedScalarContainer[str]: ...

    def ToJsonString(self) -> str:
        """The paths in camel case, joined by commas."""
        return json_strings.print_field_mask(self.paths)

    def FromJsonString(self, value: str) -> None:
        self.paths[:] = json_strings.parse_field_mask(value)

    def IsValidForDescriptor(self, message_descriptor: Descriptor) -> bool:
        """Whether every path leads to a field of this type."""
        return all(_leads_to_field(path, message_descriptor) for path in self.paths)

    def AllFieldsFromDescriptor(self, message_descriptor: Descriptor) -> None:
        """Becomes the mask of every field of this type."""
        self.paths[:] = [field.name for field in message_descriptor.fields]

    def CanonicalFormFromMask(self, mask: "FieldMask") -> None:
        """Becomes `mask`, sorted and without the paths that others cover."""
        self.paths[:] = _canonical(_paths(mask))

    def Union(self, mask1: "FieldMask", mask2: "FieldMask") -> None:
        """Becomes the canonical mask of what either covers."""
        self.paths[:] = _canonical([*_paths(mask1), *_paths(mask2)])

    def Intersect(self, mask1: "FieldMask", mask2: "FieldMask") -> None:
        """Becomes the canonical mask of what both cover."""
        # No path of a canonical mask covers another. If "a" covers "a.b", each mask has one.
        both = _canonical(_paths(mask1)) + _canonical(_paths(mask2))
        self.paths[:] = _split_covered(both)[1]

    def MergeMessage(
        self,
        source: Message,
        destination: Message,
        replace_message_field: bool = False,
        replace_repeated_field: bool = False,
    ) -> None:
        """Merges the masked fields of `source` into `destination`."""
        for path in _canonical(self.paths):
            _merge(path, source, destination, replace_message_field, replace_repeated_field)


def _paths(mask: Any) -> Sequence[str]:
    descriptor = getattr(type(mask), "DESCRIPTOR", None)
    if descriptor is None or descriptor.full_name != "google.protobuf.FieldMask":
        raise ValueError(f"{type(mask).__name__} is not a FieldMask")
    return [path for path in mask.paths if path]


def _leads_to_field(path: str, descriptor: Descriptor | None) -> bool:
    for name in path.split("."):
        field = descriptor.fields_by_name.get(name) if descriptor else None
        if field is None:
            return False
        descriptor = None if field.is_repeated else field.message_type
    return True


def _split_covered(paths: Iterable[str]) -> tuple[list[str], list[str]]:
    """The paths in order: those that no earlier one equals or leads to, and the rest."""
    kept: list[str] = []
    covered: list[str] = []
    for path in sorted(paths, key=lambda path: path.split(".")):
        (covered if kept and f"{path}.".startswith(f"{kept[-1]}.") else kept).append(path)
    return kept, covered


def _canonical(paths: Iterable[str]) -> list[str]:
    distinct = set(paths)
    # Only a path with a dot, such as "a.b", can be covered by a different one.
    return _split_covered(distinct)[0] if "." in "".join(distinct) else sorted(distinct)


def _merge(path: str, source: Any, target: Any, replace_message: bool, replace_list: bool) -> None:
    while True:
        name, dot, path = path.partition(".")
        descriptor = type(source).DESCRIPTOR
        field = descriptor.fields_by_name.get(name)
        if field is None:
            raise KeyError(f"Can't find field {name} in message {descriptor.full_name}")
        if not dot:
            break
        if field.is_repeated or not field.message_type:
            raise ValueError(f"{field.full_name} is not a singular message: it has no sub-fields")
        if not Message.HasField(source, name):
            return
        source, target = getattr(source, name), getattr(target, name)

    if field.is_repeated:
        if replace_list:
            Message.ClearField(target, name)
        getattr(target, name).MergeFrom(getattr(source, name))
    elif field.message_type:
        if replace_message:
            Message.ClearField(target, name)
        if Message.HasField(source, name):
            Message.MergeFrom(getattr(target, name), getattr(source, name))
    elif field.has_presence and not Message.HasField(source, name):
        Message.ClearField(target, name)
    else:
        setattr(target, name, getattr(source, name))
