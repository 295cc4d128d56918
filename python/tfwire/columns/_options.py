"""The options of decoding, for the public functions, Spark and the commands."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict, cast, get_args

from tfwire._base.advice import advise
from tfwire.records._blocks import Options

__all__ = ["DEFAULTS", "PATH_LISTS", "Decoding", "Reading", "checked"]


class Decoding(TypedDict, total=False):
    """The keyword arguments of every function that makes columns."""

    fields: Iterable[str] | None
    """Dotted paths from a row's message, such as "price.units". Only these become columns."""
    rows: str | None
    """A path, such as "entity.vehicle". Each message there becomes a row."""
    parents: Iterable[str] | None
    """With `rows`, paths from the root, such as "entity.id". Each adds a column of that name."""
    json: Iterable[str] | None
    """Paths of message fields to give as JSON text: from a row's message, or within a parent."""
    defaults: bool
    """Fill absent numbers, strings and enums with their declared defaults, instead of nulls."""
    unknown: Literal["keep", "drop", "raise"]
    """What becomes of data that the schema lacks. By default it is kept, in `_unknown`."""
    enums: Literal["number", "name"]
    """Whether an enum is an integer (the default) or a string."""
    time_unit: Literal["ns", "us"]
    """The default is "ns". "us" reaches every year, but drops the last three digits."""
    on_error: Literal["raise", "null"]
    """Raise a DecodeError with `row`, `offset` and `path`, or warn and give a null row."""
    confluent: bool | Sequence[int]
    """Each payload starts with the header of Confluent's Kafka serializers, which names the type.

    If the writer's file differs from yours, give the type's message indexes in it, such as [1, 0].
    """
    headers: bool
    """With `confluent`, start with the columns that the function `headers` gives."""
    max_depth: int
    """The deepest nesting to accept (default 100)."""
    threads: int | None
    """How many to use; None is one for each core."""


class Reading(Decoding, Options, total=False):
    """The keyword arguments of `read`."""


DEFAULTS: Decoding = {
    "fields": None,
    "rows": None,
    "parents": None,
    "json": None,
    "defaults": False,
    "unknown": "keep",
    "enums": "number",
    "time_unit": "ns",
    "on_error": "raise",
    "confluent": False,
    "headers": False,
    "max_depth": 100,
    "threads": None,
}
PATH_LISTS = ("fields", "parents", "json")
_CHOICES = {
    name: get_args(Decoding.__annotations__[name])
    for name, default in DEFAULTS.items()
    if isinstance(default, str)
}


def checked(given: Decoding) -> Decoding:
    """Every option, with its default if it was not given. Paths are in lists."""
    if strange := given.keys() - DEFAULTS.keys():
        raise TypeError(f"unexpected keyword argument {min(strange)!r}")
    options: dict[str, Any] = {**DEFAULTS, **given}
    for name, choices in _CHOICES.items():
        if options[name] not in choices:
            known = f"{', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}"
            raise ValueError(f"{name} is {options[name]!r}; it must be {known}")
    for name in PATH_LISTS:
        if isinstance(options[name], str):
            raise TypeError(f"{name} takes a list of paths, such as [{options[name]!r}]")
        if options[name] is not None:
            options[name] = list(dict.fromkeys(options[name]))
    if not isinstance(options["rows"], str | None):
        raise TypeError(f"rows takes one path, such as 'entity.vehicle', not {options['rows']!r}")
    if options["parents"] and options["rows"] is None:
        raise ValueError(
            advise("{parents} goes with {rows}") + advise("; to choose columns, pass {fields}")
        )
    if options["unknown"] == "raise" and (options["fields"], options["rows"]) != (None, None):
        raise ValueError(
            advise("{unknown='raise'} is for whole messages; {fields} and {rows} leave data out")
        )
    if options["headers"] and not options["confluent"]:
        raise ValueError(
            advise("{headers} gives Confluent's headers, so it goes with {confluent=True}")
        )
    if options["max_depth"] < 0:
        raise ValueError("max_depth must not be negative")
    return cast(Decoding, options)
