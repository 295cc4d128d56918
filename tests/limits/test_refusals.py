"""Input past a limit is refused, in a process with 4 GiB of address space and a minute of CPU."""

import re
import sys

import pytest

from tests.support.process import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")

PRELUDE = """
import gzip, io, os, resource, struct
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import tfwire
from tfwire import AttrValue, GraphDef, TensorProto, checkpoint, events, examples, records
from tfwire.protobuf import json_format, proto, text_format
from tfwire.protobuf.struct_pb2 import Struct, Value
from tfwire.varint import encode
from tfwire._runtime.pure.crc import masked_crc32c
from tests.support import bundles

def file(data, size=None):
    with open("file", "wb") as out:
        out.write(data)
        out.truncate(size)
    return "file"

def nested(levels):
    "That many levels of messages below a Value."
    heads, size = [], 0
    for tag in [b"\\x0a", b"\\x32"] * (levels // 2):
        heads.append(tag + encode(size))
        size += len(heads[-1])
    return b"".join(reversed(heads))

def header(length):
    return struct.pack("<QI", length, masked_crc32c(struct.pack("<Q", length)))

def framed(payloads):
    with records.Writer("file") as writer:
        for payload in payloads:
            writer.write(payload)
    return open("file", "rb").read()

def filled(dtype, *shape):
    return TensorProto(dtype=dtype, tensor_shape={"dim": [{"size": size} for size in shape]})

def index(**fields):
    entry = bundles.BundleEntryProto(**fields)
    return checkpoint.read(bundles.write_raw("model", {b"w": entry}, [b"data"]))

NODE = GraphDef(node=[{"name": "n" * 2**20, "op": "NoOp"}]).SerializeToString()
"""

# An expression, and the error that it raises.
REFUSALS = {
    "Value.FromString(nested(200_000))": "DecodeError.*max_depth",
    r"GraphDef.FromString(b'\x7b' * 10**7)": "DecodeError.*max_depth",
    "tfwire.load(file(nested(200)), Value)": "DecodeError.*max_depth",
    "text_format.Parse('list_value { values { ' * 10**6, Value())": "ParseError.*max_recursion",
    "text_format.Parse('x { ' * 10**6, Value(), allow_unknown_field=True)": "ParseError.*too deep",
    "json_format.Parse('[' * 10**7, Value())": "ParseError.*max_recursion",
    "json_format.Parse('{\"x\":' * 10**6, GraphDef(), True)": "ParseError.*max_recursion",
    "Struct().update((loop := {}) or loop.setdefault('a', loop))": "100",
    r"GraphDef.FromString(b'\x0a' + encode(2**31 - 1))": "DecodeError.*truncated",
    r"GraphDef.FromString(b'\x0a' + encode(2**31))": "DecodeError.*2 GiB",
    "tfwire.load(file(NODE, 2**32))": "DecodeError.*4 GiB",
    "tfwire.load(file(gzip.compress(NODE) * 10_000))": "DecodeError.*max_decompressed_bytes",
    "proto.parse_length_prefixed(GraphDef, io.BytesIO(encode(2**32)))": "4 GiB",
    "proto.parse_length_prefixed(GraphDef, io.BytesIO(encode(2**32 - 1)))": "Truncated",
    "tfwire.to_numpy(filled(1, 2**28 + 1))": "DecodeError.*max_expanded_bytes",
    "tfwire.to_numpy(filled(7, 2**20, 2**20))": "DecodeError.*max_expanded_bytes",
    "tfwire.to_numpy(filled(1, *[2**62] * 10**5))": "Error.*254",
    "tfwire.to_tensor(bundles.np.broadcast_to(1.0, 2**28))": "EncodeError.*2 GiB",
    "index(dtype=1, shape={'dim': [{'size': 2**38}]}, size=2**40)['w']": "DecodeError",
    "index(dtype=7, shape={'dim': [{'size': 2**38}]}, size=4)['w']": "DecodeError",
    "index(dtype=1, shape={'dim': [{'size': 2**38}]}, slices=[{'extent': [{}]}])['w']": "Error",
    "records.count(file(header(2**30 + 1), 2**33))": "DecodeError.*max_record_bytes",
    "records.count(file(header(2**64 - 1)), skip_bad=True)": "DecodeError.*max_record_bytes",
    "records.count(file(header(2**40)), max_record_bytes=2**40)": "DecodeError.*truncated",
    "records.count(file(gzip.compress(header(2**40))))": "DecodeError.*max_record_bytes",
    "records.Indexed(file(header(2**40)))": "DecodeError.*max_record_bytes",
    "examples.read(file(header(2**40)))": "DecodeError.*max_record_bytes",
    "events.scalars(file(header(2**40)))": "DecodeError.*max_record_bytes",
    "records.count(file(gzip.compress(framed([bytes(9999)])) * 10**6), "
    "max_decompressed_bytes=2**20)": "DecodeError.*max_decompressed_bytes",
    "examples.read(file(framed(tfwire.Example(features={'feature': {str(n): {}}}) "
    "for n in range(10_001))))": "DecodeError.*max_features",
}


def outcomes(folder, expressions):
    """For each, its value or its error, on one line."""
    code = f"""
os.chdir({str(folder)!r})
for expression in {list(expressions)}:
    try:
        print(repr(eval(expression)))
    except (tfwire.Error, ValueError) as error:
        print(repr(error))
"""
    # Each thread of a maths library reserves address space.
    return run_python(PRELUDE + code, OPENBLAS_NUM_THREADS="1").stdout.splitlines()


def test_input_past_a_limit_is_refused(tmp_path):
    found = zip(REFUSALS.items(), outcomes(tmp_path, REFUSALS), strict=True)
    assert {code: line for (code, error), line in found if not re.search(error, line)} == {}


def test_each_limit_is_where_it_is_said_to_be_and_can_be_raised(tmp_path):
    accepted = {
        "Value.FromString(nested(100)).WhichOneof('kind')": "list_value",
        "Value.FromString(nested(102), max_depth=102).WhichOneof('kind')": "list_value",
        "tfwire.load(file(nested(102)), Value, max_depth=102).WhichOneof('kind')": "list_value",
        "text_format.Parse('list_value{values{' * 50 + '}}' * 50, Value()) "
        "== Value.FromString(nested(100))": True,
        "text_format.Parse('list_value{values{' * 60 + '}}' * 60, Value(), max_recursion_depth=121)"
        " == Value.FromString(nested(120), max_depth=120)": True,
        "json_format.Parse('[' * 200 + ']' * 200, Value(), max_recursion_depth=400)"
        ".WhichOneof('kind')": "list_value",
        "len(tfwire.load(file(gzip.compress(NODE)), max_decompressed_bytes=len(NODE)).node)": 1,
        "tfwire.to_numpy(filled(1, 2**28)).nbytes": 2**30,
        "tfwire.to_numpy(filled(1, 2**29), max_expanded_bytes=2**31).nbytes": 2**31,
        "records.count(file(framed([bytes(99)])), max_record_bytes=99)": 1,
        "records.count(file(gzip.compress(framed([bytes(84)]))), max_decompressed_bytes=100)": 1,
    }
    assert outcomes(tmp_path, accepted) == list(map(repr, accepted.values()))
