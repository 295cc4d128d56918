"""The kinds of file that are known without a class. Only TensorFlow registers some."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Protocol, cast

from tfwire._base.errors import DecodeError
from tfwire._base.module_names import FILE_KINDS

if TYPE_CHECKING:
    from tfwire._files.fit import Fit
    from tfwire.protobuf.descriptor import Descriptor

__all__ = ["Family", "describe", "family_of", "refuse_other_type", "registered"]


class Family(Protocol):
    """A module that knows some types by their content, and the folders in which they are kept."""

    ADVICE: Mapping[str, str]
    """What to add when a file turns out to be one of those that `foreign` names."""

    def known_types(self) -> Iterator[Descriptor]: ...
    def identify(self, data: bytes) -> Fit | None: ...
    def self_evident(self, found: Descriptor | None, appearance: str) -> Descriptor: ...
    def main_file(self, folder: str) -> str: ...
    def check_main_file(self, path: str, found: Descriptor) -> None: ...
    def target_file(self, path: str, saved: Descriptor, format: str | None) -> str: ...
    def before_replacing(self, path: str) -> None: ...


@cache
def registered() -> Family:
    """The family to ask about a file for which no class was given. This imports it."""
    [module] = set(FILE_KINDS.values())
    return cast(Family, importlib.import_module(module))


def family_of(wanted: Descriptor | None) -> Family | None:
    """The family that has a say in files of this type. A user's own type has none."""
    return registered() if not wanted or wanted.full_name.startswith(tuple(FILE_KINDS)) else None


def describe(descriptor: Descriptor) -> str:
    """`a GraphDef`, `an OpList`."""
    return f"{'an' if descriptor.name[0] in 'AEIO' else 'a'} {descriptor.name}"


def refuse_other_type(found: Descriptor, wanted: Descriptor) -> None:
    """Raises an error unless the two are one type."""
    if found.full_name != wanted.full_name:
        raise DecodeError(f"the file is {describe(found)}, not {describe(wanted)}") from None
