"""Messages and texts for comparing text format with google's."""

import re

from google.protobuf import text_format as google_text
from google.protobuf.message import DecodeError

from tests.support.compile import schema
from tests.support.generate import Encoder

SCHEMAS = ["two", "three", "edition"]
WITH_ANY = """syntax = "proto3"; import "google/protobuf/any.proto";
    message Holder { google.protobuf.Any one = 1; int32 id = 2;
        repeated google.protobuf.Any many = 3; reserved "old"; }"""

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.+-]+|\s+|.')
_NOISE = [*"{}<>[]:,;#'\"\\-+._0189efx \n\r\0\u00a0“é", "\\x", "\\u", "\\7", "nan", "[]", "{}"]


def pair(name, **fields):
    """The message `All` of a schema in protos/, of tfwire and of google."""
    return schema(name).All(**fields), schema(name, "google").All(**fields)


def random_pair(rng, name):
    ours, theirs = pair(name)
    data = Encoder(rng, odd=False).message(theirs.DESCRIPTOR)
    try:
        theirs.ParseFromString(data)
    except DecodeError:
        return pair(name)
    # upb lists a repeated extension that is empty, which its printer cannot handle.
    data = theirs.SerializePartialToString()
    return ours.FromString(data), theirs.FromString(data)


def random_text(rng, name):
    """What google prints for a random message, in a random style."""
    flags = ["as_utf8", "as_one_line", "use_short_repeated_primitives", "pointy_brackets"]
    style = {flag: rng.random() < 0.3 for flag in (*flags, "force_colon", "use_field_number")}
    return google_text.MessageToString(random_pair(rng, name)[1], **style)


def damage(rng, text):
    """The text with a few tokens or characters dropped, added or repeated."""
    parts = _TOKEN.findall(text) if rng.randrange(2) else list(text)
    for _ in range(rng.randint(1, 2)):
        at = rng.randint(0, len(parts))
        added = rng.choice([[], [rng.choice(_NOISE)], parts[rng.randint(0, at) : at]])
        parts[at : at + rng.choice([0, 0, 1, 1, 1, len(parts)])] = added
    return "".join(parts)
