"""A TFRecord file gives the records that the format's description finds in it, and no others.

A fuzzer cannot guess a checksum, so it edits a recipe: a byte of options, and then pieces, each of
which is framed as a record or left as it is.
"""

import gzip
import io
import struct
import warnings
import zlib
from contextlib import suppress

import tfwire
from tfwire import records
from tfwire._runtime.pure.crc import masked_crc32c

SEPARATOR = b"\xfe|"
LIMITS = {"max_record_bytes": 1 << 16, "max_decompressed_bytes": 1 << 20}


def _checked(data):
    return data + struct.pack("<I", masked_crc32c(data))


def _record(payload):
    return _checked(struct.pack("<Q", len(payload))) + _checked(payload)


# A sound record, any bytes, and a sound header that claims any length.
_FRAMINGS = [_record, _record, bytes, lambda piece: _checked(piece[:8].ljust(8, b"\0"))]
_COMPRESSIONS = [bytes, bytes, gzip.compress, zlib.compress]


def seed(rng):
    def piece():
        payload = rng.randbytes(rng.choice([0, 1, 5, 40]))
        if rng.randrange(3):
            return b"\0" + payload
        return b"\2" + rng.choice(_COMPRESSIONS)(_record(payload))

    return rng.randbytes(1) + SEPARATOR.join(piece() for _ in range(rng.randrange(6)))


def _leading_records(data):
    """The sound records at the start, and whether they are the whole file."""
    found = []
    while data:
        length = int.from_bytes(data[:8], "little")
        payload = data[12 : 12 + length]
        if not data.startswith(_record(payload)):
            break
        found.append(payload)
        data = data[16 + length :]
    return found, not data


def _read(data, **options):
    found = []
    try:
        found.extend(records.read(io.BytesIO(data), **LIMITS, **options))
    except tfwire.DecodeError:
        return found, False
    return found, True


def check(data):
    options = int.from_bytes(data[:1])
    pieces = filter(None, data[1:].split(SEPARATOR))
    plain = b"".join(_FRAMINGS[piece[0] % 4](piece[1:]) for piece in pieces)
    stored = _COMPRESSIONS[options % 4](plain)
    found, whole = _read(stored)
    expected = _leading_records(plain)
    # What starts with no record may be a compressed file.
    if expected[0] or stored is not plain:
        assert (found, whole) == expected
    with warnings.catch_warnings(record=True, action="always") as caught:
        salvaged, finished = _read(stored, skip_bad=True)
        assert salvaged[: len(found)] == found
        assert whole == (finished and not caught)
        shares = [_read(stored, skip_bad=True, shard=(index, 2))[0] for index in range(2)]
        assert sorted(shares[0] + shares[1]) == sorted(salvaged)
        assert _read(stored, verify=False)[0][: len(found)] == found
        with suppress(tfwire.Error):
            assert list(records.Indexed(io.BytesIO(stored), skip_bad=True, **LIMITS)) == salvaged
