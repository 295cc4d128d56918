"""The spellings that the parser takes, and what it does to a message that has content."""

import json
from collections import UserDict
from datetime import datetime
from decimal import Decimal

import numpy as np
import pytest
from google.protobuf import json_format as theirs

import tfwire
from tests.protobuf.json.schemas import GOOGLE_POOL, POOL, Known, MessageSet, Three, Two
from tests.support.compare import assert_same
from tests.support.compile import compile_proto
from tests.support.google import google_class
from tfwire.protobuf import json_format, struct_pb2, timestamp_pb2, wrappers_pb2


def check(cls, text, before=None, **options):
    message, twin = cls(), google_class(cls)()
    for each in filter(None, (before, text)):
        assert json_format.Parse(each, message, descriptor_pool=POOL, **options) is message
        theirs.Parse(each, twin, descriptor_pool=GOOGLE_POOL, **options)
    assert_same(message, twin)


@pytest.mark.parametrize(
    ("cls", "text"),
    [
        (Three, '{"manyInt32": [1e2, "1e2", 1.0, "+7", "007", -0, "5.", ".5e1", 100E-2]}'),
        (Three, '{"manyUint64": [18446744073709551615, 4.611686018427388e+18, "-0"]}'),
        (Three, '{"manyDouble": ["inf", "-INF", "+Infinity", "1e-999", ".5", -0.0, 1E+2, 7]}'),
        (Three, '{"manyBytes": ["QQ", "QQ=", "QQ==", "QR==", "QUJD\\r\\nQQ==\\n", "-_+/", ""]}'),
        (Three, '{"one\\u0053tring": "\\ud83d\\uDE42\\/\\u0000", "one_int32": 1}'),
        (Three, '{"manyEnum": [1, "1", 77, "-5", 1.0]}'),
        (Three, '{"mapInt32": {"1e1": 1, "-3": 2}, "mapBool": {"false": true}}'),
        (Three, '{"choiceInt32": null, "choiceString": "", "choiceBytes": null}'),
        (Three, json.dumps({"mapInt32": dict.fromkeys(range(40), 1)})),
        (Three, ' \t\r\n{ "oneInt32"\t:\n1 , "manyInt32" : [ ] }' + " " * 40),
        (Two, '{"[two.ext_int32]": 0, "box": {"id": 1}, "[two.extbox]": {}, "oneInt32": 0}'),
        (MessageSet, '{"[two.Item]": {"id": 1}}'),
        (MessageSet, '{"[two.Item.messageSetExtension]": {"id": 1}}'),
        (Known, '{"time": "2020-1-2T3:04:05.+1:30", "span": "+1.0000000016s"}'),
        (Known, '{"values": [NaN, Infinity, -Infinity]}'),
        (struct_pb2.Value, "null"),
        (struct_pb2.ListValue, '[1, "a"]'),
        (wrappers_pb2.Int64Value, '"12"'),
        (timestamp_pb2.Timestamp, '"1970-01-01T00:00:01Z"'),
    ],
)
def test_spellings(cls, text):
    check(cls, text)


@pytest.mark.parametrize("zeros", [1, 19, 20, 38, 39, 4000])
def test_leading_zeros_leave_an_integer_exact(zeros):
    pad, odd = "0" * zeros, 2**63 - 1001
    check(Three, f'{{"manyInt64": ["{pad}{odd}", "-{pad}{odd}", "+{pad}{odd}", "{pad}"]}}')
    check(Three, f'{{"mapUint64": {{"{pad}{odd}": 1}}, "oneEnum": "{pad}1"}}')
    for span in (f"{pad}s", f"-{pad}10.5s", f"{pad}.5s"):
        check(Known, f'{{"span": "{span}"}}')


@pytest.mark.parametrize(
    "text",
    [
        '{"x": {"a": [1, {"b": null}, "\\n", NaN, true, false, -1e5], "c": {}}, "oneInt32": 1}',
        '{"oneEnum": "NEW", "manyEnum": ["NEW"], "mapEnum": {"1": "NEW", "2": 1}}',
        '{"packedEnum": ["NEW"], "[no.such]": 1}',
        '{"packedEnum": [1, "NEW", 300]}',
    ],
)
def test_ignoring_unknown_fields(text):
    check(Two, text, '{"oneEnum": 1, "manyEnum": [1]}', ignore_unknown_fields=True)


FILLED = {
    "any": {"@type": "x/known.Known", "count": 1},
    "time": "2000-01-01T00:00:00.5Z",
    "span": "1.5s",
    "mask": "a,b",
    "struct": {"a": 1},
    "value": {"a": 1},
    "list": [1],
    "int32": 5,
    "values": [1],
    "count": 5,
    "child": {"count": 1, "renamed": "kept", "child": {"value": [1]}},
}


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"any": {}}',
        '{"any": {"@type": "x/google.protobuf.Empty"}}',
        '{"time": "1970-01-01T00:00:00Z", "span": "2s", "mask": "", "int32": 0, "count": 0}',
        '{"struct": {"b": 2}, "value": {"b": 2}, "list": [], "values": []}',
        '{"value": null, "struct": null, "child": null}',
        '{"child": {"count": 0, "child": {"value": [2]}}}',
    ],
)
def test_named_fields_are_replaced_and_messages_merged(text):
    check(Known, text, json.dumps(FILLED))


