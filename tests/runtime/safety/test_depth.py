"""No depth of tree overflows the stack, even a thread's small one."""

import pytest

from tests.support.process import run_python

PRELUDE = """
import copy, pickle, sys
from contextlib import suppress
import tfwire
from tests.support.stacks import on_a_small_stack
from tfwire.protobuf.struct_pb2 import Value

# The fallback takes some seconds for each 10,000 levels.
LEVELS = 200_000 if tfwire.backend == "rust" else 3_000
"""


@pytest.mark.parametrize(
    ("step", "levels"),
    [("list_value.values.add()", 2), ("struct_value.fields['k']", 3)],
    ids=["lists", "maps"],
)
def test_a_tree_is_built_copied_compared_written_read_and_freed(step, levels):
    code = f"""
def work():
    root = leaf = Value()
    for _ in range(LEVELS // {levels}):
        leaf = leaf.{step}
    leaf.number_value = 1
    data = root.SerializeToString(deterministic=True)
    assert root.ByteSize() == len(data) > 2 * LEVELS and root.IsInitialized()
    assert Value.FromString(data, max_depth=2 * LEVELS) == root
    assert pickle.loads(pickle.dumps(root)).SerializeToString() == data
    twin = copy.deepcopy(root)
    twin.DiscardUnknownFields()
    assert twin == root
    leaf.CopyFrom(root)
    assert twin != root
    twin.MergeFrom(root)
    del root, twin
    assert leaf.SerializeToString() == data
    print("done")

on_a_small_stack(work)
"""
    assert run_python(PRELUDE + code).stdout == "done\n"


def test_one_write_makes_a_long_chain_of_stubs_present():
    code = """
from tests.runtime.safety.trees import All

def work():
    root = leaf = All()
    for _ in range(LEVELS):
        leaf = leaf.choice_message
    unwritten = copy.deepcopy(root)
    leaf.one_int32 = 1
    assert root.ByteSize() > 3 * LEVELS and unwritten.ByteSize() == 0
    print("done")

on_a_small_stack(work)
"""
    assert run_python(PRELUDE + code).stdout == "done\n"


def test_the_deepest_input_that_is_allowed_is_read():
    code = """
from tests.runtime.safety.trees import All
from tests.support.generate import delimited, nest

def work():
    data = nest(100, 17, delimited(54, bytes(500)))
    message = All.FromString(data)
    assert message.SerializeToString(deterministic=True) == data
    print(repr(message).count("{"))

on_a_small_stack(work)
"""
    assert run_python(PRELUDE + code).stdout == "100\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(b"\xd0\x0f\x01", b"\x28\x01", id="out of order"),
        pytest.param(b"\x8a\x01\x02\x28\x01", b"", id="each message twice"),
    ],
)
def test_an_oddity_at_every_level(before, after):
    code = f"""
from tests.runtime.safety.trees import All
from tests.support.wire import tag, varint

def work():
    heads, size = [], 0
    for _ in range(LEVELS):
        heads.append({before} + tag(17, 2) + varint(size))
        size += len(heads[-1]) + {len(after)}
    data = b"".join(reversed(heads)) + {after} * LEVELS
    odd = All.FromString(data, max_depth=LEVELS + 1)
    assert odd == All.FromString(odd.SerializeToString(), max_depth=LEVELS + 1)
    odd.DiscardUnknownFields()
    ones = 0
    while odd.HasField("one_message") or odd.one_int32:
        odd, ones = odd.one_message, ones + odd.one_int32
    print(ones == LEVELS)

on_a_small_stack(work)
"""
    assert run_python(PRELUDE + code).stdout == "True\n"


def test_groups_inside_groups():
    code = r"""
from tests.support.compile import compile_proto

Nest = compile_proto('''
    edition = "2023";
    message Nest { Nest inner = 1 [features.message_encoding = DELIMITED]; int32 id = 2; }
''').Nest

def work():
    nest = Nest.FromString(b"\x10\x07\x0b" * LEVELS + b"\x0c" * LEVELS, max_depth=LEVELS)
    assert nest.SerializeToString() == b"\x0b" * LEVELS + b"\x0c\x10\x07" * LEVELS
    total = 0
    while nest.id:
        nest, total = nest.inner, total + nest.id
    print(total == 7 * LEVELS)

on_a_small_stack(work)
"""
    assert run_python(PRELUDE + code).stdout == "True\n"


@pytest.mark.parametrize("limit", [1000, 10**6])
def test_arguments_that_contain_themselves(limit):
    code = f"""
from tests.runtime.safety.trees import All

def work():
    fields = {{}}
    fields["many_message"] = [fields, fields]
    sys.setrecursionlimit(min({limit}, LEVELS))
    try:
        All(**fields)
    except RecursionError:
        print("refused")

on_a_small_stack(work) if tfwire.backend == "rust" else work()
"""
    assert run_python(PRELUDE + code).stdout == "refused\n"
