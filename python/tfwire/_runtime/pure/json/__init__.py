"""The `json` submodule: messages to and from protobuf's JSON mapping.

`parse` and `render` raise `shared.json_fault.JsonFault`. Their `resolve` takes the full name
of a type that an Any holds, and returns its class or None.
"""

from tfwire._runtime.pure.json.parser import parse, parse_values
from tfwire._runtime.pure.json.printer import render
from tfwire._runtime.pure.json.schema import set_enum_names

__all__ = ["parse", "parse_values", "render", "set_enum_names"]