def test_a_root_of_a_well_known_type_is_replaced():
    check(struct_pb2.Struct, '{"b": 2}', '{"a": 1}')


def test_a_held_child_sees_what_is_parsed_into_it():
    message = Known(child={"count": 1}, time={"seconds": 1, "nanos": 1})
    child, time = message.child, message.time
    json_format.Parse('{"child": {"count": 0}, "time": "1970-01-01T00:00:07Z"}', message)
    assert (child.count, time.seconds, time.nanos) == (0, 7, 0)


@pytest.mark.parametrize("convert", [str, str.encode, lambda text: bytearray(text.encode())])
def test_a_bom_and_crlf(convert):
    text = '\ufeff{\r\n  "name": "é"\r\n}\r\n'
    assert json_format.Parse(convert(text), tfwire.NodeDef()) == tfwire.NodeDef(name="é")


def test_all_that_is_printed_reads_back():
    for message in (Three(one_float=3.4028235e38), Known(nulls=[0, 0])):
        assert json_format.Parse(json_format.MessageToJson(message), type(message)()) == message


def test_python_values_in_a_dict():
    document = {
        "manyInt64": (np.int64(2**62 + 1), np.float32(3), Decimal(2**62 + 1)),
        "manyDouble": [np.float32(0.1), np.float64(0.1), Decimal("0.5"), np.float32(-0.0)],
        "oneBytes": b"QUJD",
        "mapInt32": {1: np.int32(2)},
    }
    expected = theirs.ParseDict(document, google_class(Three)())
    assert_same(json_format.ParseDict(document, Three()), expected)


def test_other_mappings_and_keys_in_a_dict():
    inner = {"mapInt32": {np.int64(1): 2}, "oneBytes": bytearray(b"QUJD")}
    for document in (UserDict(leaf=UserDict(id=1)), {"manyMessage": [UserDict(inner)]}):
        expected = theirs.ParseDict(document, google_class(Three)())
        assert_same(json_format.ParseDict(document, Three()), expected)


def test_numpys_bools_are_bools():
    assert json_format.ParseDict({"oneBool": np.True_}, Three()).one_bool
    assert json_format.ParseDict(np.False_, struct_pb2.Value()).WhichOneof("kind") == "bool_value"


def test_fields_named_like_methods():
    text = 'syntax = "proto3"; message M { int32 ListFields = 1; M DESCRIPTOR = 2; M Clear = 3; }'
    cls = compile_proto(text).M
    document = {"ListFields": 1, "DESCRIPTOR": {"Clear": {}}}
    message = json_format.ParseDict(document, cls(ListFields=2))
    assert json_format.MessageToDict(message) == document


def test_custom_names_of_enum_values():
    source = """
        edition = "2026";
        import "google/protobuf/json_enumvalue_options.proto";
        enum Armor {
          ARMOR_NONE = 0;
          ARMOR_HELM = 1 [(pb.enumvalue.json).string = "gr8 \\"helm\\""];
          ARMOR_BLANK = 2 [(pb.enumvalue.json).string = ""];
        }
        message Knight { repeated Armor worn = 1; }
    """
    cls = compile_proto(source).Knight
    names = ["ARMOR_NONE", 'gr8 "helm"', ""]
    assert json_format.MessageToDict(cls(worn=[0, 1, 2])) == {"worn": names}
    assert json_format.ParseDict({"worn": [*names, "ARMOR_HELM"]}, cls()).worn == [0, 1, 2, 1]


NOT_JSON = [datetime(2020, 1, 1), b"\xff", {1}, np.zeros(3), object()]


@pytest.mark.parametrize("value", NOT_JSON, ids=lambda value: type(value).__name__)
def test_an_ignored_key_of_a_dict_may_hold_anything(value):
    document = {"new": value, "leaf": {"id": 1, "new": [{"a": value}]}}
    expected = theirs.ParseDict(document, google_class(Three)(), ignore_unknown_fields=True)
    assert_same(json_format.ParseDict(document, Three(), ignore_unknown_fields=True), expected)


@pytest.mark.parametrize("cls", [Three, Two, Known])
def test_no_field_takes_a_value_that_is_not_json(cls):
    for field in cls.DESCRIPTOR.fields:
        with pytest.raises(json_format.ParseError, match=f"{field.name}: .* set, has no JSON form"):
            json_format.ParseDict({"new": b"\xff", field.name: {1}}, cls(), True)


def test_a_struct_is_read_as_a_dict():
    struct, twin = struct_pb2.Struct(), google_class(struct_pb2.Struct)()
    for each in (struct, twin):
        each.update({"oneInt32": 1, "leaf": {"name": "a"}})
    expected = theirs.ParseDict(twin, google_class(Three)())
    assert_same(json_format.ParseDict(struct, Three()), expected)


@pytest.mark.parametrize(
    "document",
    [{}, {"new": 1}, {"oneEnum": "NEW"}, {"oneInt32": 0}, {"leaf": None}, {"leaves": []}],
    ids=str,
)
def test_reading_into_an_unset_child(document):
    message, twin = Three(), google_class(Three)()
    json_format.ParseDict(document, message.one_message, ignore_unknown_fields=True)
    theirs.ParseDict(document, twin.one_message, ignore_unknown_fields=True)
    assert_same(message, twin)
