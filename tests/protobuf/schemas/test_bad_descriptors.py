"""A malformed descriptor gets a clear error and changes nothing."""

import random

import pytest
from google.protobuf import text_format as google_text
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

import tfwire
from tests.support.compile import descriptor_set
from tfwire._runtime.backend import schemas
from tfwire.protobuf import json_format, text_format
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.message_factory import GetMessageClass

INT = "name: 'a' number: 1 type: TYPE_INT32"
ENTRY = "options { map_entry: true } field { name: 'key' number: 1 type: %s }"
VALUE = "field { name: 'value' number: 2 type: TYPE_INT32 }"


def message(body):
    return f"message_type {{ name: 'M' {body} }}"


def field(body, more=""):
    return message(f"field {{ {body} }} {more}")


def extensions(*bodies):
    listed = "".join(f"extension {{ extendee: 'M' {body} }}" for body in bodies)
    return message("extension_range { start: 1 end: 5 }") + listed


CASES = {
    "not in the pool yet": "dependency: 'missing.proto'",
    "public or weak": "public_dependency: 0",
    "valid package name": "package: 'a..b'",
    "longer than 511": f"package: '{'a' * 512}'",
    "its syntax is 'proto4'": "syntax: 'proto4'",
    "its edition is missing": "syntax: 'editions' edition: EDITION_99999_TEST_ONLY",
    "only a file with an edition": "options { features { enum_type: OPEN } }",
    "unknown value": "syntax: 'editions' edition: EDITION_2023 "
    "options { features { enum_type: ENUM_TYPE_UNKNOWN } }",
    r"'a\\nb' in M is not a valid name": field("name: 'a\\nb' number: 1 type: TYPE_BOOL"),
    "duplicate symbol 'M'": message("") * 2,
    "duplicate symbol 'M.a'": field(INT, "nested_type { name: 'a' }"),
    "duplicate symbol 'Taken', which 'first.proto' defines": "message_type { name: 'Taken' }",
    "enum E has no values": "enum_type { name: 'E' }",
    "must be 0 in proto3": "syntax: 'proto3' enum_type { name: 'E' value { name: 'A' number: 1 } }",
    "no type_name": field(f"{INT} type_name: 'M'"),
    "numbers begin at 1": field("name: 'a' type: TYPE_BOOL"),
    "above 536870911": field("name: 'a' number: 536870912 type: TYPE_BOOL"),
    "number 1, and so has a": field(INT, "field { name: 'b' number: 1 type: TYPE_BOOL }"),
    "JSON name 'a'": "syntax: 'proto3' "
    + field(INT, "field { name: 'a_' number: 2 type: TYPE_BOOL }"),
    "refers to 'N', which is not defined": field("name: 'a' number: 1 type_name: 'N'"),
    "is not an enum": field("name: 'a' number: 1 type: TYPE_ENUM type_name: 'M'"),
    "oneof 0, which does not exist": field(f"{INT} oneof_index: 0"),
    "oneof M.o has no fields": message("oneof_decl { name: 'o' }"),
    "in a oneof": field(f"{INT} label: LABEL_REPEATED oneof_index: 0", "oneof_decl { name: 'o' }"),
    "2147483648 is out of range": field(f"{INT} default_value: '2147483648'"),
    "not an escape": field("name: 'a' number: 1 type: TYPE_BYTES default_value: '\\\\q'"),
    "required in proto3": "syntax: 'proto3' " + field(f"{INT} label: LABEL_REQUIRED"),
    "must hold key = 1 and value = 2": message(ENTRY % "TYPE_INT32"),
    "TYPE_FLOAT in a map entry": message(ENTRY % "TYPE_FLOAT" + VALUE),
    "invalid extension range": message("extension_range { start: 5 end: 5 }"),
    "in no extension range of M": extensions("name: 'a' number: 5 type: TYPE_BOOL"),
    "both extend M with number 1": extensions(INT, "name: 'b' number: 1 type: TYPE_BOOL"),
    "cannot be required": extensions(f"{INT} label: LABEL_REQUIRED"),
    "is a MessageSet": field(INT, "options { message_set_wire_format: true }"),
    "S.Call refers to ''": "service { name: 'S' method { name: 'Call' } }",
}


