"""Any bytes become the row that upb's values make, or a null row where upb refuses them."""

from contextlib import suppress

from google.protobuf.message import DecodeError as UpbError

import tfwire
from fuzz import schemas
from tests.support.compile import TYPES, both
from tests.support.generate import Encoder
from tests.support.google import google_class
from tests.support.rows import check_payloads
from tfwire import columns

PLAIN = [both(name)[0] for name in TYPES]  # with no well-known types
BETWEEN = b"\xfe\x07"  # the payloads of one input; no field starts so


def seed(rng):
    cls, payloads = rng.choice(schemas.ROOTS), []
    twin = google_class(cls)
    for _ in range(rng.randint(1, 6)):
        data = Encoder(rng, odd=rng.random() < 0.2).message(twin.DESCRIPTOR)
        if rng.randrange(4):
            with suppress(UpbError):
                data = twin.FromString(data).SerializePartialToString()
        payloads.append(data)
    return schemas.join(cls, rng, BETWEEN.join(payloads))


def check(data):
    cls, _, options, content = schemas.split(data)
    # The neighbours show whether a refused row leaves anything behind.
    payloads = [content[: len(content) // 2], *content.split(BETWEEN), b""]
    if cls in PLAIN and cls.DESCRIPTOR.fields:
        check_payloads(cls, payloads, names=options[0])
    with suppress(tfwire.DecodeError, tfwire.EncodeError):
        once = list(columns.encode(columns.decode(payloads[1:], cls), cls))
        assert list(columns.encode(columns.decode(once, cls), cls)) == once
