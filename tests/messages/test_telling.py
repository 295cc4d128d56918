"""A file's framing is told right, or the error names the candidates."""

import base64
import codecs
import io
import random
import textwrap

import pytest
from google.protobuf import struct_pb2, timestamp_pb2, type_pb2, wrappers_pb2

import tfwire
from tests.columns.shop import ORDERS, OURS, PAYLOADS, THEIRS
from tests.support.framings import MANY, PACKS, frame, written
from tests.support.generate import arguments
from tfwire import messages
from tfwire._io.sources import Source
from tfwire.messages._open import opened

Order = THEIRS.Order
TYPES = [Order, THEIRS.Line, THEIRS.Tree, type_pb2.EnumValue, type_pb2.Field]
TYPES += [wrappers_pb2.BytesValue, wrappers_pb2.DoubleValue, timestamp_pb2.Timestamp]


def read(data, cls=Order, **options):
    return list(messages.read(io.BytesIO(data), cls, **options))


def captured(data, cls=Order, format="auto"):
    with opened(Source(io.BytesIO(data)), cls, format, {}, wrapped=True) as file:
        return file.wrapping, file.compression, file.format, list(file.payloads())


def serialized(found):
    return [each.SerializeToString(deterministic=True) for each in found]


def random_files(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        cls, format = rng.choice(TYPES), rng.choice(["message", *MANY[:-1]])
        size = 1 if format == "message" else rng.choice([1, 1, 2, 3, 4, 5, 20])
        wrote = [cls(**arguments(rng, cls.DESCRIPTOR, rng.randint(1, 3))) for _ in range(size)]
        if rng.randrange(4) == 0:  # a newer writer
            for message in wrote:
                message.MergeFromString(b"\xe0\x12\x07" * bool(message.ByteSize()))
        if data := written(format, wrote):
            yield cls, format, wrote, PACKS[rng.choice([None] * 6 + list(PACKS))](data)


def test_random_messages_come_back_or_the_error_names_their_framing(seed=25, count=1500):
    refused = 0
    for cls, format, wrote, data in random_files(seed, count):
        assert serialized(read(data, cls, format=format)) == serialized(wrote)
        try:
            found = read(data, cls)
        except tfwire.DecodeError as error:
            assert f"format={format!r}" in str(error), data
            # Zeros alone, or before just one message, are always in doubt.
            filled = sum(message.ByteSize() > 0 for message in wrote)
            refused += filled > (format in ("be32", "grpc"))
        else:
            assert serialized(found) == serialized(wrote), (format, data)
    assert refused < count / 100


@pytest.mark.parametrize(("width", "format"), [(2, "delimited"), (8, "be32")])
@pytest.mark.parametrize("numbers", [[1, 2], [0, 1, 0, 0, 2, 0], range(20_000)])
def test_wider_lengths_are_not_read_as_empty_messages(width, format, numbers):
    cls = type_pb2.EnumValue
    payloads = serialized(cls(number=number) for number in numbers)
    data = b"".join(len(each).to_bytes(width, "big") + each for each in payloads)
    with pytest.raises(tfwire.DecodeError, match=f"{width}-byte lengths.*format='{format}'"):
        read(data, cls)
    assert len(read(data, cls, format=format)) == 2 * len(payloads)


@pytest.mark.parametrize("wrap", [base64.b64encode, base64.b16encode])
def test_a_reader_names_what_decodes_base64_and_hex(wrap):
    data = wrap(written("delimited", ORDERS))
    with pytest.raises(tfwire.DecodeError, match=r"base64 or hex, tfwire\.convert"):
        read(data)
    assert tfwire.convert(io.BytesIO(data), io.BytesIO(), Order, to="be32") == len(ORDERS)


@pytest.mark.parametrize("compression", PACKS)
@pytest.mark.parametrize("format", MANY)
@pytest.mark.parametrize("copies", [0, 1, 700])
def test_each_framing_in_each_compression(format, compression, copies):
    data = PACKS[compression](written(format, ORDERS) * copies)
    assert list(messages.payloads(io.BytesIO(data), OURS.Order)) == PAYLOADS * copies
    if format != "jsonl":
        assert list(messages.payloads(io.BytesIO(data))) == PAYLOADS * copies


@pytest.mark.parametrize("format", ["message", *MANY])
@pytest.mark.parametrize("size", [35_609, 65_536, 559_895, 1_050_369])
def test_messages_longer_than_the_sample(format, size):
    wrote = [Order(id=7, state=1, token=b"x" * size)] * (1 if format == "message" else 2)
    assert read(written(format, wrote)) == wrote


@pytest.mark.parametrize("format", ["delimited", "be32", "le32"])
def test_lengths_that_look_like_a_compression(format):
    rng = random.Random(1)
    for size in [*range(140), 0x9C78 - 6, 0x8B1F - 6]:
        wrote = [Order(id=rng.randrange(1, 99), token=rng.randbytes(size))] * 3
        assert read(written(format, wrote)) == wrote


def test_a_message_that_is_also_delimited_names_both():
    one = THEIRS.Tree(n=8, children=[{"n": 1}, {}])  # 08 08 ...
    data = b"\x08\x08\x12\x02\x08\x01\x12\x00\x00"
    assert read(data[:-1], THEIRS.Tree) == [one]
    both = b"\x08" + b"\x08\x08" * 4 + b"\x02\x08\x01"
    with pytest.raises(tfwire.DecodeError, match=r"format='message' or format='delimited'"):
        read(both, THEIRS.Tree)
    assert len(read(both, THEIRS.Tree, format="message")) == 1
    assert len(read(both, THEIRS.Tree, format="delimited")) == 2


def test_the_zeros_of_a_length_are_not_empty_messages():
    one = [Order(id=1)]
    with pytest.raises(tfwire.DecodeError, match="format='delimited' or format='be32'"):
        read(written("be32", one))
    for format in ("be32", "grpc"):
        data = written(format, one * 3)
        assert read(data) == one * 3
        for cut in range(1, len(data) // 3):
            with pytest.raises(tfwire.DecodeError, match=r"row 2 .*truncated"):
                read(data[:-cut])


def test_a_length_before_a_cut_message_is_not_an_unknown_field():
    data = written("delimited", [wrappers_pb2.BytesValue(value=b"x" * 127)])[:118]
    assert wrappers_pb2.BytesValue.FromString(data).ByteSize()  # it parses
    with pytest.raises(tfwire.DecodeError, match="format='message' or format='delimited'"):
        read(data, wrappers_pb2.BytesValue)


def test_an_empty_file_has_no_messages_unless_it_is_named_as_one():
    assert read(b"") == read(codecs.BOM_UTF8 + b"\r\n") == []
    assert read(b"", format="message") == [Order()]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\x89MCAP0\r\n\x01\x10" + bytes(30), "an MCAP recording"),
        (b"Obj\x01\x04\x16avro.schema", "an Avro file"),
        (bytes(20), "zero bytes.*format='delimited' or format='be32'"),
        (b"id: 1\nstate: PAID\n", "text that starts"),
        (PAYLOADS[0][:-3], "truncated"),
        (written("be32", [wrappers_pb2.BytesValue(value=b"a")]) + b"\0\0\0\1\xff", "big-endian"),
    ],
)
def test_what_cannot_be_read_is_named(data, words):
    with pytest.raises(tfwire.DecodeError, match=words):
        read(data)


