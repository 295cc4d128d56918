"""Options that several commands share."""

import click

__all__ = ["lenient_option"]

lenient_option = click.option(
    "--allow-unknown-field", is_flag=True, help="Skip fields of text or JSON that the schema lacks."
)
