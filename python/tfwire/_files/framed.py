"""Recognises a file of many messages that was given to `load`, which reads one."""

from __future__ import annotations

import codecs
import json
from typing import TYPE_CHECKING

from tfwire._base.advice import advise
from tfwire._base.errors import DecodeError
from tfwire._base.signatures import is_gzip
from tfwire._files import kinds
from tfwire._files.fit import Fit
from tfwire._runtime.backend import varint

if TYPE_CHECKING:
    from tfwire.protobuf.descriptor import Descriptor

__all__ = ["refuse_framed"]

_SAMPLE = 1 << 20
_JUDGED = 16  # payloads
# As varints, the zeros of a fixed length are empty messages, so that framing is tried last.
_FRAMINGS = {
    "grpc": "gRPC frames",
    "be32": "messages after big-endian 4-byte lengths",
    "le32": "messages after little-endian 4-byte lengths",
    "delimited": "messages after varint lengths",
}


def refuse_framed(data: bytes, wanted: Descriptor | None) -> None:
    """Raises an error that names the framing, if one explains data that is not one message."""
    sample = data[:_SAMPLE]
    found = (name for each, name in _FRAMINGS.items() if _fits(each, sample, len(data), wanted))
    if name := "JSON lines" if _is_json_lines(sample) else next(found, None):
        advice = advise(
            "; read it with tfwire.messages.read", shell="; run `tfwire show --type NAME` on it"
        )
        raise DecodeError(f"the file holds {name}, not one message{advice}") from None


def _fits(framing: str, sample: bytes, size: int, wanted: Descriptor | None) -> bool:
    if framing == "grpc":  # judged by its first frame: a flag for compression, a length, a payload
        end = 5 + int.from_bytes(sample[1:5])
        if end > size or sample[end : end + 1] not in b"\0\1\x80":
            return False
        if sample[0]:
            return sample[0] == 1 and is_gzip(sample[5:end])
        payloads = [sample[5:end]]
    else:
        payloads, end, claimed = varint.split_prefixed(sample, framing, size)
        if end < size and (size == len(sample) or claimed is None or end + claimed > size):
            return False
    fits = [
        Fit(payload, wanted) if wanted else kinds.registered().identify(payload)
        for payload in [each for each in payloads if each][:_JUDGED]
    ]
    return bool(fits) and all(fit and fit.known and not fit.faults for fit in fits)


def _is_json_lines(sample: bytes) -> bool:
    first, _, rest = sample.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")
    if not (first.startswith(b"{") and rest.lstrip().startswith(b"{")):
        return False
    try:
        json.loads(first, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True
