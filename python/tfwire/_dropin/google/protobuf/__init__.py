"""tfwire's runtime, under the name of google's."""

import sys

from google.protobuf import message  # noqa: F401 (so that pickles of its errors name it)

from tfwire.protobuf import runtime_version as _version

__all__: list[str] = []

__version__ = f"{_version.MAJOR}.{_version.MINOR}.{_version.PATCH}"  # programs branch on it
__tfwire__: str = sys.modules["tfwire"].__version__


def __getattr__(name: str) -> object:
    """Programs use modules that they never import, because google's own happen to import them."""
    try:
        __import__(f"{__name__}.{name}")
    except ModuleNotFoundError:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}") from None
    return sys.modules[f"{__name__}.{name}"]
