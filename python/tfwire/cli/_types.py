"""The options that name a message type."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import tfwire
from tfwire._base.advice import in_shell
from tfwire.cli._options import Command

__all__ = ["is_model", "type_options"]

_OPTIONS = [
    click.option(
        "--type", "name", metavar="NAME", help="The message type: built in, or from --proto."
    ),
    click.option(
        "--proto",
        "--descriptor-set",
        "protos",
        metavar="FILE",
        multiple=True,
        help="A .proto file, folder, glob or descriptor set that has --type. May be repeated.",
    ),
    click.option(
        "-I",
        "--include",
        metavar="FOLDER",
        multiple=True,
        help="Look here for what --proto imports.",
    ),
]


def type_options(command: Callable[..., None]) -> Command:
    """Adds the options, and gives the command `cls`: the class, or None."""

    @wraps(command)
    def run(
        *given: Any, name: str | None, protos: list[str], include: list[str], **rest: Any
    ) -> None:
        if protos and not name:
            raise click.UsageError("--proto needs --type, to say which message to read.")
        if include and not protos:
            raise click.UsageError("--include goes with --proto.")
        output = rest.get("output") or rest.get("target")
        command(*given, cls=_find(name, protos, include, output) if name else None, **rest)

    for option in reversed(_OPTIONS):
        run = option(run)
    return run


def _find(name: str, protos: list[str], include: list[str], output: Any) -> Any:
    if not protos and name in tfwire.__all__ and hasattr(getattr(tfwire, name), "DESCRIPTOR"):
        return getattr(tfwire, name)

    from tfwire._files.schemas import find_class

    # The command's other flags are for its input, and do nothing for a schema.
    with in_shell({"--proto": None, "-I": None}):
        return find_class(name, protos, include, output)


def is_model(cls: Any) -> bool:
    """Whether it is a built-in type of which `show` and `diff` know more than its fields."""
    names = ("SavedModel", "MetaGraphDef", "GraphDef")
    return cls.__name__ in names and cls is getattr(tfwire, cls.__name__)
