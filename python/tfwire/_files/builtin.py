"""Finds built-in message types by name. A pool knows only the modules imported so far."""

from __future__ import annotations

import functools
import importlib
import os
from typing import TYPE_CHECKING

import tfwire
from tfwire.protobuf import descriptor_pool

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor, FileDescriptor

__all__ = ["builtin_files", "find_message"]


@functools.cache
def builtin_files() -> list[FileDescriptor]:
    """Imports every built-in schema."""
    from pathlib import Path

    root = Path(tfwire.__file__).parent
    paths = sorted(path.relative_to(root.parent) for path in root.rglob("*_pb2.py"))
    modules = (str(path.with_suffix("")).replace(os.sep, ".") for path in paths)
    return [importlib.import_module(module).DESCRIPTOR for module in modules]


def find_message(pool: descriptor_pool.DescriptorPool, full_name: str) -> Descriptor | None:
    """The type of that name; the default pool is given the built-in types if it lacks it."""
    try:
        return pool.FindMessageTypeByName(full_name)
    except KeyError:
        if pool is not descriptor_pool.Default() or builtin_files.cache_info().currsize:
            return None
    builtin_files()
    return find_message(pool, full_name)
