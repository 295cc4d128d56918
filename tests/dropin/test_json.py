"""Under google's names, whatever JSON google's runtime reads has the same meaning."""

import json
import random
import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from google.protobuf import json_format as theirs

from tests.protobuf.json.schemas import GOOGLE_POOL, POOL, Known, Three, Two, known_document
from tests.protobuf.json.test_damaged import cases
from tests.support.compare import assert_same
from tests.support.compile import compile_proto
from tests.support.generate import arguments
from tests.support.google import google_class
from tfwire._dropin.json_hooks import _Printer
from tfwire.protobuf import json_format as strict


def leniently(read):
    def parse(source, message, ignore=False, pool=None, depth=100):
        read(source, message, ignore, pool, depth, lenient=True)
        return message

    return parse


# What google's names call. Importing those would replace the package that is the judge here.
lenient = SimpleNamespace(
    Parse=leniently(strict._read_text),
    ParseDict=leniently(strict._read_values),
    ParseError=strict.ParseError,
)
ODD = [
    *([], "", {}, None, True, False, 1.5, 7, 2**31, 1e39, "1e999", " 1", "1_0", "١٢", "1 ", "inf"),
    *("Q!Q", "QQ=\n", "0", "NOPE", [True], ["?"], "1e39", 10**39, "NAN", "\t2", "1_0.0", "\ud83d"),
    *("2020-01-01T00:00:00+24:00", "2020-01-01T00:00:00.5-1:0", " 1_0.5e-1s", "-0.2_5s"),
]


def places(value):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in list(members):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


def odd_cases(count):
    rng = random.Random(1)
    for _ in range(count):
        cls = rng.choice([Two, Three, Known])
        twin = google_class(cls)
        if cls is Known:
            document = json.loads(json.dumps(known_document(rng)))
        else:
            document = theirs.MessageToDict(twin(**arguments(rng, twin.DESCRIPTOR)))
            if rng.randrange(4) == 0:  # fields under both their names
                other = twin(**arguments(rng, twin.DESCRIPTOR))
                document |= theirs.MessageToDict(other, preserving_proto_field_name=True)
        document = json.loads(json.dumps(document, sort_keys=True))
        for holder, key in rng.sample(found := list(places(document)), min(len(found), 1)):
            holder[key] = rng.choice(ODD)
        yield cls, json.dumps(document), bool(rng.randrange(2))


def read(module, text, cls, ignore, pool):
    try:
        return module.Parse(text, cls(), ignore, pool)
    except module.ParseError:
        return None


@pytest.mark.filterwarnings("ignore")
def test_it_reads_what_google_or_the_strict_parser_reads_and_no_more():
    tolerated = 0
    for cls, text, ignore in [*odd_cases(1500), *cases(200)]:
        twin = read(theirs, text, google_class(cls), ignore, GOOGLE_POOL)
        message = read(lenient, text, cls, ignore, POOL)
        is_strict = read(strict, text, cls, ignore, POOL) is not None
        if "3.4028235e+38" not in text:  # the largest float, which only google refuses
            assert (message is not None) == (twin is not None or is_strict), text
        # The strict parser ignores an enum's number in odd digits, as an unknown name.
        if twin is not None and not (is_strict and ignore):
            assert_same(message, twin)
            assert_same(lenient.ParseDict(json.loads(text), cls(), ignore, POOL), twin)
            tolerated += not is_strict
    assert tolerated > 50


TWICE = compile_proto("""
    syntax = "proto3"; package twice; import "google/protobuf/struct.proto";
    enum Shade { DARK = 0; LIGHT = 1; }
    message Twice {
      int32 a_number = 1; repeated int32 a_list = 2; Twice a_child = 3; Shade a_shade = 4;
      map<int32, string> a_map = 5; google.protobuf.Struct a_struct = 6;
      oneof choice { google.protobuf.NullValue a_null = 7; Twice a_pick = 8; string a_text = 9; }
    }
""").Twice


def twice_document(rng, depth):
    choices = {
        "number": [0, 1, 2],
        "list": [[], [1], [2, "3_0"] * 70],
        "shade": ["DARK", "LIGHT", "NEW", " 1", True],
        "map": [{}, {"1": "a", "0_1": "b"}, {"2": "c"}],
        "struct": [{}, {"a": 1}, {"b": [2]}],
        "null": [],
        "text": ["", "a" * 200],
    }
    document = {}
    for name in rng.choices([*choices, *["child", "child", "pick"] * bool(depth)], k=6):
        values = choices[name] if name in choices else [twice_document(rng, depth - 1)] * 4
        document[rng.choice([f"a_{name}", f"a{name.title()}"])] = rng.choice([*values, None])
    return document


@pytest.mark.filterwarnings("ignore")
def test_repeated_fields_and_what_an_error_leaves_are_as_on_google():
    rng, verdicts = random.Random(3), []
    for _ in range(400):
        message, twin = TWICE(), google_class(TWICE)()
        for _ in range(2):  # the second text meets the fields of the first
            text, ignore = json.dumps(twice_document(rng, 2)), bool(rng.randrange(3))
            verdicts.append(read(theirs, text, lambda m=twin: m, ignore, None) is None)
            assert (read(lenient, text, lambda m=message: m, ignore, None) is None) == verdicts[-1]
            assert_same(message, twin)
    assert 100 < sum(verdicts) < 700


