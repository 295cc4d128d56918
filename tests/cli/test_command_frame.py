"""What all commands share: errors, pipes, terminals and start-up."""

import os
import subprocess
import sys

import pytest

import tfwire
from tests.support.command import document, error, output
from tests.support.records import example, framed
from tests.support.small_models import EXAMPLE, add_constant, frozen_graph
from tfwire.cli import _output

TFWIRE = [sys.executable, "-m", "tfwire"]
HOSTILE = "a\x1b]0;title\x07\x9b2J\u202e\n[bold]b[/x]"
ESCAPED = r"a\x1b]0;title\x07\x9b2J\u202e\n[bold]b[/x]"


def on_terminal(command):
    """Everything that a process draws on a terminal of its own."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        drawn = b""
        try:
            while chunk := os.read(ours, 1 << 16):
                drawn += chunk
        except OSError:  # how Linux reports that the other end closed
            pass
    os.close(ours)
    return drawn.decode()


def test_help_lists_every_command():
    listed = [line.split()[0] for line in output().partition("Commands:\n")[2].splitlines()]
    assert (
        " ".join(listed)
        == "show graph weights convert generate check audit diff ops records scalars runs run"
    )


def test_the_version_names_the_back_end():
    assert output("--version") == f"tfwire {tfwire.__version__} ({tfwire.backend} back end)\n"


def test_errors_are_one_line(tmp_path):
    assert "No such command 'sho'" in error("sho")
    assert "absent: No such file" in error("show", tmp_path / "absent")
    assert "Missing argument 'PATH'. See 'tfwire show --help'." in error("show")
    assert f"{ESCAPED}: " in error("show", f"{tmp_path}/{HOSTILE}")


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*TFWIRE, "show", EXAMPLE], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("command", ["show", "weights"])
def test_names_from_a_file_stay_text(tmp_path, command):
    graph = frozen_graph()
    graph.node[0].name = graph.node[2].op = HOSTILE
    add_constant(graph, HOSTILE, tfwire.to_tensor(1))
    tfwire.save(graph, tmp_path / "g.pb")
    assert ESCAPED in output(command, tmp_path / "g.pb")
    assert output(command, tmp_path / "g.pb", "--json").replace("\n", "").isprintable()
    drawn = on_terminal([*TFWIRE, command, tmp_path / "g.pb"])
    assert ESCAPED in drawn and "\x1b[36m" in drawn and "\x1b]" not in drawn


def test_long_work_shows_progress_on_a_terminal():
    script = (
        "import sys, time; from tfwire.cli._progress import progress\n"
        "with progress('Reading [/x]', 4) as advance:\n"
        "    advance(3)\n"
        "    while not hasattr(sys.modules.get('rich.progress'), 'Progress'): time.sleep(0.05)\n"
        "    time.sleep(0.5)\n"
    )
    drawn = on_terminal([sys.executable, "-c", script])
    assert "Reading [/x]" in drawn and "75%" in drawn


def test_show_imports_nothing_heavy():
    script = "import sys, tfwire.cli; tfwire.cli.main(sys.argv[1:]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, "show", EXAMPLE], text=True)
    assert "serving_default" in modules
    assert not {"numpy", "rich", "tensorflow", "google"} & set(modules.split())


def test_wide_characters_keep_columns_straight(capsys):
    _output.table(["name", "n"], [("\u91cd\u307f", 1), ("abc", 20)], right=["n"])
    assert capsys.readouterr().out == "name   n\n\u91cd\u307f   1\nabc   20\n"


def test_a_misspelt_or_forgotten_command():
    assert "did you mean 'check'?" in error("chek", EXAMPLE)
    assert f"did you mean `tfwire show {EXAMPLE}`?" in error(EXAMPLE)


@pytest.mark.parametrize("name", ["check", "weights"])
def test_a_dash_names_the_commands_that_read_it(name):
    assert "only show, convert, records, scalars and diff" in error(name, "-")


@pytest.mark.parametrize("name", ["show", "check", "weights", "records", "scalars"])
def test_a_url_is_named_as_one(name):
    assert "a URL is not a path; use a local file" in error(name, "memory://bucket/model")


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_records_in_a_pipe_are_shown():
    source, sink = os.pipe()
    with open(source, "rb"):
        with open(sink, "wb") as file:
            file.write(framed(example(id=[1])))
        assert document("show", f"/dev/fd/{source}")["records"] == 1
