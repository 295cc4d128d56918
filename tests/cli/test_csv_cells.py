"""Every CSV keeps text as text in a spreadsheet, and loses nothing by it."""

import csv
import itertools
import re

import pyarrow.csv

from tfwire._io.csv_file import Bare, write_csv

TEXTS = ["".join(each) for n in range(5) for each in itertools.product("'=- \t\r\n\",a", repeat=n)]


def test_no_text_is_a_formula_and_the_documented_rule_gives_it_back(tmp_path):
    texts = [*TEXTS, "+1", "@a", "\ufeffé", "=" * 300] * 4  # several blocks
    path = tmp_path / "a.csv"
    assert write_csv(path, ["=name", "n"], zip(texts, itertools.count())) == len(texts)
    with open(path, encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert header == ["'=name", "n"]
    assert not any(text.lstrip().startswith(tuple("=+-@")) for text, _ in rows)
    assert [re.sub(r"\A'(?='*\s*[-=+@])", "", text) for text, _ in rows] == texts
    assert [number for _, number in rows] == list(range(len(texts)))


def test_missing_differs_from_empty(tmp_path):
    path = tmp_path / "a.csv"
    write_csv(path, ["a", "b", "c"], [("", -1.5, Bare("true")), (None, None, None)])
    nulls = pyarrow.csv.ConvertOptions(strings_can_be_null=True, quoted_strings_can_be_null=False)
    table = pyarrow.csv.read_csv(path, convert_options=nulls)
    assert table.to_pydict() == {"a": ["", None], "b": [-1.5, None], "c": [True, None]}


def test_a_row_of_one_missing_value_is_not_a_blank_line(tmp_path):
    write_csv(tmp_path / "a.csv", ["a"], [[None], [1]])
    assert pyarrow.csv.read_csv(tmp_path / "a.csv")["a"].to_pylist() == [None, 1]
