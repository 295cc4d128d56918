"""The names of the framings."""

from typing import Literal, TypeAlias, get_args

__all__ = ["FRAMINGS", "Format", "check_format"]

Format: TypeAlias = Literal[
    "auto", "message", "delimited", "be32", "le32", "grpc", "tfrecord", "jsonl"
]
FRAMINGS: dict[Format, str] = {
    "message": "one message",
    "delimited": "messages after varint lengths",
    "be32": "messages after big-endian 4-byte lengths",
    "le32": "messages after little-endian 4-byte lengths",
    "grpc": "gRPC frames",
    "tfrecord": "TFRecords",
    "jsonl": "JSON lines",
}


def check_format(format: Format) -> None:
    *others, last = get_args(Format)
    if format not in (*others, last):
        known = f"{', '.join(map(repr, others))} or {last!r}"
        raise ValueError(f"format is {format!r}; it must be {known}")