@pytest.mark.parametrize("problem", CASES)
def test_the_error_names_the_file_and_the_problem(problem):
    pool = DescriptorPool()
    pool.Add(FileDescriptorProto(name="first.proto", message_type=[{"name": "Taken"}]))
    bad = google_text.Parse(CASES[problem], FileDescriptorProto(name="bad.proto"))
    with pytest.raises(tfwire.Error, match=f"'bad.proto'.*{problem}") as caught:
        pool.Add(bad)
    assert isinstance(caught.value, TypeError)
    file = pool.Add(google_text.Parse(extensions(INT), FileDescriptorProto(name="bad.proto")))
    assert pool.FindAllExtensions(pool.FindMessageTypeByName("M")) == [file.extensions_by_name["a"]]


@pytest.mark.parametrize(
    ("data", "problem"),
    [(b"\x0a\x05a", "Couldn't parse"), (b"", "has no name"), (b"\x0a\x01\xff", "not UTF-8")],
)
def test_bad_bytes(data, problem):
    with pytest.raises(TypeError, match=problem):
        DescriptorPool().AddSerializedFile(data)


@pytest.mark.parametrize("number", range(1, 16))
def test_an_extension_may_be_in_any_range(number):
    ranges = [(12, 14), (2, 8), (3, 4), (8, 10)]
    file = FileDescriptorProto(
        name="a.proto",
        message_type=[
            {"name": "M", "extension_range": [{"start": a, "end": b} for a, b in ranges]}
        ],
        extension=[{"name": "a", "number": number, "type": "TYPE_BOOL", "extendee": "M"}],
    )
    if any(number in range(*each) for each in ranges):
        assert DescriptorPool().Add(file).extensions_by_name["a"].number == number
    else:
        with pytest.raises(TypeError, match="in no extension range"):
            DescriptorPool().Add(file)


SOURCES = [
    """
    syntax = "proto2";
    package p;
    enum E { A = 1; B = -2; }
    message M {
      required int32 a = 1 [default = 7];
      optional E e = 2 [default = B];
      repeated sint64 r = 3 [packed = true];
      map<string, M> m = 4;
      oneof o { bytes b = 5 [default = "\\1"]; M c = 6; }
      optional group G = 7 { optional float f = 1 [default = 1.5]; }
      extensions 10 to 20;
    }
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    extend M { repeated E x = 10; optional M y = 11; }
    extend Set { optional M z = 4; }
    service S { rpc Call(M) returns (M); }
    """,
    """
    edition = "2023";
    option features.field_presence = IMPLICIT;
    enum E { A = 0; }
    message M {
      E e = 1;
      map<bool, E> m = 2;
      M c = 3 [features.message_encoding = DELIMITED];
      string s = 4 [features.utf8_validation = NONE];
      oneof o { double d = 5; }
    }
    """,
]
NUMBERS = [-1, 0, 1, 2, 3, 4, 10, 2**29, 2**31 - 1]
WORDS = ["", ".", "M", ".p.M", ".p.E", "E", "M.MEntry", "Set", "S", "x", "key", "1", "proto3"]
NAMES = ["Clear", "DESCRIPTOR", "__class__", "__init__", "__slots__", "_table_", "mro", "None"]