@pytest.mark.parametrize(
    "text",
    ['{"aNumber": 1, "a_number": 2, "aNumber": 3}', '{"aNumber": 1, "aList": [', '{"aNumber": 1}}'],
)
def test_text_that_is_not_well_formed_sets_nothing(text):
    for module, message in (theirs, google_class(TWICE)()), (lenient, TWICE()):
        with pytest.raises(module.ParseError):
            module.Parse(text, message)
        assert not message.ListFields()


@pytest.mark.parametrize("text", [r'{"x": ["\ud83d"]}', '{"x": {"\ud83d": 1}}'])
def test_a_lone_surrogate_may_lie_in_an_ignored_field(text):
    assert_same(lenient.Parse(text, TWICE(), True), theirs.Parse(text, google_class(TWICE)(), True))


def test_the_values_of_a_struct_count_as_levels():
    for text in '{"struct": {"a": {"b": {}}}}', '{"value": [[1e999]]}':
        for depth in range(1, 9):
            verdicts = []
            for module, cls in (theirs, google_class(Known)), (lenient, Known):
                with suppress(module.ParseError):
                    verdicts.append(module.Parse(text, cls(), False, None, depth))
            assert len(verdicts) == (2 if depth >= 6 else 0)


def test_both_readers_of_times_give_googles_verdict():
    rng, accepted = random.Random(4), 0
    samples = {"time": ["2020-01-02T03:04:05.25+01:30", "1999-1-2T3:4:5Z"], "span": ["-12.25s"]}
    for _ in range(3000):
        name = rng.choice(list(samples))
        letters = list(rng.choice(samples[name]))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(letters))
            letters[at : at + rng.randrange(2)] = rng.choice(["", *"0169_ +-.:eZ"])
        text = "".join(letters)
        if "T " in text and sys.version_info < (3, 14):
            continue  # google uses strptime, which takes an hour of " 3" only in later Pythons
        document, direct = json.dumps({name: text}), Known()
        twin = read(theirs, document, google_class(Known), False, None)
        message = read(lenient, document, Known, False, None)
        with suppress(ValueError):
            getattr(direct, name).FromJsonString(text)
        assert (message is None) == (twin is None) == (not direct.HasField(name)), text
        if twin is not None:
            assert_same(message, twin)
            assert_same(direct, twin)
            accepted += 1
    assert accepted > 300


def test_the_printer_that_packages_derive_from():
    rng = random.Random(2)
    for _ in range(300):
        cls = rng.choice([Two, Three, Known])
        twin = google_class(cls)()
        if cls is Known:
            theirs.ParseDict(known_document(rng), twin, descriptor_pool=GOOGLE_POOL)
        else:
            twin = type(twin)(**arguments(rng, twin.DESCRIPTOR))
        names, numbers, defaults = (bool(rng.randrange(2)) for _ in range(3))
        expected = theirs._Printer(names, numbers, GOOGLE_POOL, defaults)
        message = cls.FromString(twin.SerializePartialToString())
        text = _Printer(names, numbers, POOL, defaults).ToJsonString(message, 1, True, True)
        assert text == expected.ToJsonString(twin, 1, True, True)


SPELT = compile_proto("""
    syntax = "proto2"; package spelt;
    message Spelt {
      optional int32 n = 1; repeated int32 list = 2; map<sint32, Spelt> map = 3;
      optional Set set = 4; optional double real = 5; extensions 10 to 20;
    }
    message Set { option message_set_wire_format = true; extensions 4 to max; }
    message Item {
      extend Set { optional Item item = 7; } repeated int32 list = 1; optional int32 n = 2;
    }
    extend Spelt { optional Spelt child = 10; repeated int32 many = 11; optional int32 one = 12; }
""").Spelt


def spelt_document(rng, depth):
    def child():
        return spelt_document(rng, depth - 1) if depth else {}

    def item():
        return dict(rng.sample([("n", rng.randrange(3)), ("list", [rng.randrange(3)] * 150)], 1))

    keys = ["1", "01", "+1", "0", "-0", "-2", "-02"]
    document = item()
    for name in rng.choices(["map", "set", "child", "many", "one"], k=4):
        if name == "map":
            document[name] = {key: child() for key in rng.sample(keys, 4)}
        elif name == "set":
            document[name] = {f"[spelt.Item.item{end}]": item() for end in ("", ".a", ".b")}
        else:
            value = {"child": child, "many": lambda: [rng.randrange(9)], "one": lambda: depth}
            document[f"[spelt.{name}{rng.choice(['', '.a', '.b'])}]"] = value[name]()
    return document


def test_extensions_and_map_keys_in_several_spellings():
    rng = random.Random(5)
    for _ in range(60):
        text = json.dumps(spelt_document(rng, 2))
        assert_same(lenient.Parse(text, SPELT()), theirs.Parse(text, google_class(SPELT)()))


def test_a_fifth_spelling_is_refused():
    keys = {"map": {"0" * n + "1": {} for n in range(5)}}
    for document in keys, {f"[spelt.one.a{n}]": n for n in range(5)}:
        with pytest.raises(lenient.ParseError):
            lenient.ParseDict(document, SPELT())


def test_only_numpys_bools_are_integers():
    document = {"real": np.True_, "n": np.True_, "list": [np.False_, 5, np.True_]}
    twin = google_class(SPELT)
    assert_same(lenient.ParseDict(document, SPELT()), theirs.ParseDict(document, twin()))
    for wrong in {"n": True}, {"n": np.True_, "list": [True]}:
        for module, cls in (theirs, twin), (lenient, SPELT):
            with pytest.raises(module.ParseError):
                module.ParseDict(wrong, cls())
