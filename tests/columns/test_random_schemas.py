"""Seeded random schemas, and every shape of input, against upb.

TFWIRE_SCHEMAS=300 tries that many schemas.
"""

import os
import random

import pyarrow as pa
import pytest
from google.protobuf import message_factory, unknown_fields
from google.protobuf.message import DecodeError

import tfwire
from tests.support import reshape
from tests.support.compile import compile_proto
from tests.support.generate import Encoder, damage, delimited, nest
from tests.support.oddities import with_oddities_everywhere, with_one_oddity
from tests.support.random_schemas import random_schema
from tests.support.rows import check_payloads, decoded_with_nulls, expected_row
from tests.support.wire import is_map
from tfwire import columns

seeds = pytest.mark.parametrize("seed", range(int(os.environ.get("TFWIRE_SCHEMAS", "6"))))


def normal(rng, theirs, count):
    """As upb writes them, with no unknown field. Some are full, and some nearly empty."""

    def known(descriptor, records):
        return [record for record in records if record.field]

    def one():
        parts = [
            Encoder(rng, odd=False).message(theirs.DESCRIPTOR) for _ in range(rng.randrange(4))
        ]
        data = reshape.everywhere(known, theirs.DESCRIPTOR, b"".join(parts))
        return theirs.FromString(data).SerializeToString(deterministic=True)

    return [one() for _ in range(count)]


def shapes(rng, theirs):
    """Lists of payloads, each longer than the 256 rows that the decoder takes at a time."""
    of, plain = theirs.DESCRIPTOR, normal(rng, theirs, 30)
    writers = [reshape.declared_order, reshape.reverse_order, reshape.oneofs_last]
    writers += [reshape.explicit_zeros, reshape.unpacked_lists, reshape.entries_without_defaults]
    written = [[reshape.everywhere(shape, of, data) for data in plain] for shape in writers]
    odd = [with_one_oddity(rng, of, data) for data in plain]
    odd += [with_oddities_everywhere(rng, of, data) for data in plain]
    odd += [Encoder(rng, odd=True).message(of) for _ in range(60)]
    damaged = [damage(rng, data) for data in plain * 3]
    for pool in (
        plain,
        *written,
        [data for each in written for data in each],
        odd,
        plain * 60 + odd,  # a few rare rows among ordinary ones
        [*plain * 3, *damaged, None, None],
    ):
        yield rng.choices(pool, k=rng.randint(257, 300))


def check_round_trip(ours, theirs, payloads, **options):
    table = decoded_with_nulls(payloads, ours, **options)
    expected = {
        data: expected_row(theirs, data)
        and theirs.FromString(data).SerializeToString(deterministic=True)
        for data in set(payloads)
    }
    # A null row and an empty message have the same columns in a table, so compare neither.
    for data, actual in zip(payloads, columns.encode(table, ours), strict=True):
        assert (actual or b"").hex() == (expected[data] or b"").hex(), data.hex()


@seeds
def test_every_shape_decodes_as_upb_reads_it(seed):
    (ours, theirs), rng = random_schema(seed), random.Random(seed)
    for payloads in shapes(rng, theirs):
        assert check_payloads(ours, payloads, names=seed % 2 == 1) > 50


@seeds
def test_every_shape_comes_back_as_upb_writes_it(seed):
    (ours, theirs), rng = random_schema(seed), random.Random(-seed)
    for payloads in shapes(rng, theirs):
        check_round_trip(ours, theirs, payloads)


def random_path(rng, descriptor):
    field = rng.choice(list(descriptor.fields))
    inside = (field.message_type.fields[1] if is_map(field) else field).message_type
    return field.name + (f".{random_path(rng, inside)}" if inside and rng.randrange(3) else "")


@seeds
def test_chosen_fields_have_the_same_values_and_verdicts(seed):
    (ours, theirs), rng = random_schema(seed), random.Random(seed)
    for payloads in shapes(rng, theirs):
        fields = [random_path(rng, theirs.DESCRIPTOR) for _ in range(rng.randint(1, 4))]
        assert check_payloads(ours, payloads, fields=fields) > 50


