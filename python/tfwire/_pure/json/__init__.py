"""The `json` area: messages to and from protobuf's JSON mapping.

Both functions raise `tfwire._shared.json_fault.Fault`. Their `resolve` takes the full name of a
type that an Any holds, and returns its class or None.
"""

from tfwire._pure.json.parser import parse
from tfwire._pure.json.printer import render

__all__ = ["parse", "render"]
