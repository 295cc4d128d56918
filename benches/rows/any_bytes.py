"""Real schemas in the shapes that other writers, and older readers, give them."""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from benches.harness import Case, Job, row
from benches.rows.binary import parse, parse_and_read
from benches.samples import NEEDS, SOURCES, STRUCT, networks, samples, samples_of
from benches.samples.shapes import Sample, as_upb_writes, in_every_shape
from benches.workloads import private_copy


def case(sample: Sample, job: Callable[[Any, bytes], Job]) -> Case:
    """`job` prepares each side from its class and the data."""
    label, schema, data, _ = sample
    return Case(label, job(schema.ours, data), job(schema.theirs, data))


def calling(work: Callable[..., object], *more: Any) -> Callable[[Any, bytes], Job]:
    """A job that is `work(cls, data, *more)`, with bytecode of its own for each side."""

    def job(cls: Any, data: bytes) -> Job:
        copies = [private_copy(each) if callable(each) else each for each in more]
        return partial(private_copy(work), cls, data, *copies)

    return job


def serialize(cls: Any, data: bytes) -> object:
    return cls.FromString(data).SerializeToString()


def serialize_deterministically(cls: Any, data: bytes) -> object:
    return cls.FromString(data).SerializeToString(deterministic=True)


def size(cls: Any, data: bytes) -> object:
    return cls.FromString(data).ByteSize()


def edit_and_serialize(cls: Any, data: bytes, edit: Callable[[Any], None]) -> object:
    message = cls.FromString(data)
    edit(message)
    return message.SerializeToString()


def merge(cls: Any, data: bytes, content: bytes) -> None:
    cls.FromString(content).MergeFromString(data)


def compare(cls: Any, data: bytes, other: bytes) -> None:
    assert cls.FromString(data) == cls.FromString(other)


def in_all_shapes(job: Callable[[Any, bytes], Job]) -> Iterable[Case]:
    return (case(sample, job) for sample in samples())


for _name, _job in [
    ("parse, fully validated", parse),
    ("parse, then read every field", parse_and_read),
    # tfwire hands back its input if that is as upb writes it. The row with a change cannot.
    ("parse, then serialize untouched", calling(serialize)),
    ("parse, then serialize deterministically", calling(serialize_deterministically)),
    ("parse, then ByteSize", calling(size)),
]:
    row(f"Any bytes: {_name}", needs=NEEDS)(partial(in_all_shapes, _job))


@row("Any bytes: parse, change one field, serialize", needs=NEEDS)
def change_one_field() -> Iterator[Case]:
    for source in SOURCES:
        for sample in samples_of(source):
            yield case(sample, calling(edit_and_serialize, source.edit))


@row("Any bytes: merge into a message a tenth of the size", needs=NEEDS)
def merge_into_content() -> Iterator[Case]:
    for source in SOURCES:
        content = as_upb_writes(source.make(0.1))
        for sample in samples_of(source):
            yield case(sample, calling(merge, content))


def with_other_map_order(job: Callable[[Any, bytes, bytes], Job]) -> Iterator[Case]:
    graphs = list(in_every_shape("GraphDef", networks.graph_def()))
    for shapes in (samples_of(STRUCT), graphs):
        other = as_upb_writes(shapes[0].schema.theirs.FromString(shapes[0].data), seed=1)
        for sample in shapes:
            yield case(sample, partial(job, other=other))


@row("Any bytes: parse two and ==, with maps in different orders")
def parse_and_compare_maps() -> Iterator[Case]:
    return with_other_map_order(lambda cls, data, other: calling(compare, other)(cls, data))


@row("Any bytes: == of the same two again")
def compare_maps() -> Iterator[Case]:
    """After two comparisons tfwire keeps the normalised bytes, as upb keeps what it decoded."""
    return with_other_map_order(
        lambda cls, data, other: partial(operator.eq, cls.FromString(data), cls.FromString(other))
    )


@row("Any bytes: serialize the same message again", needs=NEEDS)
def serialize_again() -> Iterable[Case]:
    return in_all_shapes(lambda cls, data: cls.FromString(data).SerializeToString)


@row("Any bytes: parse two and ==, with one as upb writes it", needs=NEEDS)
def compare_shapes() -> Iterator[Case]:
    for sample in samples():
        if sample.data != sample.normal:
            yield case(sample, calling(compare, sample.normal))
