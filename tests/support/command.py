"""Runs the `tfwire` command in the test's own process."""

import contextlib
import io
import json

from tfwire.cli import main


def run(*arguments):
    """The exit status, standard output and standard error."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def output(*arguments):
    """What a command that succeeds without a warning prints."""
    status, out, err = run(*arguments)
    assert (status, err) == (0, "")
    return out


def document(*arguments):
    """What it prints with `--json`."""
    return json.loads(output(*arguments, "--json"))


def error(*arguments):
    """The one line of a command that fails."""
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert err.startswith("tfwire: error: ") and "unexpected" not in err, err
    return err
