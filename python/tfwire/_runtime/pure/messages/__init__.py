"""Messages in plain Python: the readable statement of what both back ends do.

    tables      what is known about each class and field
    values      which Python objects each type of field accepts
    tree        presence, stubs, copying, merging and equality
    wire        tags, varints and records, with no schema
    errors      the wording of DecodeError
    reader      bytes to messages
    writer      messages to bytes
    containers  lists and maps
    message     the methods of a message
    classes     makes classes from records

The methods that are too cold to write twice are in `tfwire._runtime.shared`.
"""

from tfwire._runtime.pure.messages.classes import (
    MessageMeta,
    after_fork,
    declare,
    define,
    define_enum,
    is_defined,
    keep,
    new_pool,
)
from tfwire._runtime.pure.messages.containers import (
    MessageMap,
    RepeatedCompositeContainer,
    RepeatedScalarContainer,
    ScalarMap,
)
from tfwire._runtime.pure.messages.message import (
    ConcreteMessage,
    Message,
    clear_extension,
    field_view,
    get_extension,
    has_extension,
    parse_file,
    set_default_depth,
    set_extension,
    unknown_bytes,
)
from tfwire._runtime.pure.messages.tree import is_initialized
from tfwire._runtime.shared.wire import scan

__all__ = [
    "ConcreteMessage",
    "Message",
    "MessageMap",
    "MessageMeta",
    "RepeatedCompositeContainer",
    "RepeatedScalarContainer",
    "ScalarMap",
    "after_fork",
    "clear_extension",
    "declare",
    "define",
    "define_enum",
    "field_view",
    "get_extension",
    "has_extension",
    "is_defined",
    "is_initialized",
    "keep",
    "new_pool",
    "parse_file",
    "scan",
    "set_default_depth",
    "set_extension",
    "unknown_bytes",
]

# A pickle of one of these, such as `GraphDef.SerializeToString`, must load on either back end.
for _each in (Message, MessageMeta, *filter(callable, vars(Message).values())):
    _each.__module__ = "tfwire.protobuf.message"
for _each in (MessageMap, RepeatedCompositeContainer, RepeatedScalarContainer, ScalarMap):
    _each.__module__ = "tfwire.protobuf.containers"
