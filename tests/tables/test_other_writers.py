"""Tables as other programs save them read the same, or get a message that names the cause."""

import gzip
import io
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import tfwire
from tests.support.compile import compile_proto
from tests.tables.files import SUFFIXES, native, read_back

pl = pytest.importorskip("polars")  # it has no build for free-threaded Python

TEXT = """syntax = "proto3"; import "google/protobuf/timestamp.proto";
enum Side { BUY = 0; SELL = 1; }
message Trade {
  string name = 1; optional int64 lot_size = 2; double price = 3; bool open = 4; Side side = 5;
  google.protobuf.Timestamp at = 6; repeated string tags = 7;
}"""
OURS, THEIRS = compile_proto(TEXT).Trade, compile_proto(TEXT, "google").Trade
TRADES = [
    THEIRS(name='é,"a"\nb', lot_size=7, price=0.5, open=True, side="SELL", at={"seconds": 86401}),
    THEIRS(name="c", price=-2, at={"nanos": 1000000}),
]
CLEAN = "name,lot_size,price\né,7,0.5\n,,2\n"


def frame():
    return pd.DataFrame(
        {
            "name": [each.name for each in TRADES],
            "lot_size": [7, None],
            "price": [0.5, -2],
            "open": [True, False],
            "side": ["SELL", "BUY"],
            "at": pd.to_datetime([86401000, 1], unit="ms", utc=True),
        },
        index=[5, 3],
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("writer", ["pandas", "polars", "duckdb"])
def test_a_data_frame(writer, suffix):
    table, path = frame(), f"t.{suffix}"
    if writer == "duckdb":
        duckdb.from_df(table).query("t", f"copy t to '{path}'")
    elif writer == "polars":
        getattr(pl.from_pandas(table), f"write_{suffix.replace('jsonl', 'ndjson')}")(path)
    elif suffix == "jsonl":
        table.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        getattr(table, f"to_{suffix}")(path)
    assert read_back(path, OURS, THEIRS) == TRADES
    assert read_back(io.BytesIO(Path(path).read_bytes()), OURS, THEIRS) == TRADES
    assert read_back(Path(path).rename("wrong.pb"), OURS, THEIRS) == TRADES


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.parquet", "t.jsonl"])
@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode()),
        *(CLEAN.replace(*pair).encode() for pair in [("\n", "\r\n"), ("\n", "\r"), ("\n", "\n\n")]),
        *(CLEAN.replace(",", mark).encode() for mark in ";\t|"),
        CLEAN.replace("\n", ",\n").encode(),
        CLEAN.replace("lot_size", " lotSize").rstrip().encode(),
        (CLEAN + ",,\n  \n").replace("name", "NAME").encode(),
    ],
    ids=range(11),
)
def test_a_spreadsheet(data, name):
    Path(name).write_bytes(data)
    assert read_back(name, OURS, THEIRS) == [
        THEIRS(name="é", lot_size=7, price=0.5),
        THEIRS(price=2),
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("cp1252"), "line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated"),
        (b"Sales 2024\nname\na\n", "line 1 must be the header"),
        (b"name,nmae\na,b\n", "'nmae' is no field .*allow_unknown_field=True"),
        (b"name,name\na,b\n", "two columns hold name"),
        (b"name,price\na,1,2\n", "line 2: it has 3 cells"),
        (b'name,price\n"a\nb",1\n"c,2\n', "line 4: a quote is never closed"),
        (b'name,price\n"a"b",1\n', "line 2: text follows the closing quote"),
        (b"name;price\na;1,5\n", "line 2: price: '1,5' is not a number"),
        (b"lot_size\n1.23457E+11\n", "saved as a float"),
        (b"lot_size\n9007199254740992.0\n", "saved as a float"),
        (b"lot_size\n1.000\n", "not an integer"),
        (b"at,name\n01/02/2024,a\n", "at: '01/02/2024' is not a time"),
        (b"tags\n['a' 'b']\n", "tags: .* is not JSON"),
        (b"side\nHOLD\n", "line 2: .*HOLD"),
        (b'{"name": "a"}\n{"name": "b', "line 2: it is not one whole JSON value"),
        (b'{"name": "a"}\n{"name": "b", "name": "c"}', "line 2: .*repeats a key"),
        (b'{"name": "a"}\n{"at": 1700000000000}', "line 2: .*at"),
        (b"PAR1\x15\0\0", "Parquet file is truncated"),
    ],
)
def test_the_cause_is_named(data, cause):
    if data.startswith(b"PAR1") and tfwire.backend != "rust":
        pytest.skip("needs Arrow")
    Path("t.csv").write_bytes(data)
    with pytest.raises(tfwire.Error, match=f"^t.csv: .*{cause}"):
        tfwire.convert("t.csv", "out", OURS, to="delimited")
    assert [each.name for each in Path().iterdir()] == ["t.csv"]


def test_skipping_columns_and_bad_rows():
    Path("t.csv").write_text("name,note,price\na,b,x\nc,d,1\n")
    with pytest.warns(tfwire.records.DamageWarning, match="t.csv: line 2: price"):
        found = read_back("t.csv", OURS, THEIRS, allow_unknown_field=True, skip_bad=True)
    assert found == [THEIRS(name="c", price=1)]


@native
def test_integers_that_pandas_has_rounded():
    pd.DataFrame({"lot_size": [2**60 + 1, None]}).to_parquet("t.parquet")
    pd.DataFrame({"lot_size": [2**60 + 1, None]}).to_json("t.jsonl", orient="records", lines=True)
    for path in "t.parquet", "t.jsonl":
        with pytest.raises(tfwire.Error, match=r"lot_size.* as (a )?float"):
            read_back(path, OURS, THEIRS)
