"""Finds the schemas that installed packages ship, and runs none of their code."""

import ast
import contextlib
import os
import sys
from pathlib import Path

from tfwire._base.module_names import module_name
from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto
from tfwire.protobuf.message import DecodeError

__all__ = ["find_installed", "package_folders"]


def package_folders() -> list[Path]:
    """The folders of `sys.path` that an installer fills, which a script's own folder is not."""
    folders = (Path(entry) for entry in sys.path if os.path.isabs(entry) and os.path.isdir(entry))
    return [
        folder
        for folder in folders
        if folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))
    ]


def find_installed(name: str, folders: list[Path]) -> Path | bytes | None:
    """A package's .proto file of that name, or else the descriptor in its `_pb2` module."""
    if "/" not in name:  # a bare `common.proto` belongs to no package
        return None
    for folder in folders:
        if os.path.isfile(folder / name):
            return folder / name
        module = folder / (module_name(name).replace(".", "/") + ".py")
        if os.path.isfile(module) and (found := _descriptor_in(module, name)):
            return found
    return None


def _descriptor_in(module: Path, name: str) -> bytes | None:
    """Every generator writes the descriptor as one literal, which starts with the file's name."""
    try:
        tree = ast.parse(module.read_bytes())
    except (SyntaxError, ValueError):
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            with contextlib.suppress(DecodeError, UnicodeError):
                # Modules that also ran on Python 2 hold it as `_b("...")`.
                data = node.value.encode("latin-1") if isinstance(node.value, str) else node.value
                if data[:1] == b"\n" and FileDescriptorProto.FromString(data).name == name:
                    return data
    return None
