"""Options that several commands share."""

from collections.abc import Callable

import click

__all__ = [
    "Command",
    "json_option",
    "limit_option",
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
