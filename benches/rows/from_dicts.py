"""Constructing a whole message from nested dicts and lists."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy
from google.protobuf.json_format import MessageToDict

from benches import workloads
from benches.harness import Case, Job, row
from benches.peers import google_class
from benches.samples import NEEDS, SOURCES, extremes
from benches.samples.schema import Schema
from benches.workloads import private_copy
from tests.support.wire import is_map

Keywords = dict[str, Any]

# For a field of these types, a constructor takes the JSON that it stands for.
_JSON_LIKE = {"google.protobuf.Struct", "google.protobuf.ListValue"}


@cache
def messages() -> list[tuple[str, Any, Any]]:
    """A label, tfwire's class and a message of upb's class."""
    found = []
    for source in SOURCES:
        message = source.make(1)
        found.append((source.name, Schema.of(message.DESCRIPTOR).ours, message))
    for label, cls, data in (extremes.wide_numbers(), extremes.unique_strings()):
        found.append((label, cls, google_class(cls).FromString(data)))
    return found


def _sorted_keys(value: Any) -> Any:
    """upb's order of keys changes from run to run."""
    if isinstance(value, dict):
        return {key: _sorted_keys(value[key]) for key in sorted(value)}
    return [*map(_sorted_keys, value)] if isinstance(value, list) else value


def keywords(message: Any, step: int = 1) -> Keywords:
    """The constructor's arguments, by field number. A `step` of -1 reverses every message's."""

    def plain(value: Any) -> Any:
        if not hasattr(value, "DESCRIPTOR"):
            return value
        if value.DESCRIPTOR.full_name in _JSON_LIKE:
            return _sorted_keys(MessageToDict(value))
        return keywords(value, step)

    def argument(field: Any, value: Any) -> Any:
        if is_map(field):
            return {key: plain(value[key]) for key in sorted(value)}
        return [*map(plain, value)] if field.is_repeated else plain(value)

    return {field.name: argument(field, value) for field, value in message.ListFields()[::step]}


def _swap_last_integer(holder: Any) -> bool:
    for key in reversed(holder if isinstance(holder, dict) else range(len(holder))):
        value = holder[key]
        if type(value) is int or (type(value) is float and value.is_integer()):
            holder[key] = numpy.int64(value) if value < 2**63 else numpy.uint64(value)
            return True
        if isinstance(value, dict | list) and _swap_last_integer(value):
            return True
    return False


def with_numpy_integer(message: Any) -> Keywords:
    """The last whole number is NumPy's, so a path for built-in types meets it as late as it can."""
    arguments = keywords(message)
    swapped = _swap_last_integer(arguments)
    assert swapped
    return arguments


def _construct_and_serialize(cls: Any, arguments: Keywords) -> object:
    return cls(**arguments).SerializeToString()


def serialize(cls: Any, arguments: Keywords) -> Job:
    return partial(private_copy(_construct_and_serialize), cls, arguments)


def read(cls: Any, arguments: Keywords) -> Job:
    read_everything, plans = private_copy(workloads.read_everything), {}
    return lambda: read_everything(cls(**arguments), plans)


def cases(
    prepare: Callable[[Any], Keywords], job: Callable[[Any, Keywords], Job]
) -> Iterator[Case]:
    for label, cls, message in messages():
        arguments, theirs = prepare(message), type(message)
        assert theirs(**arguments) == message
        yield Case(label, job(cls, arguments), job(theirs, arguments))


for _name, _prepare, _job in [
    ("construct, then serialize", keywords, serialize),
    ("keys in reverse order", partial(keywords, step=-1), serialize),
    ("one NumPy integer at the end", with_numpy_integer, serialize),
    ("construct, then read every field", keywords, read),
]:
    row(f"From dicts: {_name}", needs=NEEDS)(partial(cases, _prepare, _job))
