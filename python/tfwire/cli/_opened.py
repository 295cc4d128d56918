"""What the commands make of an open file of messages."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import click

from tfwire._base.errors import DecodeError
from tfwire.messages._open import Opened
from tfwire.records._blocks import DamageWarning

__all__ = ["parsed", "payloads_in"]


def payloads_in(file: Opened, cls: Any, is_guessed: bool) -> Iterator[bytes] | bytes | None:
    """The payloads, or that of a lone line of JSON. None for a file that `load` reads better."""
    is_plain = not file.wrapping and file.compression in (None, "gzip", "zstd")
    if file.format == "message" and is_plain:
        return None
    payloads = file.payloads()
    if not (is_guessed and is_plain and file.format in ("jsonl", "delimited")):
        return payloads
    # An empty file is no list of messages, nor is a JSON document that fits on one line.
    is_json, start = file.format == "jsonl", list[bytes]()
    try:
        start.extend(islice(payloads, 1 + is_json))
    except DecodeError:
        if start or not (is_json and cls and file.is_one_line):
            raise
    return chain(start, payloads) if len(start) > is_json else b"".join(start) or None


def parsed(
    file: Opened, payloads: Iterable[bytes], cls: Any, *, skip_bad: bool = False
) -> Iterator[tuple[bytes, Any]]:
    """Each payload with its message."""
    for row, payload in enumerate(payloads):
        try:
            message = cls.FromString(payload)
        except DecodeError as error:
            place = f"row {row}: " * (file.format != "message")
            problem = f"{file.name}: {place}{error}"
            if not skip_bad:
                raise click.ClickException(problem) from error
            warnings.warn(f"{problem}; it was skipped", DamageWarning, stacklevel=1)
        else:
            yield payload, message
