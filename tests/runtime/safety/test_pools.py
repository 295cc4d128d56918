"""A pool's tables last as long as anything that needs them, and no longer."""

import gc
import weakref

import pytest
from google.protobuf import descriptor_pb2
from google.protobuf import text_format as google_text

import tfwire
from tests.support.process import run_python
from tfwire.protobuf import descriptor_pool, json_format, message_factory, text_format

FILE = google_text.Parse(
    """
    name: "job.proto" package: "job"
    enum_type { name: "Level" value { name: "LOW" number: 0 } value { name: "HIGH" number: 1 } }
    message_type {
      name: "Job"
      field { name: "name" number: 1 type: TYPE_STRING }
      field { name: "level" number: 2 type: TYPE_ENUM type_name: ".job.Level" }
      field { name: "steps" number: 3 label: LABEL_REPEATED type_name: ".job.Job" }
      field { name: "levels" number: 4 label: LABEL_REPEATED type_name: ".job.Level" }
      field { name: "parts" number: 5 label: LABEL_REPEATED type_name: ".job.Job.PartsEntry" }
      nested_type {
        name: "PartsEntry" options { map_entry: true }
        field { name: "key" number: 1 type: TYPE_STRING }
        field { name: "value" number: 2 type_name: ".job.Job" }
      }
      extension_range { start: 100 end: 200 }
    }
    extension { name: "next" number: 100 extendee: ".job.Job" type_name: ".job.Job" }
    """,
    descriptor_pb2.FileDescriptorProto(),
).SerializeToString()
TEXT = 'name: "a" steps { level: HIGH } levels: HIGH parts { key: "k" value {} } [job.next] {}'


def used_job():
    """A message of a new pool, which has been through every format."""
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(FILE)
    cls = message_factory.GetMessageClass(pool.FindMessageTypeByName("job.Job"))
    job = text_format.Parse(TEXT, cls())
    job = json_format.Parse(json_format.MessageToJson(job), cls())
    assert text_format.MessageToString(job)
    return cls.FromString(job.SerializeToString())


@pytest.fixture(autouse=True)
def small_heap():
    """Hides what other tests left from the collector, which would take seconds to walk it."""
    gc.freeze()
    yield
    gc.unfreeze()


def collect():
    # A message in garbage keeps its pool until the next collection.
    for _ in range(3):
        gc.collect()


# What is kept of a message, and a use of it that needs the pool's tables.
SURVIVORS = {
    "message": (lambda job: job, lambda job: job.steps[0].level == 1),
    "child": (lambda job: job.steps[0], lambda step: str(step) == "level: HIGH\n"),
    "class": (type, lambda cls: cls(name="b").SerializeToString() == b"\x0a\x01b"),
    "list": (lambda job: job.steps, lambda steps: steps.add(level="HIGH") == steps[0]),
    "enums": (lambda job: job.levels, lambda levels: levels.append("LOW") or levels == [1, 0]),
    "map": (lambda job: job.parts, lambda parts: parts["new"] == parts["k"]),
    "iterator": (lambda job: iter(job.steps), lambda steps: next(steps).level == 1),
    "method": (lambda job: job.HasField, lambda has: has("name")),
    "parser": (lambda job: job.FromString, lambda parse: parse(b"\x10\x01").level == 1),
    "descriptor": (
        lambda job: job.DESCRIPTOR,
        lambda descriptor: message_factory.GetMessageClass(descriptor)(level=1).ByteSize() == 2,
    ),
}


@pytest.mark.parametrize(("keep", "works"), SURVIVORS.values(), ids=SURVIVORS)
def test_what_is_kept_works_and_the_pool_goes_with_it(keep, works):
    job = used_job()
    watched = [weakref.ref(type(job)), weakref.ref(job.DESCRIPTOR.file.pool)]
    kept = keep(job)
    del job
    collect()
    used_job()  # would reuse freed memory
    assert works(kept)
    del kept
    collect()
    assert [each() for each in watched] == [None, None]


def test_a_finaliser_in_the_same_garbage_can_use_the_class():
    sizes = []

    class Holder:
        def __del__(self):
            sizes.append(self.cls(name="abc").ByteSize())

    holder = Holder()
    holder.cls = type(used_job())
    holder.cls.holder = holder
    del holder
    collect()
    assert sizes == [5]


MANY_POOLS = """
import gc, itertools
from tests.runtime.safety.test_pools import used_job
from tests.support.memory import growth

turns = itertools.count(1)

def action():
    used_job()
    if next(turns) % 100 == 0:  # each Python has its own idea of when to collect
        gc.collect()

gc.freeze()
print(growth(action, {}))
"""


def test_memory_stays_flat_over_many_pools():
    pools = 10_000 if tfwire.backend == "rust" else 2000
    # A pool that stayed would take over 10 KB.
    assert int(run_python(MANY_POOLS.format(pools)).stdout) < 1000 * pools
