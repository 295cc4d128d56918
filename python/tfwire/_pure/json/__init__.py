"""The `json` area: messages to and from protobuf's JSON mapping.

`parse` and `render` raise `tfwire._shared.json_fault.Fault`. Their `resolve` takes the full name
of a type that an Any holds, and returns its class or None.
"""

from tfwire._pure.json.parser import parse
from tfwire._pure.json.printer import render
from tfwire._pure.json.schema import set_enum_names

__all__ = ["parse", "render", "set_enum_names"]
