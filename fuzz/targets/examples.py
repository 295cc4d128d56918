"""Records are refused with a `tfwire.Error`, or give columns that survive being written and read.

The back end must also agree with the fallback on each record, as an Example and as an Event.
"""

import io
import warnings
from contextlib import suppress
from unittest import mock

import pyarrow

import tfwire
from tests.support.generate import Encoder, delimited
from tests.support.google import google_class
from tfwire import events, examples, records
from tfwire._runtime.backend import records as framing
from tfwire._tf import backend as _backend
from tfwire._tf.pure import events as pure_events
from tfwire._tf.pure import examples as pure_examples

SEPARATOR = b"\xfe|"
_KINDS = {"bytes_list": [b"", b"word"], "float_list": [0.5, -1e9], "int64_list": [1, -1, 300]}


def seed(rng):
    def feature(kind):
        return {kind: {"value": rng.choices(_KINDS[kind], k=rng.choice([0, 1, 1, 3, 40]))}}

    def example():
        kinds = rng.sample(list(_KINDS), rng.randint(0, 3))
        fields = {"context": {"feature": {kind[0]: feature(kind) for kind in kinds}}}
        if rng.randrange(3) == 0:
            steps = {kind[0]: {"feature": [feature(kind), feature(kind)]} for kind in kinds}
            fields["feature_lists"] = {"feature_list": steps}
        return google_class(tfwire.SequenceExample)(**fields).SerializeToString(deterministic=True)

    def event():
        tensor = {"dtype": rng.choice([1, 2, 9]), "float_val": [1], "tensor_content": b"1234"}
        tensor.pop(rng.choice(["float_val", "tensor_content"]))
        metadata = {"plugin_data": {"plugin_name": "scalars"}}
        value = rng.choice([{"simple_value": 2}, {"tensor": tensor, "metadata": metadata}])
        fields = {"wall_time": 1, "step": 2, "summary": {"value": [{"tag": "loss", **value}]}}
        return google_class(tfwire.Event)(**fields).SerializeToString()

    def odd():
        features = google_class(tfwire.Example).DESCRIPTOR.fields[0].message_type
        return delimited(1, Encoder(rng, odd=True).message(features))

    make = rng.choice([example, example, event, odd])
    return SEPARATOR.join(make() for _ in range(rng.randint(1, 3)))


def check(data):
    file = io.BytesIO()
    with records.Writer(file) as writer:
        for payload in data.split(SEPARATOR):
            writer.write(payload)
    framed = file.getvalue()
    _compare_back_ends(framed)
    try:
        stream = examples.read(io.BytesIO(framed), threads=1)
    except tfwire.Error:
        return
    table = pyarrow.table(stream)
    table.validate(full=True)
    if table.num_columns:
        again = io.BytesIO()
        examples.write(again, table)
        again.seek(0)
        assert _values(pyarrow.table(examples.read(again, threads=1))) == _values(table)


def _values(table):
    """As text, since NaN differs from itself. A feature with no values can come back absent."""
    return sorted(str(column.to_pylist()) for column in table if column.null_count < len(column))


def _scalars(framed):
    with suppress(tfwire.Error), warnings.catch_warnings(action="ignore"):
        return str(pyarrow.table(events.scalars(io.BytesIO(framed))).to_pydict())


def _compare_back_ends(framed):
    part = framed, framing.split(framed, 0, True, len(framed))[0]
    points = _scalars(framed)
    with mock.patch.object(events._scalars, "events", pure_events):
        assert _scalars(framed) == points
    bad, has_lists, seen = _backend.examples.scan([part])
    expected = pure_examples.scan([part])
    assert (bad, has_lists, sorted(seen)) == (*expected[:2], sorted(expected[2]))
    keys = sorted({(b"b", False), (b"i", False), *(key for key, *_ in seen)})
    for kind in (1, 2, 3):
        wanted = [(key, kind) for key in keys]
        assert _backend.examples.decode([part], wanted) == pure_examples.decode([part], wanted)