def parts(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from parts(child)


def change_a_field(data, rng):
    file = FileDescriptorProto.FromString(data)
    part = rng.choice(list(parts(file)))
    field = rng.choice(part.DESCRIPTOR.fields)
    if field.message_type or rng.random() < 0.15:
        part.ClearField(field.name)
        return file.SerializePartialToString()
    if field.enum_type:
        value = rng.choice(field.enum_type.values).number
    else:
        value = rng.choice(WORDS + NAMES if field.type == field.TYPE_STRING else NUMBERS)
    if field.is_repeated:
        getattr(part, field.name).append(value)
    else:
        setattr(part, field.name, value)
    return file.SerializePartialToString()


def change_a_byte(data, rng):
    damaged = bytearray(data)
    damaged[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(damaged)


def exercise(descriptor):
    """Sets each field and extension in turn, and takes the message through every format."""
    base = tfwire.protobuf.message.Message
    cls = GetMessageClass(descriptor)
    assert cls.DESCRIPTOR is descriptor
    for field in [*descriptor.fields, *descriptor.file.pool.FindAllExtensions(descriptor)]:
        field.GetOptions()
        value = {} if field.message_type else field.default_value
        if field.is_extension:
            message = cls()
            assert base.Extensions.__get__(message)[field] is not None
        else:
            message = cls(**{field.name: value})
        data = base.SerializePartialToString(message)
        copy = cls()
        base.ParseFromString(copy, data)
        assert base.SerializePartialToString(copy) == data
        assert text_format.Parse(text_format.MessageToString(message), cls()) == message
        assert json_format.MessageToJson(message).startswith("{")
    for nested in descriptor.nested_types:
        exercise(nested)


@pytest.mark.parametrize("damage", [change_a_field, change_a_byte])
@pytest.mark.parametrize("source", SOURCES, ids=["proto2", "edition"])
def test_a_damaged_descriptor_gives_a_clear_error_or_working_classes(source, damage, rounds=250):
    original = FileDescriptorSet.FromString(descriptor_set(source)).file[0].SerializeToString()
    rng = random.Random(1)
    accepted = 0
    for _ in range(rounds):
        data = original
        for _ in range(rng.randint(1, 3) if damage is change_a_field else 1):
            data = damage(data, rng)
        pool = DescriptorPool()
        try:
            file = pool.AddSerializedFile(data)
        except tfwire.Error as error:
            assert str(error).startswith("Couldn't ")
            file = pool.AddSerializedFile(original)
        else:
            accepted += 1
            for descriptor in file.message_types_by_name.values():
                exercise(descriptor)
    assert 0 < accepted < rounds


@pytest.mark.skipif(tfwire.backend != "rust", reason="the fallback makes no survey")
@pytest.mark.parametrize("damage", [change_a_field, change_a_byte])
@pytest.mark.parametrize(("imported", "extends"), [(False, True), (True, False)])
@pytest.mark.parametrize("source", SOURCES, ids=["proto2", "edition"])
def test_the_survey_in_rust_changes_no_verdict(
    source, imported, extends, damage, monkeypatch, rounds=400
):
    source = source.replace("\\1", "1")  # an escape would leave the links to Python
    file = FileDescriptorSet.FromString(descriptor_set(source)).file[0]
    if not extends:  # the file can then join the pool unread
        file.ClearField("extension")
        file.message_type[0].ClearField("extension")
    other = FileDescriptorProto(name="other.proto")
    if imported:  # the enum comes from another file
        other.MergeFrom(FileDescriptorProto(package=file.package, enum_type=file.enum_type))
        file.ClearField("enum_type")
        file.dependency.append(other.name)
        file.message_type[0].field[1].ClearField("default_value")
    original = file.SerializeToString()
    assert schemas.survey(original)[2] is not None

    def verdict(data):
        pool = DescriptorPool()
        pool.Add(other)
        try:
            added = pool.AddSerializedFile(data)
        except TypeError as error:
            return str(error), sorted(pool._homes)
        fields = [(f.full_name, f.type, f._flags) for each in added._messages for f in each.fields]
        return fields, sorted(pool._homes)

    rng = random.Random(2)
    files = [damage(original, rng) for _ in range(rounds)]
    quick = list(map(verdict, files))
    monkeypatch.setattr(schemas, "survey", lambda data: None)
    assert quick == list(map(verdict, files))


@pytest.mark.parametrize("more", [{}, {"label": 3}, {"default_value": "1.5"}, {"type_name": ""}])
def test_a_field_with_no_type_gets_upbs_verdict(more):
    from google.protobuf.descriptor_pool import DescriptorPool as GooglePool

    fields = [{"name": "a", "number": 1} | more]
    file = FileDescriptorProto(name="a.proto", message_type=[{"name": "A", "field": fields}])

    def verdict(pool):
        try:
            pool.AddSerializedFile(file.SerializeToString())
        except TypeError:
            return None
        field = pool.FindFieldByName("A.a")
        return field.type, field.default_value

    assert verdict(DescriptorPool()) == verdict(GooglePool())
