"""What `load_proto` gives: the definitions of some files, by name."""

from collections.abc import Iterator
from typing import Any

from tfwire._files.services import service_members
from tfwire.protobuf._pool.classes import EnumTypeWrapper, file_members
from tfwire.protobuf.descriptor import Descriptor, EnumDescriptor, FileDescriptor

__all__ = ["Protos"]


class Protos:
    """What some files define: by their own names as attributes, and by full names as keys.

    The attributes are those that generated modules would have, `_pb2_grpc` ones included. Iterating
    gives the full name of each message type, those of imported files included.
    """

    def __init__(self, named: list[FileDescriptor]) -> None:
        self._named, self._pool = named, named[0].pool
        self._members: dict[str, list[tuple[str, object]]] = {}
        # If a named file and a file that it imports both declare `Item`, the named file wins.
        for files in ([file for file in self._pool._files.values() if file not in named], named):
            found: dict[str, list[tuple[str, object]]] = {}
            for file in files:
                members: dict[str, object] = {}
                for service in file.services_by_name.values():
                    members |= service_members(service)
                for name, value in (members | file_members(file)).items():
                    found.setdefault(name, []).append((f"{file.package}.{name}".lstrip("."), value))
            self._members |= found

    def __getattr__(self, name: str) -> Any:
        found = vars(self).get("_members", {}).get(name, ())
        if len(found) == 1:
            return found[0][1]
        if found:
            raise AttributeError(
                f"{name} is ambiguous; look up one of {[full for full, _ in found]}"
            )
        # A service or a nested type is no attribute.
        homes = self._pool._homes if "_pool" in vars(self) else ()
        if keys := [full for full in homes if full.rpartition(".")[2] == name]:
            raise AttributeError(f"{name} is not an attribute; look up one of {keys[:5]}")
        raise AttributeError(f"the files define no {name!r}", name=name, obj=self)

    def __getitem__(self, full_name: str) -> Any:
        """A message class, an enum, or the descriptor of an extension or a service."""
        name = full_name.removeprefix(".")
        found = self._pool._homes[name]._reader.symbols[name]
        if isinstance(found, Descriptor):
            return found._concrete_class
        return EnumTypeWrapper(found) if isinstance(found, EnumDescriptor) else found

    def __contains__(self, full_name: str) -> bool:
        return full_name in self._pool._homes

    def __iter__(self) -> Iterator[str]:
        return (
            name for name in self._pool._homes if isinstance(self._pool._known(name), Descriptor)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Protos, (self._named,)  # stored pickles make this call

    def __dir__(self) -> list[str]:
        return list(self._members)

    def __repr__(self) -> str:
        return f"<Protos of {[file.name for file in self._named]}>"
