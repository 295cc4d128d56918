"""The types of repeated and map fields, for annotations and `isinstance`."""

import tfwire.protobuf.message  # noqa: F401 (completes the containers' methods)
from tfwire._runtime.backend import messages as _messages

__all__ = ["MessageMap", "RepeatedCompositeContainer", "RepeatedScalarContainer", "ScalarMap"]

MessageMap = MessageMapContainer = _messages.MessageMap
RepeatedCompositeContainer = _messages.RepeatedCompositeContainer
RepeatedScalarContainer = _messages.RepeatedScalarContainer
ScalarMap = ScalarMapContainer = _messages.ScalarMap

for _name in __all__:
    globals()[_name].__class_getitem__ = classmethod(type(list[int]))
