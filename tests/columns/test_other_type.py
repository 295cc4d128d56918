"""Payloads that are plainly of another type do not become zeros."""

import pyarrow as pa
import pytest

import tfwire
from tests.support.compile import compile_proto
from tfwire import columns

SCHEMA = """syntax = "proto3";
message Trade { int64 id = 1; double price = 2; string venue = 3; }
message User { string name = 1; string mail = 2; string city = 3; }
message Newer { int64 id = 1; string note = 4; fixed32 a = 5; bytes b = 6; Newer c = 7; }
"""
Trade, THEIRS = compile_proto(SCHEMA).Trade, compile_proto(SCHEMA, "google")
USER = THEIRS.User(name="ann", mail="a@b", city="Oslo").SerializeToString()
TRADE = THEIRS.Trade(id=1, price=2.5).SerializeToString()


@pytest.mark.parametrize("options", [{}, {"fields": ["id"]}, {"unknown": "drop"}])
@pytest.mark.parametrize("payloads", [[USER], [None, b"", USER], [USER] * 1000])
def test_they_are_refused(payloads, options):
    row = payloads.index(USER)
    with pytest.raises(tfwire.DecodeError, match=rf"row {row} is not of the type Trade: id \("):
        columns.decode(pa.array(payloads), Trade, **options)


def test_a_first_batch_of_nulls_proves_nothing():
    with pytest.raises(tfwire.DecodeError, match="row 2 is not of the type"):
        columns.decode(pa.chunked_array([[None, b""], [USER]]), Trade)


def test_also_behind_a_header_and_in_a_file(tmp_path):
    with pytest.raises(tfwire.DecodeError, match="not of the type Trade"):
        columns.decode([b"\0\0\0\0\7\0" + USER], Trade, confluent=True)
    (path := tmp_path / "users.bin").write_bytes((bytes([len(USER)]) + USER) * 3)
    with pytest.raises(tfwire.DecodeError, match=r"users\.bin.*Trade"):
        pa.table(list(columns.read(path, Trade, format="delimited")))


def test_they_are_null_where_bad_rows_are():
    with pytest.warns(UserWarning, match="type") as warned:
        table = pa.table(columns.decode([USER, TRADE, None, USER, USER], Trade, on_error="null"))
    assert table["id"].to_pylist() == [None, 1, None, None, None]
    assert str(warned[1].message) == "2 more rows of another type became null"


@pytest.mark.parametrize("known", [0, 9])
def test_a_newer_writers_fields_are_never_refused(known):
    payloads = [THEIRS.Newer(id=known, note="\0", a=1, b=b"x", c={"id": 1}).SerializeToString()] * 9
    assert list(columns.encode(columns.decode(payloads, Trade), Trade)) == payloads


def test_damage_keeps_its_own_error():
    with pytest.raises(tfwire.DecodeError, match=r"row 0 \(Trade\).*price"):
        columns.decode([TRADE[:-1]], Trade)
