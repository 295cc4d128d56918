"""A value is encoded alike in every layout of Arrow's, and from filtered or sorted frames."""

import random
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import tfwire
from tests.columns.shop import OURS, PAYLOADS, THEIRS
from tests.support.process import run_python
from tfwire import columns

Order = OURS.Order


def written(rows):
    return [THEIRS.Order(**row).SerializeToString(deterministic=True) for row in rows]


def random_orders(rng, count):
    def text():
        return "".join(rng.choices("abcé€", k=rng.randrange(rng.choice([3, 20, 90]))))

    def maybe(value):
        return rng.choice([value, value, None])

    def line():
        codes = [rng.getrandbits(rng.randrange(63)) - 9 for _ in range(rng.randrange(4))]
        return {"name": maybe(text()), "price": maybe(rng.randrange(8) / 4), "codes": maybe(codes)}

    return [
        {
            "id": maybe(rng.getrandbits(rng.randrange(33))),
            "state": maybe(rng.choice(["OPEN", "PAID"])),
            "lines": maybe([line() for _ in range(rng.randrange(4))]),
            "note": maybe({"value": text()}),
            "token": maybe(rng.randbytes(rng.randrange(200))),
        }
        for _ in range(count)
    ]


def laid_out(rng, values, kind):
    """An array of `values` with an offset, in a random layout at every depth."""
    layout = rng.choice(["plain", "plain", "dictionary", "runs"])
    if layout == "dictionary":
        order = rng.sample(range(len(values)), len(values))
        keys = [0] * len(values)
        for key, at in enumerate(order):
            keys[at] = None if values[at] is None and key % 2 else key
        keys = pa.array([None, *keys], rng.choice([pa.int16(), pa.uint32(), pa.int64()]))
        return pa.DictionaryArray.from_arrays(keys, plain(rng, [values[at] for at in order], kind))[
            1:
        ]
    if layout == "runs":
        padded = [None, None, *values]
        ends = [at + 1 for at, value in enumerate(padded) if padded[at + 1 : at + 2] != [value]]
        runs = plain(rng, [padded[end - 1] for end in ends], kind)
        ends = pa.array(ends, rng.choice([pa.int16(), pa.int32(), pa.int64()]))
        return pa.RunEndEncodedArray.from_arrays(ends, runs)[2:]
    return plain(rng, values, kind)


def plain(rng, values, kind):
    values = [None, None, None, *values]
    mask = pa.array([value is None for value in values])
    if isinstance(kind, dict):
        parts = [
            laid_out(rng, [each and each[name] for each in values], kind[name]) for name in kind
        ]
        return pa.StructArray.from_arrays(parts, list(kind), mask=mask)[3:]
    if not isinstance(kind, list):
        return pa.array(values, rng.choice(kind))[3:]
    cls = rng.choice([pa.ListArray, pa.LargeListArray, pa.ListViewArray, pa.LargeListViewArray])
    is_view, order = "View" in cls.__name__, list(range(len(values)))
    if is_view:
        rng.shuffle(order)
    items, starts = [], [0] * len(values)
    for at in order:
        starts[at] = len(items)
        items += values[at] or []
    places = [starts, [len(each or []) for each in values]] if is_view else [[*starts, len(items)]]
    return cls.from_arrays(*places, laid_out(rng, items, kind[0]), mask=mask)[3:]


@pytest.mark.parametrize("seed", range(20))
def test_any_layout_at_any_depth(seed):
    text = (pa.string(), pa.large_string(), pa.string_view())
    line = {"name": text, "price": (pa.float32(), pa.float64()), "codes": [(pa.int64(),)]}
    decimal = getattr(pa, "decimal64", pa.decimal128)  # the first came with pyarrow 19
    kinds = {
        "id": (pa.uint32(), pa.int64(), pa.float64(), decimal(12, 1)),
        "state": text,
        "lines": [line],
        "note": {"value": text},
        "token": (pa.binary(), pa.large_binary(), pa.binary_view()),
    }
    rng = random.Random(seed)
    rows = random_orders(rng, 300)
    table = {name: laid_out(rng, [row[name] for row in rows], kinds[name]) for name in kinds}
    assert list(columns.encode(pa.table(table), Order)) == written(rows)


@pytest.mark.parametrize(
    ("bits", "digits"), [(32, (5, 1)), (64, (5, 1)), (128, (5, 1)), (256, (76, 60))]
)
def test_every_decimal(bits, digits):
    if not hasattr(pa, f"decimal{bits}"):
        pytest.skip("needs pyarrow 19")
    kind = getattr(pa, f"decimal{bits}")(*digits)
    table = pa.table({"cash": pa.array([Decimal(-7), Decimal(0), Decimal("0.5")], kind)})
    assert list(columns.encode(table[:2], Order)) == written([{"cash": -7}, {"cash": 0}])
    with pytest.raises(tfwire.EncodeError, match="cash, row 2"):
        columns.encode(table, Order)


@pytest.mark.parametrize("lay_out", [pc.dictionary_encode, pc.run_end_encode])
def test_payloads_in_any_layout(lay_out):
    payloads = [PAYLOADS[2], PAYLOADS[0], PAYLOADS[0], None, PAYLOADS[2]]
    table = columns.decode(lay_out(pa.array(payloads))[1:], Order)
    assert list(columns.encode(table, Order)) == payloads[1:]


def test_filtered_and_sorted_frames():
    pl = pytest.importorskip("polars")
    rows = random_orders(random.Random(0), 600)
    for at, row in enumerate(rows):
        row["id"] = at * 7 % 600
    table = pa.Table.from_pylist(rows)
    expected = written(sorted((row for row in rows if row["id"] % 3), key=lambda row: row["id"]))
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    frame = frame[[row["id"] % 3 > 0 for row in rows]].sort_values("id")
    for given in (
        frame,
        frame.set_index("id"),
        frame.set_index("id", append=True),
        pa.Table.from_pandas(frame),
        pl.DataFrame(table).filter(pl.col("id") % 3 > 0).sort("id"),
        duckdb.from_arrow(table).filter("id % 3 > 0").order("id"),
    ):
        assert list(columns.encode(given, Order)) == expected


def test_wrong_offsets_and_keys_cannot_crash():
    result = run_python(
        """
        import pyarrow as pa, struct, tfwire

        offsets, names = pa.py_buffer(struct.pack("3i", 0, 2**30, 2)), pa.array(["a", "b"])
        lists = pa.list_(pa.string())
        for table in (
            {"name": pa.Array.from_buffers(pa.string(), 2, [None, offsets, pa.py_buffer(b"ab")])},
            {"input": pa.Array.from_buffers(lists, 2, [None, offsets], children=[names])},
            {"name": pa.DictionaryArray.from_arrays([0, -1], names, safe=False)},
        ):
            try:
                tfwire.columns.encode(pa.table(table), tfwire.NodeDef)
            except ValueError as error:
                print(error)
        """,
        check=False,
    )
    assert result.stdout == "the Arrow data is not valid\n" * 3


def test_a_small_table_that_stands_for_a_row_past_two_gib():
    many = pa.RunEndEncodedArray.from_arrays([2**40], ["a"])
    long = pa.DictionaryArray.from_arrays([0] * 2049, ["a" * 2**20])
    for items in (many, long):
        table = pa.table({"input": pa.LargeListArray.from_arrays([0, 1, len(items)], items)})
        with pytest.raises(tfwire.EncodeError, match=r"row 1: .* 2 GiB"):
            columns.encode(table, tfwire.NodeDef)
