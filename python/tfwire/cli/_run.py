"""`tfwire run`."""

import os
import re
import shutil
import signal
import subprocess
import sys
from typing import NoReturn

import click

from tfwire._dropin import pass_to_children

__all__ = ["command"]


@click.command(
    short_help="Run a program with tfwire as its google.protobuf.",
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("program", metavar="COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(program: tuple[str, ...]) -> None:
    """Run COMMAND so that, in each Python that it starts, google.protobuf is tfwire.

    \b
    tfwire run python app.py
    tfwire run pytest tests
    """
    _refuse_what_would_run_without_it(program)
    pass_to_children()
    try:
        _hand_over(program)
    except OSError as error:
        advice = f"; try `tfwire run python {program[0]}`" if program[0].endswith(".py") else ""
        raise click.ClickException(f"cannot run {program[0]}: {error.strerror}{advice}") from None


def _hand_over(program: tuple[str, ...]) -> NoReturn:
    if sys.platform == "win32":  # where exec does not wait
        os.environ["TFWIRE_RUN"] = "first"
        for key in signal.SIGINT, signal.SIGBREAK:  # the program gets these too, and decides
            signal.signal(key, lambda *_: None)
        # Left to itself, Windows looks beside this process's own python.exe before it looks on
        # PATH. In a virtual environment that is the base Python, which lacks the packages.
        status = subprocess.call([shutil.which(program[0]) or program[0], *program[1:]])
        # Python exits with a signed number, and a crash gives one such as 0xC0000005.
        raise click.exceptions.Exit(status - (status >> 31 << 32))
    os.environ["TFWIRE_RUN"] = str(os.getpid())
    # Python ignores these two signals. Restore them, or the program would ignore them too.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execvp(program[0], program)


def _refuse_what_would_run_without_it(program: tuple[str, ...]) -> None:
    name = os.path.basename(program[0])
    if not re.fullmatch(r"python[\d.]*t?(\.exe)?", os.path.normcase(name)):
        return
    arguments = iter(program[1:])
    for argument in arguments:
        # Switches such as -uB, perhaps followed by an option that takes a value, as in -uWerror.
        match = re.fullmatch(r"-(?=\w)([^cmWX]*)(.?)(.*)", argument, re.DOTALL)
        if match and (found := re.search("[EIS]", match[1])):
            raise click.ClickException(
                f"python -{found[0]} skips the start-up step that switches tfwire on; "
                "leave it out, or call tfwire.install() in the program"
            )
        if not match or match[2] in ("c", "m"):
            return
        if match[2] and not match[3]:
            next(arguments, None)
