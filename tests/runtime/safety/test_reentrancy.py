"""Python code that runs in the middle of an operation may do anything to the same message."""

import copy
import gc
import pickle
import sysconfig
from contextlib import suppress

import numpy as np
import pytest

import tfwire
from tests.runtime.safety.trees import FIELDS, TWO, WIRE, All, assert_sound, built, parsed
from tests.support.compare import plain
from tests.support.process import run_python
from tfwire.protobuf import json_format, text_format

# What an operation may raise when its list or map changes under it.
CHANGED = (IndexError, KeyError, RuntimeError, ValueError)


def empty_containers(message):
    for field, value in message.ListFields():
        if field.is_repeated:
            value.clear()


def grow_containers(message):
    if len(message.many_message) < 30:
        message.MergeFromString(WIRE)
        message.map_int32.update({len(message.map_int32) + key: 0 for key in range(20)})


def switch_oneof(message):
    message.choice_message.one_int32 = 1


SABOTAGE = [
    All.Clear,
    lambda message: message.ParseFromString(bytearray(WIRE)),
    empty_containers,
    grow_containers,
    switch_oneof,
]


class Meddler:
    """Stands for the number 1, and calls `meddle` whenever it is looked at or freed."""

    def __init__(self, meddle):
        self.meddle = meddle

    def __index__(self):
        self.meddle()
        return 1

    def __float__(self):
        return float(self.__index__())

    def __bool__(self):
        return bool(self.__index__())

    def __eq__(self, other):
        return self.__index__() == other

    def __lt__(self, other):
        return not self.__index__()

    __hash__ = __del__ = __index__


OPERATIONS = [
    "m.one_int32 = one()",
    "m.choice_double = one()",
    "m.one_message.one_message.one_bool = one()",
    "m.Extensions[TWO.ext_int32] = one()",
    "m.packed_int64.append(one())",
    "m.packed_int64.insert(one(), one())",
    "m.packed_float.extend([one(), one()])",
    "m.packed_int64[one()]",
    "m.packed_int64[2] = one()",
    "m.many_int32[one() :: one()] = each([7, 8])",
    "m.many_int32[::2] = [one(), one()]",
    "m.many_int32.remove(one())",
    "m.many_string[one()] = 'x'",
    "m.many_string[1:] = each('xyz')",
    "m.many_string.sort(key=lambda _: one())",
    "m.many_message[one() :]",
    "m.many_message.pop(one())",
    "del m.many_message[one() :: one()]",
    "m.many_message.extend(each(m.many_message[:]))",
    "m.many_message.add(one_int32=one(), many_message=each([m, m]))",
    "m.many_message.insert(one(), m)",
    "m.map_int32[one()] = one()",
    "m.map_int32.get(one()), one() in m.map_int32, m.map_int32[one()]",
    "del m.map_int32[one()]",
    "m.map_int32.update(each([(1, 2), (30, 40)]))",
    "m.__init__(one_message={'one_int32': one()}, map_message={'a': {'one_int32': one()}})",
    "m.SerializeToString(deterministic=one())",
    "m.MergeFromString(WIRE, max_depth=one())",
    "list(each(m.many_message)), list(each(m.packed_int64)), list(each(m.many_string))",
    "list(each(m.map_int32)), list(each(m.map_message.values()))",
    "list(each(m.map_message.items()))",
]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_argument_or_a_loop_edits_the_message(operation):
    for make in (built, parsed):
        for sabotage in SABOTAGE:
            message, calls = make(), []

            def meddle(message=message, calls=calls, sabotage=sabotage):
                calls.append(sabotage(message))

            def each(items):
                for item in items:
                    meddle()
                    yield item

            scope = {"one": lambda: Meddler(meddle), "each": each, "TWO": TWO, "WIRE": WIRE}
            with suppress(tfwire.DecodeError, *CHANGED):
                exec(operation, scope | {"m": message})
            assert calls
            assert_sound(message)


def test_a_dict_of_arguments_is_emptied_while_it_is_read():
    fields = {}
    fields.update(one_int32=Meddler(fields.clear), one_string="x" * 500, many_string=["y" * 500])
    with suppress(RuntimeError):
        assert All(one_message=fields).one_message.one_int32 == 1
    assert not fields


def test_a_list_grows_and_shrinks_under_its_iterator_as_a_python_list_does():
    def walk(items):
        seen = []
        for item in items:
            seen.append(item)
            if len(seen) < 3:
                items.extend([7, 8])
            else:
                del items[-1]
        return seen

    assert walk(parsed().packed_int64) == walk([*FIELDS["packed_int64"]])


def test_a_map_refuses_to_go_on_after_its_keys_change():
    mapping = parsed().map_int32
    with pytest.raises(RuntimeError):
        for key in mapping:
            mapping[key + 100] = 0


READS = [
    plain,
    repr,
    copy.deepcopy,
    text_format.MessageToString,
    json_format.MessageToJson,
    lambda m: m.SerializeToString(deterministic=True),
    lambda m: pickle.dumps(m.__getstate__()),
    lambda m: (m.many_message[:], list(m.map_message.items()), np.array(m.packed_int64)),
    lambda m: m.one_message.CopyFrom(m),
    lambda m: m == built(),
]


@pytest.mark.skipif(
    bool(sysconfig.get_config_var("Py_GIL_DISABLED")), reason="it never collects so soon"
)
@pytest.mark.parametrize("sabotage", SABOTAGE[:3])
def test_a_collection_edits_the_message_at_any_allocation(sabotage):
    """With a threshold of 1, the collector runs as early as this version of Python lets it."""
    threshold, countdown, message, hits = gc.get_threshold(), [-1], All(), []

    def callback(phase, info):
        countdown[0] -= 1
        if countdown[0] == 0:
            hits.append(sabotage(message))

    gc.callbacks.append(callback)
    try:
        for read in READS:
            for delay in (1, 2, 3, 5, 9, 20):
                message = parsed()
                countdown[0] = delay
                gc.set_threshold(1, 1 << 30)
                with suppress(*CHANGED):
                    read(message)
                countdown[0] = -1
                gc.set_threshold(*threshold)
                assert_sound(message)
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(callback)
    assert hits


def test_a_class_is_used_while_it_is_being_made():
    """Any thread or finaliser can find it among the subclasses of Message."""
    run_python("""
        import gc
        from contextlib import suppress
        from tfwire.protobuf.message import Message

        def use_the_newest(phase, info):
            for cls in Message.__subclasses__()[-1:]:
                with suppress(Exception):
                    cls().ListFields()
                    cls.FromString(b"\\x0a\\x00").ListFields()

        gc.callbacks.append(use_the_newest)
        gc.set_threshold(1, 1 << 30)
        from tfwire.protobuf.struct_pb2 import ListValue
        gc.callbacks.clear()
        assert len(ListValue.FromString(b"\\x0a\\x00").values) == 1
    """)
