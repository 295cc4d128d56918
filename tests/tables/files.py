"""Writes and reads length-delimited files with google's runtime."""

import io
from pathlib import Path

import pytest
from google.protobuf import proto

import tfwire

native = pytest.mark.skipif(tfwire.backend != "rust", reason="needs protox or Arrow")
SUFFIXES = [pytest.param("parquet", marks=native), "csv", "jsonl"]


def write(path, messages):
    with open(path, "wb") as file:
        for message in messages:
            proto.serialize_length_prefixed(message, file)
    return path


def read(path, theirs):
    file = io.BytesIO(Path(path).read_bytes())
    return list(iter(lambda: proto.parse_length_prefixed(theirs, file), None))


def read_back(path, ours, theirs, **options):
    tfwire.convert(path, "back", ours, to="delimited", **options)
    return read("back", theirs)


def wire(messages):
    return [message.SerializeToString(deterministic=True) for message in messages]
