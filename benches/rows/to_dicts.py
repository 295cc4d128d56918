"""Whole messages as Python's values, each from bytes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from google.protobuf import json_format as google_json

import tfwire
from benches.harness import Case, row
from benches.peers import google_class
from benches.samples import NEEDS, SOURCES, STRUCT, samples_of
from benches.samples.shapes import Sample
from benches.workloads import plan_of
from tfwire.protobuf import json_format
from tfwire.protobuf.descriptor_pb2 import FieldDescriptorProto
from tfwire.protobuf.struct_pb2 import ListValue
from tfwire.protobuf.timestamp_pb2 import Timestamp


def walk(message: Any, plans: dict[Any, tuple[str, int]]) -> dict[str, Any]:
    """`to_dict` in google's API. `plans` saves asking descriptors the same again."""
    made = {}
    for field, value in message.ListFields():
        name, plan = plans.get(field) or plans.setdefault(field, (field.name, plan_of(field)))
        if plan == 0:
            made[name] = value
        elif plan == 1:
            made[name] = walk(value, plans)
        elif plan == 2:
            made[name] = [walk(item, plans) for item in value]
        elif plan == 3:
            made[name] = {key: walk(value[key], plans) for key in value}
        else:
            made[name] = value[:] if plan == 4 else dict(value)
    return made


def convert(function: Callable[..., object], cls: Any, data: bytes, *more: Any) -> object:
    return function(cls.FromString(data), *more)


def samples() -> Iterator[Sample]:
    """A Struct is left out, since a walk gives it a dict for each Value."""
    return (each for source in SOURCES if source != STRUCT for each in samples_of(source))


@row("to_dict, beside a walk of ListFields", needs=NEEDS)
def beside_a_walk() -> Iterator[Case]:
    for label, schema, data, _ in samples():
        ours = partial(convert, tfwire.to_dict, schema.ours, data)
        yield Case(label, ours, partial(convert, walk, schema.theirs, data, {}))


@row("to_dict, beside the same dicts from MessagePack", peer="msgspec", needs=f"{NEEDS} msgspec")
def beside_msgspec() -> Iterator[Case]:
    from msgspec import msgpack

    for label, schema, data, _ in samples():
        ours = partial(convert, tfwire.to_dict, schema.ours, data)
        yield Case(label, ours, partial(msgpack.Decoder().decode, msgpack.encode(ours())))


def json_case(label: str, cls: Any, twin: Any, data: bytes) -> Case:
    ours = partial(convert, json_format.MessageToDict, cls, data)
    return Case(label, ours, partial(convert, google_json.MessageToDict, twin, data))


@row("MessageToDict", needs=NEEDS)
def message_to_dict() -> Iterator[Case]:
    for label, schema, data, _ in samples():
        yield json_case(label, schema.ours, schema.theirs, data)


@row("MessageToDict, of tiny messages and long values")
def message_to_dict_at_the_extremes() -> Iterator[Case]:
    numbers = ListValue()
    numbers.extend(range(10_000))
    for label, message in {
        "empty": FieldDescriptorProto(),
        "two fields": FieldDescriptorProto(name="id", number=1),
        "a Timestamp": Timestamp(seconds=1_700_000_000, nanos=5),
        "100 KB of ASCII": FieldDescriptorProto(name="some plain words " * 6000),
        "100 KB of other text": FieldDescriptorProto(name="déjà vu, 既視感 " * 5000),
        "a long ListValue": numbers,
    }.items():
        cls = type(message)
        yield json_case(label, cls, google_class(cls), message.SerializeToString())
