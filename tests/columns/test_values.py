"""Types, options, errors, and real consumers."""

import datetime
import decimal

import duckdb
import ptars
import pyarrow as pa
import pytest
from google.type import date_pb2, timeofday_pb2

import tfwire
from tests.columns.shop import ORDERS, OURS, PAYLOADS, THEIRS
from tests.support.process import run_python
from tfwire import columns
from tfwire.records import DamageWarning

Order = OURS.Order
TEMPLATE = 'syntax = "proto3"; enum E { %s = 0; } message M { repeated E e = 1; }'


def test_the_types_and_values_are_those_of_ptars():
    handler = ptars.HandlerPool([THEIRS.DESCRIPTOR]).get_for_message(THEIRS.Order.DESCRIPTOR)
    expected = pa.table(handler.list_to_record_batch(PAYLOADS))
    table = pa.table(columns.decode(PAYLOADS, THEIRS.Order.DESCRIPTOR))
    expected = expected.append_column("_unknown", pa.nulls(len(table), pa.binary()))
    assert table.columns == expected.columns and table.column_names == expected.column_names
    assert pa.schema(columns.schema(Order)) == table.schema


def test_dates_and_times_of_day():
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="when.proto", syntax="proto3")
    file.dependency.extend([date_pb2.DESCRIPTOR.name, timeofday_pb2.DESCRIPTOR.name])
    fields = file.message_type.add(name="When").field
    fields.add(name="day", number=1, type_name=".google.type.Date")
    fields.add(name="time", number=2, type_name=".google.type.TimeOfDay")
    descriptor_pool.Default().Add(file)
    cls = message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName("When"))
    data = cls(
        day={"year": 1969, "month": 2, "day": 3}, time={"hours": 23, "nanos": 5000}
    ).SerializeToString()
    table = pa.table(columns.decode([data], cls, time_unit="us"))
    assert table.to_pylist() == [
        {"day": datetime.date(1969, 2, 3), "time": datetime.time(23, 0, 0, 5), "_unknown": None}
    ]
    assert list(columns.encode(table, cls)) == [data]
    birthday = cls(day={"month": 2, "day": 3}).SerializeToString()
    with pytest.raises(tfwire.DecodeError, match="not a whole date"):
        columns.decode([birthday], cls)
    assert pa.table(columns.decode([birthday], cls, fields=["day.month"])).to_pylist() == [
        {"day": {"month": 2}}
    ]


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view()])
def test_any_binary_array_with_nulls_and_an_offset(kind):
    pl = pytest.importorskip("polars")
    array = pa.array([b"junk", PAYLOADS[0], None, PAYLOADS[2]], kind).slice(1)
    for given in (array, pa.chunked_array([array]), pl.Series(array), pa.table({"value": array})):
        assert list(columns.encode(columns.decode(given, Order), Order)) == array.to_pylist()


def test_polars_and_duckdb_take_the_columns_and_give_them_back():
    pl = pytest.importorskip("polars")
    decoded = columns.decode(PAYLOADS, Order, enums="name")
    frame = pl.DataFrame(decoded).with_columns(pl.col("state").cast(pl.Categorical))
    assert pl.Series(columns.encode(frame, Order)).to_list() == PAYLOADS
    assert list(columns.encode(duckdb.sql("select * from decoded"), Order)) == PAYLOADS
    assert duckdb.sql("select sum(len(lines)) from decoded").fetchall() == [(2,)]


def test_fields():
    fields = ["lines.price", "extras.name", "id", "placed.nanos"]
    assert pa.table(columns.decode(PAYLOADS[:1], Order, fields=fields)).to_pylist() == [
        {
            "lines": [{"price": 2.5}, {"price": None}],
            "extras": [("gift", {"name": "bow"})],
            "id": 1,
            "placed": {"nanos": 7000},
        }
    ]
    for wrong in ("lines.cost", "id.x", ""):
        with pytest.raises(ValueError, match=r"has no"):
            columns.schema(Order, fields=[wrong])


def test_a_recursive_type_is_binary_where_it_recurs():
    tree = THEIRS.Tree(n=1, children=[{"n": 2, "children": [{"n": 3}]}])
    table = pa.table(columns.decode([tree.SerializeToString()], OURS.Tree))
    assert table.to_pylist() == [
        {"n": 1, "children": [tree.children[0].SerializeToString()], "_unknown": None}
    ]
    deeper = columns.decode([tree.SerializeToString()], OURS.Tree, fields=["children.children.n"])
    assert pa.table(deeper).to_pylist() == [{"children": [{"children": [{"n": 3}]}]}]


def test_a_bad_message():
    payloads = [PAYLOADS[0], PAYLOADS[0].replace(b"tea", b"te\xff"), PAYLOADS[2], b"\x08"]
    with pytest.raises(tfwire.DecodeError, match="row 1 ") as caught:
        columns.decode(payloads, Order)
    with pytest.raises(tfwire.DecodeError) as alone:
        Order.FromString(payloads[1])
    error = caught.value
    assert (error.row, error.offset, error.path) == (1, alone.value.offset, "lines[0].name")
    with pytest.warns(DamageWarning) as warned:
        table = columns.decode(payloads, Order, on_error="null")
    assert list(columns.encode(table, Order)) == [PAYLOADS[0], None, PAYLOADS[2], None]
    assert ["row 1 " in str(each.message) for each in warned] == [True, False]


