"""Chooses the back end. No other module asks which one runs.

A back end is a set of submodules, each loaded on first use. The fallback's modules state the
interface of each, and `tfwire._native` mirrors them.
"""

import os
import sys
from _thread import RLock

__all__ = [
    "SCHEMA_LOCK",
    "arrow",
    "checkpoint",
    "dicts",
    "json",
    "messages",
    "name",
    "native_only",
    "records",
    "schemas",
    "shortcuts",
    "submodule",
    "text",
    "varint",
]


def _load(module: str) -> object:
    __import__(module)
    return sys.modules[module]


def _choose() -> str:
    wanted = os.environ.get("TFWIRE_BACKEND", "")
    if wanted not in ("", "rust", "python"):
        raise ImportError(f"TFWIRE_BACKEND is {wanted!r}; it must be 'rust' or 'python'")
    if wanted == "python":
        return "python"
    try:
        _load("tfwire._native")
    except ImportError as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name == "tfwire._native"
        if absent and not wanted:
            return "python"
        cure = "use the main one" if "subinterpreter" in str(error) else "reinstall tfwire"
        raise ImportError(
            f"tfwire's extension cannot be loaded ({error}); {cure}, "
            "or set TFWIRE_BACKEND=python to use the slower pure-Python back end"
        ) from error
    return "rust"


name = _choose()


def submodule(wanted: str, fallback: str) -> object:
    """A part of the back end in use. `fallback` is the package that holds its Python twin."""
    if name != "rust":
        return _load(f"{fallback}.{wanted}")
    if wanted not in _BUILT:
        with SCHEMA_LOCK:
            if wanted not in _BUILT:
                _BUILT[wanted] = sys.modules["tfwire._native"].submodule(wanted)
    return _BUILT[wanted]


def native_only(wanted: str, feature: str) -> "Any":
    """A part of the extension that has no twin in Python. `feature` is its name for the user."""
    if name != "rust":
        raise ImportError(f"{feature} needs tfwire's Rust extension, and the fallback is in use")
    return submodule(wanted, "")


_BUILT: dict[str, object] = {}

# Held while a type, a class or a pool changes. Never import a generated module while holding it,
# since that import waits for it.
SCHEMA_LOCK = RLock()


def _after_fork() -> None:
    SCHEMA_LOCK._at_fork_reinit()  # type: ignore[attr-defined]
    if "messages" in _BUILT:
        _BUILT["messages"].after_fork()  # type: ignore[attr-defined]


if hasattr(os, "register_at_fork"):  # so that a child never inherits half a change
    os.register_at_fork(
        before=SCHEMA_LOCK.acquire, after_in_parent=SCHEMA_LOCK.release, after_in_child=_after_fork
    )

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tfwire._runtime.pure import (
        arrow,
        checkpoint,
        dicts,
        json,
        messages,
        records,
        schemas,
        shortcuts,
        text,
        varint,
    )
else:

    def __getattr__(wanted: str) -> object:
        if wanted not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {wanted!r}")
        return globals().setdefault(wanted, submodule(wanted, "tfwire._runtime.pure"))
