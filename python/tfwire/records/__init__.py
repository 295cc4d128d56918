"""TFRecord files: a run of byte strings, each with its length and checksums."""

from collections.abc import Iterator
from typing import Unpack

from tfwire._base.module_names import publish as _publish
from tfwire._io.sources import Sources, resolve
from tfwire.records._blocks import DamageWarning, Options, blocks
from tfwire.records._indexed import Indexed
from tfwire.records._writer import Writer

__all__ = ["DamageWarning", "Indexed", "Options", "Writer", "count", "read"]


def read(paths: Sources, **options: Unpack[Options]) -> Iterator[bytes]:
    """The payload of every record, in order, with a few megabytes in memory at a time.

    `paths` is a path, a glob, a folder or a binary file object, or a list of them. Compression is
    told from the content. Damage raises `DecodeError` once the records before it were given.
    """
    found = blocks(resolve(paths), options)
    return (payload for block in found for payload in block.payloads())


def count(paths: Sources, **options: Unpack[Options]) -> int:
    """The number of records that `read` would give."""
    return sum(map(len, blocks(resolve(paths), options)))


_publish(__name__)
