"""Files of messages whose type the user has named."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

import click

from tfwire._io.sources import Source
from tfwire._tables.options import From
from tfwire.cli._opened import parsed
from tfwire.cli._options import Command
from tfwire.messages import Format
from tfwire.messages._open import opened
from tfwire.records._blocks import Options

__all__ = ["export", "from_option", "messages_in", "time_unit_option"]

time_unit_option = click.option(
    "--time-unit",
    type=click.Choice(["ns", "us"]),
    help="Of a table's times. us reaches every year in Parquet, and drops the nanoseconds.",
)


def from_option(*, tables: bool) -> Callable[[Command], Command]:
    return click.option(
        "--from",
        "format",
        type=click.Choice(get_args(From if tables else Format)),
        default="auto",
        help="The input's format, if its content does not say.",
    )


def messages_in(
    sources: Sequence[Source], cls: Any, options: Options, format: Format = "auto"
) -> Iterator[Any]:
    """The messages of files in any framing."""
    for source in sources:
        with opened(source, cls, format, options, wrapped=True) as found:
            pairs = parsed(found, found.payloads(), cls, skip_bad=options.get("skip_bad", False))
            yield from (message for _, message in pairs)


def export(
    paths: Any, target: Any, cls: Any, format: str, to: str, compression: Any, flags: dict[str, Any]
) -> tuple[int, list[str]]:
    """Converts, with the flags that were given. Returns the number of rows, and the columns."""
    from tfwire._tables import convert

    options: Any = {name: value for name, value in flags.items() if value not in (None, ())}
    try:
        return convert.export(paths, target, cls, format, to, compression, options)
    except ValueError as error:
        raise click.ClickException(str(error)) from error
