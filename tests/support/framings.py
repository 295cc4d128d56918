"""Writes each framing and compression with google's code, the standard library, or the spec."""

import gzip
import io
import struct
import sys
import zlib

from google.protobuf import json_format, proto

from tests.support.records import framed

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MANY = ["delimited", "be32", "le32", "grpc", "tfrecord", "jsonl"]
PACKS = {None: bytes, "gzip": gzip.compress, "zlib": zlib.compress, "zstd": zstd.compress}


def frame(payload, flag=0):
    return struct.pack(">BI", flag, len(payload)) + payload


def written(format, messages):
    """A file of google's messages."""
    payloads = [message.SerializeToString(deterministic=True) for message in messages]
    if format == "delimited":
        out = io.BytesIO()
        for message in messages:
            proto.serialize_length_prefixed(message, out)
        return out.getvalue()
    if format == "jsonl":
        lines = (json_format.MessageToJson(message, indent=None) + "\n" for message in messages)
        return "".join(lines).encode()
    each = {
        "message": bytes,
        "be32": lambda payload: struct.pack(">I", len(payload)) + payload,
        "le32": lambda payload: struct.pack("<I", len(payload)) + payload,
        "grpc": frame,
        "tfrecord": framed,
    }[format]
    return b"".join(map(each, payloads))
