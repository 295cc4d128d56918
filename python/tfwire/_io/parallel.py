"""Runs work that releases the GIL on several threads, keeping its order."""

import inspect
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import suppress
from functools import partial
from typing import TypeVar

from tfwire._runtime.backend import varint

__all__ = ["ordered_map", "thread_count"]

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# The most worker threads to use. A single thread reads or writes the file, and it cannot keep more
# workers than this busy.
_MOST_THREADS = 8


def thread_count(wanted: int | None) -> int:
    """The number of threads to use; None stands for one for each core."""
    if wanted is None:
        # Work in Python gains nothing from threads, and Ctrl-C cannot stop it there.
        if not inspect.isbuiltin(varint.decode):
            return 1
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, _MOST_THREADS)
    if wanted < 1:
        raise ValueError(f"threads is {wanted}; it must be at least 1")
    return wanted


def ordered_map(
    work: Callable[[_Task], _Result], tasks: Iterable[_Task], threads: int
) -> Iterator[_Result]:
    """Like `map`, a few tasks ahead of its reader. An error comes after the results before it."""
    # Once the main thread has ended, as in an atexit function, a pool can be neither imported nor
    # given work. Both raise RuntimeError, and the caller's thread then does the work.
    pool = None
    if threads > 1:
        with suppress(RuntimeError):
            pool = futures.ThreadPoolExecutor(threads, thread_name_prefix="tfwire")
    if pool is None:
        yield from map(work, tasks)
        return

    def start(task: _Task) -> Callable[[], _Result]:
        try:
            return pool.submit(work, task).result
        except RuntimeError:
            return partial(work, task)

    running: deque[Callable[[], _Result]] = deque()
    remaining = iter(tasks)
    failure = None
    try:
        while True:
            try:
                running.append(start(next(remaining)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(running) > threads:
                yield running.popleft()()
        while running:
            yield running.popleft()()
        pool.shutdown()  # so that a fork which follows finds no thread
        if failure:
            raise failure
    finally:
        # The collector may end an abandoned generator on one of the pool's own threads.
        pool.shutdown(wait=False, cancel_futures=True)
