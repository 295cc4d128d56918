"""What `rows`, `parents`, `fields` and `json` ask of a type, as paths from its root."""

from collections.abc import Iterator
from typing import Any

from tfwire._base.advice import advise
from tfwire.columns._arrow import native
from tfwire.columns._confluent import COLUMNS
from tfwire.columns._options import Decoding
from tfwire.columns._paths import (
    Choice,
    Path,
    choice,
    fields_along,
    fields_of,
    is_map,
    is_within,
    message_of,
    split,
)
from tfwire.protobuf.descriptor import Descriptor

__all__ = ["Layout"]


class Layout:
    """`wanted` is what to decode, and `flattened` turns that into the caller's rows."""

    def __init__(self, root: Descriptor, options: Decoding) -> None:
        self._root = root
        self.rows = () if options["rows"] is None else split(options["rows"])
        message = self._message_at(self.rows, "rows")
        self._parents = {name: split(name) for name in options["parents"] or ()}
        for name, path in self._parents.items():
            self._check_parent(name, path)

        own = dict.fromkeys(fields_of(message))
        self.json = {self._from_root(split(path), own) for path in options["json"] or ()}
        for path in self.json:
            self._message_at(path, "json")
        if options["fields"] is not None:
            own = choice(options["fields"])
        if taken := own.keys() & self._parents.keys():
            raise ValueError(
                f"parents and {message.full_name} both have {min(taken)!r}"
                + advise("; leave one out, with {fields}")
            )
        self._headers = COLUMNS if options["headers"] else []
        if taken := own.keys() & self._headers:
            raise ValueError(
                f"a field is named {min(taken)}" + advise("; leave it out, or {headers=True}")
            )
        self.names = [*self._headers, *self._parents, *own]

        outside = [name for name, path in self._parents.items() if not is_within(self.rows, path)]
        self.wanted: dict[str, Choice] = choice(outside)
        level: Any = self.wanted
        for name in self.rows:
            level = level.setdefault(name, {})
        level |= own

        self._steps = self._steps_to(self.rows)
        self._columns = [(name, [place]) for place, name in enumerate(self._headers)]
        self._columns += [(name, self._steps_of(path)) for name, path in self._parents.items()]
        self._columns += [(name, [*self._steps, place]) for place, name in enumerate(own)]

    def flattened(self, batch: Any) -> Iterator[tuple[Any, Any]]:
        """At least one batch of rows, each with an array of their payloads' places in `batch`."""
        rows, start = native().Rows(batch, self._steps, self._columns), 0
        while True:
            yield (part := rows.batch(start))
            if (start := start + len(part[0])) == len(rows):
                return

    def _message_at(self, path: Path, option: str) -> Descriptor:
        fields = fields_along(self._root, path)
        if message := message_of(fields[-1]) if fields else self._root:
            return message
        raise ValueError(
            f"{option} takes the path of a message, and {fields[-1].full_name} is none"
        )

    def _from_root(self, path: Path, own: dict[str, Choice]) -> Path:
        """A path of `json` starts at the row's message, unless it can only mean a parent."""
        is_parent = any(is_within(path, parent) for parent in self._parents.values())
        return path if is_parent and path[0] not in own else self.rows + path

    def _check_parent(self, name: str, path: Path) -> None:
        fields = fields_along(self._root, path)
        if is_within(self.rows, path):
            if not is_map(fields[-1]):
                raise ValueError(f"the parent {name!r} holds the rows; name one of its fields")
            return
        if is_within(path, self.rows):
            raise ValueError(f"the parent {name!r} is inside the rows; name it in fields")
        for end, field in enumerate(fields[:-1], 1):
            outer = ".".join(path[:end])
            if is_within(self.rows, path[:end]):
                continue
            if field.is_repeated:
                raise ValueError(f"a row has many of the parent {name!r}; name {outer!r} instead")
            if outer in self._parents:
                raise ValueError(f"the parent {name!r} is inside the parent {outer!r}; name one")

    def _steps_to(self, path: Path) -> list[int]:
        """The way to a path's values, among the children of Arrow's arrays: see `flatten.rs`."""
        steps: list[int] = []
        level: Any = dict.fromkeys(self._headers) | self.wanted
        for name, field in zip(path, fields_along(self._root, path), strict=True):
            steps += [list(level).index(name), *[0] * field.is_repeated, *[1] * is_map(field)]
            level = level[name]
        return steps

    def _steps_of(self, parent: Path) -> list[int]:
        """A list or a map is taken whole, but a map that holds the rows stands for their keys."""
        steps, last = self._steps_to(parent), fields_along(self._root, parent)[-1]
        if is_within(self.rows, parent):
            return [*steps[:-1], 0]
        return steps[: len(steps) - last.is_repeated - is_map(last)]
