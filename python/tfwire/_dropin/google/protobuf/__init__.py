"""tfwire's runtime, under the name of google's."""

import sys

from tfwire._base import switch
from tfwire.protobuf import descriptor_pool as _pools
from tfwire.protobuf import message as _message
from tfwire.protobuf import runtime_version as _version
from tfwire.protobuf._pool import classes as _classes

__all__: list[str] = []

__version__ = f"{_version.MAJOR}.{_version.MINOR}.{_version.PATCH}"  # programs branch on it
__tfwire__: str = sys.modules["tfwire"].__version__

switch.is_on = True

# Pickle names a class by its module, and a process with only google's package must find that.
for _name in [*_message.__all__, "_InternalConstructMessage"]:
    getattr(_message, _name).__module__ = f"{__name__}.message"
for _file in list(_pools.Default()._files.values()):
    if _file.name.startswith("google/protobuf/") and _file._module.endswith("_pb2"):
        _classes.move(_file, _file._module.replace("tfwire.", "google.", 1))


def __getattr__(name: str) -> object:
    """Programs use modules that they never import, because google's own happen to import them."""
    try:
        __import__(f"{__name__}.{name}")
    except ModuleNotFoundError:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}") from None
    return sys.modules[f"{__name__}.{name}"]
