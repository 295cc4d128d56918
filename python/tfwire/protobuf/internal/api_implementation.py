"""Which of google's back ends programs should take this for."""

import sys

from tfwire._runtime.backend import messages as _messages

__all__ = ["IsPythonDefaultSerializationDeterministic", "SetAllowOversizeProtos", "Type", "Version"]

_implementation_type = "upb"
_c_module = sys.modules[__name__]  # programs reach upb's `SetAllowOversizeProtos` through it


def Type() -> str:
    """Always "upb", whose behaviour both of tfwire's back ends follow. See `tfwire.backend`."""
    return _implementation_type


def Version() -> int:
    return 2


def IsPythonDefaultSerializationDeterministic() -> bool:
    return False


def SetAllowOversizeProtos(allow: bool) -> bool:
    """Lets binary input nest 65,535 levels deep where a call gives no `max_depth`, or 100 again."""
    if not isinstance(allow, bool):
        raise TypeError("Argument to SetAllowOversizeProtos must be boolean")
    _messages.set_default_depth(65_535 if allow else 100)
    return allow
