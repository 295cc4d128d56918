"""Text format in plain Python. `tfwire.protobuf.text_format` is its public face.

    tokens   the tokens of the text, and the values that they spell
    parser   text to wire bytes
    printer  messages to text

Both directions take `resolve`, a function from the full name in an Any to a class or None.
"""

from tfwire._runtime.pure.text.parser import to_wire
from tfwire._runtime.pure.text.printer import to_repr, to_text
from tfwire._runtime.pure.text.tokens import TextFault

__all__ = ["TextFault", "to_repr", "to_text", "to_wire"]
