"""`examples.write`."""

import datetime
import io

import numpy as np
import pyarrow as pa
import pytest

from tests.support.records import FRAMES, UNEVEN, framed, row_of
from tfwire import EncodeError, examples, records
from tfwire.examples import Ragged

pl = pytest.importorskip("polars")  # it has no build for free-threaded Python


def written(data, **options):
    count = examples.write(file := io.BytesIO(), data, **options)
    rows = list(map(row_of, records.read(io.BytesIO(file.getvalue()))))
    assert count == len(rows)
    return rows


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (np.array([1, -1], np.int8), [[1], [-1]]),
        (np.array([True, False]), [[1], [0]]),
        (np.array([0.5, np.inf], ">f8"), [[0.5], [np.inf]]),
        (np.arange(8).reshape(2, 2, 2).T, [[0, 4, 2, 6], [1, 5, 3, 7]]),
        (np.array(["é", ""]), [["é".encode()], [b""]]),
        (np.array([[b"a", b"b"]]), [[b"a", b"b"]]),
        (np.ma.array([1, 2], mask=[False, True]), [[1], None]),
        (range(2), [[0], [1]]),
        ([2**63 - 1, None], [[2**63 - 1], None]),
        ([1, 2.5], [[1.0], [2.5]]),
        ([[1, 2], [], None], [[1, 2], [], None]),
        ([np.ones(2, np.float32), np.ones(1)], [[1.0, 1.0], [1.0]]),
        ([[["a"], []], []], [[[b"a"], []], []]),
        (Ragged(np.array([1, 2, 3]), np.array([0, 2, 2, 3])), [[1, 2], [], [3]]),
        (pa.array(["x", "a", None, "bc"])[1:], [[b"a"], None, [b"bc"]]),
        (pa.array(["a", "b", "a"]).dictionary_encode(), [[b"a"], [b"b"], [b"a"]]),
        (pa.chunked_array([[[1], None], [[2, 3]]])[1:], [None, [2, 3]]),
        (pa.array([[1, 2], None], pa.list_(pa.uint8(), 2)), [[1, 2], None]),
        (pl.Series(["a long string, not inline", None]), [[b"a long string, not inline"], None]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_each_kind_of_column(column, expected):
    assert repr([row.get("a") for row in written({"a": column})]) == repr(expected)


@pytest.mark.parametrize("convert", [lambda stream: stream, pa.table, pl.DataFrame])
@pytest.mark.parametrize("messages", [UNEVEN, [FRAMES]])
def test_a_table_gives_its_records_back(convert, messages):
    examples.write(file := io.BytesIO(), convert(examples.read(io.BytesIO(framed(*messages)))))
    payloads = records.read(io.BytesIO(file.getvalue()))
    assert list(map(type(messages[0]).FromString, payloads)) == messages


def test_pandas():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [1, 2, 3], "b": ["x", None, "z"]})
    rows = [{"a": [3], "b": [b"z"]}, {"a": [1], "b": [b"x"]}, {"a": [2]}]
    shuffled = frame.iloc[[2, 0, 1]]
    assert written(shuffled) == written(shuffled.set_index("b")) == rows
    assert written(frame.set_index("a")) == written(frame)


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_and_pieces_keep_their_order(threads, monkeypatch):
    monkeypatch.setattr(examples._write, "_PIECE_BYTES", 200)
    data = ({"a": np.arange(n, n + 50), "b": [[b"x"] * n] * 50} for n in (50, 100))
    expected = [{"a": [n], "b": [b"x"] * (n // 50 * 50)} for n in range(50, 150)]
    assert written(data, threads=threads) == expected


def test_no_rows():
    assert written({}) == written({"a": np.empty((0, 3))}) == written([]) == []


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ({"a": [1], "b": [1, 2]}, "'a' has 1, 'b' has 2"),
        ({"a": 1}, "'a' is one int"),
        ({"a": "text"}, "'a' is one str"),
        ({"a": [1, "x"]}, "all numbers or all strings"),
        ({"a": [2**63]}, "does not fit an int64"),
        ({"a": np.array([2**63], np.uint64)}, "does not fit an int64"),
        ({"a": [1e300]}, "does not fit a float32"),
        ({"a": np.array([1j])}, "complex128"),
        ({"a": np.array(["2020-01-01"], "datetime64[D]")}, "datetime64.* such as microseconds"),
        ({"a": [np.timedelta64(1, "ns"), np.timedelta64(1, "Y")]}, "such as microseconds"),
        ({"a": [[datetime.date(2020, 1, 1)]]}, "holds date; .* such as microseconds"),
        ({"a": pa.array([1], pa.timestamp("s", "UTC"))}, "such as microseconds"),
        ({"a": [[[[1]]]]}, "more than two deep"),
        ({"a": pa.array([[1, None]])}, "null inside a list"),
        ({"a": pa.array([{"x": 1}])}, "struct"),
        ({"a": Ragged(np.arange(2), np.array([0, 3]))}, "do not rise from 0 to 2"),
        ([{"a": [1]}, {"a": [1.5]}], "in a later batch float_list"),
        (pa.table([[1], [2]], ["a", "a"]), "two columns are named 'a'"),
    ],
)
def test_what_an_example_cannot_hold_leaves_the_old_file(data, problem, tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(EncodeError, match=problem):
        examples.write(tmp_path / "a", data)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_wide_table():
    rows = [{f"f{n:03}": [n * (-7) ** row] for n in range(300)} for row in range(3)]
    rows[1] |= {"f100": [1, 2], "f200": []}
    assert written({name: [row[name] for row in rows] for name in rows[0]}) == rows


def test_rows_of_several_dimensions_are_ambiguous():
    with pytest.raises(EncodeError, match=r"'image' has rows .* ravel\(\) .* tolist\(\)"):
        examples.write(io.BytesIO(), {"image": [np.zeros((2, 2)), np.zeros((2, 2))]})


@pytest.mark.parametrize("permutation", [(0, 1, 2), (0, 2, 1), (1, 0, 2), (2, 1, 0)])
def test_a_tensor_is_written_in_its_logical_order(permutation):
    # Arrow's specification: logical dimension i is physical dimension permutation[i].
    physical = np.arange(48).reshape(2, 2, 3, 4)
    first, second = ({"x": each.transpose(permutation).ravel().tolist()} for each in physical)
    kind = pa.fixed_shape_tensor(pa.int64(), [2, 3, 4], permutation=permutation)
    rows = [physical[0].ravel().tolist(), None, physical[1].ravel().tolist()]
    column = pa.ExtensionArray.from_storage(kind, pa.array(rows, kind.storage_type))
    assert written(pa.table({"x": column})) == [first, {}, second]
    assert written({"x": column[2:]}) == [second]


def test_a_permutation_that_differs_from_its_inverse_is_refused():
    images = np.arange(48).reshape(2, 2, 3, 4).transpose(0, 3, 1, 2)
    with pytest.raises(EncodeError, match=r"'x' holds tensors with the permutation .* ambiguous"):
        written({"x": pa.FixedShapeTensorArray.from_numpy_ndarray(images)})


def test_long_columns_are_converted_in_pieces(monkeypatch):
    monkeypatch.setattr("tfwire.examples._flatten._PACE", 3)
    monkeypatch.setattr("tfwire.examples._write._RUN_ROWS", 4)
    rows = [{"a": [n, n], "b": [b"%d" % n], "c": [0.5] * n, "d": [n / 2]} for n in range(10)]
    columns = {name: [row[name] for row in rows] for name in "abcd"}
    dtypes = {"a": np.int8, "b": "S1", "d": np.float64}
    assert written(columns) == rows
    assert (
        written(columns | {name: np.array(columns[name], dtypes[name]) for name in dtypes}) == rows
    )


def test_chunked_columns_beside_others():
    columns = {
        "a": pa.chunked_array([["x"], [], [None, "y", "z"]]),
        "b": pa.chunked_array([[[1], [2, 3]], [[], [4]]]),
        "c": np.arange(8).reshape(4, 2),
        "d": [[b"p"], None, [b"q", b"r"], [b""]],
    }
    assert written(columns) == [
        {"a": [b"x"], "b": [1], "c": [0, 1], "d": [b"p"]},
        {"b": [2, 3], "c": [2, 3]},
        {"a": [b"y"], "b": [], "c": [4, 5], "d": [b"q", b"r"]},
        {"a": [b"z"], "b": [4], "c": [6, 7], "d": [b""]},
    ]
    with pytest.raises(EncodeError, match="differ in their number of rows"):
        written(columns | {"c": [1]})


def test_chunks_are_never_joined():
    class Sink:
        most = 0

        def write(self, data):
            self.most = max(self.most, pa.total_allocated_bytes())

    column = pa.chunked_array([pa.array([bytes(1 << 15)])] * 32)
    before = pa.total_allocated_bytes()
    assert examples.write(sink := Sink(), {"image": column}, threads=1) == 32
    assert sink.most - before < 1 << 18
