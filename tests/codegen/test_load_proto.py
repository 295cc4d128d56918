"""What `tfwire.load_proto` takes, gives and refuses."""

import gzip

import pytest

import tfwire
from tests.support.compile import descriptor_set

MONEY = 'syntax = "proto3"; package shop; message Money { int64 cents = 1; } enum Size { S = 0; }'
ORDER = """syntax = "proto3";
package shop.v1;
import "shop/money.proto";
import "google/protobuf/timestamp.proto";
message Order { Money total = 1; google.protobuf.Timestamp at = 2; message Line {} }
"""


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop" / "v1").mkdir(parents=True)
    (tmp_path / "shop" / "money.proto").write_text(MONEY)
    (tmp_path / "shop" / "v1" / "order.proto").write_text(ORDER)
    return tmp_path / "shop" / "v1" / "order.proto"


def test_names(shop, tmp_path):
    for protos in (tfwire.load_proto(shop), tfwire.load_proto(str(shop), include=[tmp_path])):
        order = protos.Order(total=protos.Money(cents=5))
        order.at.FromSeconds(1)
        assert order.SerializeToString() == b"\n\x02\x08\x05\x12\x02\x08\x01"
        assert protos["shop.v1.Order.Line"] is protos.Order.Line and "shop.Money" in protos
        assert protos["shop.Size"].Name(protos.S) == "S" and "shop.v1.Order" in list(protos)
        assert order.DESCRIPTOR.file.name == "shop/v1/order.proto"


def test_a_file_as_people_save_it(shop):
    shop.with_suffix(".txt").write_bytes(b"\xef\xbb\xbf" + ORDER.replace("\n", "\r\n").encode())
    assert tfwire.load_proto(shop.with_suffix(".txt")).Order().total.cents == 0


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_descriptor_set_whatever_its_name(pack, tmp_path):
    (tmp_path / "set.proto").write_bytes(
        pack(descriptor_set('edition = "2023"; message M { int32 n = 1; }'))
    )
    assert tfwire.load_proto(tmp_path / "set.proto").M(n=0).HasField("n")


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ('syntax = "proto3";\n// é\nmessage M { int32 a = ; }', (3, 23), "Expected"),
        ('syntax = "proto3";\nmessage M {\n  Nope a = 1; }', (3, 3), "Nope"),
        ('syntax = "proto3";\nimport "a/b.proto";', (2, 8), "is in none of: {folder}"),
        ('syntax = "proto3";\nimport "../x.proto";', (2, 8), "is in none of"),
        ('syntax = "proto3";\nimport "x.proto";', None, "recursively imports"),
        ("message M {" * 5000, (1, 1111), "limit of 100"),
    ],
)
def test_an_error_says_where(text, place, words, tmp_path):
    (tmp_path / "x.proto").write_text(text, "utf-8")
    with pytest.raises(tfwire.Error) as caught:
        tfwire.load_proto(tmp_path / "x.proto")
    assert words.format(folder=tmp_path) in str(caught.value)
    if place:
        assert str(caught.value).startswith(f"{tmp_path / 'x.proto'}:{place[0]}:{place[1]}: ")
        assert (caught.value.line, caught.value.column) == place


def test_a_nested_type_as_an_attribute_gets_its_key(shop):
    with pytest.raises(AttributeError, match=r"look up one of \['shop.v1.Order.Line'\]"):
        _ = tfwire.load_proto(shop).Line
