"""Where the module of a .proto file lives, and the registry of the files that are built in.

Every generated module imports the runtime, so the runtime imports none of them. It asks for a file
by name when it first needs one, even for descriptor.proto, the schema of its own inputs.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = [
    "DESCRIPTOR_PROTO",
    "FILE_KINDS",
    "STAND_INS",
    "builtin_module",
    "home_in_tfwire",
    "load_builtin",
    "module_name",
    "publish",
    "register",
]

DESCRIPTOR_PROTO = "google/protobuf/descriptor.proto"
# Built-in files that may be out of date, so that a user's own version comes first.
STAND_INS: list[str] = []
# For types whose names start so, the module that knows their files: a `_files.kinds.Family`.
FILE_KINDS: dict[str, str] = {}
# The package that holds the built-in files under each folder.
_HOMES = {"google/protobuf/": "tfwire.protobuf"}


def register(homes: dict[str, str], stand_ins: list[str], file_kinds: dict[str, str]) -> None:
    """Declares more built-in files: the package for each folder, and which files are stand-ins."""
    _HOMES.update(homes)
    STAND_INS.extend(stand_ins)
    FILE_KINDS.update(file_kinds)


def module_name(file_name: str, package: str = "") -> str:
    """The module for a file, as protoc names it, but made of word characters alone.

    No file name can therefore lead out of the output folder.
    """
    parts = (file_name.removesuffix(".proto") + "_pb2").replace("/", ".").split(".")
    name = ".".join("".join(c if c.isalnum() else "_" for c in part) for part in parts if part)
    return f"{package}.{name}" if package else name


def home_in_tfwire(file_name: str) -> str | None:
    """The module that this file would have if it were built in."""
    for folder, package in _HOMES.items():
        if file_name.startswith(folder):
            return module_name(file_name.removeprefix(folder), package)
    return None


def builtin_module(file_name: str) -> str | None:
    """The module of this file if it is built in, and no stand-in."""
    module = None if file_name in STAND_INS else home_in_tfwire(file_name)
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    return module if module and os.path.exists(f"{root}/{module.replace('.', '/')}.py") else None


def load_builtin(file_name: str) -> "Any":
    """Imports the module of a file that is built in, which adds the file to the default pool."""
    module = home_in_tfwire(file_name)
    assert module is not None
    __import__(module)
    return sys.modules[module]


def publish(package: str) -> None:
    """Gives the classes that a package exports its name, so that pickles survive a move of code."""
    members = vars(sys.modules[package])
    for name in members["__all__"]:
        if isinstance(members[name], type) and "._" in members[name].__module__:
            members[name].__module__ = package
