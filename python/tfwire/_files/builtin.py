"""Finds built-in message types by name. A pool knows only the modules imported so far."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from typing import TYPE_CHECKING

from tfwire._base.module_names import STAND_INS, home_in_tfwire
from tfwire.protobuf import descriptor_pool

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor, FileDescriptor

__all__ = ["builtin_files", "find_message"]


def builtin_files(stand_ins: bool = True) -> list[FileDescriptor]:
    """Imports every built-in schema."""
    return _import_all("", stand_ins)


@functools.cache
def _import_all(folder: str, stand_ins: bool) -> list[FileDescriptor]:
    from pathlib import Path

    root = Path(__file__).parents[1]
    paths = sorted(path.relative_to(root.parent) for path in (root / folder).rglob("*_pb2.py"))
    modules = (str(path.with_suffix("")).replace(os.sep, ".") for path in paths)
    left_out = set() if stand_ins else set(map(home_in_tfwire, STAND_INS))
    return [importlib.import_module(name).DESCRIPTOR for name in modules if name not in left_out]


def find_message(pool: descriptor_pool.DescriptorPool, full_name: str) -> Descriptor | None:
    """The type of that name; the default pool is given the built-in types if it lacks it."""
    if full_name.startswith("google.protobuf.") and pool is descriptor_pool.Default():
        _import_all("protobuf", True)
    for stand_ins in (None, False, True):
        if stand_ins is not None and pool is descriptor_pool.Default():
            builtin_files(stand_ins and full_name.startswith("tensorflow.serving."))
        with contextlib.suppress(KeyError):
            return pool.FindMessageTypeByName(full_name)
    return None