def test_json_lines_as_editors_save_them():
    data = written("jsonl", ORDERS)
    for saved in (codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n\r\n"), b"\n" + data[:-1]):
        assert read(saved) == ORDERS
    bad = data + b'\n{"id": "x"}\n' + data
    with pytest.raises(tfwire.DecodeError, match="line 5"):
        read(bad)
    with pytest.warns(tfwire.records.DamageWarning, match="line 5"):
        assert read(bad, skip_bad=True) == ORDERS * 2


def test_json_lines_that_are_not_objects():
    for wrote in ([timestamp_pb2.Timestamp(seconds=5)], [struct_pb2.Value(number_value=1.5)]):
        assert read(written("jsonl", wrote * 2), type(wrote[0])) == wrote * 2


@pytest.mark.parametrize("format", ["message", *MANY])
@pytest.mark.parametrize("compression", [None, "zstd"])
def test_base64_and_hex(format, compression):
    count = 1 if format == "message" else 3
    data = PACKS[compression](written(format, ORDERS[:count]))
    for wrapping, text in [
        ("base64", base64.b64encode(data).decode()),
        ("base64", base64.urlsafe_b64encode(data).decode().rstrip("=")),
        ("hex", data.hex()),
        ("hex", data.hex(" ").upper()),
    ]:
        for saved in (text, "\ufeff" + "\r\n".join(textwrap.wrap(text, 76)) + "\r\n"):
            assert captured(saved.encode()) == (wrapping, compression, format, PAYLOADS[:count])


def test_grpc_web_text_has_padding_between_chunks():
    frames = [*map(frame, PAYLOADS * 3000), frame(b"grpc-status:0\r\n", 0x80)]
    text = b"".join(map(base64.b64encode, frames))
    assert captured(text) == ("base64", None, "grpc", PAYLOADS * 3000)
    assert captured(frames[2], None) == (None, None, "grpc", PAYLOADS[2:])


def test_a_message_of_digits_is_not_hex():
    data = THEIRS.Line(name="0801" * 8).SerializeToString()
    assert captured(data, THEIRS.Line) == captured(data, None) == (None, None, "message", [data])


def test_messages_on_lines_of_their_own_are_not_merged():
    with pytest.raises(tfwire.DecodeError, match="one on each line"):
        captured(b"\n".join(map(base64.b64encode, [PAYLOADS[0], PAYLOADS[2]])))
