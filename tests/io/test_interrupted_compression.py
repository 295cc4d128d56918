"""Writers compress a piece at a time, since Python looks at Ctrl-C only between calls."""

import gzip
import zlib
from unittest import mock

import pytest

import tfwire
from tfwire import records

DATA = bytes(8 << 20)


def save(path):
    tfwire.save(tfwire.to_tensor(memoryview(DATA)), path)


def write_record(path):
    with records.Writer(path) as writer:
        writer.write(DATA)


@pytest.mark.parametrize("write", [save, write_record])
def test_no_call_takes_more_than_a_megabyte(write, tmp_path, monkeypatch):
    deflater = mock.Mock(wraps=zlib.compressobj(wbits=31))
    monkeypatch.setattr(zlib, "compressobj", lambda **_: deflater)
    write(tmp_path / "a.gz")
    assert max(len(call.args[0]) for call in deflater.compress.call_args_list) <= 1 << 20
    assert DATA in gzip.decompress((tmp_path / "a.gz").read_bytes())
