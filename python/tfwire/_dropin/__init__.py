"""Makes `google.protobuf` mean tfwire, in this process and in its children.

finder     says which module has each of google's names
google/    the few modules that differ from `tfwire.protobuf`; they load only under google's names
boot/      the `sitecustomize` through which a child process inherits all this
freezing/  the hook that tells PyInstaller what to bundle
"""

import os
import sys

from tfwire._base.errors import Error
from tfwire._dropin.finder import Finder

__all__ = ["install", "pass_to_children"]

_BOOT = os.path.join(os.path.dirname(__file__), "boot")


class InstallError(Error, RuntimeError):
    """It is too late to stand in for google's runtime."""


def install() -> None:
    """Makes `google.protobuf` tfwire's runtime, here and in child processes that have tfwire.

    Call it before anything imports `google.protobuf`. A second call does nothing.
    """
    loaded = sys.modules.get("google.protobuf")
    if loaded is not None and not hasattr(loaded, "__tfwire__") and Finder not in sys.meta_path:
        raise InstallError(
            "google's protobuf is imported already, and its messages cannot be replaced; call "
            "tfwire.install() before every other import, or start the program with `tfwire run`"
        )
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)
    pass_to_children()


def pass_to_children() -> None:
    """Has each Python that this process starts call `install`, if it has tfwire."""
    folders = os.environ.get("PYTHONPATH", "")
    if folders.split(os.pathsep)[0] != _BOOT:
        os.environ["PYTHONPATH"] = _BOOT + os.pathsep + folders if folders else _BOOT
