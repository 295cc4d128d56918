"""What a benchmark row is, and how it is timed."""

import gc
import importlib
import pkgutil
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

Job = Callable[[], object]

SHORTEST_SAMPLE = 0.02
FEWEST_ROUNDS = 3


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
    """A workload. `target` is the least ratio or, for a row with no peer, the most seconds."""

    name: str
    peer: str | None
    target: float
    cases: Callable[[], Iterable[Case]]
    needs: str | None

    @property
    def title(self) -> str:
        return f"{self.name} (against {self.peer})" if self.peer else self.name


@dataclass(frozen=True)
class Timing:
    label: str
    ours: float
    peer: float | None


_rows: list[Row] = []


def row(
    name: str, *, target: float, peer: str | None = "protobuf", needs: str | None = None
) -> Callable[[Callable[[], Iterable[Case]]], Callable[[], Iterable[Case]]]:
    """Registers a function that yields a row's cases. `needs` names a module that it must have."""

    def register(cases: Callable[[], Iterable[Case]]) -> Callable[[], Iterable[Case]]:
        _rows.append(Row(name, peer, target, cases, needs))
        return cases

    return register


def rows() -> list[Row]:
    """The rows of every module in benches/rows."""
    package = importlib.import_module("benches.rows")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"benches.rows.{module.name}")
    return _rows


def _sample(job: Job, calls: int) -> float:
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
    return statistics.geometric_mean(each.peer / each.ours for each in timings if each.peer)
