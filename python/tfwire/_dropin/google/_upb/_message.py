"""The types of upb's C module, which programs import for `isinstance`."""

import google.protobuf  # noqa: F401 (so that pickles of messages name google's modules)

from tfwire._runtime.backend import messages as _messages
from tfwire._runtime.shared.messages import ExtensionDict
from tfwire.protobuf.containers import MessageMap as MessageMapContainer
from tfwire.protobuf.containers import RepeatedCompositeContainer, RepeatedScalarContainer
from tfwire.protobuf.containers import ScalarMap as ScalarMapContainer
from tfwire.protobuf.descriptor import (
    Descriptor,
    EnumDescriptor,
    EnumValueDescriptor,
    FieldDescriptor,
    FileDescriptor,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from tfwire.protobuf.descriptor_pool import Default as _Default
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.internal.api_implementation import SetAllowOversizeProtos
from tfwire.protobuf.message import MessageMeta
from tfwire.protobuf.unknown_fields import UnknownFieldSet

__all__ = [
    "Descriptor",
    "DescriptorPool",
    "EnumDescriptor",
    "EnumValueDescriptor",
    "ExtensionDict",
    "FieldDescriptor",
    "FileDescriptor",
    "Message",
    "MessageMapContainer",
    "MessageMeta",
    "MethodDescriptor",
    "OneofDescriptor",
    "RepeatedCompositeContainer",
    "RepeatedScalarContainer",
    "ScalarMapContainer",
    "ServiceDescriptor",
    "SetAllowOversizeProtos",
    "UnknownFieldSet",
    "default_pool",
]

Message = _messages.ConcreteMessage
default_pool = _Default()
_IS_UPB = True
