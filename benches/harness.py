"""What a benchmark row is, and how it is timed."""

import ctypes
import gc
import importlib
import importlib.util
import pkgutil
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

Job = Callable[[], object]

SHORTEST_SAMPLE = 0.02
FEWEST_ROUNDS = 3


@dataclass(frozen=True)
class SelfTimed:
    """A job too short to time from outside. `seconds` runs it a given number of times."""

    seconds: Callable[[int], float]

    def __call__(self) -> object:
        return self.seconds(1)


@dataclass(frozen=True)
class Case:
    """One input of a row. A job's result is dropped inside the timing.

    `peer` may list several idioms, of which the fastest counts. The time of `overhead`, such as
    starting a bare Python, is taken off both sides.
    """

    label: str
    ours: Job
    peer: Job | Sequence[Job] = ()
    overhead: Job | None = None

    @property
    def peers(self) -> Sequence[Job]:
        return [self.peer] if callable(self.peer) else self.peer


@dataclass(frozen=True)
class Row:
    """A workload. `needs` names the modules that it must have, with spaces between them."""

    name: str
    peer: str | None
    cases: Callable[[], Iterable[Case]]
    needs: str

    @property
    def title(self) -> str:
        return f"{self.name} (against {self.peer})" if self.peer else self.name

    @property
    def missing(self) -> list[str]:
        return [module for module in self.needs.split() if not _installed(module)]


def _installed(module: str) -> bool:
    parent = module.rpartition(".")[0]
    return (not parent or _installed(parent)) and importlib.util.find_spec(module) is not None


@dataclass(frozen=True)
class Timing:
    label: str
    ours: float
    peer: float | None

    @property
    def ratio(self) -> float:
        assert self.peer is not None
        return self.peer / self.ours


_rows: list[Row] = []


def row(
    name: str, *, peer: str | None = "protobuf", needs: str = ""
) -> Callable[[Callable[[], Iterable[Case]]], Callable[[], Iterable[Case]]]:
    """Registers a function that yields a row's cases."""

    def register(cases: Callable[[], Iterable[Case]]) -> Callable[[], Iterable[Case]]:
        _rows.append(Row(name, peer, cases, needs))
        return cases

    return register


def rows() -> list[Row]:
    """The rows of every module in benches/rows."""
    package = importlib.import_module("benches.rows")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"benches.rows.{module.name}")
    return _rows


def set_allocator(*, default: bool) -> str:
    """Has glibc keep freed memory, unless `default`. Returns words for what is in force.

    Otherwise it hands upb's arena back to the kernel after each round, and about half of a parse
    ratio is page faults that a busy server would not pay.
    """
    if default or platform.libc_ver()[0] != "glibc":
        return "the default"
    mallopt, trim_threshold, mmap_threshold = ctypes.CDLL(None).mallopt, -1, -3
    if not (mallopt(trim_threshold, 2**31 - 1) and mallopt(mmap_threshold, 2**25)):
        raise OSError("glibc refuses to keep freed memory; pass --default-allocator")
    return "freed memory kept"


def _sample(job: Job, calls: int) -> float:
    if isinstance(job, SelfTimed):
        return job.seconds(calls) / calls
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


def measure(case: Case, seconds: float) -> Timing:
    """Runs the sides in turn for about `seconds`, and keeps each one's best sample."""
    jobs = [case.ours, *case.peers, *([case.overhead] if case.overhead else [])]
    gc.collect()
    calls = [max(1, int(SHORTEST_SAMPLE / max(_sample(job, 1), 1e-6))) for job in jobs]
    samples: list[list[float]] = [[] for _ in jobs]
    deadline = time.perf_counter() + seconds
    while len(samples[0]) < FEWEST_ROUNDS or time.perf_counter() < deadline:
        for job, count, times in zip(jobs, calls, samples, strict=True):
            times.append(_sample(job, count))
    best = [min(times) for times in samples]
    overhead = best.pop() if case.overhead else 0.0
    ours, *peers = (each - overhead for each in best)
    return Timing(case.label, ours, min(peers, default=None))


def ratio(timings: Iterable[Timing]) -> float:
    """The geometric mean of the peer's time over ours."""
    return statistics.geometric_mean(each.ratio for each in timings)


def worst(timings: Iterable[Timing]) -> Timing:
    return min(timings, key=lambda each: each.ratio)
