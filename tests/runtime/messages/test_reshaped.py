"""Valid bytes in any shape, with one oddity or with many, mean what they do to upb."""

import json

import pytest
from google.protobuf import json_format as google_json
from google.protobuf import text_format as google_text
from hypothesis import given, note, settings
from hypothesis import strategies as st

import tfwire
from tests.support import oddities
from tests.support.compare import assert_same, assert_same_bytes, has_stray_entry, plain
from tests.support.compile import TYPES, both
from tests.support.generate import is_map
from tests.support.google import google_class
from tests.support.session import Session
from tfwire.protobuf import descriptor_pb2, json_format, struct_pb2, text_format

BUILT_IN = {
    cls.__name__: cls
    for cls in (tfwire.GraphDef, descriptor_pb2.FileDescriptorSet, struct_pb2.Struct)
}

pytestmark = pytest.mark.parametrize("name", [*TYPES, *BUILT_IN])


def for_any_seed(test):
    """A message of several KB takes more draws than hypothesis will record, so it gives a seed."""
    fewer = settings(max_examples=settings().max_examples // 4)
    return fewer(given(rng=st.randoms(use_true_random=True))(test))


def classes(name):
    return (BUILT_IN[name], google_class(BUILT_IN[name])) if name in BUILT_IN else both(name)


class Original:
    """A message as upb writes it: a large one that gets one oddity, or one that gets many."""

    def __init__(self, name, rng):
        self.classes, self.rng, self.large = classes(name), rng, rng.randrange(2)
        self.data = oddities.normal_message(rng, self.classes[1], 3000 if self.large else 200)

    def reshaped(self, kinds=oddities.ODDITIES):
        change = oddities.with_one_oddity if self.large else oddities.with_oddities_everywhere
        data = change(self.rng, self.classes[1].DESCRIPTOR, self.data, kinds)
        note(data.hex())
        return data

    def parse(self, data):
        """tfwire's message, unread or read down one path, and upb's."""
        pair = [cls.FromString(data) for cls in self.classes]
        if self.rng.randrange(2):
            descend(self.rng, *pair)
        return pair


def children(message):
    """The field, and the index or key if it needs one, of each message in one of upb's."""
    for field, value in message.ListFields():
        if is_map(field):
            if field.message_type.fields[1].message_type:
                yield from ((field, key) for key in sorted(value))
        elif field.message_type:
            yield from ((field, at) for at in (range(len(value)) if field.is_repeated else [None]))


def value_of(message, field):
    return message.Extensions[field] if field.is_extension else getattr(message, field.name)


def own_field(message, field):
    pool = message.DESCRIPTOR.file.pool
    return pool.FindExtensionByName(field.full_name) if field.is_extension else field


def descend(rng, *pair):
    """The same message in each runtime, at some depth. Nothing off the path to it is read."""
    while (choices := list(children(pair[1]))) and rng.randrange(4):
        field, key = rng.choice(choices)
        values = [value_of(message, own_field(message, field)) for message in pair]
        pair = values if key is None else [value[key] for value in values]
    return pair


def as_json(module, message):
    try:
        return json.loads(module.MessageToJson(message))
    except (module.SerializeToJsonError, ValueError):
        return "refused"


def assert_same_text(ours, theirs):
    assert str(ours) == str(theirs)
    # google names one MessageSet item in a way that does not parse back; see docs/migrating.md.
    if "[two.set_leaf]" not in str(theirs):
        assert text_format.MessageToString(ours) == google_text.MessageToString(settled(theirs))


def assert_same_json(ours, theirs):
    assert as_json(json_format, ours) == as_json(google_json, settled(theirs))


def assert_same_verdict(ours, theirs):
    assert ours.IsInitialized() == theirs.IsInitialized()


def assert_same_values(ours, theirs):
    assert plain(ours) == plain(theirs)


def settled(theirs):
    """upb tells an empty repeated extension from an absent one, until it is parsed afresh."""
    return type(theirs).FromString(theirs.SerializePartialToString())


CHECKS = [
    assert_same_bytes,
    assert_same_verdict,
    assert_same_text,
    assert_same_json,
    assert_same_values,
]


def assert_alike(rng, ours, theirs):
    """In any order, since one check may expand what the next would have met unread."""
    for check in rng.sample(CHECKS, len(CHECKS)):
        check(ours, theirs)


@for_any_seed
def test_reading_and_writing(name, rng):
    original = Original(name, rng)
    data = original.reshaped()
    for check in CHECKS:
        check(*original.parse(data))
    pair = original.parse(data)
    assert_alike(rng, *descend(rng, *pair))
    assert_same(*pair)


@for_any_seed
def test_equality(name, rng):
    original = Original(name, rng)
    data = original.reshaped(rng.choice([oddities.HARMLESS, oddities.ODDITIES]))
    changed = original.parse(data)
    for message in descend(rng, *changed)[1:]:
        message.MergeFromString(oddities.normal_message(rng, type(message)))
    others = [
        original.data,
        original.reshaped(oddities.HARMLESS),
        original.reshaped(),
        original.classes[1].FromString(data).SerializePartialToString(deterministic=True),
        changed[1].SerializePartialToString(deterministic=True),
    ]
    for other in others:
        first, second = rng.sample([original.parse(data), original.parse(other)], 2)
        # Such an entry is compared as bytes, and upb writes any map inside it in hash order.
        if not (has_stray_entry(first[1]) or has_stray_entry(second[1])):
            assert (first[0] == second[0]) == (settled(first[1]) == settled(second[1]))


class ReshapedSession(Session):
    """Starts from reshaped bytes, and merges and parses more of them."""

    def __init__(self, original):
        self.original = original
        super().__init__(original.classes, original.rng, note)

    def encoding(self, like):
        if not self.held:
            return self.original.reshaped()
        data = oddities.normal_message(self.rng, type(like))
        return oddities.with_one_oddity(self.rng, like.DESCRIPTOR, data)


@for_any_seed
def test_edits(name, rng):
    session = ReshapedSession(Original(name, rng))
    root = session.held[0]
    for _ in range(rng.randrange(20)):
        session.step()
    assert_alike(rng, root.ours, root.theirs)
    session.finish()


@for_any_seed
def test_an_edit_deep_inside(name, rng):
    original = Original(name, rng)
    pair = original.parse(original.reshaped())
    inner = descend(rng, *pair)
    field = rng.choice([*inner[1].DESCRIPTOR.fields] or [None])
    data = oddities.normal_message(rng, type(inner[1])) if rng.randrange(2) else None
    for message in inner:
        if data is not None:
            message.MergeFromString(data)
        elif field:
            message.ClearField(field.name)
    assert_alike(rng, *pair)


@for_any_seed
def test_copying_a_child_to_another_tree(name, rng):
    original = Original(name, rng)
    source, target = (original.parse(original.reshaped()) for _ in range(2))
    child, place = descend(rng, *source), descend(rng, *target)
    if place[1].DESCRIPTOR is not child[1].DESCRIPTOR:
        place = target = [type(message)() for message in child]
    method = rng.choice(["CopyFrom", "MergeFrom"])
    for into, message in zip(place, child, strict=True):
        getattr(into, method)(message)
    for message in rng.choice([source, target, ()]):
        message.DiscardUnknownFields()
    assert_alike(rng, *target)
    assert_same(*source)


@for_any_seed
def test_discarding_unknown_fields(name, rng):
    original = Original(name, rng)
    pair = original.parse(
        original.reshaped([oddities.unknown_field, rng.choice(oddities.ODDITIES)])
    )
    for message in descend(rng, *pair) if rng.randrange(2) else pair:
        message.DiscardUnknownFields()
    assert_alike(rng, *pair)


@for_any_seed
def test_writing_and_comparing_again_gives_the_same_until_an_edit(name, rng):
    """From the second time, a message keeps what it wrote."""
    original = Original(name, rng)
    (ours, theirs), (twin, their_twin) = (original.parse(original.reshaped()) for _ in range(2))
    for _ in range(3):
        assert_same_bytes(ours, theirs)
        assert (ours == twin) == (theirs == their_twin)
    for message in (ours, theirs):
        message.MergeFromString(original.data)
    assert_same_bytes(ours, theirs)
    data = original.reshaped()
    for message in (ours, theirs):
        message.ParseFromString(data)
    assert_same_bytes(ours, theirs)
