"""Random and real records give upb's values, and are written back as upb would write them."""

import contextlib
import io
import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfwire
from tests.support import corpus
from tests.support.records import SequenceExample, example, framed, row_of, sequence
from tfwire import examples, records

VALUES = {
    int: st.integers(-(2**63), 2**63 - 1),
    float: st.floats(width=32, allow_nan=False),
    bytes: st.binary(max_size=3) | st.just(b"x" * 200),
}
# Lengths on each side of those at which a name is hashed or written differently.
NAMES = st.sampled_from([0, 1, 8, 15, 16, 17, 32, 33, 38, 39, 128]).flatmap(
    lambda size: st.sampled_from(["n" * size, "n" * (size - 1) + "m"])
)


@st.composite
def messages(draw):
    def lists(kind):
        return st.lists(VALUES[kind], max_size=3).map(lambda values: values or kind)

    kinds = draw(st.dictionaries(NAMES, st.sampled_from(list(VALUES)), max_size=4))
    features = {name: lists(kind) for name, kind in kinds.items()}
    steps = {"steps": st.lists(lists(draw(st.sampled_from(list(VALUES)))), max_size=3)}
    one = st.tuples(*(st.fixed_dictionaries({}, optional=each) for each in (features, steps)))
    return [sequence(context, **rest) for context, rest in draw(st.lists(one, max_size=5))]


def rows_of(stream):
    return [
        {name: v if isinstance(v, list) else [v] for name, v in row.items() if v is not None}
        for row in pa.table(stream).to_pylist()
    ]


@given(messages(), st.sampled_from([1, 20]))
def test_random_records(originals, copies):
    expected = [row_of(message.SerializeToString()) for message in originals] * copies
    stream = examples.read(io.BytesIO(framed(*originals) * copies), threads=1)
    assert rows_of(stream) == expected
    examples.write(file := io.BytesIO(), stream, threads=1)
    payloads = list(records.read(io.BytesIO(file.getvalue())))
    assert list(map(row_of, payloads)) == expected
    assert [SequenceExample.FromString(p).ByteSize() for p in payloads] == list(map(len, payloads))


def test_a_changed_payload_is_refused_or_gives_upbs_values():
    rng = random.Random(0)
    original = example(a=[1], b=[1.5], c=[b"xy", b""], d=[300, -1]).SerializeToString(
        deterministic=True
    )
    accepted = 0
    for _ in range(500):
        payload = bytearray(original)
        payload[rng.randrange(len(payload))] = rng.choice([0, 1, 2, 8, 10, 13, 18, 26, 128])
        with contextlib.suppress(tfwire.Error):
            rows = rows_of(examples.read(io.BytesIO(framed(bytes(payload))), threads=1))
            np.testing.assert_equal(rows, [row_of(bytes(payload))])
            accepted += 1
    assert accepted > 50


def test_numbers_that_are_not_packed():
    payload = bytes.fromhex(
        "0a21 0a0c 0a0161 1207 1a05 0801 08ac02 0a11 0a0162 120c 120a 0d0000803f 0d00000040"
    )
    expected = [{"a": [1, 300], "b": [1.0, 2.0]}]
    assert rows_of(examples.read(io.BytesIO(framed(payload)))) == [row_of(payload)] == expected


@corpus.each(kind="records")
def test_real_files(entry):
    path = corpus.path(entry["path"])
    payloads = list(records.read(path))
    assert (len(payloads), sum(map(len, payloads))) == (entry["records"], entry["payload_bytes"])
    if tfwire.backend == "python" and len(payloads) > 1000:
        pytest.skip("slow on the fallback, which the comparison with TensorFlow covers")
    schema = examples.infer_schema(path)
    assert (schema.type, len(schema.features)) == (entry["message"], entry["feature_keys"])
    assert rows_of(examples.read(path, schema)) == list(map(row_of, payloads))
