"""Messages that are all numbers, or all new strings, so that the tuning is not narrow."""

import random
from collections.abc import Callable
from functools import cache
from typing import Any

import tfwire
from benches import inputs
from benches.inputs import Model
from tfwire.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto

_VALUES: dict[Any, Callable[[random.Random], Any]] = {
    Field.TYPE_INT32: lambda rng: rng.randrange(-10, 100),
    Field.TYPE_INT64: lambda rng: rng.getrandbits(rng.randrange(1, 50)),
    Field.TYPE_UINT32: lambda rng: rng.getrandbits(14),
    Field.TYPE_SINT64: lambda rng: rng.randrange(-(10**6), 10**6),
    Field.TYPE_DOUBLE: lambda rng: rng.random(),
    Field.TYPE_FLOAT: lambda rng: rng.random(),
    Field.TYPE_BOOL: lambda rng: rng.random() < 0.5,
    Field.TYPE_FIXED32: lambda rng: rng.getrandbits(32),
    Field.TYPE_FIXED64: lambda rng: rng.getrandbits(64),
    Field.TYPE_STRING: lambda rng: f"{rng.getrandbits(48):x}",
}


@cache
def wide_numbers() -> Model:
    """1,000 proto2 messages of 100 fields, of which 90 are numbers. Nine fields in ten are set."""
    file = descriptor_pb2.FileDescriptorProto(name="wide.proto", package="wide", syntax="proto2")
    wide = file.message_type.add(name="Row")
    for number, kind in enumerate([*_VALUES] * 10, 1):
        wide.field.add(name=f"f{number}", number=number, type=kind, label="LABEL_OPTIONAL")
    file.message_type.add(name="Table").field.add(
        name="rows", number=1, type="TYPE_MESSAGE", type_name=".wide.Row", label="LABEL_REPEATED"
    )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    cls = message_factory.GetMessageClass(pool.FindMessageTypeByName("wide.Table"))
    rng = random.Random(0)
    rows = [
        {field.name: _VALUES[field.type](rng) for field in wide.field if rng.random() < 0.9}
        for _ in range(1000)
    ]
    return Model("Wide proto2 numbers", cls, cls(rows=rows).SerializeToString())


def interleaved_lists(lists: int, joined: int) -> Model:
    """Messages joined end to end, each with one number in each of its lists."""
    fields = [
        {"name": f"f{n}", "number": n, "label": "LABEL_REPEATED", "type": "TYPE_INT32"}
        for n in range(1, lists + 1)
    ]
    pool = descriptor_pool.DescriptorPool()
    lists_type = {"name": "Lists", "field": fields}
    pool.Add(descriptor_pb2.FileDescriptorProto(name="lists.proto", message_type=[lists_type]))
    cls = message_factory.GetMessageClass(pool.FindMessageTypeByName("Lists"))
    one = cls(**{f"f{n}": [n % 100] for n in range(1, lists + 1)}).SerializeToString()
    return Model(f"{lists} lists, interleaved", cls, one * joined)


@cache
def unique_strings() -> Model:
    graph = tfwire.GraphDef()
    inputs.fill_nodes(graph.node, 10_000, seed=0, repeats=False)
    return Model("Strings that never repeat", tfwire.GraphDef, graph.SerializeToString())
