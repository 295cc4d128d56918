"""Compares two streams of messages as two lists, without holding the messages in memory."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import IO, Any

from tfwire._base.difference import Difference
from tfwire._compare.fields import changes, quoted
from tfwire._compare.lists import align_messages
from tfwire.protobuf.message import Message

__all__ = ["stream_changes"]

_IN_MEMORY = 1 << 24


class _Spool(Sequence[Any]):
    """Messages that wait in a file, since a pipe cannot be read twice."""

    def __init__(self, cls: Any, file: IO[bytes]) -> None:
        self._cls, self._file, self._ends = cls, file, array("Q", [0])

    def append(self, message: Any) -> None:
        size = self._file.write(Message.SerializePartialToString(message))
        self._ends.append(self._ends[-1] + size)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: Any) -> Any:
        start, end = self._ends[index], self._ends[index + 1]
        self._file.seek(start)
        return self._cls.FromString(self._file.read(end - start))


def stream_changes(a: Iterable[Any], b: Iterable[Any], cls: Any) -> Iterator[Difference]:
    """The differences from `a` to `b`. A record's number is its place in `b`, if it has one."""
    with (
        tempfile.SpooledTemporaryFile(_IN_MEMORY) as first,
        tempfile.SpooledTemporaryFile(_IN_MEMORY) as second,
    ):
        old, new, same = _Spool(cls, first), _Spool(cls, second), 0
        for x, y in zip_longest(a, b):
            if not (old or new) and x == y:
                same += 1
                continue
            for spool, message in (old, x), (new, y):
                if message is not None:
                    spool.append(message)
        for i, j, moved, label in align_messages(old, new):
            row = same + ((i or 0) if j is None else j)
            known_as = f"{label.field} {quoted(label.value)}" if label else ""
            if i is None or j is None:
                yield Difference("record", "added" if i is None else "removed", str(row), known_as)
                continue
            if moved:
                detail = f"{known_as} moved from {same + i} to {row}".lstrip()
                yield Difference("record", "changed", str(row), detail)
            yield from changes(old[i], new[j], f"[{row}].")
