"""TFRecord: a length, its checksum, the payload and its checksum. The back end cuts and frames."""

from tfwire._runtime.backend import records

__all__ = ["HEADER", "OVERHEAD", "starts_record"]

HEADER = 12  # the bytes before a payload
OVERHEAD = 16  # the bytes before and after it


def starts_record(data: bytes) -> bool:
    """Whether `data` starts as a TFRecord does, with a length and its checksum."""
    return len(data) >= HEADER and records.split(data[:HEADER], 0, False, 0)[2] != "length"
