"""Finds the command that was asked for, runs it, and turns its faults into an exit status."""

import errno
import importlib
import os
import stat
import sys
import warnings
from collections.abc import Sequence

import click

import tfwire
from tfwire._base.advice import Flags, in_shell
from tfwire._base.wording import did_you_mean
from tfwire.cli._output import note

__all__ = ["flags_of", "main"]

# The command NAME is `command` in the module `_NAME`, which is imported only when needed.
_COMMANDS = [
    "show",
    "graph",
    "weights",
    "convert",
    "generate",
    "check",
    "audit",
    "diff",
    "ops",
    "records",
    "scalars",
    "runs",
    "run",
]

_FAILED = 2
# What a shell reports for a program ended by SIGINT and by SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"tfwire.cli._{cmd_name}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not args[0].startswith("-"):
            advice = did_you_mean(args[0], _COMMANDS) or "."
            if os.path.exists(args[0]):
                advice = f"; did you mean `tfwire show {args[0]}`?"
            ctx.fail(f"No such command {args[0]!r}{advice}")
        name, command, rest = super().resolve_command(ctx, args)
        if command and name != "run":  # whose errors are those of a Python program
            ctx.with_resource(in_shell(flags_of(command)))
        return name, command, rest


def flags_of(command: click.Command) -> Flags:
    """The flags that advice may name while the command runs."""
    return {
        flag: list(option.type.choices) if isinstance(option.type, click.Choice) else None
        for option in command.params
        if isinstance(option, click.Option)
        for flag in option.opts
    }


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(tfwire.__version__, message=f"tfwire %(version)s ({tfwire.backend} back end)")
def _group() -> None:
    """Read, check and convert protobuf and TensorFlow files, or run a program on tfwire."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command line and returns its exit status."""
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            # A file or a pipe gets the same bytes on every system. A terminal has its own encoding.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            status = _run(list(sys.argv[1:] if arguments is None else arguments) or ["--help"])
        sys.stdout.flush()
    except (KeyboardInterrupt, click.Abort):
        return _INTERRUPTED
    except Exception as error:
        if _is_closed_pipe(error):
            _drop_output()
            return _PIPE_CLOSED
        if os.environ.get("TFWIRE_TRACEBACK"):
            raise
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        note(f"error: {_explain(error)}")
        return _FAILED
    return status


def _run(arguments: list[str]) -> int:
    # Not `_group.main`, which gives a closed pipe the status that means "there are findings".
    try:
        with _group.make_context("tfwire", arguments) as context:
            _group.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return not error.filename and stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def _drop_output() -> None:
    """Keeps the interpreter's last flush from failing again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: Exception) -> str:
    if isinstance(error, click.UsageError) and error.ctx:
        return f"{error.format_message()} See '{error.ctx.command_path} --help'."
    if isinstance(error, click.ClickException):
        return error.format_message()
    if isinstance(error, FileNotFoundError) and error.filename == "-":
        readers = "show, convert, records, scalars and diff --type"
        return f"only {readers} read - as standard input; name a file"
    if isinstance(error, OSError) and "://" in str(error.filename):
        return f"{error.filename}: a URL is not a path; use a local file"
    if isinstance(error, OSError) and sys.platform == "win32" and '"' in str(error.filename):
        # As in "my model\", where the last backslash makes the quote a part of the argument.
        return f"{error.filename}: a path cannot hold a quote; put no \\ before a closing quote"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, tfwire.Error | OSError | ImportError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"unexpected {type(error).__name__}: {error} (set TFWIRE_TRACEBACK=1 to see where)"