@seeds
def test_a_low_max_depth_refuses_what_upb_does(seed):
    """upb's limit is always 100, so it is given each payload that much deeper."""
    (ours, theirs), rng = random_schema(seed), random.Random(seed)
    outer = message_factory.GetMessageClass(theirs.DESCRIPTOR.file.message_types_by_name["Nest"])
    payloads = normal(rng, theirs, 40) + [
        Encoder(rng, odd=True).message(theirs.DESCRIPTOR) for _ in range(60)
    ]

    def passes(data, depth):
        try:
            return bool(outer.FromString(nest(99 - depth, 1, delimited(2, data))))
        except DecodeError:
            return False

    for depth in range(4):
        allowed = [data if passes(data, depth) else None for data in payloads]
        actual = decoded_with_nulls(payloads, ours, max_depth=depth)
        expected = decoded_with_nulls(allowed, ours)
        assert repr(actual.to_pylist()) == repr(expected.to_pylist())


def lacks_a_column(message, outer=()):
    """Where a type recurs, its column is binary and holds the unknown fields too."""
    outer, children = (*outer, message.DESCRIPTOR), []
    for field, value in message.ListFields():
        children += value.values() if is_map(field) else value if field.is_repeated else [value]
    return len(unknown_fields.UnknownFieldSet(message)) > 0 or any(
        lacks_a_column(child, outer)
        for child in children
        if hasattr(child, "DESCRIPTOR") and child.DESCRIPTOR not in outer
    )


@seeds
def test_a_newer_writers_fields_come_back(seed):
    (ours, theirs), rng = random_schema(seed, older=True), random.Random(seed)
    newer = random_schema(seed)[1]
    plain = normal(rng, newer, 100)
    odd = [with_oddities_everywhere(rng, newer.DESCRIPTOR, data) for data in plain[:40]]
    for payloads in (plain * 3, plain + odd):
        assert check_payloads(ours, payloads) == len(payloads)
        check_round_trip(ours, theirs, payloads, enums=rng.choice(["number", "name"]))
    # Each is sampled alone, and none is taken for another type.
    table = pa.concat_tables(pa.table(columns.decode([data], ours)) for data in plain[:30])
    for data, unknown in zip(plain[:30], table["_unknown"].to_pylist(), strict=True):
        assert (unknown is not None) == lacks_a_column(theirs.FromString(data)), data.hex()


CART = """syntax = "proto3";
message Item { int32 id = 1; string name = 2; int64 price = 3; %s }
message Cart { string user = 1; repeated Item items = 2; }
"""


def change_items(rng, items):
    """Changes the list in place, and says whether each item is still the one that was there."""
    at, kind = rng.randrange(len(items)), rng.randrange(6)
    if kind == 0:
        del items[at]
    elif kind == 1:
        items.insert(at, {"id": 0, "name": "added", "price": 0})
    elif kind == 2:
        items.insert((at + rng.randrange(1, len(items))) % len(items), items.pop(at))
    elif kind == 3:  # a move, hidden by an edit of every item
        items[:] = [item | {"price": item["price"] + 1000} for item in items[1:] + items[:1]]
    elif kind == 4:
        items[at] |= {"name": "edited", "price": -1}
    else:
        items[:] = [item | {"price": item["price"] * 2} for item in items]
    return kind > 3


def test_unknown_fields_follow_edits_and_refuse_moves():
    ours, rng = compile_proto(CART % "").Cart, random.Random(0)
    newer = compile_proto(CART % "string note = 4;", "google").Cart
    for _ in range(200):
        cart = newer(user="u")
        for number in rng.sample(range(1, 99), rng.randint(2, 5)):
            cart.items.add(id=number, name=rng.choice("ab"), price=rng.randrange(3))
        for item in rng.sample(list(cart.items), rng.randint(1, 2)):
            item.note = f"of {item.id}"
        table = pa.table(columns.decode([b"", cart.SerializeToString()], ours))
        rows = table.to_pylist()
        is_in_place = change_items(rng, rows[1]["items"])
        edited = pa.Table.from_pylist(rows, table.schema)
        if is_in_place:
            for item, values in zip(cart.items, rows[1]["items"], strict=True):
                item.name, item.price = values["name"], values["price"]
            assert list(columns.encode(edited, ours)) == [b"", cart.SerializeToString()]
        else:
            with pytest.raises(tfwire.EncodeError, match=r"row 1.*_unknown"):
                columns.encode(edited, ours)
