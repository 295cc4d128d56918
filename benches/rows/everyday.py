"""The single calls of `benches/calls.py`: `python -m benches everyday --cases --only lists:`."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benches.calls import CALLS, LARGE_CALLS, timer
from benches.harness import Case, SelfTimed, row


def _here(package: str, label: str, count: int) -> float:
    return timer(package, label).timeit(count)


_IN_THIS_PROCESS = [partial(_here, "tfwire.protobuf"), partial(_here, "google.protobuf")]


@contextmanager
def _worker(*prefix: str) -> Iterator[Callable[[str, int], float]]:
    command = [*prefix, sys.executable, "-m", "benches.calls"]
    pipe, root = subprocess.PIPE, Path(__file__).parents[2]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=root) as process:

        def run(label: str, count: int) -> float:
            assert process.stdin and process.stdout
            print(count, label, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield run


def _cases(labels: Iterable[str], *sides: Callable[[str, int], float]) -> Iterator[Case]:
    for label in labels:
        ours, theirs = (SelfTimed(partial(side, label)) for side in sides)
        yield Case(label, ours, theirs)


@row("Everyday calls")
def by_our_names() -> Iterator[Case]:
    return _cases(CALLS, *_IN_THIS_PROCESS)


@row("Single calls on large messages")
def on_large_messages() -> Iterator[Case]:
    return _cases(LARGE_CALLS, *_IN_THIS_PROCESS)


@row("Everyday drop-in calls")
def by_googles_names() -> Iterator[Case]:
    with _worker(sys.executable, "-m", "tfwire", "run") as ours, _worker() as theirs:
        yield from _cases(CALLS, ours, theirs)
