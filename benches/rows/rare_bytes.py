"""Valid bytes that few writers give, and on which tfwire's short cuts do not apply."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benches.harness import Case, Job, row
from benches.inputs import Model
from benches.peers import google_class
from benches.rows.any_bytes import calling, serialize
from benches.rows.binary import both, parse, parse_and_read
from benches.samples import extremes, networks
from benches.samples.schema import Schema
from tests.support import reshape
from tests.support.compile import compile_proto

_SCHEMA = """
    syntax = "proto2";
    message Root {
        repeated group Row = 1 { optional int64 id = 1; optional string name = 2; }
        repeated Open open = 2;
        map<int64, int64> counts = 3;
    }
    message Open { optional int64 id = 1; extensions 100 to 199; }
    extend Open { optional string note = 100; optional int32 level = 101; }
"""


def _padded(_: Any, records: list[Any]) -> list[Any]:
    return [replace(record, length_padding=3) for record in records]


def _models() -> Iterator[Model]:
    graph = networks.graph_def()
    data = reshape.everywhere(_padded, graph.DESCRIPTOR, graph.SerializeToString())
    yield Model("Every length padded", Schema.of(graph.DESCRIPTOR).ours, data)

    _, cls, data = extremes.wide_numbers()
    data = reshape.everywhere(reshape.reverse_order, google_class(cls).DESCRIPTOR, data)
    yield Model("100 fields in reverse order", cls, data)

    rng, schema = random.Random(0), compile_proto(_SCHEMA)
    rows = [{"id": rng.getrandbits(20), "name": f"{rng.getrandbits(40):x}"} for _ in range(20_000)]
    yield Model("Small groups", schema.Root, schema.Root(row=rows).SerializeToString())

    root = schema.Root()
    for each in rows:
        extensions = root.open.add(id=each["id"]).Extensions
        extensions[schema.note], extensions[schema.level] = each["name"], 3
    yield Model("Two extensions in every message", schema.Root, root.SerializeToString())

    counts = schema.Root(counts={rng.getrandbits(30): 1 for _ in range(20_000)})
    yield Model("A map with every key twice", schema.Root, counts.SerializeToString() * 2)

    yield extremes.interleaved_lists(200, joined=500)


def _cases(job: Callable[[Any, bytes], Job]) -> Iterator[Case]:
    return both(_models(), job)


for _name, _job in [
    ("parse", parse),
    ("parse, then read every field", parse_and_read),
    ("parse, then serialize", calling(serialize)),
]:
    row(f"Rare bytes: {_name}")(partial(_cases, _job))
