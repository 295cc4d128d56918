"""Tells gzip, and text from binary, by the first bytes."""

import re

__all__ = ["CONTROL", "is_binary", "is_gzip"]

CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # bytes that text does not hold


def is_gzip(data: bytes) -> bool:
    return data[:2] == b"\x1f\x8b"


def is_binary(data: bytes) -> bool:
    """Whether the first kilobyte rules out text. A short message may be binary and not show it."""
    return CONTROL.search(data, 0, 1024) is not None
