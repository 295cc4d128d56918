"""Decodes a file of messages in any framing."""

from collections.abc import Iterator
from typing import Any

from tfwire._io.sources import Source
from tfwire.columns._arrow import PIECE_BYTES, native
from tfwire.columns._convert import Decoder, gathered
from tfwire.messages._formats import Format
from tfwire.messages._framings.prefixed import PREFIXES
from tfwire.messages._open import Opened, opened
from tfwire.records._blocks import Options

__all__ = ["decoded", "header_size", "payloads_of"]


def decoded(
    source: Source,
    decoder: Decoder,
    format: Format,
    options: Options,
    *,
    wrapped: bool = False,
    whole: str | None = None,
) -> Iterator[Any]:
    """Batches of columns. If `source` is a part of a file, `whole` names that file."""
    header = header_size if decoder.is_confluent else None
    cls, depth = decoder.cls, decoder.max_depth
    with opened(
        source, cls, format, options, wrapped=wrapped, header=header, max_depth=depth
    ) as file:
        # Threads share the payloads of a file, and starting them takes longer than a small one.
        alone = file.is_small or file.format == "message"
        payloads = payloads_of(file, nulls=decoder.is_tolerant)
        yield from decoder.batches(payloads, whole or source.name, source.name, alone=alone)


def payloads_of(file: Opened, *, nulls: bool = False) -> Iterator[Any]:
    """The extension's batches of payloads."""
    if file.format in PREFIXES:
        return file.split_by(native().split, PIECE_BYTES)
    return gathered(payload for batch in file.batches(nulls=nulls) for payload in batch)


def header_size(payload: bytes) -> int:
    found: tuple[Any, int] = native().header(payload) or (None, 0)
    return found[1]
