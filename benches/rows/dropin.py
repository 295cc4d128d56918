"""Unchanged programs, under `tfwire run` and on upb. Each side has a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benches.harness import Case, Job, row

ON_TFWIRE = [sys.executable, "-m", "tfwire", "run"]
_NEEDS = "onnx opentelemetry.exporter.otlp"
_SCHEMAS = ["traces", "metrics", "ONNX", "Struct", "descriptors"]


@contextmanager
def _worker(prefix: list[str], arguments: tuple[str, ...]) -> Iterator[Job]:
    command = [*prefix, sys.executable, "-m", *arguments]
    pipe, root = subprocess.PIPE, Path(__file__).parents[2]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, cwd=root) as process:

        def run() -> None:
            assert process.stdin and process.stdout
            process.stdin.write(b"\n")
            if not process.stdout.read(1):
                raise OSError(f"{command} failed")

        run()
        yield run


def cases(*programs: tuple[str, ...], module: str = "benches.unchanged") -> Iterator[Case]:
    for program in programs:
        arguments = (module, *program)
        with _worker(ON_TFWIRE, arguments) as ours, _worker([], arguments) as theirs:
            yield Case(program[-1], ours, theirs)


row("Unchanged: encode OpenTelemetry spans", needs=_NEEDS)(partial(cases, ("spans",)))
row("Unchanged: load and walk an ONNX model", needs=_NEEDS)(partial(cases, ("model",)))
for _action in ("MessageToDict", "ParseDict", "text_format.Parse"):
    _programs = [(_action, schema) for schema in _SCHEMAS]
    row(f"Unchanged: {_action}", needs=_NEEDS)(partial(cases, *_programs))
