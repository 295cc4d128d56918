"""The smaller modules of google's package, on fixed and on seeded inputs."""

import datetime
import io
import random
import warnings

from google.protobuf import any as anys
from google.protobuf import (
    descriptor,
    descriptor_database,
    descriptor_pb2,
    descriptor_pool,
    duration,
    message_factory,
    proto_builder,
    symbol_database,
    text_encoding,
    text_format,
    timestamp,
    type_pb2,
)
from google.protobuf.internal import decoder, encoder, type_checkers, wire_format

warnings.simplefilter("ignore")
rng = random.Random(0)
Field = descriptor.FieldDescriptor
KINDS = TypeError, ValueError, LookupError, text_format.ParseError, Exception


def attempt(function, *arguments):
    print(ascii([each for each in arguments if not isinstance(each, memoryview)]), end=" ")
    try:
        print(ascii(function(*arguments)))
    except Exception as error:
        print(next(kind for kind in KINDS if isinstance(error, kind)).__name__)


def file(text):
    return text_format.Parse(text, descriptor_pb2.FileDescriptorProto())


for module in (duration, timestamp):
    for unit in ("seconds", "milliseconds", "microseconds", "nanoseconds"):
        made = getattr(module, f"from_{unit}")(-1_234_567_891)
        text = module.to_json_string(made)
        print(text, getattr(module, f"to_{unit}")(module.from_json_string(text)))
print(
    duration.to_timedelta(duration.from_timedelta(datetime.timedelta(1))),
    timestamp.to_datetime(made),
)
packed = anys.pack(made)
print(
    anys.type_name(packed),
    anys.is_type(packed, made.DESCRIPTOR),
    anys.unpack_as(packed, type(made)),
)
attempt(lambda: anys.unpack_as(packed, type_pb2.Type))

simple = proto_builder.MakeSimpleProtoClass({"b": Field.TYPE_STRING, "a": Field.TYPE_INT64})
name = simple.DESCRIPTOR.file.name.replace("\\", "/")  # google's has a backslash on Windows
print(simple.DESCRIPTOR.full_name, name, simple(a=1, b="x").SerializeToString())
lone = descriptor_pb2.DescriptorProto(name="Lone", field=[{"name": "n", "number": 2, "type": 5}])
print(
    message_factory.GetMessageClass(descriptor.MakeDescriptor(lone, "p"))(n=1).DESCRIPTOR.full_name
)
print(sorted(symbol_database.Default().GetMessages(["google/protobuf/type.proto"])))

database = descriptor_database.DescriptorDatabase()
database.Add(
    file(
        'name: "a" package: "p" '
        'message_type { name: "A" enum_type { name: "E" value { name: "Z" } } }'
    )
)
database.Add(
    file(
        'name: "b" dependency: "a" '
        'message_type { name: "B" field { name: "a" number: 1 type_name: ".p.A" } }'
    )
)
attempt(lambda: database.Add(file('name: "a"')))
for name in ("p.A", ".p.A", "p.A.E", "p.A.nope", "B.a", "nope"):
    attempt(lambda name: database.FindFileContainingSymbol(name).name, name)
for finder, name in (
    ("MessageType", "B"),
    ("Field", "B.a"),
    ("EnumType", "p.A.E"),
    ("File", "b"),
    ("File", "c"),
):
    find = getattr(descriptor_pool.DescriptorPool(database), f"Find{finder}ByName")
    attempt(lambda name, find=find: find(name).name, name)

pool = descriptor_pool.DescriptorPool()
features = {
    "field_presence": "IMPLICIT",
    "enum_type": "OPEN",
    "repeated_field_encoding": "EXPANDED",
    "utf8_validation": "VERIFY",
    "message_encoding": "LENGTH_PREFIXED",
    "json_format": "ALLOW",
}
defaults = descriptor_pb2.FeatureSetDefaults(
    defaults=[{"edition": "EDITION_LEGACY", "overridable_features": features}],
    minimum_edition="EDITION_PROTO2",
    maximum_edition="EDITION_2023",
)
pool.SetFeatureSetDefaults(defaults)
added = pool.Add(
    file("""name: "e" syntax: "editions" edition: EDITION_2023 message_type { name: "M"
    field { name: "a" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL }
    field { name: "b" number: 2 type: TYPE_INT32 label: LABEL_REPEATED } }""")
)
print([(each.has_presence, each.is_packed) for each in added.message_types_by_name["M"].fields])
attempt(lambda: pool.SetFeatureSetDefaults(defaults))
attempt(descriptor_pool.DescriptorPool().SetFeatureSetDefaults, "text")

for _ in range(100):
    number = rng.getrandbits(rng.randrange(1, 65))
    data = encoder._VarintBytes(number)
    print(data, encoder._VarintSize(number), decoder._DecodeVarint(io.BytesIO(data)))
    for name in (
        "_DecodeVarint",
        "_DecodeVarint32",
        "_DecodeSignedVarint",
        "_DecodeSignedVarint32",
        "ReadTag",
    ):
        attempt(getattr(decoder, name), memoryview(data)[: rng.choice([10, 10, 2])], 0)
    signed, written = number - rng.choice([0, 2**63]), []
    encoder._EncodeSignedVarint(written.append, signed)
    print(written, wire_format.ZigZagEncode(signed), wire_format.ZigZagDecode(number))
    for kind, size in sorted(type_checkers.TYPE_TO_BYTE_SIZE_FN.items()):
        value = {
            Field.TYPE_STRING: "é" * (number % 200),
            Field.TYPE_BYTES: data,
            10: made,
            11: made,
        }
        attempt(size, number % 5000 + 1, value.get(kind, number % 2**31))
    single = type_checkers.TruncateToFourByteFloat(rng.uniform(-9, 9) ** 9)
    print(single, type_checkers.ToShortestFloat(single), encoder.TagBytes(number % 9999, 2))
print(sorted(type_checkers.FIELD_TYPE_TO_WIRE_TYPE.items()))
for field in [
    *descriptor_pb2.UninterpretedOption.DESCRIPTOR.fields,
    *type_pb2.Field.DESCRIPTOR.fields,
][1:8]:
    for value in (1, -1, 2**64, 1.5, "a", b"a"):
        attempt(
            lambda _, v, f=field: type_checkers.GetTypeChecker(f).CheckValue(v), field.name, value
        )

PIECES = [
    *"a1-.#'\" \n{:é\\",
    "0x1f",
    "017",
    "1e3",
    "inf",
    "true",
    "2f",
    r"\n",
    r"\x4",
    r"\101",
    "b_c",
]
METHODS = [
    "Identifier",
    "IdentifierOrNumber",
    "Integer",
    "Float",
    "Bool",
    "String",
    "ByteString",
    "Comment",
]
for _ in range(400):
    text = "".join(rng.choices(PIECES, k=rng.randrange(1, 6)))
    for function in (text_format.ParseInteger, text_format.ParseFloat, text_format.ParseBool):
        attempt(function, text)
    data = text.encode() + rng.randbytes(2)
    for as_utf8 in (False, True):
        print(ascii([text_encoding.CEscape(each, as_utf8) for each in (text, text.encode())]))
    print(text_encoding.CUnescape(text_encoding.CEscape(data, False)) == data)
    tokens = text_format.Tokenizer(text.split("\n"), skip_comments=bool(rng.randrange(2)))
    while not tokens.AtEnd():
        error = tokens.ParseError("")
        print(ascii(tokens.token), error.GetLine(), error.GetColumn())
        attempt(lambda name, t=tokens: getattr(t, f"Consume{name}")(), rng.choice(METHODS))
        tokens.NextToken()
