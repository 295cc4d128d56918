"""`ParseDict` beside upb's, and `from_dict` beside upb's constructor."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy
from google.protobuf import json_format as google_json

import tfwire
from benches.harness import Case, row
from benches.peers import google_class
from benches.rows.from_dicts import keywords, messages
from benches.samples import NEEDS
from tfwire.protobuf import json_format
from tfwire.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, SourceCodeInfo

Documents = Iterator[tuple[str, Any, Any]]

_FIELD = {"name": "id", "number": 1, "label": "LABEL_OPTIONAL", "type": "TYPE_INT32"}


def _parse(module: Any, document: Any, cls: Any) -> object:
    return module.ParseDict(document, cls())


def _refuse(module: Any, document: Any, cls: Any) -> None:
    with suppress(module.ParseError):
        module.ParseDict(document, cls())
        raise AssertionError("the document must fail")


def _whole() -> Documents:
    for label, cls, message in messages():
        yield label, cls, google_json.MessageToDict(message)


def _extreme() -> Documents:
    yield "empty", FieldDescriptorProto, {}
    yield "one field", FieldDescriptorProto, {"number": 1}
    yield "four fields", FieldDescriptorProto, _FIELD
    yield "a string of 1 MB", FieldDescriptorProto, {"name": "x" * 2**20}
    yield "NumPy's integers", SourceCodeInfo.Location, {"path": list(numpy.arange(1000))}


def _failing() -> Documents:
    fields = [_FIELD | {"number": number} for number in range(4000)]
    yield "unknown last key", DescriptorProto, {"field": fields, "nope": 1}
    yield "unknown first key", DescriptorProto, {"nope": 1, "field": fields}
    yield "small, wrong type", FieldDescriptorProto, _FIELD | {"oneofIndex": "one"}


def _cases(job: Callable[..., object], documents: Callable[[], Documents]) -> Iterator[Case]:
    for label, cls, document in documents():
        theirs = partial(job, google_json, document, google_class(cls))
        yield Case(label, partial(job, json_format, document, cls), theirs)


row("ParseDict", needs=NEEDS)(partial(_cases, _parse, _whole))
row("ParseDict: tiny and odd documents")(partial(_cases, _parse, _extreme))
row("ParseDict: documents that fail")(partial(_cases, _refuse, _failing))


@row("from_dict, beside the constructor", needs=NEEDS)
def from_dict() -> Iterator[Case]:
    for label, cls, message in messages():
        values = tfwire.to_dict(cls.FromString(message.SerializeToString()))
        ours = partial(tfwire.from_dict, cls, values)
        yield Case(label, ours, partial(type(message), **keywords(message)))
    theirs = partial(google_class(FieldDescriptorProto), **_FIELD)
    yield Case("four fields", partial(tfwire.from_dict, FieldDescriptorProto, _FIELD), theirs)
