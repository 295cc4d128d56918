"""Options that several commands share."""

import errno
import glob
import os
from collections.abc import Callable

import click

from tfwire._base.errors import Error
from tfwire._base.wording import listing

__all__ = [
    "Command",
    "json_option",
    "limit_option",
    "one_path",
    "path_argument",
    "unknown_field_option",
]

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON for a script.")
unknown_field_option = click.option(
    "--allow-unknown-field", is_flag=True, help="Skip fields of text or JSON that the schema lacks."
)


def path_argument(name: str) -> Callable[[Command], Command]:
    """An argument that names one file or folder."""
    return click.argument(name, callback=lambda context, parameter, path: one_path(path))


def one_path(path: str) -> str:
    """The match, if the path has wildcards, which Windows' shells leave to the program."""
    if not {"*", "?"} & set(path.removeprefix("\\\\?\\")) or os.path.lexists(path):
        return path
    from tfwire.checkpoint._paths import own_prefix

    if own_prefix(path):  # the shards of a V1 checkpoint are named by a pattern
        return path
    if not (matches := sorted(glob.glob(path, recursive=True))):
        raise FileNotFoundError(errno.ENOENT, "No file matches", path)
    if len(matches) > 1:
        raise Error(f"{path}: several files match; name one: {listing(matches)}")
    return matches[0]


def limit_option(name: str, default: object, text: str) -> Callable[[Command], Command]:
    """An option that sets one of the library's limits."""
    return click.option(
        name, type=click.IntRange(0), metavar="N", default=default, show_default=True, help=text
    )
