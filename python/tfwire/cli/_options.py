"""Options that several commands share."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable

import click

__all__ = [
    "Command",
    "json_option",
    "limit_option",
    "refuse_own_input",
    "unknown_field_option",
]

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON for a script.")
unknown_field_option = click.option(
    "--allow-unknown-field", is_flag=True, help="Skip fields of text or JSON that the schema lacks."
)


def limit_option(name: str, default: object, text: str) -> Callable[[Command], Command]:
    """An option that sets one of the library's limits."""
    return click.option(
        name, type=click.IntRange(0), metavar="N", default=default, show_default=True, help=text
    )


def refuse_own_input(output: str | None, inputs: Iterable[str]) -> None:
    """Fails if `output` is one of `inputs` under any name. `<stdin>` is standard input."""
    if output is None or not os.path.isfile(output):
        return
    target = os.stat(output)
    for name in inputs:
        with contextlib.suppress(OSError):
            status = os.stat(sys.stdin.fileno() if name == "<stdin>" else name)
            is_same = os.path.samestat(target, status)
            # Every inode number is zero on some network drives. Only paths tell files apart there.
            if is_same and not target.st_ino and name != "<stdin>":
                is_same = os.path.realpath(name) == os.path.realpath(output)
            if is_same:
                what = "an input" if name == output else f"the same file as the input {name}"
                raise click.ClickException(f"{output}: this is {what}; name another output")
