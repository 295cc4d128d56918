"""Inputs unlike the models, so that the tuning is not narrow."""

import random
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import tfwire
from benches import inputs
from benches.harness import Case, Job, row
from benches.inputs import Model
from benches.rows.binary import both, parse, parse_and_read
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


def descriptors() -> Model:
    """The built-in schemas as a FileDescriptorSet."""
    data = (Path(__file__).parents[2] / "tools/schemas.binpb").read_bytes()
    return Model("", descriptor_pb2.FileDescriptorSet, data)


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
    return Model("", cls, cls(rows=rows).SerializeToString())


def unique_strings() -> Model:
    graph = tfwire.GraphDef()
    inputs.fill_nodes(graph.node, 10_000, seed=0, repeats=False)
    return Model("", tfwire.GraphDef, graph.SerializeToString())


def as_keywords(value: Any) -> Any:
    """A tfwire value as the plain Python that a constructor takes."""
    if hasattr(value, "ListFields"):
        return {field.name: as_keywords(each) for field, each in value.ListFields()}
    if hasattr(value, "items"):
        return {key: as_keywords(each) for key, each in value.items()}
    return [*map(as_keywords, value)] if hasattr(value, "extend") else value


def construct(model: Model) -> Iterable[Case]:
    keywords = as_keywords(model.cls.FromString(model.data))

    def job(cls: Any, _: bytes) -> Job:
        return lambda: cls(**keywords).SerializeToString()

    return both([model], job)


for title, load in [
    ("descriptor.proto", descriptors),
    ("Wide proto2 numbers", wide_numbers),
    ("Strings that never repeat", unique_strings),
]:
    for work, cases in [
        ("parse", lambda model: both([model], parse)),
        ("parse, then read every field", lambda model: both([model], parse_and_read)),
        ("construct and serialize", construct),
    ]:
        row(f"{title}: {work}", target=1)(partial(lambda f, g: f(g()), cases, load))
