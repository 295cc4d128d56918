"""A file of JSON lines gives the same messages to every reader."""

import io
import json
from functools import partial
from pathlib import Path

import pytest
from google.protobuf import api_pb2, timestamp_pb2

import tfwire
from tests.support.command import error, run
from tfwire import messages
from tfwire._io.streams import CHUNK
from tfwire.protobuf.api_pb2 import Method
from tfwire.protobuf.descriptor_pb2 import DescriptorProto
from tfwire.protobuf.timestamp_pb2 import Timestamp


def converted(data, cls, **options):
    tfwire.convert(io.BytesIO(data), out := io.BytesIO(), cls, to="delimited", **options)
    return list(messages.payloads(io.BytesIO(out.getvalue()), format="delimited"))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_data_frames_file(end):
    rows = [{"value": f"1970-01-01 00:00:0{n}", "_filename": "a"} for n in (1, 2)]
    data = "".join(json.dumps(row) + end for row in rows).encode("utf-8-sig")
    wanted = [timestamp_pb2.Timestamp(seconds=n).SerializeToString() for n in (1, 2)]
    assert list(messages.payloads(io.BytesIO(data), Timestamp, format="jsonl")) == wanted
    assert converted(data, Timestamp, format="jsonl") == wanted


def test_a_crlf_across_two_pieces_is_one_end():
    data = b'{"name": "a"}'.ljust(CHUNK - 1) + b'\r\n{"name": 1}\r\n'
    with pytest.raises(tfwire.DecodeError, match="line 2: "):
        list(messages.read(io.BytesIO(data), Method, format="jsonl"))


def test_only_an_option_that_is_offered_is_advised():
    data = b'{"name": "a"}\n{"name": "b", "x; ignore_unknown": 1}\n'
    with pytest.raises(tfwire.DecodeError, match=r'line 2: .*"x; ignore_unknown"$'):
        list(messages.read(io.BytesIO(data), Method))
    with pytest.raises(tfwire.DecodeError, match=r"line 2: .*allow_unknown_field=True"):
        converted(data, Method)
    wanted = [api_pb2.Method(name=name).SerializeToString() for name in "ab"]
    assert converted(data, Method, allow_unknown_field=True) == wanted


@pytest.mark.parametrize("count", [1, 2])
def test_show_and_diff(count):
    Path("plain.jsonl").write_text('{"name": "kept"}\n' * count)
    Path("named.jsonl").write_text('{"name": "kept", "_filename": "a"}\n' * count)
    Path("newer.jsonl").write_text('{"name": "kept", "extra": 1}\n' * count)
    typed = "--type", "google.protobuf.Method"
    assert "--allow-unknown-field" in error("show", "newer.jsonl", *typed)
    for given in ["named.jsonl"], ["newer.jsonl", "--allow-unknown-field"]:
        status, shown, _ = run("show", *given, *typed)
        assert status == 0 and "kept" in shown
        assert run("diff", "plain.jsonl", *given, *typed)[0] == 0


@pytest.mark.parametrize(
    "row",
    ['{"int64_val": [1, 9007199254740992.0]}', '{"tensor_shape": {"dim": [{"size": 1e18}]}}'],
)
def test_integers_that_were_rounded_are_refused_in_lists_too(row):
    with pytest.raises(tfwire.DecodeError, match="rounded"):
        list(messages.read(io.BytesIO(row.encode()), tfwire.TensorProto, format="jsonl"))


@pytest.mark.skipif(tfwire.backend != "rust", reason="columns need the extension")
def test_columns_pass_their_depth_to_the_reader():
    pa = pytest.importorskip("pyarrow")
    Path("deep.jsonl").write_text('{"nested_type": [' * 110 + "{}" + "]}" * 110 + "\n")
    read = partial(tfwire.columns.read, "deep.jsonl", DescriptorProto, format="jsonl")
    with pytest.raises(Exception, match="max_depth"):
        pa.table(read())
    assert pa.table(read(max_depth=120)).num_rows == 1
