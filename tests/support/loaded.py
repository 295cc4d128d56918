"""Schemas through `load_proto` on either back end, by way of protoc's descriptor sets."""

import tempfile
from pathlib import Path

import tfwire
from tests.support.compile import descriptor_set

SHOP = """
    syntax = "proto2";
    package shop;
    import "google/protobuf/any.proto";
    enum Size { SMALL = 1; LARGE = 2; }
    message Order {
      message Line { optional string item = 1; }
      optional int64 id = 1;
      repeated Line lines = 2;
      optional Size size = 3;
      optional google.protobuf.Any extra = 4;
      oneof payment { string card = 5; }
      extensions 100 to 200;
    }
    extend Order { optional int32 rush = 100; }
    service Till { rpc Pay(Order) returns (Order); }
"""


def loaded(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "set.binpb")).write_bytes(descriptor_set(text))
        return tfwire.load_proto(path)
