"""A progress bar for work that turns out to be long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tfwire.cli._output import safe

__all__ = ["progress"]

_PATIENCE = 0.5  # seconds; shorter work shows no bar and never imports rich


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function that adds to the work done, in any unit; the bar pulses with no `total`.

    The bar is drawn on standard error, if that is a terminal, and is erased at the end. Print
    results after the block.
    """
    done = 0
    finished = threading.Event()

    def advance(amount: int) -> None:
        nonlocal done
        done += amount

    def draw() -> None:
        if finished.wait(_PATIENCE):
            return
        from rich import console, progress

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(safe(label), total=total)
            while not finished.wait(0.1):
                bar.update(task, completed=done)

    with ExitStack() as stack:
        if sys.stderr.isatty():
            painter = threading.Thread(target=draw)
            painter.start()
            stack.callback(painter.join)
            stack.callback(finished.set)
        yield advance
