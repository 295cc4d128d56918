"""Answers the imports of google's runtime.

It is a finder because a folder on `sys.path` would lose, silently, to a `google/__init__.py`.
"""

import os
import sys
from _frozen_importlib import ModuleSpec  # importing `importlib` would slow every child's start
from _frozen_importlib_external import PathFinder, SourceFileLoader
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

__all__ = ["Finder"]

_HERE = os.path.dirname(__file__)
_PACKAGE = os.path.dirname(_HERE)
# These run again under google's name, as each generated module does. `proto_json` then imports the
# drop-in's `json_format`, and `timestamp_pb2` has pickles name it for its classes.
_RUN_TWICE = (".proto_json", ".proto_text", "_pb2")
_ASKING: set[int] = set()  # the threads that are asking the other finders for `google`


class Finder:
    """Gives each name its module in `google/`, or else that of `tfwire.protobuf`."""

    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> ModuleSpec | None:
        if name == "google":
            return cls._parent()
        if not f"{name}.".startswith(("google.protobuf.", "google._upb.")):
            return None
        *folders, _ = name.split(".")
        spec = PathFinder.find_spec(name, [os.path.join(_HERE, *folders)])
        if spec and spec.origin:
            spec.loader = _Own(name, spec.origin)
            return spec
        if folders[1:2] == ["protobuf"]:
            spec = PathFinder.find_spec(name, [os.path.join(_PACKAGE, *folders[1:])])
        if spec is None or spec.origin is None:
            return None
        if not name.endswith(_RUN_TWICE):
            spec.loader = _Alias(name, spec.origin)
        return spec

    @classmethod
    def _parent(cls) -> ModuleSpec | None:
        """The package `google`, which many distributions share, or an empty one."""
        if get_ident() in _ASKING:  # a finder that asks all the others has come back to this one
            return None
        _ASKING.add(get_ident())
        try:
            for finder in sys.meta_path:
                if spec := finder.find_spec("google", None):
                    return spec
        finally:
            _ASKING.discard(get_ident())
        return PathFinder.find_spec("google", [_HERE])


class _Own(SourceFileLoader):
    """Loads a module of `google/`."""

    def exec_module(self, module: "ModuleType") -> None:
        super().exec_module(module)
        _name_for_pickles(module, "")


class _Alias(SourceFileLoader):
    """Fills a module with the very objects of its namesake in `tfwire.protobuf`.

    It is a module of its own because cloudpickle stores a module by its `__name__`.
    """

    def exec_module(self, module: "ModuleType") -> None:
        home = module.__name__.replace("google", "tfwire", 1)
        __import__(home)
        for name, value in vars(sys.modules[home]).copy().items():
            if f"{home}.{name}" not in sys.modules and vars(module).get(name) is None:
                setattr(module, name, value)
        _name_for_pickles(module, home)


def _name_for_pickles(module: "ModuleType", home: str) -> None:
    """Gives google's module name to the errors that `module` exports, and to what `home` defines.

    A process that has only google's package can then read a pickle of one, such as a `ParseError`.
    """
    exported = getattr(module, "__all__", ())
    for name, value in vars(module).copy().items():
        if isinstance(value, (type, type(_name_for_pickles))) and value.__name__ == name:
            is_error = isinstance(value, type) and issubclass(value, Exception)
            is_shared = name in exported and (is_error or home == "tfwire.protobuf.message")
            if value.__module__ == home or (is_shared and value.__module__.startswith("tfwire")):
                value.__module__ = module.__name__
