"""Reads logs as Event messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Unpack

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._io.sources import Sources
from tfwire._runtime.backend import messages
from tfwire.events._runs import logs_of
from tfwire.records._blocks import Block, Options, blocks

if TYPE_CHECKING:
    from tfwire.tensorflow.core.util.event_pb2 import Event

__all__ = ["NOT_AN_EVENT", "events_in", "read", "refuse_examples"]

NOT_AN_EVENT = "is not an Event"

# Field numbers with their wire types.
_WALL_TIME = (1, 1)
_OF_AN_EXAMPLE = {(1, 2), (2, 2)}


def read(path: Sources, **options: Unpack[Options]) -> Iterator[Event]:
    """Every Event in a file or a tree of runs."""
    found = blocks(logs_of(path, options.get("skip_bad", False)), options, live=True)
    return (event for block in found for event in events_in(block))


def events_in(block: Block) -> Iterator[Event]:
    from tfwire.tensorflow.core.util.event_pb2 import Event

    refuse_examples(block)
    parse = Event.FromString
    for row, payload in enumerate(block.payloads()):
        try:
            event = parse(payload)
        except DecodeError as error:
            raise block.error(row, f"{NOT_AN_EVENT} ({error})") from None
        yield event


def refuse_examples(block: Block) -> None:
    """Refuses Examples. They parse as Events, but have a message where the time should be."""
    if block.numbers[0]:
        return
    try:
        fields = {field[:2] for field in messages.scan(block[:1].payloads()[0])}
    except DecodeError:
        return  # parsing it will say why
    if fields & _OF_AN_EXAMPLE and _WALL_TIME not in fields:
        raise block.error(
            0, f"{NOT_AN_EVENT}; for Examples, use `tfwire records`" + advise(" or tfwire.examples")
        )
