"""Keeps old pickles loading. They name functions and classes by private modules that have moved."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

__all__ = ["find_spec"]

# Each old name below `tfwire`, and its new one. A package is here for its modules' sake.
_MOVED = {
    "_arrow": "_tf.arrow",
    "_pure": "_runtime.pure",
    "_pure.messages": "_runtime.pure.messages",
    "_pure.messages.containers": "_runtime.pure.messages.containers",
    "_pure.varint": "_runtime.pure.varint",
    "_shared": "_runtime.shared",
    "_shared.lists": "_runtime.shared.lists",
    "_shared.maps": "_runtime.shared.maps",
    "_shared.messages": "_runtime.shared.messages",
    "_tensors": "_tf.tensors",
    "_tensors.arrays": "_tf.tensors.arrays",
    "examples._schema": "examples",
    "protobuf._any": "protobuf._well_known.any",
    "protobuf._classes": "protobuf._pool.classes",
    "protobuf._field_mask": "protobuf._well_known.field_mask",
    "protobuf._json_errors": "protobuf._formats.json_errors",
    "protobuf._reader": "protobuf._pool.reader",
    "protobuf._struct": "protobuf._well_known.struct",
    "protobuf._text_errors": "protobuf._formats.text_errors",
    "protobuf._time": "protobuf._well_known.time",
    "records._sources": "_io.sources",
}


def find_spec(name: str) -> ModuleSpec | None:
    """How to import `name`, if it is the old name of a module."""
    if name.removeprefix("tfwire.") not in _MOVED:
        return None
    return ModuleSpec(name, _Loader(), is_package=True)  # type: ignore[arg-type]


class _Loader:
    """Gives each old name a module whose attributes are those of the new one."""

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = "tfwire." + _MOVED[module.__name__.removeprefix("tfwire.")]
        __import__(home)
        vars(module)["__getattr__"] = lambda name: getattr(sys.modules[home], name)