def test_a_time_beyond_nanoseconds_is_never_clipped():
    far = THEIRS.Order(id=9, lines=[{"name": "x"}], seen=[{}, {"seconds": 253_402_300_799}])
    payloads = [far.SerializeToString(), PAYLOADS[0]]
    with pytest.raises(tfwire.DecodeError, match='time_unit="us"') as caught:
        columns.decode(payloads, Order)
    assert caught.value.path == "seen[1]"
    with pytest.warns(DamageWarning):
        table = columns.decode(payloads, Order, on_error="null")
    assert list(columns.encode(table, Order)) == [None, PAYLOADS[0]]
    assert list(columns.encode(columns.decode(payloads, Order, time_unit="us"), Order)) == payloads


def test_confluents_header():
    framed = [b"\0\0\0\0\x07\0" + PAYLOADS[0], b"\1" + bytes(16) + b"\0" + PAYLOADS[2]]
    table = columns.decode(framed, Order, confluent=[0])
    assert list(columns.encode(table, Order)) == [PAYLOADS[0], PAYLOADS[2]]
    with pytest.raises(tfwire.DecodeError, match="pass confluent=True"):
        columns.decode(framed, Order)
    with pytest.raises(tfwire.DecodeError, match="Confluent's header"):
        columns.decode(PAYLOADS[:1], Order, confluent=True)


@pytest.mark.parametrize(
    ("given", "fields"),
    [
        ({"id": [7.0]}, {"id": 7}),
        ({"id": pa.array([decimal.Decimal("7.00")])}, {"id": 7}),
        ({"id": pa.array([7], pa.int8()).dictionary_encode()}, {"id": 7}),
        ({"state": ["PAID"], "card": [None]}, {"state": 1}),
        ({"state": ["9"], "token": ["a"]}, {"state": 9, "token": b"a"}),
        ({"lines": [[{"price": 3, "codes": [1]}]]}, {"lines": [{"price": 3, "codes": [1]}]}),
        ({"lines": [[{"price": decimal.Decimal("0.25")}]]}, {"lines": [{"price": 0.25}]}),
        ({"placed": [datetime.date(1970, 1, 2)]}, {"placed": {"seconds": 86_400}}),
        ({"note": [{"value": "a"}]}, {"note": {"value": "a"}}),
    ],
)
def test_a_cast_that_loses_nothing(given, fields):
    assert list(columns.encode(pa.table(given), Order)) == [
        THEIRS.Order(**fields).SerializeToString()
    ]


@pytest.mark.parametrize(
    ("given", "path", "row"),
    [
        ({"id": [1, -1]}, "id", 1),
        ({"id": [1, 2, 2**32]}, "id", 2),
        ({"id": [None, 1.5]}, "id", 1),
        ({"id": [None, "1"]}, "id", 1),
        ({"cash": [float("nan")]}, "cash", 0),
        ({"cash": [2.0**63]}, "cash", 0),
        ({"state": ["OPEN", "LOST"]}, "state", 1),
        ({"card": [b"\xff"]}, "card", 0),
        ({"card": ["a", "b"], "cash": [None, 1]}, "cash", 1),
        ({"lines": [[], [{"price": 1.0}, {"price": 1e39}]]}, "lines[1].price", 1),
        ({"lines": [[{"price": 2**24 + 1}]]}, "lines[0].price", 0),
        ({"lines": [[{"codes": [1, None]}]]}, "lines[0].codes[1]", 0),
        ({"extras": [[{"key": "a", "value": {"name": ""}}] * 2]}, "extras[1]", 0),
        ({"placed": [5]}, "placed", 0),
        ({"placed": pa.array([2**60], pa.timestamp("s"))}, "placed", 0),
        ({"lines": [[b"\x08"]]}, "lines[0]", 0),
        ({"lines": [[{"cost": 1}]]}, "lines.cost", None),
    ],
)
def test_a_cast_that_would_lose(given, path, row):
    with pytest.raises(tfwire.EncodeError) as caught:
        columns.encode(pa.table(given), Order)
    assert (caught.value.path, caught.value.row) == (path, row)
    assert path in str(caught.value)


def test_wrong_arguments():
    for call in (
        lambda: columns.decode(PAYLOADS[0], Order),
        lambda: columns.decode(["text"], Order),
        lambda: columns.decode(pa.array([1]), Order),
        lambda: columns.decode(PAYLOADS, ORDERS[0]),
        lambda: columns.encode({"id": [1]}, Order),
    ):
        with pytest.raises(TypeError):
            call()


def test_an_invalid_array_cannot_crash():
    result = run_python(
        """
        import pyarrow as pa, struct, tfwire

        buffers = [None, pa.py_buffer(struct.pack("3i", 0, 2**30, 2)), pa.py_buffer(b"ab")]
        try:
            tfwire.columns.decode(pa.Array.from_buffers(pa.binary(), 2, buffers), tfwire.NodeDef)
        except ValueError as error:
            print(error)
        """,
        check=False,
    )
    assert result.stdout == "the Arrow data is not valid\n"


def test_a_column_past_two_gib_is_split():
    """Names make a small input a large column."""
    from tests.support.compile import compile_proto

    name = "N" * 1000
    schema = compile_proto(TEMPLATE % name)
    payload = schema.M(e=[0] * 2**16).SerializeToString()
    batches = [len(batch) for batch in columns.decode([payload] * 34, schema.M, enums="name")]
    assert sum(batches) == 34 and max(batches) * 2**16 * len(name) < 2**31
