"""Prints memory use beside its bounds: `python -m benches.memory`. Needs Linux and glibc.

Each figure is the growth of the resident set in a new process that already holds the input.
"""

import ctypes
import gc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import tfwire
from benches import inputs, workloads
from benches.peers import google_class

T = TypeVar("T")


def in_new_process(function: Callable[..., T], *args: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def status(name: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0]) * 1024


def resident() -> int:
    """Private bytes, after the allocator has given back what it can."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    return status("RssAnon")


def held(cls: Any, data: bytes, upb: bool, read: bool) -> int:
    cls = google_class(cls) if upb else cls
    cls.FromString(b"")
    before = resident()
    message = cls.FromString(data)
    if read:
        workloads.read_everything(message, {})
    return resident() - before


def reuse(upb: bool) -> int:
    """The growth over 200,000 sets and 200,000 parses into one message."""
    node, data = (google_class(tfwire.NodeDef) if upb else tfwire.NodeDef)(), inputs.small_node()

    def edit(times: int) -> int:
        for index in range(times):
            node.name = f"model/layer_{index}/kernel"
        for _ in range(times):
            node.ParseFromString(data)
        return resident()

    before = edit(1000)
    return edit(200_000) - before


def main() -> None:
    print("| Memory above the input | Input | tfwire | upb | Bound |\n|---|--:|--:|--:|---|")
    for read, step in [(False, "After a parse"), (True, "After reading every field")]:
        for label, cls, data in inputs.models():
            ours, theirs = (in_new_process(held, cls, data, upb, read) for upb in (False, True))
            bound = "twice upb's" if read else "5% of the input"
            met = "" if ours <= (2 * theirs if read else len(data) / 20) else " (missed)"
            sizes = " | ".join(f"{size / 1e6:.2f} MB" for size in (len(data), ours, theirs))
            print(f"| {step}: {label} | {sizes} | {bound}{met} |")
    sizes = " | ".join(f"{in_new_process(reuse, upb) / 1e6:.2f} MB" for upb in (False, True))
    print(f"| 200,000 sets and parses into one message | | {sizes} | no growth |")


if __name__ == "__main__":
    main()
