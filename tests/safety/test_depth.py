"""No depth of tree overflows the stack, even a thread's small one."""

import pytest

from tests.support.process import run_python

PRELUDE = """
import copy, pickle, sys, threading
from contextlib import suppress
import tfwire
from tfwire.protobuf.struct_pb2 import Value

# The fallback takes some seconds for each 10,000 levels.
LEVELS = 200_000 if tfwire.backend == "rust" else 3_000

def on_a_small_stack(work):
    threading.stack_size(128 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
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
from tests.safety.trees import All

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
from tests.safety.trees import All
from tests.support.generate import delimited, nest

def work():
    data = nest(100, 17, delimited(54, bytes(500)))
    message = All.FromString(data)
    assert message.SerializeToString(deterministic=True) == data
    print(repr(message).count("{"))

on_a_small_stack(work)
"""
    assert run_python(PRELUDE + code).stdout == "100\n"


@pytest.mark.parametrize("limit", [1000, 10**6])
def test_arguments_that_contain_themselves(limit):
    code = f"""
from tests.safety.trees import All

def work():
    fields = {{}}
    fields["many_message"] = [fields]
    sys.setrecursionlimit(min({limit}, LEVELS))
    try:
        All(**fields)
    except RecursionError:
        print("refused")

on_a_small_stack(work) if tfwire.backend == "rust" else work()
"""
    assert run_python(PRELUDE + code).stdout == "refused\n"
