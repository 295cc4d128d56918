"""Serialized messages to Arrow and back. Both sides start from an Arrow array.

Values, lengths and which fields are set are all random: regular ones hide the cost of branches.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2
from google.protobuf.internal.encoder import _VarintBytes

from benches.harness import Case, row
from tfwire import columns

_ROWS = 50_000
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789-/ " * 8 + "éã"
_WIDE = ["int32", "int64", "double", "string", "bool", "float", "uint64", "sint32"] * 10
# A field is its name and its type, which is in brackets if it is repeated, and ends in "!" if it is
# required. Words in capitals are the values of an enum.
_PROTO3 = {
    "Place": "lat:double lon:double city:string",
    "Stop": "id:string sequence:uint32 delay:int32 at:google.protobuf.Timestamp place:Place",
    "Trip": "id:int64 route:string start:Place end:Place stops:[Stop] live:bool",
    "Lists": "id:int64 prices:[double] sizes:[int32] scores:[float] tags:[string]",
    "Wide": " ".join(f"f{number}:{kind}" for number, kind in enumerate(_WIDE)),
}
# Shaped like a transit feed's position of a vehicle: most fields are optional, and many are absent.
_PROTO2 = {
    "Plan": "PLANNED EXTRA CANCELLED",
    "Motion": "ARRIVING STOPPED MOVING",
    "Level": "NONE LOW MEDIUM HIGH FULL",
    "Run": "id:string time:string day:string plan:Plan route:string direction:uint32",
    "Fix": "lat:float! lon:float! bearing:float odometer:double speed:float",
    "Bus": "id:string label:string plate:string access:Level",
    "Car": "id:string label:string load:Level percent:int32 sequence:uint32",
    "Vehicle": "run:Run fix:Fix sequence:uint32 motion:Motion at:uint64 traffic:Level stop:string "
    "bus:Bus load:Level percent:uint32 cars:[Car]",
}


def _file(syntax: str, types: dict[str, str]) -> Any:
    package = f"columns_{syntax}"
    file = descriptor_pb2.FileDescriptorProto(
        name=f"{package}.proto", package=package, syntax=syntax
    )
    file.dependency.append(timestamp_pb2.DESCRIPTOR.name)
    for name, parts in types.items():
        if parts.isupper():
            values = [{"name": each, "number": at} for at, each in enumerate(parts.split())]
            file.enum_type.add(name=name, value=values)
            continue
        message = file.message_type.add(name=name)
        for number, (field, kind) in enumerate((each.split(":") for each in parts.split()), 1):
            label = {"]": "LABEL_REPEATED", "!": "LABEL_REQUIRED"}.get(kind[-1], "LABEL_OPTIONAL")
            kind = kind.strip("[]!")
            typed = {"type": f"TYPE_{kind.upper()}"} if kind.islower() else {"type_name": kind}
            message.field.add(name=field, number=number, label=label, **typed)
    return descriptor_pool.Default().AddSerializedFile(file.SerializeToString())


def _word(rng: random.Random, longest: int = 24) -> str:
    return "".join(rng.choices(_LETTERS, k=rng.randint(1, longest)))


def _place(rng: random.Random) -> dict[str, Any]:
    return {"lat": rng.uniform(-90, 90), "lon": rng.uniform(-180, 180), "city": _word(rng)}


def _trip(rng: random.Random) -> dict[str, Any]:
    stops = [
        {
            "id": _word(rng, 12),
            "sequence": rng.randrange(200),
            "delay": rng.randrange(-60, 600),
            "at": {"seconds": 1_760_000_000 + rng.randrange(10**6)},
            "place": _place(rng),
        }
        for _ in range(rng.randrange(8))
    ]
    ends = {"start": _place(rng), "end": _place(rng), "live": rng.random() < 0.5}
    return {"id": rng.getrandbits(40), "route": _word(rng), "stops": stops, **ends}


def _lists(rng: random.Random) -> dict[str, Any]:
    levels = range(rng.randrange(40))
    return {
        "id": rng.getrandbits(40),
        "prices": [rng.uniform(90, 110) for _ in levels],
        "sizes": [rng.randrange(10 ** rng.randrange(1, 6)) for _ in levels],
        "scores": [rng.random() for _ in range(rng.randrange(32))],
        "tags": [_word(rng) for _ in range(rng.randrange(5))],
    }


def _wide(rng: random.Random) -> dict[str, Any]:
    values = {
        "double": rng.random,
        "float": rng.random,
        "bool": lambda: True,
        "string": lambda: _word(rng),
    }
    return {
        f"f{number}": values[kind]() if kind in values else rng.getrandbits(rng.randrange(1, 30))
        for number, kind in enumerate(_WIDE)
        if rng.random() < 0.8
    }


def _vehicle(rng: random.Random) -> dict[str, Any]:
    def some(share: float, **values: Any) -> dict[str, Any]:
        return {name: value for name, value in values.items() if rng.random() < share}

    word, below = partial(_word, rng), rng.randrange
    run = some(0.9, id=word(), route=word(6))
    run |= some(0.4, time=word(8), day=word(8), plan=below(3), direction=below(2))
    fix = {"lat": rng.uniform(-90, 90), "lon": rng.uniform(-180, 180)}
    fix |= some(0.4, bearing=below(360), odometer=rng.uniform(0, 1e6), speed=rng.uniform(0, 30))
    bus = some(0.9, id=word(8)) | some(0.3, label=word(), plate=word(8), access=below(5))
    cars = [
        some(0.6, id=word(8), label=word(8), load=below(5), percent=below(-1, 99), sequence=at)
        for at in range(below(6))
    ]
    return (
        some(0.9, run=run, fix=fix, at=1_760_000_000 + below(10**6), bus=bus)
        | some(0.5, sequence=below(200), motion=below(3), stop=word(10))
        | some(0.1, traffic=below(5), load=below(5), percent=below(101), cars=cars)
    )


@dataclass
class _Input:
    name: str
    cls: Any
    peer: Any
    messages: list[Any]

    def payloads(self, write: Callable[[Any], bytes], rows: int = _ROWS) -> Any:
        import pyarrow as pa

        return pa.array([write(message) for message in self.messages[:rows]])

    def decoding(self, write: Callable[[Any], bytes], rows: int = _ROWS) -> Case:
        payloads = self.payloads(write, rows)
        peer = partial(self.peer.array_to_record_batch, payloads)
        return Case(self.name, partial(_decode, payloads, self.cls), peer)

    def encoding(self, rows: int = _ROWS) -> Case:
        batch = self.peer.array_to_record_batch(self.payloads(_as_usual, rows))
        peer = partial(self.peer.record_batch_to_array, batch)
        return Case(self.name, partial(_encode, batch, self.cls), peer)


@cache
def _inputs() -> list[_Input]:
    import ptars

    new, old = _file("proto3", _PROTO3), _file("proto2", _PROTO2)
    pool, rng, inputs = ptars.HandlerPool([new, old]), random.Random(0), []
    for label, file, name, make in (
        ("nested", new, "Trip", _trip),
        ("list-heavy", new, "Lists", _lists),
        ("wide", new, "Wide", _wide),
        ("sparse proto2", old, "Vehicle", _vehicle),
    ):
        cls = message_factory.GetMessageClass(file.message_types_by_name[name])
        messages = [cls(**make(rng)) for _ in range(_ROWS)]
        inputs.append(_Input(label, cls, pool.get_for_message(cls.DESCRIPTOR), messages))
    return inputs


def _as_usual(message: Any) -> bytes:
    return message.SerializeToString()


def _reordered(reorder: Callable[[list[bytes]], None], message: Any) -> bytes:
    """With the fields in another order at every depth. The items of a list keep theirs."""
    parts = []
    for field, value in message.ListFields():
        if field.message_type is None:
            parts.append(type(message)(**{field.name: value}).SerializePartialToString())
        else:
            tag = _VarintBytes(field.number << 3 | 2)
            items = (
                _reordered(reorder, each) for each in (value if field.is_repeated else [value])
            )
            parts.append(b"".join(tag + _VarintBytes(len(item)) + item for item in items))
    reorder(parts)
    return b"".join(parts)


def _decode(payloads: Any, cls: Any, threads: int = 1) -> Any:
    import pyarrow as pa

    return pa.table(columns.decode(payloads, cls, threads=threads))


def _encode(table: Any, cls: Any) -> Any:
    import pyarrow as pa

    return pa.chunked_array(columns.encode(table, cls, threads=1))


@row("Messages to Arrow", peer="ptars", needs="ptars")
def decode() -> Iterator[Case]:
    return (each.decoding(_as_usual) for each in _inputs())


@row("Messages to Arrow, on two threads", peer="one thread", needs="ptars")
def decode_on_two() -> Iterator[Case]:
    for each in _inputs():
        on = partial(_decode, each.payloads(_as_usual), each.cls)
        yield Case(each.name, partial(on, 2), partial(on, 1))


@row("Messages to Arrow, fields in reverse order", peer="ptars", needs="ptars")
def decode_reversed() -> Iterator[Case]:
    return (each.decoding(partial(_reordered, list.reverse), 10_000) for each in _inputs())


@row("Messages to Arrow, each row in another order", peer="ptars", needs="ptars")
def decode_shuffled() -> Iterator[Case]:
    shuffled = partial(_reordered, random.Random(0).shuffle)
    return (each.decoding(shuffled, 10_000) for each in _inputs())


@row("Messages to Arrow, an unknown field in every row", peer="ptars", needs="ptars")
def decode_newer() -> Iterator[Case]:
    """tfwire keeps the field, and ptars drops it."""
    rng = random.Random(0)

    def newer(message: Any) -> bytes:
        return _as_usual(message) + _VarintBytes(999 << 3) + _VarintBytes(rng.getrandbits(20))

    return (each.decoding(newer, 10_000) for each in _inputs())


@row("Messages to Arrow, ten rows", peer="ptars", needs="ptars")
def decode_few() -> Iterator[Case]:
    return (each.decoding(_as_usual, 10) for each in _inputs())


@row("Arrow to messages", peer="ptars", needs="ptars")
def encode() -> Iterator[Case]:
    return (each.encoding() for each in _inputs())


@row("Arrow to messages, ten rows", peer="ptars", needs="ptars")
def encode_few() -> Iterator[Case]:
    return (each.encoding(10) for each in _inputs())
