"""Bytes get upb's verdict and give upb's values, when parsed, merged, copied and printed."""

import copy
from contextlib import suppress

import pytest
from google.protobuf.message import DecodeError as UpbError

import tfwire
from fuzz import schemas
from tests.support.compare import assert_same, assert_same_bytes
from tests.support.generate import Encoder
from tests.support.google import google_class
from tfwire.protobuf import json_format, text_format


def seed(rng):
    cls = rng.choice(schemas.ROOTS)
    twin = google_class(cls)
    data = Encoder(rng, odd=rng.random() < 0.5).message(twin.DESCRIPTOR)
    if rng.randrange(2):
        with suppress(UpbError):
            data = twin.FromString(data).SerializePartialToString()
    return schemas.join(cls, rng, data)


def check(data):
    cls, twin, options, content = schemas.split(data)
    try:
        theirs = twin.FromString(content)
    except UpbError:
        with pytest.raises(tfwire.DecodeError):
            cls.FromString(content)
        return
    ours = cls.FromString(content)
    if options[0]:
        text_format.MessageToString(ours, print_unknown_fields=options[1])
        with suppress(json_format.Error):
            json_format.MessageToJson(ours, descriptor_pool=cls.DESCRIPTOR.file.pool)
    duplicate = copy.deepcopy(ours)
    assert_same(ours, theirs)
    assert duplicate == ours
    if options[2]:
        duplicate.MergeFromString(content)
        theirs.MergeFromString(content)
    if options[3]:
        duplicate.DiscardUnknownFields()
        theirs.DiscardUnknownFields()
    assert_same_bytes(duplicate, theirs)
