"""Tells gzip, zstd, and text from binary, by the first bytes."""

import re

__all__ = ["CONTROL", "is_binary", "is_gzip", "is_zstd"]

CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # bytes that text does not hold
# pzstd puts a skippable frame of four bytes first.
_ZSTD = re.compile(rb"(\x50\x2a\x4d\x18\x04\0\0\0....)?\x28\xb5\x2f\xfd", re.DOTALL)


def is_gzip(data: bytes) -> bool:
    return data[:2] == b"\x1f\x8b"


def is_zstd(data: bytes) -> bool:
    return _ZSTD.match(data[:16]) is not None


def is_binary(data: bytes) -> bool:
    """Whether the first kilobyte rules out text. A short message may be binary and not show it."""
    return CONTROL.search(data, 0, 1024) is not None
